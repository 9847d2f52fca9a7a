"""Collects a document's paragraphs as a parser comes upon them."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from detectllm.text import limits
from detectllm.text.document import Role
from detectllm.text.formats import refusals
from detectllm.text.formats.style import Style

Run = tuple[str, Style]

_MARKUP_SPACE = re.compile(r"[ \t\r\n\f]+")


class Cell(NamedTuple):
    table: int
    row: int
    column: int


@dataclass(slots=True)
class Paragraph:
    runs: list[Run]
    style: Style
    cell: Cell | None = None


@dataclass(slots=True)
class _Document:
    notes: list[Paragraph] = field(default_factory=list)
    characters: int = 0
    tables: int = 0


class Flow:
    """A stream of text: the body, a text box or a note. None interrupts another's paragraph."""

    def __init__(self) -> None:
        self.cell: Cell | None = None
        self._document = _Document()
        self._done: list[Paragraph] = []
        self._runs: list[Run] = []
        self._boxes: list[Paragraph] = []
        self._is_note = False

    def add(self, text: str | None, style: Style) -> None:
        if text:
            self._runs.append((text, style))
            self._document.characters += len(text)
            if self._document.characters > limits.MAX_CHARACTERS:
                raise refusals.too_long(limits.MAX_CHARACTERS, "characters")

    def add_markup(self, text: str | None, style: Style) -> None:
        """Adds text from HTML or ODF, where any amount of white space is one space."""
        if text:
            text = _MARKUP_SPACE.sub(" ", text)
            follows_space = not self._runs or self._runs[-1][0].endswith((" ", "\n"))
            seen = not self._runs or not self._runs[-1][1].absent
            self.add(text.lstrip(" ") if follows_space and seen else text, style)

    def end(self, style: Style) -> None:
        """Ends the paragraph."""
        if self._runs:
            style = style._replace(role=Role.NOTE) if self._is_note else style
            self._done.append(Paragraph(self._runs, style, self.cell))
            self._runs = []
        self._done.extend(self._boxes)
        self._boxes.clear()

    def box(self) -> "Flow":
        """A flow whose paragraphs come after the present one."""
        return self._branch(self._boxes, is_note=self._is_note)

    def note(self) -> "Flow":
        """A flow whose paragraphs come at the end of the document."""
        return self._branch(self._document.notes, is_note=True)

    def new_table(self) -> int:
        self._document.tables += 1
        return self._document.tables

    def paragraphs(self) -> list[Paragraph]:
        self.end(Style())
        return self._done + self._document.notes

    def _branch(self, destination: list[Paragraph], *, is_note: bool) -> "Flow":
        branch = Flow()
        branch._document, branch._done, branch._is_note = self._document, destination, is_note
        return branch
