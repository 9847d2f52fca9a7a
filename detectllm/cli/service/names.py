"""The name of a user or a token."""

import click

MAX_NAME = 100


def _check(ctx: click.Context, param: click.Parameter, name: str) -> str:
    if not name.strip() or len(name) > MAX_NAME or not name.isprintable():
        raise click.BadParameter(f"use 1 to {MAX_NAME} printable characters")
    return name.strip()


name_argument = click.argument("name", callback=_check)
