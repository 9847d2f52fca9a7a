"""What a reader sees of a paragraph: no hidden text, note marks or list markers."""

import re
from dataclasses import dataclass
from itertools import groupby

from detectllm.text.document import Role
from detectllm.text.formats.flow import Cell, Paragraph, Run
from detectllm.text.formats.plain import storable
from detectllm.text.formats.style import Style

BULLETS = "•·◦▪■□●○‣⁃➢➤✓\x88\uf0a7\uf0b7\uf0d8\uf076\uf0fc"
LIST_MARKER = rf"(?:[{BULLETS}o*–-]|\(?(?:\d{{1,3}}|[A-Za-z]|[ivx]{{2,4}})[.)])"

_LEADING = re.compile(rf"\s*(?:{LIST_MARKER} ?\t\s*)?")
_NOTE_MARK = re.compile(r"[\[(]?(\d{1,3}([,–-] ?\d{1,3})*|[ivx]{1,5}|[*∗†‡§]{1,3})[\])]?,?")
# A raised number is a power after a digit, a variable or a unit: 10³, x², km².
_BASE_OF_POWER = re.compile(r"(?<![\w'’])(\d{1,3}|[b-zA-Z]|[ckmµ]m|ft|mc)\Z")


@dataclass(slots=True)
class Block:
    """A paragraph's visible text. `size`, `bold` and `mono` are true of all of it."""

    text: str
    role: Role
    indent: float
    listed: bool
    size: float
    bold: bool
    mono: bool
    cell: Cell | None
    hidden: list[tuple[int, int]]  # where hidden text was, and its number of characters


def visible(paragraph: Paragraph) -> Block:
    parts: list[str] = []
    hidden: list[tuple[int, int]] = []
    looks: set[Style] = set()
    length = 0
    for (absent, blank, raised), group in groupby(paragraph.runs, _treatment):
        runs = list(group)
        text = "".join(text for text, _ in runs)
        if absent or blank:
            if count := len("".join(text.split())):
                hidden.append((length, count))
            text = "" if absent else " "
        elif raised and _is_note_mark(text, parts[-1] if parts else ""):
            text = " " if text[-1].isspace() else ""
        else:
            looks.update(style for text, style in runs if not text.isspace())
        parts.append(text)
        length += len(text)

    text, style = storable("".join(parts)), paragraph.style
    lead = found[0] if (found := _LEADING.match(text)) else ""
    text = text[len(lead) :].rstrip()
    return Block(
        text=text,
        role=style.role,
        indent=style.indent + min(style.first_indent, 0),
        listed=style.listed or bool(lead.strip()),
        size=min((look.size for look in looks), default=style.size),
        bold=all(look.bold for look in looks),
        mono=all(look.mono for look in looks),
        cell=paragraph.cell,
        hidden=[(min(max(at - len(lead), 0), len(text)), count) for at, count in hidden],
    )


def _treatment(run: Run) -> tuple[bool, bool, bool]:
    style = run[1]
    return style.absent, style.blank, style.raised


def _is_note_mark(raised: str, before: str) -> bool:
    return bool(_NOTE_MARK.fullmatch(raised.strip())) and not _BASE_OF_POWER.search(before[-8:])
