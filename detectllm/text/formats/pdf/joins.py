"""Joins lines, telling a hyphen that the typesetter added from one that the writer typed."""

import re
from itertools import pairwise

from detectllm.text.formats.flow import Run
from detectllm.text.formats.pdf.layout import HYPHENS, Body, Line
from detectllm.text.formats.pdf.lexicon import frequency

_WORD = re.compile(r"[^\W\d_]+")
_COMPOUND = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_BROKEN = re.compile(rf"([^\W\d_]{{2,}})[{HYPHENS}]\Z")
_BREAKS_AFTER = re.compile(rf"(\S[—–]|\w[/{HYPHENS}]|\w--+)\Z")
_BREAKS_BEFORE = re.compile(r"—\S")
_SUSPENDED = re.compile(r"(and|or|to) \w+-")  # pre- and post-war
_CLOSED_PREFIXES = {"de", "ex", "no", "pre", "re", "so"}  # they begin many words by chance
_PREFIXES = {"anti", "co", "multi", "non", "semi", "socio", *_CLOSED_PREFIXES}
_ENDINGS = {
    "able",
    "ably",
    "ally",
    "ful",
    "ing",
    "ings",
    "ism",
    "ness",
    "ted",
}  # also listed as words
_LONGEST_WORD = 40
_COMMON = 1000  # "framework" is commoner than this; "tradeoff", often written with a hyphen, is not
_EVERYDAY = 100_000  # "without", "sometimes"


class Joiner:
    """Asks first how the hyphen was drawn, then how the writer spells, and last a word list."""

    def __init__(self, lines: list[Line], body: Body) -> None:
        self._justified = body.justified
        self._written: set[str] = set()
        self._pairs: set[tuple[str, str]] = set()
        breaks = [_halves(a, b) for a, b in pairwise(lines)]
        for line, before, after in zip(lines, [None, *breaks], [*breaks, None], strict=True):
            compounds = _COMPOUND.findall(line.text.lower())
            for compound in compounds[bool(before) : len(compounds) - bool(after)]:
                self._written.update(parts := compound.split("-"))
                self._pairs.update(pairwise(parts))
        # Most word processors and browsers break a line only at a hyphen that was typed.
        added = [
            line
            for line, halves in zip(lines, breaks, strict=False)
            if halves and self._is_surely_added(line, *halves)
        ]
        self._hyphenated = bool(added)
        # LibreOffice and others draw an added hyphen by itself, and a typed one with its word.
        self._drawn_apart = all(line.last_hyphen_apart for line in added) and not any(
            line.inner_hyphen_apart for line in lines
        )

    def join(self, lines: list[Line]) -> list[Run]:
        runs = list(lines[0].runs)
        for last, line in pairwise(lines):
            halves = _halves(last, line)
            if halves and self._is_added(last, *halves):
                at = next(i for i in range(-1, -len(runs) - 1, -1) if not runs[i][1].hidden)
                runs[at] = runs[at][0].rstrip(HYPHENS), runs[at][1]
            elif not _is_unspaced(last, line):
                runs.append((" ", line.space))
            runs += line.runs
        return runs

    def _is_added(self, line: Line, head: str, tail: str) -> bool:
        if not self._hyphenated:
            return False
        if self._drawn_apart:
            return line.last_hyphen_apart
        if tail[0].isupper() and not head.isupper():
            return False
        head, tail = head.lower(), tail.lower()
        if head + tail in self._written or (head, tail) in self._pairs:
            return head + tail in self._written
        known_from = _COMMON if head in _PREFIXES - _CLOSED_PREFIXES else 1
        return frequency(head + tail) >= known_from or not self._is_compound(head, tail)

    def _is_surely_added(self, line: Line, head: str, tail: str) -> bool:
        head, whole = head.lower(), head.lower() + tail
        if not tail.islower() or (head, tail) in self._pairs:
            return False
        if self._is_compound(head, tail):
            sure_from = _COMMON if self._justified else _EVERYDAY
            return head not in _PREFIXES and frequency(whole) >= sure_from
        if self._justified and line.last_hyphen_apart:
            return True
        return whole in self._written or frequency(whole) > 0

    def _is_compound(self, head: str, tail: str) -> bool:
        """Whether the halves could be words with a hyphen typed between them."""
        return (head in _PREFIXES or self._is_word(head)) and self._is_word(tail)

    def _is_word(self, half: str) -> bool:
        if half in _ENDINGS:
            return False
        return half in self._written or (len(half) > 2 and frequency(half) > 0)


def _halves(last: Line, line: Line) -> tuple[str, str] | None:
    if last.text[-1] not in HYPHENS:
        return None
    head, tail = _BROKEN.search(last.text[-_LONGEST_WORD:]), _WORD.match(line.text)
    return (head[1], tail[0]) if head and tail else None


def _is_unspaced(last: Line, line: Line) -> bool:
    """Whether the line broke at a dash, a slash or a typed hyphen, and not at a space."""
    if last.text[-1] in HYPHENS and _SUSPENDED.match(line.text):
        return False
    return bool(_BREAKS_AFTER.search(last.text[-4:]) or _BREAKS_BEFORE.match(line.text))
