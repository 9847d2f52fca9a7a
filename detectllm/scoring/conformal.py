"""Thresholds that bound the false-flag rate, and how rare a score is among human essays."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

PEERS = 500  # how many essays of the nearest length a score is set against


def essays_needed(rate: float) -> int:
    return math.ceil(1 / Fraction(str(rate))) - 1


def threshold(human: Sequence[float], rate: float) -> float:
    """A score above this has (1 + human scores at least as high) / (m + 1) <= rate."""
    allowed = math.floor(Fraction(str(rate)) * (len(human) + 1)) - 1
    if allowed < 0:
        raise ValueError(f"A rate of {rate} needs {essays_needed(rate)} scores")
    return float(sorted(human, reverse=True)[allowed])


@dataclass(frozen=True, slots=True)
class Rarity:
    """Of `essays` human essays of `shortest` to `longest` words, `as_high` scored as high."""

    as_high: int
    essays: int
    shortest: int
    longest: int

    @property
    def sentence(self) -> str:
        return (
            f"Of {self.essays:,} essays written by people, {self.shortest:,} to {self.longest:,} "
            f"words long, {f'{self.as_high:,}' if self.as_high else 'none'} scored this high. "
            "This describes those essays. It is not the chance that this one is machine-written."
        )


def rarity(score: float, words: int, lengths: Sequence[int], scores: Sequence[float]) -> Rarity:
    sizes = np.array(lengths)
    nearest = np.argsort(np.abs(np.log(sizes / words)), kind="stable")[:PEERS]
    as_high = int((np.array(scores)[nearest] >= score).sum())
    return Rarity(as_high, len(nearest), int(sizes[nearest].min()), int(sizes[nearest].max()))
