"""`detectllm migrate`, and the database for the other commands."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from detectllm.services.context import Context


@click.command()
def migrate() -> None:
    """Bring the database up to this version."""
    with database(upgrade=True):
        click.echo("The database is up to date.")


@contextmanager
def database(*, upgrade: bool = False) -> Iterator["Context"]:
    """The configured database, or the home's, which runs for this command if `up` does not."""
    from detectllm.cli.service.parts import start_postgres
    from detectllm.db import connection
    from detectllm.local import home
    from detectllm.services import startup
    from detectllm.services.context import Context
    from detectllm.settings.service import Settings

    context = Context(Settings.load())
    with ExitStack() as stack:
        if not context.settings.database_url:
            with suppress(home.InUse):
                stack.enter_context(home.claim(context.settings.home))
                start_postgres(context, stack)
                upgrade = True
        stack.callback(context.engine.dispose)
        if upgrade:
            startup.require_database(context)
            connection.migrate(context.engine)
        startup.require_schema(context)
        yield context
