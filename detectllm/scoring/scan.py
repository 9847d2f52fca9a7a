"""A document's combined score: that of its most machine-like stretch, less an allowance."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from detectllm.scoring.signals import Array, Blocks, Term, signal_values

SHORTEST = 10  # blocks: about 250 words
OVERLAP = 3  # sliding a stretch along its own length is worth about this many fresh tries
Indices = NDArray[np.intp]


@dataclass(frozen=True, slots=True)
class Rule:
    """How signals become a score, in standard deviations of human essays."""

    terms: dict[str, Term]
    noise: float  # allowed for chance in a short stretch, over the root of its tokens
    search: float  # allowed for picking the best of k stretches, times log k


class Scan:
    def __init__(self, blocks: Blocks, rule: Rule) -> None:
        self.rule, self.count = rule, len(blocks.tokens)
        table = np.column_stack([blocks.sums, blocks.tokens])
        self._running = np.vstack([np.zeros(table.shape[1]), table.cumsum(0)])
        # The whole, and every run of 10, 20, 40... blocks.
        sizes = [SHORTEST << k for k in range(32) if SHORTEST << k < self.count] + [self.count]
        self.starts: Indices = np.concatenate([np.arange(self.count - n + 1) for n in sizes])
        self.ends: Indices = self.starts + np.repeat(sizes, [self.count - n + 1 for n in sizes])
        tokens = self.tokens(self.starts, self.ends)
        tries = 1 + OVERLAP * (tokens[-1] / tokens - 1)
        allowance = rule.noise / np.sqrt(tokens) + rule.search * np.log(tries)
        self.scores: Array = self.level(self.starts, self.ends) - allowance
        self.best = int(self.scores.argmax())
        self.score = float(self.scores[self.best])

    def tokens(self, start: ArrayLike, end: ArrayLike) -> Array:
        return self._sums(start, end)[..., -1]

    def parts(self, start: ArrayLike, end: ArrayLike) -> dict[str, Array]:
        """What each signal adds over blocks `start:end`."""
        sums = self._sums(start, end)
        values = signal_values(sums / sums[..., -1:])
        return {name: term(values[name]) for name, term in self.rule.terms.items()}

    def level(self, start: ArrayLike, end: ArrayLike) -> Array:
        """The signals' sum over blocks `start:end`, with no allowance."""
        return np.asarray(sum(self.parts(start, end).values()))

    def _sums(self, start: ArrayLike, end: ArrayLike) -> Array:
        return np.asarray(self._running[np.asarray(end)] - self._running[np.asarray(start)])
