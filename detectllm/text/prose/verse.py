"""Verse, told apart from wrapped prose and from prose written a sentence to a line."""

import re
from statistics import mean, median

from detectllm.text.prose.wording import ends_sentence
from detectllm.text.prose.wrapping import Line

_RHYME = re.compile(r"[aeiouy]+[^aeiouy\W]*e?s?(?=\W*$)")
_MIN_LINES = 10


def is_verse(lines: list[Line]) -> bool:
    if len(lines) < _MIN_LINES:
        return False
    sizes = [len(line.text.split()) for line in lines]
    if sum(size for size in sizes if size <= 14) < 0.8 * sum(sizes):
        return False
    if mean(ends_sentence(line.text) for line in lines) > 0.5:
        return False
    is_ragged = mean(line.text.lstrip("\"'")[:1].isupper() for line in lines) > 0.8
    if not is_ragged and _is_filled(lines):
        return False
    pauses = mean(line.text.rstrip("\\").endswith((",", ";", "—")) for line in lines)
    stanzas = sum(line.gap > 1 for line in lines)
    has_stanzas = 2 <= stanzas <= len(lines) / 3 and median(sizes) <= 6
    return pauses >= 0.25 or has_stanzas or _rhymed(lines) >= 0.25


def _is_filled(lines: list[Line]) -> bool:
    """Wrapping fills each line to about one width before it breaks inside a sentence."""
    width = sorted(line.indent + len(line.text) for line in lines)[len(lines) * 9 // 10]
    filled = [
        line.indent + len(line.text) + 1 + len(after.text.split()[0]) >= 0.85 * width
        for line, after in zip(lines, lines[1:], strict=False)
        if not ends_sentence(line.text)
    ]
    return bool(filled) and mean(filled) >= 0.75


def _rhymed(lines: list[Line]) -> float:
    """The share of lines whose last word is echoed by a different word in the next two."""
    lasts = [line.text.split()[-1][-20:].lower() for line in lines]
    sounds = [match[0] if (match := _RHYME.search(word)) else None for word in lasts]
    return mean(
        sound is not None
        and any(
            sounds[j] == sound and lasts[j] != lasts[i]
            for j in range(i + 1, min(i + 3, len(lasts)))
        )
        for i, sound in enumerate(sounds)
    )
