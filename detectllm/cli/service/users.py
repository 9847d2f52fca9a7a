"""`detectllm users`."""

import sys

import click

from detectllm.cli.service.database import database
from detectllm.cli.service.names import name_argument


@click.group()
def users() -> None:
    """Manage who can sign in to the portal.

    Passwords are asked for at a terminal, and otherwise read from standard input.
    """


@users.command()
@name_argument
def create(name: str) -> None:
    """Add an admin."""
    from detectllm.services import users

    secret = _read_password()
    with database() as context:
        users.create(context, name, secret)
    click.echo(f"{name} can now sign in.")


@users.command()
@name_argument
def password(name: str) -> None:
    """Set a new password, which also unlocks or enables the account."""
    from detectllm.services import users

    secret = _read_password()
    with database() as context:
        users.set_password(context, name, secret)
    click.echo(f"{name} has a new password, and is signed out everywhere.")


@users.command()
@name_argument
def disable(name: str) -> None:
    """Sign a user out, and refuse their sign-ins."""
    from detectllm.services import users

    with database() as context:
        users.set_password(context, name, None)
    click.echo(f"{name} is disabled.")


@users.command("list")
def list_() -> None:
    """List each user's date, state and name."""
    from detectllm.services import users

    with database() as context:
        for user in users.listing(context):
            state = "active" if user.password_hash else "disabled"
            click.echo(f"{user.created_at:%F}\t{state}\t{user.name}")


def _read_password() -> str:
    if sys.stdin.isatty():
        return str(click.prompt("Password", hide_input=True, confirmation_prompt=True))
    return sys.stdin.readline().rstrip("\r\n")
