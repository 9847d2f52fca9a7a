"""Text that remembers where each of its characters came from."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Span = tuple[int, int]
Edit = tuple[int, int, str]
Offsets = NDArray[np.int32]
Replacement = str | Callable[[re.Match[str]], str]


@dataclass(frozen=True, slots=True, eq=False)
class Mapped:
    """`text[i]` stands for `source[starts[i]:ends[i]]`. Neither array ever decreases."""

    text: str
    starts: Offsets
    ends: Offsets

    @classmethod
    def of(cls, source: str) -> "Mapped":
        offsets = np.arange(len(source) + 1, dtype=np.int32)
        return cls(source, offsets[:-1], offsets[1:])

    def edit(self, edits: Iterable[Edit]) -> "Mapped":
        """Replace ordered, non-empty ranges. Each new character stands for its whole range."""
        pieces: list[str] = []
        bounds = [0]
        for start, end, new in edits:
            pieces += self.text[bounds[-1] : start], new
            bounds += start, end
        if not pieces:
            return self
        pieces.append(self.text[bounds[-1] :])
        bounds.append(len(self.text))

        # Pieces alternate: kept (even) and new (odd).
        edges = np.array(bounds, dtype=np.int32)
        sizes = np.fromiter(map(len, pieces), dtype=np.int32, count=len(pieces))
        piece = np.repeat(np.arange(len(pieces), dtype=np.int32), sizes)
        shift = edges[:-1] - (np.cumsum(sizes, dtype=np.int32) - sizes)
        old = np.arange(len(piece), dtype=np.int32) + shift[piece]
        is_new = (piece & 1).astype(bool)
        first = np.where(is_new, edges[piece], old)
        last = np.where(is_new, edges[piece + 1] - 1, old)
        return Mapped("".join(pieces), self.starts[first], self.ends[last])

    def sub(self, pattern: re.Pattern[str], new: Replacement) -> "Mapped":
        return self.edit(
            (*match.span(), text)
            for match in pattern.finditer(self.text)
            if (text := new if isinstance(new, str) else new(match)) != match[0]
        )

    def rewritten(self, text: str) -> "Mapped":
        """The same offsets for a text of the same length."""
        return Mapped(text, self.starts, self.ends)

    def source_spans(self, starts: ArrayLike, ends: ArrayLike) -> tuple[Offsets, Offsets]:
        """Map ranges of `text` to the source. An empty range stays empty."""
        first, last = np.asarray(starts, dtype=np.int32), np.asarray(ends, dtype=np.int32)
        if not self.text:
            return np.zeros_like(first), np.zeros_like(last)
        begin = np.where(
            first < len(self.text), self.starts.take(first, mode="clip"), self.ends[-1]
        )
        return begin, np.where(last > first, self.ends.take(last - 1, mode="clip"), begin)

    def source_span(self, start: int, end: int) -> Span:
        first, last = self.source_spans(start, end)
        return int(first), int(last)

    def trace(self, spans: list[Span]) -> tuple[Span, ...]:
        """`source_spans` for a list of ranges."""
        starts, ends = self.source_spans([s for s, _ in spans], [e for _, e in spans])
        return tuple(zip(starts.tolist(), ends.tolist(), strict=True))


def blank(text: str, spans: Iterable[Span]) -> str:
    """Overwrite ranges with spaces, so that every offset stays valid. Ranges may overlap."""
    pieces: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if end > done:
            pieces += text[done:start], " " * (end - max(start, done))
            done = end
    return "".join(pieces) + text[done:]
