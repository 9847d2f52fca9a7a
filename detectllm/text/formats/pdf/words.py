"""Mends the words that typesetting broke: by a hyphen at a line's end, or by a nameless glyph."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import pairwise

from spellchecker import SpellChecker

from detectllm.text.formats.flow import Run
from detectllm.text.formats.pdf.glyphs import UNKNOWN
from detectllm.text.formats.pdf.layout import Line

_HYPHENS = "\u2010\xad-"
_LIGATURES = str.maketrans(
    {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"}
)
# Some fonts do not say which letters a ligature stands for. Calibri's then come out as Ɵ, Ō and Ʃ.
_NAMELESS = re.compile(f"[{UNKNOWN}ƟŌƩƫ]")
_LIGATED = ("ti", "fi", "tt", "ff", "fl", "ft", "ffi", "tf", "tti", "ffl", "Th")
_WORD = re.compile(rf"(?:[^\W\d_]|{UNKNOWN})+")
_COMPOUND = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_TAIL = re.compile(rf"([^\W\d_]+)[{_HYPHENS}]\Z")
_BREAKS_AFTER = re.compile(rf"(\S[—–]|\w[/{_HYPHENS}]|\w--+)\Z")
_SUSPENDED = re.compile(r"(and|or|to)\s")  # pre- and post-war
_PREFIXES = {"co", "de", "e", "ex", "multi", "non", "pre", "re", "socio", "un"}
_LONGEST_WORD = 40


@cache
def _english() -> SpellChecker:
    return SpellChecker(language="en")


class Joiner:
    """Asks the document itself before the word list, since a writer spells a word one way."""

    def __init__(self, lines: list[Line]) -> None:
        for line in lines:
            line.text = _mend(line.text)
            line.runs = [(_mend(text), style) for text, style in line.runs]
        self._written: set[str] = set()
        self._pairs: set[tuple[str, str]] = set()
        breaks = [_halves(a, b) for a, b in pairwise(lines)]
        for line, before, after in zip(lines, [None, *breaks], [*breaks, None], strict=True):
            compounds = _COMPOUND.findall(line.text.lower())
            for compound in compounds[bool(before) : len(compounds) - bool(after)]:
                self._written.update(parts := compound.split("-"))
                self._pairs.update(pairwise(parts))
        # Most word processors and browsers break a line only at a hyphen that was typed.
        self._hyphenated = any(self._must_join(*halves) for halves in breaks if halves)

    def join(self, lines: list[Line]) -> list[Run]:
        runs = list(lines[0].runs)
        for last, line in pairwise(lines):
            halves = _halves(last, line)
            if halves and self._is_one_word(*halves):
                at = next(i for i in range(-1, -len(runs) - 1, -1) if not runs[i][1].hidden)
                runs[at] = runs[at][0].rstrip(_HYPHENS), runs[at][1]
            elif not _is_unspaced(last, line):
                runs.append(
                    (" ", line.runs[0][1]._replace(size=line.size, hidden=False, raised=False))
                )
            runs += line.runs
        return runs

    def _is_one_word(self, head: str, tail: str) -> bool:
        if not self._hyphenated or (tail[0].isupper() and not head.isupper()):
            return False
        head, tail = head.lower(), tail.lower()
        if head + tail in self._written:
            return True
        if (head, tail) in self._pairs:
            return False
        return head + tail in _english() or not self._are_words([head, tail])

    def _must_join(self, head: str, tail: str) -> bool:
        whole = (head + tail).lower()
        known = whole in self._written or whole in _english()
        return known and not self._are_words([head.lower(), tail.lower()], or_prefix=True)

    def _are_words(self, halves: Iterable[str], *, or_prefix: bool = False) -> bool:
        return all(
            half in self._written
            or (len(half) > 2 and half in _english())
            or (or_prefix and half in _PREFIXES)
            for half in halves
        )


def _halves(last: Line, line: Line) -> tuple[str, str] | None:
    if last.text[-1] not in _HYPHENS:
        return None
    head, tail = _TAIL.search(last.text[-_LONGEST_WORD:]), _WORD.match(line.text)
    return (head[1], tail[0]) if head and tail else None


def _is_unspaced(last: Line, line: Line) -> bool:
    """Whether the line broke at a dash, a slash or a typed hyphen, and not at a space."""
    if last.text[-1] in _HYPHENS and _SUSPENDED.match(line.text) and "-" in line.text[:25]:
        return False
    return bool(_BREAKS_AFTER.search(last.text[-4:]) or re.match(r"—\S", line.text))


def _mend(text: str) -> str:
    if text.isascii():
        return text
    text = text.translate(_LIGATURES)
    return _WORD.sub(_name_ligature, text) if _NAMELESS.search(text) else text


def _name_ligature(found: re.Match[str]) -> str:
    word = found[0]
    if len(word) < 3 or not _NAMELESS.search(word):
        return word
    guesses = (_NAMELESS.sub(letters, word) for letters in _LIGATED)
    return next((guess for guess in guesses if guess in _english()), word)
