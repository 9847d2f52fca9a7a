"""Long quotations, and quotation marks put round a whole essay."""

import re
from bisect import bisect_left

from detectllm.text.prose.blocks import Block
from detectllm.text.prose.mapped import Span
from detectllm.text.prose.quote_marks import double_pairs, single_pairs
from detectllm.text.prose.wording import count_words, ends_sentence

LONG = 40
"""Words from which a quotation is left out: APA style sets these off as a block."""
CITATION = re.compile(r"\((?:[^()]{0,60}[\s.,])?\d{1,4}[a-z]?(?:[–-]{1,2}\d{1,4})?\)")
_CITED = re.compile(rf"[\s.*_]{{0,4}}{CITATION.pattern}")
_SPEAKS = "said|says|asked|asks|replied|whispered|shouted|muttered|murmured|yelled|answered|told"
_SPEECH_TAG = re.compile(
    rf"""(?<=[,?!])["']\s+(?:(?:he|she|I|they|we)\s|(?:[\w.]+\s+){{0,3}}(?:{_SPEAKS})\b)"""
)
_STORY_TAGS = 2
_WRAPPED = 0.8  # the share of a text that marks must enclose to be no real quotation


def wrapping_marks(text: str, blocks: list[Block]) -> list[Span]:
    """Marks that enclose nearly the whole essay, at once or paragraph by paragraph."""
    size = sum(block.end - block.body for block in blocks)
    for mark in "\"'":
        opened = [block for block in blocks if text[block.body] == mark]
        if not opened:
            continue
        if (pair := _outer_pair(text, opened, blocks, mark)) and len(opened) < _WRAPPED * len(
            blocks
        ):
            if pair[1] - pair[0] >= _WRAPPED * size:
                return [(offset, offset + 1) for offset in pair]
        quoted = [block for block in opened if not _closes_early(text[block.body : block.end])]
        if sum(block.end - block.body for block in quoted) >= _WRAPPED * size:
            closings = [block.end - 1 for block in quoted if text[block.end - 1] == mark]
            return [(at, at + 1) for at in [block.body for block in quoted] + closings]
    return []


def _outer_pair(text: str, opened: list[Block], blocks: list[Block], mark: str) -> Span | None:
    first = next((block for block in opened if _is_unbalanced(text, block)), None)
    for last in reversed(blocks):
        if first and text[last.end - 1] == mark and _is_unbalanced(text, last):
            return first.body, last.end - 1
    return None


def _is_unbalanced(text: str, block: Block) -> bool:
    own = text[block.body : block.end]
    return own.count('"') % 2 == 1 or len(re.findall(r"^'|'$", own)) == 1


def _closes_early(paragraph: str) -> bool:
    """Whether the opening mark belongs to a line of dialogue rather than to the paragraph."""
    return any(start == 0 and end < len(paragraph) - 1 for start, end in _pairs(paragraph)[:1])


def _pairs(text: str) -> list[Span]:
    return sorted(double_pairs(text)[0] + single_pairs(text))


def long_quotations(text: str) -> list[Span]:
    """Ranges from opening to closing mark. Speeches in a story are the student's own words."""
    pairs, unclosed = double_pairs(text)
    is_story = len(_SPEECH_TAG.findall(text)) >= _STORY_TAGS
    found: list[Span] = []
    for start, last in sorted(pairs + single_pairs(text)):
        if found and start < found[-1][1]:
            continue
        start = _first_paragraph(text, start, unclosed, found[-1][1] if found else 0)
        if last - start < 2 * LONG:
            continue
        is_cited = _lead_in(text, start).endswith(":") or _CITED.match(text, last + 1)
        if (is_cited or not is_story) and count_words(text[start:last]) >= LONG:
            found.append((start, last + 1))
    return found


def _first_paragraph(text: str, start: int, unclosed: list[int], floor: int) -> int:
    """A quotation of several paragraphs opens each of them and closes only the last."""
    i = bisect_left(unclosed, start)
    while i and _starts_line(text, start) and ends_sentence(_lead_in(text, start)):
        i -= 1
        earlier = unclosed[i]
        is_introduced = _starts_line(text, earlier) or _lead_in(text, earlier).endswith((":", ","))
        if earlier < floor or not is_introduced or text.find('"', earlier + 1) != start:
            break
        start = earlier
    return start


def _lead_in(text: str, offset: int) -> str:
    return text[max(offset - 40, 0) : offset].rstrip(" \n\t*_\\")


def _starts_line(text: str, offset: int) -> bool:
    return offset == 0 or text[max(offset - 40, 0) : offset].rstrip(" \t*_\\").endswith("\n")
