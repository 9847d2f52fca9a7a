"""Which quotation marks belong together. They are all straight by now."""

import re

from detectllm.text.prose.mapped import Span

_BEFORE_OPENING = " \n\t([{—–-"
_ELISION = re.compile(r"'(?:\d\ds?|em|tis|twas|til|till|cause|bout|round|n|s|t)\b")
_SINGLE = re.compile(r"'(?:(?<![^\W_]')|(?![^\W_]))")
_BY_PUNCTUATION = re.compile(r"[.,;:!?]|'\Z")
_PLURAL_POSSESSIVE = re.compile(r"(?<=s)'\s+[^\W\d_]|(?<=in)'")


def faces(text: str, offset: int) -> tuple[bool, bool]:
    """Whether the mark here can open, and whether it can close, by what touches it."""
    before = text[max(offset - 8, 0) : offset].rstrip("*_\"'\\")[-1:] or " "
    after = text[offset + 1 : offset + 9].lstrip("*_\"'\\")[:1] or " "
    opens = before in _BEFORE_OPENING and not after.isspace()
    closes = not before.isspace() and not after.isalnum()
    if opens == closes or (after.isalnum() and not before.isalnum()):
        return after.isalnum(), False
    return opens, closes


def double_pairs(text: str) -> tuple[list[Span], list[int]]:
    """The offsets of paired marks, nested pairs included, and of marks that were never closed."""
    pairs: list[Span] = []
    waiting: list[int] = []
    for match in re.finditer('"', text):
        opens, closes = faces(text, match.start())
        if waiting and (closes or not opens):
            pairs.append((waiting.pop(), match.start()))
        elif not closes:
            waiting.append(match.start())
    return sorted(pairs), waiting


def single_pairs(text: str) -> list[Span]:
    """The offsets of paired single marks, told apart from apostrophes."""
    pairs: list[Span] = []
    opening = None
    for match in _SINGLE.finditer(text):
        offset = match.start()
        opens, closes = faces(text, offset)
        if opens and not _ELISION.match(text, offset):
            opening = offset
        elif closes and opening is not None:
            # "students' " ends the quotation only if no later mark does.
            is_doubtful = _PLURAL_POSSESSIVE.match(text, offset)
            if pairs and pairs[-1][0] == opening:
                if is_doubtful or not _BY_PUNCTUATION.search(text, offset - 1, offset + 2):
                    continue
                pairs.pop()
            pairs.append((opening, offset))
            if not is_doubtful:
                opening = None
    return pairs
