"""The options shared by every command that loads models."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

ENGINE_OPTIONS = [
    click.option("--model", metavar="ID", help="The scoring model: a hub id or a folder."),
    click.option("--perturbation-model", metavar="ID", help="The T5: a hub id or a folder."),
    click.option(
        "--perturbations",
        "-n",
        type=click.IntRange(min=0),
        metavar="N",
        help="Perturbations behind NPR; 0 skips it.  [default: 10 on a CPU, 50 on a GPU]",
    ),
    click.option("--seed", type=click.IntRange(min=0), help="Draws other perturbations."),
    click.option("--device", help="auto, cpu, cuda or cuda:N.  [default: auto]"),
    click.option(
        "--dtype",
        type=click.Choice(["auto", "float32", "bfloat16", "float16"]),
        help="The precision of matrix products.  [default: auto]",
    ),
]

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")


def engine_options(command: Command) -> Command:
    for option in reversed(ENGINE_OPTIONS):
        command = option(command)
    return command


def read_prompt(_context: click.Context, _option: click.Parameter, path: str | None) -> str | None:
    if path is None:
        return None
    from detectllm.text.files import read_member, read_paths
    from detectllm.text.formats import Reader
    from detectllm.text.refusal import Refusal

    try:
        with Reader() as reader:
            texts = [read_member(reader, each).text for each in read_paths([path])]
    except Refusal as refusal:
        raise click.BadParameter(refusal.message) from None
    return "\n\n".join(texts)


prompt_option = click.option(
    "--prompt",
    metavar="FILE",
    callback=read_prompt,
    help="A file with the assignment's wording, which is left out where an essay repeats it.",
)
