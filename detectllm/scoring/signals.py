"""From the two verdict models' per-token measures to sums over blocks of tokens.

Every signal is a function of means over tokens, so any run of blocks can be scored from sums.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from detectllm.scoring.scores import Floats

Array = NDArray[np.float64]

BLOCK_TOKENS = 32
MEASURES = 13  # the columns that `token_features` unpacks
BASE_LOG_PROB, BASE_LOG_RANK, CHAT_LOG_PROB, EXPECTED, VARIANCE = 0, 1, 2, 3, 4


def token_features(measures: Floats) -> Array:
    """[tokens, MEASURES] to [tokens, features]. The first five are named above.

    `base` and `chat` are the token's log-probabilities under a model and its chat-tuned twin.
    `expected` and `variance` describe `chat` for a token drawn from the base model.
    """
    base, rank, entropy, chat, chat_rank, chat_entropy, *rest = measures.astype(np.float64).T
    expected, variance, base_variance, top, chat_top, repeat, chat_repeat = rest
    gain = chat - base
    ease = base + entropy  # how much likelier the token was than the base model expected
    return np.stack(
        [
            *(base, np.log(rank), chat, expected, variance),
            *(entropy, np.log(chat_rank), chat_entropy, base_variance, top, chat_top),
            *(repeat, chat_repeat, np.exp(base), np.exp(top)),
            *(rank == 1, rank > 10, rank > 100, chat_rank == 1),
            *(np.abs(gain), np.clip(gain, -1, 1), np.minimum(chat - expected + 2, 0)),
            *(ease**2, np.minimum(ease, 0), np.minimum(ease + 4, 0)),
            *(ease * (entropy < 1.5), ease * (entropy > 4)),
        ],
        axis=1,
    )


def block_sums(values: NDArray[np.floating]) -> Array:
    starts = np.arange(0, len(values), BLOCK_TOKENS)
    return np.add.reduceat(values, starts, dtype=np.float64)


def binoculars(means: Array) -> Array:
    """Hans et al. (2024), negated so that machine text is higher."""
    return -means[..., CHAT_LOG_PROB] / means[..., EXPECTED]


def fast_detectgpt(sums: Array) -> Array:
    """Bao et al. (2024)."""
    return (sums[..., CHAT_LOG_PROB] - sums[..., EXPECTED]) / np.sqrt(sums[..., VARIANCE])


def lrr(means: Array) -> Array:
    """Bounded, since a short run of first choices has no log-rank to divide by."""
    return -means[..., BASE_LOG_PROB] / np.maximum(means[..., BASE_LOG_RANK], 0.1)


@dataclass(frozen=True, slots=True)
class Term:
    """What a signal adds to the combined score. A `one_sided` one adds nothing below its centre."""

    weight: float
    centre: float
    one_sided: bool = False

    def __call__(self, value: Array) -> Array:
        excess = value - self.centre
        return self.weight * (np.maximum(excess, 0) if self.one_sided else excess)


@dataclass(frozen=True, slots=True)
class Blocks:
    """A text's evidence: for each block, its tokens and the sums that the signals need."""

    tokens: tuple[int, ...]
    sums: tuple[tuple[float, ...], ...]  # the first four features; predictability; style

    @classmethod
    def of(cls, tokens: Array, features: Array, predictability: Array, style: Array) -> "Blocks":
        sums = np.column_stack([features[:, :4], predictability, style]).round(4)
        return cls(tuple(map(int, tokens)), tuple(map(tuple, sums.tolist())))


def block_tokens(tokens: int) -> Array:
    return block_sums(np.ones(tokens))


def signal_values(means: Array) -> dict[str, Array]:
    """The four signals, from means of `Blocks.sums`."""
    return {
        "style": means[..., 5],
        "predictability": means[..., 4],
        "binoculars": binoculars(means),
        "lrr": lrr(means),
    }
