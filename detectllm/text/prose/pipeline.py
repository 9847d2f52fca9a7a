"""The steps from extracted text to scored prose, in order."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from detectllm.text.document import Extracted, Finding, Role, Stretch
from detectllm.text.prose.blocks import Block, split_blocks
from detectllm.text.prose.characters import normalise
from detectllm.text.prose.copies import prompt_copies, repeats
from detectllm.text.prose.language import foreign_sentences, length_in_words
from detectllm.text.prose.mapped import Mapped, Offsets, Span
from detectllm.text.prose.quotations import long_quotations, wrapping_marks
from detectllm.text.prose.remainder import Remainder
from detectllm.text.prose.screening import MIN_WORDS, Tally, screen
from detectllm.text.prose.structure import assign_roles, hides_essay
from detectllm.text.prose.typography import tidy
from detectllm.text.prose.verse import is_verse
from detectllm.text.prose.wording import count_words
from detectllm.text.prose.wrapping import split_lines
from detectllm.text.refusal import Refusal

VERSION = 1
"""Raise it whenever some document's canonical text changes: calibrations are tied to it."""

_MESSAGES = {
    "scored_although_set_apart": (
        "Running text in quotation marks, or styled as something other than prose, makes up too "
        "much to be left out. It was scored, so check whether it is the student's or a source's."
    ),
    "much_left_out": (
        "Much of the running text is quoted, indented or set as notes or a table, and was not "
        "scored. The result says nothing about it, so check that it is a source's."
    ),
    "other_language": "Sentences that are not in English were left out of the score.",
    "repeated_passages": "Passages that repeat earlier ones word for word were scored only once.",
}


@dataclass(frozen=True, slots=True)
class Prose:
    """What is scored of a document. `text` is one line; other offsets are into the document."""

    text: str
    words: int
    left_out: tuple[Stretch, ...]
    findings: tuple[Finding, ...]
    refusal: Refusal | None
    _mapped: Mapped = field(repr=False, compare=False)

    def source_span(self, start: int, end: int) -> Span:
        """Where `text[start:end]` stands in the extracted text."""
        return self._mapped.source_span(start, end)

    def source_spans(self, starts: ArrayLike, ends: ArrayLike) -> tuple[Offsets, Offsets]:
        """`source_span` for many ranges at once."""
        return self._mapped.source_spans(starts, ends)


def canonical(text: str) -> str:
    """Clean the characters and put them on one line, leaving nothing out."""
    return tidy(Mapped.of(text)).text


def prepare(extracted: Extracted, prompt: str | None = None) -> Prose:
    """Find the student's own prose. What cannot be assessed has a `refusal`; nothing is raised."""
    whole, findings = normalise(Mapped.of(extracted.text))
    rest = Remainder(whole, whole.text)
    lines = split_lines(whole.text)
    blocks, markers = split_blocks(lines, _hints(extracted, whole))
    rest.erase(markers)
    wrapping = wrapping_marks(rest.text, blocks)
    rest.erase(wrapping)
    total = count_words(rest.text)

    if prompt:
        rest.leave_out_as(Role.PROMPT, prompt_copies(rest.text, canonical(prompt)))
    blocks = [block for block in blocks if block.read(rest.text)]
    restored, unscored = _leave_out_structure(rest, blocks)
    findings += _finding("scored_although_set_apart", wrapping + restored, whole)
    findings += _finding("much_left_out", unscored, whole)

    foreign = list(foreign_sentences(rest.text))
    foreign_words = length_in_words(rest.words_in(foreign))
    rest.leave_out_as(Role.OTHER_LANGUAGE, foreign)
    findings += _finding("other_language", foreign, whole)

    repeated = repeats(rest.text)
    repeated_words = count_words(rest.words_in(repeated))
    rest.leave_out_as(Role.REPEATED, repeated)
    findings += _finding("repeated_passages", repeated, whole)

    prose = tidy(whole.rewritten(rest.text))
    kept = count_words(prose.text)
    listed = sum(block.size for block in blocks if block.role in (Role.CODE, Role.TABLE))
    left_out = total - count_words(rest.text)
    tally = Tally(kept, left_out, foreign_words, repeated_words, listed)
    own_lines = [line for block in blocks if block.role is Role.PROSE for line in block.lines]
    refusal = screen(prose.text, tally, verse=is_verse(own_lines))
    all_findings = (*extracted.findings, *findings)
    return Prose(prose.text, kept, rest.left_out(), all_findings, refusal, prose)


def _hints(extracted: Extracted, whole: Mapped) -> list[Stretch]:
    """The file's own marks, in the offsets of the normalised text."""
    marked = [stretch for stretch in extracted.marked if stretch.role is not Role.PROSE]
    starts = np.searchsorted(whole.starts, [stretch.start for stretch in marked]).tolist()
    ends = np.searchsorted(whole.starts, [stretch.end for stretch in marked]).tolist()
    return list(map(Stretch, starts, ends, (stretch.role for stretch in marked)))


def _leave_out_structure(rest: Remainder, blocks: list[Block]) -> tuple[list[Span], list[Span]]:
    """Set aside blocks and long quotations.

    Return what is scored in spite of its marks, and the prose left out if there is much of it.
    """
    aside, restored = assign_roles(blocks, rest.text)
    rest.leave_out([Stretch(b.start, b.end, b.role) for b in blocks if b.role is not Role.PROSE])
    scored = [(block.start, block.end) for block in restored if block.role is Role.PROSE]
    unscored, size = [(block.start, block.end) for block in aside], sum(b.size for b in aside)
    quotations = long_quotations(rest.text, blocks)
    quoted = count_words(rest.words_in(quotations))
    if quoted and hides_essay(size + quoted, count_words(rest.text) - quoted):
        rest.erase(
            mark for start, end in quotations for mark in ((start, start + 1), (end - 1, end))
        )
        scored += quotations
    else:
        rest.leave_out_as(Role.QUOTATION, quotations)
        unscored, size = unscored + quotations, size + quoted
    is_much = size >= MIN_WORDS and 2 * size > count_words(rest.text)
    return scored, unscored if is_much else []


def _finding(kind: str, spans: list[Span], whole: Mapped) -> list[Finding]:
    if not spans:
        return []
    return [Finding(kind, _MESSAGES[kind], len(spans), whole.trace(sorted(spans)))]
