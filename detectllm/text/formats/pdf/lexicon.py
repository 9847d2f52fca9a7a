"""An English word list, loaded only when a PDF has a broken word to mend."""

from functools import cache

from spellchecker import SpellChecker


def frequency(word: str) -> int:
    """How often the word occurs in about 1.6 billion words of English. Zero if it is unknown."""
    return _english()[word]


@cache
def _english() -> SpellChecker:
    return SpellChecker(language="en")
