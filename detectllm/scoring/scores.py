"""The paper's scores. One that is undefined is None, never NaN or infinity."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, pstdev

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]


@dataclass(frozen=True, slots=True)
class TokenStats:
    """One entry for each token after the first. `start` and `end` are character offsets."""

    start: Ints
    end: Ints
    log_prob: Floats
    rank: Ints
    entropy: Floats


@dataclass(frozen=True, slots=True)
class Scores:
    """The scores that one pass over a text gives."""

    tokens: int
    log_likelihood: float | None = None
    rank: float | None = None
    log_rank: float | None = None
    entropy: float | None = None
    lrr: float | None = None


def summarize(stats: TokenStats) -> Scores:
    if not len(stats.rank):
        return Scores(tokens=0)
    log_likelihood = float(stats.log_prob.mean(dtype=np.float64))
    log_rank = float(np.log(stats.rank, dtype=np.float64).mean())
    return Scores(
        tokens=len(stats.rank),
        log_likelihood=log_likelihood,
        rank=float(stats.rank.mean(dtype=np.float64)),
        log_rank=log_rank,
        entropy=float(stats.entropy.mean(dtype=np.float64)),
        lrr=-log_likelihood / log_rank if log_rank else None,
    )


def is_fragile(stats: TokenStats) -> bool:
    """Whether the text is so short or so predictable that rounding could move its LRR by 1%.

    Rounding swaps nearly tied ranks, which adds an error of about 0.05 a token, at random, to
    the sum of log-ranks. This asks that 1% of the sum be 3.6 times that error.
    """
    return bool(0.01 * np.log(stats.rank).sum() < 3.6 * 0.05 * np.sqrt(len(stats.rank)))


def npr(log_rank: float, perturbed: Sequence[float]) -> float | None:
    """The perturbed texts' mean log-rank over the original's."""
    return fmean(perturbed) / log_rank if perturbed and log_rank else None


def detectgpt(log_likelihood: float, perturbed: Sequence[float]) -> float | None:
    """How many standard deviations the original lies above the perturbed texts."""
    spread = pstdev(perturbed) if perturbed else 0
    return (log_likelihood - fmean(perturbed)) / spread if spread else None
