"""Lines, and which of their ends were made by wrapping rather than by the writer."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_FIRST_WORD = re.compile(r"\S{1,200}")
_COMPARISON = re.compile(r"> ?[\d.]")
_NEVER_LAST = (" a", " an", " the", " of", " and", " or")
_MAX_WIDTH = 400


@dataclass(slots=True)
class Line:
    start: int
    text: str  # without the space around it
    indent: int
    gap: int  # line ends since the line before
    runs_on: bool = False  # the line before was full, so this one may continue it

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def split_lines(text: str) -> list[Line]:
    lines: list[Line] = []
    done = 0
    for match in _LINE.finditer(text):
        space = text[done : match.start()]
        indent = len(space.rpartition("\n")[2].expandtabs(4))
        lines.append(Line(match.start(), match[0], indent, space.count("\n")))
        done = match.end()
    _mark_wraps(lines)
    return lines


def _mark_wraps(lines: list[Line]) -> None:
    """Learn the width from the lines that plainly break off in the middle of a sentence."""
    broken = [pair for pair in pairwise(lines) if _breaks_off(*pair)]
    if len(broken) < max(len(lines) / 5, 1):
        return
    # Text copied from a PDF may have an empty line after every line.
    gaps = Counter(after.gap for _, after in broken)
    spacing = 1 if len(broken) < 5 else max(gaps.most_common(1)[0][0], 1)
    reaches = [_reach(before, after) for before, after in broken if after.gap <= spacing]
    if not reaches:
        return
    widest = max(
        (line.indent + len(line.text) for line in lines if " " in line.text), default=min(reaches)
    )
    # A fixed width shows as every break being forced; a proportional font needs slack.
    full = widest - 2 if min(reaches) > widest - 2 else 0.75 * median(reaches)
    for before, after in pairwise(lines):
        is_full = _reach(before, after) >= full
        after.runs_on = after.gap <= spacing and (is_full or _breaks_off(before, after))


def _breaks_off(line: Line, following: Line) -> bool:
    if len(line.text) > _MAX_WIDTH or not (line.text[-1].isalpha() or line.text[-1] in ",-"):
        return False
    goes_on = following.text.lstrip("> ")[:1].islower() or _COMPARISON.match(following.text)
    return bool(goes_on) or line.text.endswith(_NEVER_LAST)


def _reach(line: Line, following: Line) -> int:
    """How long the line would be with the next word on it."""
    word = _FIRST_WORD.match(following.text.lstrip("> "))
    return line.indent + len(line.text) + 1 + (len(word[0]) if word else 0)
