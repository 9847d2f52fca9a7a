"""Glyphs gathered into spans: text in one style, with no wide gap in it."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

from detectllm.text.formats.pdf.glyphs import Glyph
from detectllm.text.formats.pdf.layout import HYPHENS
from detectllm.text.formats.style import Style

WIDE_GAP = 0.9  # ems
_WORD_GAP = 0.2
_NARROWEST_SPACE = 0.12
# TeX draws an accent and then, under it, the letter.
_ACCENTS = dict(zip("´`¨ˆ˜˚ˇ¸", "\u0301\u0300\u0308\u0302\u0303\u030a\u030c\u0327", strict=True))


@dataclass(slots=True)
class Span:
    text: str
    left: float
    right: float
    y: float
    style: Style
    spaced: bool  # the file has a space before it, and not only a gap
    source: Any  # PDFium's text object
    hyphens_apart: int = 0  # hyphens after a letter that begin a text object
    ends_apart: bool = False  # the last glyph is one of them


def gather_spans(glyphs: list[Glyph]) -> list[Span]:
    spans: list[Span] = []
    span: Span | None = None
    for text, left, right, y, style, space, spaced, starts, source in _in_order(glyphs):
        if span and span.text[-1] in _ACCENTS and style.size / 4 < span.right - left < style.size:
            accented = text.replace("ı", "i") + _ACCENTS[span.text[-1]]
            span.text, span.right = span.text[:-1] + unicodedata.normalize("NFC", accented), right
        elif (
            span
            and left - span.right < WIDE_GAP * style.size
            and not (starts and (style != span.style or y != span.y or right < span.left))
        ):
            span.ends_apart = starts and text in HYPHENS and not space
            span.hyphens_apart += span.ends_apart
            span.text += space + text
            span.right = right
        else:
            # After a raised mark PDFium may report a line break, and not the space that is there.
            apart = span and left - span.right > _WORD_GAP * style.size
            span = Span((" " if apart else space) + text, left, right, y, style, spaced, source)
            spans.append(span)
    return spans


def _in_order(glyphs: list[Glyph]) -> Iterator[Glyph]:
    for _, group in groupby(glyphs, lambda glyph: glyph.y):
        line = list(group)
        if _goes_back(line):
            line = _sorted(line)
        last = line[-1]
        if last.text in HYPHENS and last.starts and not last.spaced:  # justification may part it
            line[-1] = last._replace(space="")
        yield from line


def _goes_back(line: list[Glyph]) -> bool:
    """LibreOffice draws a line, and then the glyphs in it that it takes from another font."""
    return any(b.starts and b.right < a.left for a, b in pairwise(line)) and not any(
        glyph.style.absent or glyph.style.white for glyph in line
    )


def _sorted(line: list[Glyph]) -> list[Glyph]:
    order = sorted(range(len(line)), key=lambda i: line[i].left + line[i].right)
    glyphs = [line[order[0]]._replace(starts=True)]
    for before, index in pairwise(order):
        glyph = line[index]
        if index != before + 1:
            apart = glyph.left - line[before].right > _NARROWEST_SPACE * glyph.style.size
            glyph = glyph._replace(space=" " * apart, starts=True)
        glyphs.append(glyph)
    return glyphs
