"""Pages and lines. Lengths are in points, from the top left corner of the page as it is read."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from detectllm.text.document import Role
from detectllm.text.formats.flow import Cell, Run
from detectllm.text.formats.style import Style

HYPHENS = "\u2010\xad-"

_SENTENCE_END = re.compile(r"[.!?:…][\"'”’)\]]*\Z")
_SMALLER = 0.94
_SINGLE_SPACING = 1.2


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom


@dataclass(slots=True, eq=False)
class Line:
    """Text on one baseline, with no wide gap in it."""

    runs: list[Run]
    text: str  # without what is hidden or raised
    left: float
    right: float
    y: float
    size: float
    bold: bool
    mono: bool
    artifact: bool  # the file itself says that this is no part of the text
    page: int
    last_hyphen_apart: bool = False  # it ends with a hyphen that is drawn apart from its word
    inner_hyphen_apart: bool = False
    bulleted: bool = False
    cell: Cell | None = None
    role: Role = Role.PROSE

    @property
    def ends_sentence(self) -> bool:
        return bool(_SENTENCE_END.search(self.text[-6:]))

    @property
    def starts_lower(self) -> bool:
        return self.text[:1].islower()

    @property
    def space(self) -> Style:
        """The style for a space that joins this line to another."""
        return Style(size=self.size)

    def beside(self, other: "Line") -> bool:
        return self.page == other.page and abs(self.y - other.y) < self.size / 2

    def above(self, other: "Line") -> bool:
        """Whether `other` lies further down the same column."""
        overlap = self.left < other.right and other.left < self.right
        return self.page == other.page and overlap and other.y - self.y >= self.size / 2


@dataclass(slots=True)
class Page:
    lines: list[Line]  # in the order of drawing, which is how word processors say the reading order
    height: float
    rules: list[Box]
    pictured: bool  # pictures or drawings fill much of it
    recognised: bool  # its text lies unseen over a picture, as OCR leaves it


class Body(NamedTuple):
    """How most of the document's text is set."""

    size: float
    pitch: float  # from one baseline to the next
    width: float
    justified: bool
    mono: bool

    def smaller(self, line: Line) -> bool:
        return line.size < self.size * _SMALLER


def measure_body(lines: list[Line]) -> Body:
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size] += len(line.text)
    size = sizes.most_common(1)[0][0]
    pairs = [(a, b) for a, b in pairwise(lines) if a.size == b.size == size and a.above(b)]
    running = [(a, b) for a, b in pairs if b.starts_lower] or pairs
    flush = sum(abs(a.right - b.right) < 1 for (a, _), (b, _) in pairwise(running))
    return Body(
        size=size,
        pitch=quantile([b.y - a.y for a, b in running] or [size * _SINGLE_SPACING], 0.5),
        width=quantile([a.right - a.left for a, _ in running] or [0.0], 0.5),
        justified=2 * flush >= max(len(running), 1),
        mono=2 * sum(len(line.text) for line in lines if line.mono) > sizes.total(),
    )


def quantile(values: list[float], share: float) -> float:
    return sorted(values)[int(share * (len(values) - 1))]
