"""The edges of the column in which each line is set."""

from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

from detectllm.text.formats.pdf.layout import Body, Line, quantile

DEEPEST_INDENT = 110.0  # points; text that starts further in belongs to another column
_MARGIN_SHARE = 0.08
_RAGGED = 0.75  # the share of full lines that end at or before the right margin, as we place it


class Margins(NamedTuple):
    left: float
    right: float


def find_margins(lines: list[Line], body: Body) -> dict[Line, Margins]:
    """Measured over the whole document, since one page may hold little but a quotation."""
    full = [a for a, b in pairwise(lines) if b.starts_lower and not a.cell] or lines
    sides = 2 if _is_mirrored(full) else 1
    margins: dict[Line, Margins] = {}
    for side in range(sides):
        columns = _columns([line for line in full if line.page % sides == side] or full)
        for line in lines:
            if line.page % sides == side:
                reached = [column for column in columns if column.left <= line.left + body.size]
                margins[line] = reached[-1] if reached else columns[0]
    return margins


def _columns(full: list[Line]) -> list[Margins]:
    starts = Counter(round(line.left) for line in full)
    common = [left for left, lines in starts.items() if lines >= _MARGIN_SHARE * len(full)]
    lefts: list[int] = []
    for left in sorted(common or starts):
        if not lefts or left - lefts[-1] > DEEPEST_INDENT:
            lefts.append(left)
    rights = defaultdict(list)
    for line in full:
        rights[max((left for left in lefts if left <= line.left + 1), default=lefts[0])].append(
            line.right
        )
    return [Margins(left, quantile(rights[left], _RAGGED)) for left in lefts]


def _is_mirrored(full: list[Line]) -> bool:
    """Whether odd and even pages, as in a bound thesis, each have a margin that the other lacks."""
    odd, even = ([line.left for line in full if line.page % 2 == side] for side in (0, 1))
    if not odd or not even:
        return False
    first, second = quantile(odd, 0.2), quantile(even, 0.2)
    inner_side = odd if first > second else even
    return abs(first - second) > 2 and min(inner_side) > min(first, second) + 2
