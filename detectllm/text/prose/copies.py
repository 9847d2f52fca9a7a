"""Words copied from the assignment's prompt, or from earlier in the same document."""

import re
from collections.abc import Iterator

from detectllm.text.prose.mapped import Span
from detectllm.text.prose.wording import word_matches, words

_SEED = 3  # words in a row that count as a match with the prompt
_EDIT = 4  # words that may be changed between two matches
_PASTED = 20  # matched words from which any part of a prompt is a paste, not an echo
_REPEAT_SEED = 8
_REPEATED = 40
_LABEL = re.compile(r"\b(?:Essay )?(?:Prompt|Question|Topic|Task|Assignment)(?: \d)?:\W*\Z", re.I)
_STOP = re.compile(r"[.!?:\n]")
_CLOSING = re.compile(r"""[.!?…:;,"')\]*_]*""")
_OPENING = re.compile(r"""["'(\[*_]*""")


def prompt_copies(text: str, prompt: str) -> list[Span]:
    wanted = [match[0].lower() for match in word_matches(prompt)]
    seeds = set(_shingles(wanted, _SEED))
    matches = word_matches(text)
    tokens = [match[0].lower() for match in matches]
    hits = [i for i, shingle in enumerate(_shingles(tokens, _SEED)) if shingle in seeds]

    def starts_sentence(i: int) -> bool:
        if not 0 < i < len(matches):
            return True
        stop = _STOP.search(text[matches[i - 1].end() : matches[i].start()].replace("\n", "", 1))
        return bool(stop) or (tokens[i - 1] == wanted[-1] and matches[i][0][0].isupper())

    found = []
    for first, last in _runs(hits, _SEED, _EDIT):
        # Whole sentences only: a sentence that merely borrows the question's words is an answer.
        inner = [i for i in range(first, last + 1) if starts_sentence(i)]
        if tokens[first : first + _SEED] == wanted[:_SEED] and _is_line_start(text, matches[first]):
            inner.insert(0, first)
        edges = [
            *[i for i in range(max(first - 2, 0), first) if starts_sentence(i)][-1:],
            *inner,
            *[i for i in range(last + 1, min(last + 2, len(matches)) + 1) if starts_sentence(i)][
                :1
            ],
        ]
        if len(edges) < 2:
            continue
        first = first if first in edges else edges[0]
        last = last if last in edges else edges[-1]
        shared = len(seeds.intersection(_shingles(tokens[first:last], _SEED))) + _SEED - 1
        is_most = shared >= min(_PASTED, 0.6 * len(wanted)) and shared >= 0.5 * (last - first)
        if first < last and is_most:
            label = _LABEL.search(text, max(matches[first].start() - 30, 0), matches[first].start())
            start = (label or matches[first]).start()
            found.append(_with_punctuation(text, start, matches[last - 1].end()))
    return found


def repeats(text: str) -> list[Span]:
    """Later copies of long passages. A model finds the second copy of anything predictable."""
    tokens = words(text)
    if len(set(_shingles(tokens, _REPEAT_SEED))) > len(tokens) - _REPEATED:
        return []
    matches = word_matches(text)
    seen: dict[tuple[str, ...], int] = {}
    shingles = _shingles([match[0].lower() for match in matches], _REPEAT_SEED)
    hits = [i for i, shingle in enumerate(shingles) if seen.setdefault(shingle, i) != i]
    return [
        _with_punctuation(text, matches[first].start(), matches[last - 1].end())
        for first, last in _runs(hits, _REPEAT_SEED, 0)
        if last - first >= _REPEATED
    ]


def _shingles(tokens: list[str], size: int) -> Iterator[tuple[str, ...]]:
    return zip(*(tokens[i:] for i in range(size)), strict=False)


def _runs(hits: list[int], size: int, gap: int) -> list[Span]:
    """Ranges of words covered by matches of `size` words that lie at most `gap` words apart."""
    runs: list[Span] = []
    for hit in hits:
        start = runs.pop()[0] if runs and hit <= runs[-1][1] + gap else hit
        runs.append((start, hit + size))
    return runs


def _is_line_start(text: str, word: re.Match[str]) -> bool:
    return text[max(word.start() - 8, 0) : word.start()].rstrip(" \t").endswith("\n")


def _with_punctuation(text: str, start: int, end: int) -> Span:
    before = _OPENING.match(text[max(start - 4, 0) : start][::-1])
    after = _CLOSING.match(text, end)
    return start - (before.end() if before else 0), after.end() if after else end
