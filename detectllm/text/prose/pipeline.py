"""The steps from extracted text to scored prose, in order."""

import re
from dataclasses import dataclass, field

from numpy.typing import ArrayLike

from detectllm.text.document import Extracted, Finding, Stretch
from detectllm.text.prose.mapped import Mapped, Offsets, Span
from detectllm.text.prose.screening import screen
from detectllm.text.refusal import Refusal

VERSION = 1
"""Raise it whenever some document's canonical text changes: calibrations are tied to it."""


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


def _clean(text: str) -> Mapped:
    return Mapped.of(text).sub(re.compile(r"\s+"), " ").sub(re.compile(r"^ | $"), "")


def canonical(text: str) -> str:
    return _clean(text).text


def prepare(extracted: Extracted, prompt: str | None = None) -> Prose:
    mapped = _clean(extracted.text)
    words = len(mapped.text.split())
    return Prose(mapped.text, words, (), extracted.findings, screen(words), mapped)
