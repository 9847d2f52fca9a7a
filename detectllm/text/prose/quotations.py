"""Long quotations, and quotation marks put round a whole essay."""

import re
from bisect import bisect_left

from detectllm.text.prose.blocks import Block
from detectllm.text.prose.mapped import Span
from detectllm.text.prose.quote_marks import double_pairs, faces, single_pairs
from detectllm.text.prose.wording import count_words, ends_sentence

LONG = 40
"""Words from which a quotation is left out: APA style sets these off as a block."""
CITATION = re.compile(r"\((?:[^()]{0,60}[\s.,])?\d{1,4}[a-z]?(?:[–-]{1,2}\d{1,4})?\)")
_CITED = re.compile(rf"[\s.*_]{{0,4}}{CITATION.pattern}")
_SPEAKS = "said|says|asked|asks|replied|whispered|shouted|muttered|murmured|yelled|answered|told"
_SPEECH_TAG = re.compile(
    rf"""(?<=[,?!])["']\s+(?:(?:he|she|I|they|we)\s|(?:[\w.]+\s+){{0,3}}(?:{_SPEAKS})\b)"""
)
_CITING = re.compile(r"(?::|\b(?:writes|wrote|states?|stated|argues|argued|claims)(?: that)?,?)$")
_PERSONAL = re.compile(r"\b(?:I|[Yy]our?|me|[Mm]y)\b")
_STORY_SIGNS = 4
_LONGEST_SPEECH = 600  # characters
_WRAPPED = 0.8  # the share of a text that marks must enclose to be no real quotation


def wrapping_marks(text: str, blocks: list[Block]) -> list[Span]:
    """Marks that enclose nearly the whole essay, paragraph by paragraph or all at once."""
    enough = _WRAPPED * sum(block.end - block.body for block in blocks)
    for mark in "\"'":
        opened = [block for block in blocks if text[block.body] == mark]
        closed = [block for block in blocks if text[block.end - 1] == mark]
        if not opened or not closed:
            continue
        quoted = [block for block in opened if _is_enclosed(text[block.body : block.end])]
        start, end = opened[0].body, closed[-1].end
        if len(quoted) > 1 and sum(block.end - block.body for block in quoted) >= enough:
            closings = [block.end - 1 for block in quoted if text[block.end - 1] == mark]
            return [(at, at + 1) for at in [block.body for block in quoted] + closings]
        if end - start >= enough and _is_enclosed(text[start:end]):
            return [(start, start + 1), (end - 1, end)]
    return []


def _is_enclosed(text: str) -> bool:
    """Whether the outer marks can go without orphaning others, as those of dialogue would."""
    inside = text[1:].removesuffix(text[0])
    if text[0] == "'":
        return not any(at == 0 and text[last - 1] == "," for at, last in single_pairs(text))
    first = inside.find('"')
    is_closed_soon = 0 <= first < _LONGEST_SPEECH and faces(inside, first)[1]
    return not is_closed_soon and _orphans(inside) <= _orphans(text)


def _orphans(text: str) -> int:
    return text.count('"') - 2 * len(double_pairs(text)[0])


def long_quotations(text: str, blocks: list[Block]) -> list[Span]:
    """Ranges from opening to closing mark. Speeches in a story are the student's own words."""
    pairs, unclosed = double_pairs(text)
    pairs = sorted(pairs + single_pairs(text))
    paragraphs = [block.body for block in blocks]
    is_story = _is_story(text, pairs)
    found: list[Span] = []
    for start, last in pairs:
        done = found[-1][1] if found else 0
        if start < done or not _is_well_formed(text, start, last):
            continue
        start = _first_paragraph(text, start, unclosed, paragraphs, done)
        is_cited = _CITING.search(_lead_in(text, start)) or _CITED.match(text, last + 1)
        if (is_cited or not is_story) and count_words(text[start:last]) >= LONG:
            found.append((start, last + 1))
    return found


def _is_story(text: str, pairs: list[Span]) -> bool:
    turns = sum(
        ends_sentence(_lead_in(text, start))
        and bool(_PERSONAL.search(text, start, min(last, start + 200)))
        for start, last in pairs
    )
    return turns + 2 * len(_SPEECH_TAG.findall(text)) >= _STORY_SIGNS


def _is_well_formed(text: str, start: int, last: int) -> bool:
    """A forgotten mark pairs the rest wrongly: what lies between two quotations looks quoted."""
    opens = text[start - 1 : start] not in (".", "!", "?") and not text[start - 1 : start].isalnum()
    return opens and (faces(text, last)[1] or ends_sentence(_lead_in(text, last)))


def _first_paragraph(
    text: str, start: int, unclosed: list[int], paragraphs: list[int], floor: int
) -> int:
    """A quotation of several paragraphs opens each of them and closes only the last."""
    i, p = bisect_left(unclosed, start), bisect_left(paragraphs, start)
    while i and 0 < p < len(paragraphs) and paragraphs[p] == start:
        i, p = i - 1, p - 1
        earlier = unclosed[i]
        is_introduced = earlier == paragraphs[p] or _lead_in(text, earlier).endswith((":", ","))
        if earlier < max(floor, paragraphs[p]) or not is_introduced:
            break
        start = earlier
    return start


def _lead_in(text: str, offset: int) -> str:
    return text[max(offset - 40, 0) : offset].rstrip(" \n\t*_\\")
