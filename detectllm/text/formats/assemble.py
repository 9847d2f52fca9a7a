"""Paragraphs to `Extracted`: the last step for every structured format."""

from detectllm.text.document import Extracted, Finding, Role, Stretch
from detectllm.text.formats.flow import Paragraph
from detectllm.text.formats.plain import check_length
from detectllm.text.formats.roles import assign_roles
from detectllm.text.formats.visible import Block, visible


def assemble(paragraphs: list[Paragraph], format_: str) -> Extracted:
    blocks = [visible(paragraph) for paragraph in paragraphs]
    if shown := [block for block in blocks if block.text]:
        assign_roles(shown)

    parts: list[str] = []
    marked: list[Stretch] = []
    hidden: list[tuple[int, int]] = []
    length = 0
    previous: Block | None = None
    for block in blocks:
        separator = _separator(previous, block) if previous and block.text else ""
        start = length + len(separator)
        hidden += [(start + at, count) for at, count in block.hidden]
        if not block.text:
            continue
        parts += [separator, block.text]
        length = start + len(block.text)
        if block.role is not Role.PROSE:
            continues = previous is not None and previous.role is block.role
            marked.append(Stretch(marked.pop().start if continues else start, length, block.role))
        previous = block

    text = "".join(parts)
    check_length(text)
    return Extracted(text, format_, tuple(marked), (_hidden_text(hidden),) if hidden else ())


def _separator(before: Block, after: Block) -> str:
    if before.role is after.role is Role.TABLE and before.cell and after.cell:
        if before.cell == after.cell:
            return " "
        if before.cell.table == after.cell.table:
            return "\t" if before.cell.row == after.cell.row else "\n"
    return "\n" if before.role is after.role is Role.CODE else "\n\n"


def _hidden_text(hidden: list[tuple[int, int]]) -> Finding:
    """Its spans are empty: they mark where the text was."""
    count = sum(count for _, count in hidden)
    return Finding(
        "hidden_text",
        f"The file holds {count:,} character{'s' * (count != 1)} of hidden, white or microscopic "
        "text, left out of the score.",
        count,
        tuple((at, at) for at in dict.fromkeys(at for at, _ in hidden)),
    )
