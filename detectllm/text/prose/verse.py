"""Verse, told apart from wrapped prose and from prose written a sentence to a line."""

import re
from itertools import pairwise
from statistics import fmean as mean
from statistics import median

from detectllm.text.prose.wording import ends_sentence
from detectllm.text.prose.wrapping import Line

_RHYME = re.compile(r"[aeiouy]+[^aeiouy\W]*e?s?(?=\W*$)")
_SUFFIXES = ("e", "es", "ed", "er", "ers", "ing", "ings", "ion", "ions", "y", "ies", "ent", "ents")


def is_verse(lines: list[Line], min_lines: int = 10) -> bool:
    if len(lines) < min_lines:
        return False
    sizes = [len(line.text.split()) for line in lines]
    if sum(size for size in sizes if size <= 14) < 0.8 * sum(sizes):
        return False
    if mean(ends_sentence(line.text) for line in lines) > 0.5:
        return False
    pauses = mean(line.text.rstrip("\\").endswith((",", ";", "—")) for line in lines)
    rhymed = _rhymed(lines)
    capitals = mean(line.text.lstrip("\"'")[:1].isupper() for line in lines)
    if capitals <= 0.8 and _is_filled(lines):
        return pauses >= 0.3 and rhymed >= 0.2  # a regular metre fills its lines as wrapping does
    stanzas = sum(line.gap > 1 for line in lines)
    has_stanzas = 2 <= stanzas <= len(lines) / 3 and median(sizes) <= 6
    return max(pauses, rhymed) >= 0.3 or has_stanzas


def _is_filled(lines: list[Line]) -> bool:
    """Wrapping fills each line to about one width before it breaks inside a sentence."""
    width = sorted(line.indent + len(line.text) for line in lines)[len(lines) * 9 // 10]
    filled = [
        line.indent + len(line.text) + 1 + len(after.text.split()[0]) >= 0.85 * width
        for line, after in pairwise(lines)
        if not ends_sentence(line.text)
    ]
    return bool(filled) and mean(filled) >= 0.75


def _rhymed(lines: list[Line]) -> float:
    """The share of lines whose last word is echoed by a different word in the next two."""
    lasts = [line.text.split()[-1][-20:].lower() for line in lines]
    sounds = [match[0] if (match := _RHYME.search(word)) else None for word in lasts]
    return mean(
        sound not in (None, *_SUFFIXES)
        and any(
            sounds[j] == sound and lasts[j] != lasts[i]
            for j in range(i + 1, min(i + 3, len(lasts)))
        )
        for i, sound in enumerate(sounds)
    )
