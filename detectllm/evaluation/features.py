"""Runs the verdict's models over a corpus, keeping a file a text so that a run can resume."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from detectllm.inference.pair import Pair
from detectllm.inference.reading import Progress, read
from detectllm.scoring.scores import Floats, Ints
from detectllm.scoring.signals import MEASURES, Array, block_sums, block_tokens, token_features

GROUP = 16


@dataclass(frozen=True, slots=True)
class Features:
    """Sums over each block of a text's tokens."""

    token_starts: Ints
    tokens: Array
    features: Array
    states: Floats


class Cache:
    """Files are named by the text and by `identity`, which is all else that they depend on."""

    def __init__(self, folder: Path, identity: str) -> None:
        self.folder = folder / hashlib.sha256(identity.encode()).hexdigest()[:16]
        self.folder.mkdir(parents=True, exist_ok=True)

    def path(self, text: str) -> Path:
        return self.folder / f"{hashlib.sha256(text.encode()).hexdigest()[:24]}.npz"

    def fill(
        self,
        texts: Sequence[str],
        compute: Callable[[Sequence[str]], Sequence[dict[str, np.ndarray]]],
        progress: Progress,
    ) -> None:
        missing = sorted((text for text in set(texts) if not self.path(text).exists()), key=len)
        done, total = 0, sum(map(len, missing))
        for start in range(0, len(missing), GROUP):
            progress(done, total)
            group = missing[start : start + GROUP]
            for text, arrays in zip(group, compute(group), strict=True):
                draft = self.path(text).with_suffix(".draft.npz")
                np.savez(draft, allow_pickle=False, **arrays)
                draft.replace(self.path(text))
                done += len(text)

    def read(self, text: str) -> dict[str, np.ndarray]:
        with np.load(self.path(text)) as arrays:
            return dict(arrays)


def corpus_features(
    pair: Pair, texts: Sequence[str], cache: Cache, progress: Progress
) -> list[Features]:
    def compute(group: Sequence[str]) -> list[dict[str, np.ndarray]]:
        encodings = pair.base.encode(group)
        return [
            {
                "token_starts": encoding.start[1:],
                "measures": table[:, :MEASURES],
                "states": block_sums(table[:, MEASURES:]).astype(np.float16),
            }
            for encoding, table in zip(
                encodings, read(pair.base, encodings, pair.measure), strict=True
            )
        ]

    cache.fill(texts, compute, progress)
    return [
        Features(
            arrays["token_starts"],
            block_tokens(len(arrays["measures"])),
            block_sums(token_features(arrays["measures"])),
            arrays["states"].astype(np.float32),
        )
        for arrays in map(cache.read, texts)
    ]
