"""`detectllm tokens`."""

import click

from detectllm.cli.service.database import database
from detectllm.cli.service.names import name_argument


@click.group()
def tokens() -> None:
    """Manage API tokens."""


@tokens.command()
@name_argument
def create(name: str) -> None:
    """Print a new token. It cannot be shown again."""
    from detectllm.services import tokens

    with database() as context:
        click.echo(tokens.create(context, name))


@tokens.command("list")
def list_() -> None:
    """List each token's number, date, state and name."""
    from detectllm.services import tokens

    with database() as context:
        for token in tokens.listing(context):
            state = "revoked" if token.revoked_at else "active"
            click.echo(f"{token.id}\t{token.created_at:%F}\t{state}\t{token.name}")


@tokens.command()
@click.argument("number", type=click.IntRange(1, 2**63 - 1))
def revoke(number: int) -> None:
    """Stop accepting a token. Its submissions stay in the portal."""
    from detectllm.services import tokens

    with database() as context:
        tokens.revoke(context, number)
    click.echo(f"Token {number} is revoked.")
