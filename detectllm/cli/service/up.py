"""`detectllm up`."""

import click


@click.command()
@click.option("--port", type=int, help="The portal's port.  [default: DETECTLLM_PORT, or 8000]")
def up(port: int | None) -> None:
    """Run the portal and the workers, with their own Postgres and Redis.

    Ctrl-C stops it all. The data stays in DETECTLLM_HOME.
    """
    from detectllm.cli.service.supervisor import run
    from detectllm.settings.service import Settings

    run(Settings.load(port=port))
