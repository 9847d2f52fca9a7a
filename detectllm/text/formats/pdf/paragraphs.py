"""Where one paragraph ends and the next begins."""

import re
from collections.abc import Iterator
from itertools import pairwise, zip_longest

from detectllm.text.formats.pdf.layout import Body, Line, quantile
from detectllm.text.formats.pdf.margins import DEEPEST_INDENT, find_margins
from detectllm.text.formats.style import Style
from detectllm.text.formats.visible import BULLETS, LIST_MARKER

_ITEM = re.compile(rf"[{BULLETS}]|{LIST_MARKER}\t")
_NUMBERED = re.compile(rf"{LIST_MARKER}\s")
_APART = 1.15  # times the pitch
_OTHER_SIZE = 0.08
_STUB = 0.7  # of the column's width


class Splitter:
    def __init__(self, lines: list[Line], body: Body) -> None:
        self._lines = lines
        self._body = body
        self._margins = find_margins(lines, body)
        self._slack = body.size / 2
        openings = [
            self._indent(first)
            for first, second in pairwise(lines)
            if second.starts_lower and self._indent(second) < self._slack < self._indent(first)
        ]
        self._opening = quantile(openings, 0.5) if openings else None

    def paragraphs(self) -> Iterator[tuple[list[Line], Style]]:
        hang: float | None = None  # the indent of the list item that is open
        for lines, introduced in self._split():
            style, indent = self._style(lines, introduced=introduced), self._indent(lines[-1])
            if style.listed:
                hang = indent if len(lines) > 1 else hang
            elif hang is not None and abs(indent - hang) < self._slack < indent:
                style = style._replace(listed=not introduced)  # the item's next paragraph
            elif indent < self._slack:
                hang = None
            yield lines, style

    def _split(self) -> Iterator[tuple[list[Line], bool]]:
        """Each paragraph's lines, and whether a colon introduces it."""
        paragraph = [self._lines[0]]
        introduced = False
        for line, following in zip_longest(self._lines[1:], self._lines[2:]):
            if self._ends(paragraph, line, following, introduced=introduced):
                yield paragraph, introduced
                introduced = paragraph[-1].text.endswith(":")
                paragraph = []
            paragraph.append(line)
        yield paragraph, introduced

    def _ends(
        self, paragraph: list[Line], line: Line, following: Line | None, *, introduced: bool
    ) -> bool:
        last = paragraph[-1]
        if last.cell or line.cell or last.role is not line.role:
            return last.cell is None or last.cell != line.cell
        if _is_item(line) or (not self._body.mono and (last.mono and line.mono)):
            return True
        if self._is_apart(last, line):
            return True
        if self._is_opening(line) and self._opens(paragraph, line, following, introduced):
            return True
        if line.starts_lower and not last.ends_sentence and not self._is_stub(last, line):
            return False
        if abs(last.size - line.size) > _OTHER_SIZE * line.size or self._is_short(last, line):
            return True
        if line.mono != last.mono and last.ends_sentence:
            return True
        if last.bold and not line.bold and all(earlier.bold for earlier in paragraph[-3:]):
            return len(paragraph) <= 3
        if _NUMBERED.match(line.text) and _NUMBERED.match(paragraph[0].text):
            return True
        return self._shifts(paragraph, line, following)

    def _is_opening(self, line: Line) -> bool:
        return self._opening is not None and abs(self._indent(line) - self._opening) < self._slack

    def _opens(
        self, paragraph: list[Line], line: Line, following: Line | None, introduced: bool
    ) -> bool:
        """For a line at the indent of a paragraph's first. A quotation's lines may be there too."""
        last = paragraph[-1]
        if not self._is_opening(last):
            return len(paragraph) > 1
        if following and self._indent(following) < self._slack and self._runs_on(line, following):
            return not line.starts_lower or len(paragraph) == 1
        return len(paragraph) == 1 and (
            self._is_short(last, line) or (last.ends_sentence and not introduced)
        )

    def _runs_on(self, line: Line, following: Line) -> bool:
        return following.starts_lower or not (
            line.ends_sentence or self._is_short(line, following) or self._is_apart(line, following)
        )

    def _is_apart(self, last: Line, line: Line) -> bool:
        if last.page != line.page or line.y < last.y:
            return False
        pitch = self._body.pitch * max(last.size / self._body.size, line.size / self._body.size, 1)
        # A tall symbol, or a picture, can push the next line of a sentence down.
        flows = line.starts_lower and not last.ends_sentence and not self._is_short(last, line)
        return line.y - last.y > _APART * pitch and not flows

    def _shifts(self, paragraph: list[Line], line: Line, following: Line | None) -> bool:
        """Whether a change of indent starts a paragraph after a line that is full."""
        last = paragraph[-1]
        shift = self._indent(line) - self._indent(last)
        if shift > self._slack:  # unless the indent hangs, as in a list or a bibliography
            return len(paragraph) > 1 or (last.ends_sentence and not _NUMBERED.match(last.text))
        if shift < -self._slack:
            return len(paragraph) > 1
        # An indented opening, after an indented quotation or a paragraph of one line.
        return (
            last.ends_sentence
            and following is not None
            and self._indent(following) < self._indent(line) - self._slack
            and not (_is_item(following) or _NUMBERED.match(following.text))
            and self._runs_on(line, following)
        )

    def _is_short(self, last: Line, line: Line) -> bool:
        """Whether the next line's first word would have fitted on this one."""
        letters = len(line.text.split(maxsplit=1)[0]) + 2
        word = (line.right - line.left) * min(letters / len(line.text), 1) + self._slack
        room = self._margins[last].right - last.right
        if abs(self._indent(last) - self._indent(line)) < self._slack:
            room -= self._indent(last)  # a quotation may be indented on the right as well
        if self._body.justified and not line.starts_lower:
            return room > self._body.size
        return room > word and (last.ends_sentence or self._fill(last) < _STUB or room > 3 * word)

    def _is_stub(self, last: Line, line: Line) -> bool:
        return self._fill(last) < _STUB / 2 and self._is_short(last, line)

    def _fill(self, line: Line) -> float:
        left, right = self._margins[line]
        return (line.right - left) / max(right - left, 1)

    def _indent(self, line: Line) -> float:
        return line.left - self._margins[line].left

    def _style(self, lines: list[Line], *, introduced: bool) -> Style:
        """Centred lines, and lines that a picture pushes aside, have no indent."""
        indents = [self._indent(line) for line in lines]
        indent = max(min(indents), 0)
        aligned = max(indents[1:] or indents) - indent < self._slack
        if self._is_opening(lines[0]):
            is_block = any(introduced or line.starts_lower for line in lines[1:])
        else:
            is_block = introduced or len(lines) > 1
        return Style(
            role=lines[0].role,
            indent=indent if is_block and aligned and indent < DEEPEST_INDENT else 0,
            listed=_is_item(lines[0]) or bool(_NUMBERED.match(lines[0].text)),
        )


def _is_item(line: Line) -> bool:
    return line.bulleted or bool(_ITEM.match(line.text))
