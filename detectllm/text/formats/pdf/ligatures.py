"""Ligatures back to their letters."""

import re

from detectllm.text.formats.pdf.glyphs import UNKNOWN
from detectllm.text.formats.pdf.lexicon import frequency

_NAMED = str.maketrans(
    {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"}
)
# Some fonts do not say which letters a ligature stands for. Calibri's then come out as Ɵ, Ō and Ʃ.
_NAMELESS = re.compile(f"[{UNKNOWN}ƟŌƩƫ]")
_LIGATED = ("ti", "fi", "tt", "ff", "fl", "ft", "ffi", "tf", "tti", "ffl", "Th")
_WORD = re.compile(rf"(?:[^\W\d_]|{UNKNOWN})+")


def expand_ligatures(text: str) -> str:
    if text.isascii():
        return text
    text = text.translate(_NAMED)
    return _WORD.sub(_guess, text) if _NAMELESS.search(text) else text


def _guess(found: re.Match[str]) -> str:
    word = found[0]
    if len(word) < 3 or not _NAMELESS.search(word):
        return word
    best = max((_NAMELESS.sub(letters, word) for letters in _LIGATED), key=frequency)
    return best if frequency(best) else word
