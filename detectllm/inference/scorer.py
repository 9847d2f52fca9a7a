"""The scoring half of the engine: the first pass, and the scores of perturbed texts."""

from collections.abc import Sequence

import numpy as np

from detectllm.inference.causal import CausalModel, Encoding
from detectllm.inference.reading import Progress, read
from detectllm.scoring.perturbation import document_seed, rewrite, sample_windows
from detectllm.scoring.records import FirstPass, NprReason, Sample
from detectllm.scoring.scores import Floats, Scores, TokenStats, summarize


class Scorer:
    """Not thread-safe: one thread owns a device."""

    def __init__(
        self, model: CausalModel, *, perturbations: int, npr_tokens: int, seed: int
    ) -> None:
        self.model = model
        self.info = model.info
        self.perturbations = perturbations
        self.npr_tokens = npr_tokens
        self.seed = seed

    def score(self, texts: Sequence[str], progress: Progress | None = None) -> list[Scores]:
        return [summarize(stats) for stats in self.token_stats(texts, progress)]

    def token_stats(
        self, texts: Sequence[str], progress: Progress | None = None
    ) -> list[TokenStats]:
        encodings = self.model.encode(texts)
        tables = read(self.model, encodings, self.model.measure, progress)
        return list(map(to_stats, encodings, tables))

    def first_pass(self, texts: Sequence[str], progress: Progress | None = None) -> list[FirstPass]:
        passes = []
        for text, stats in zip(texts, self.token_stats(texts, progress), strict=True):
            scores = summarize(stats)
            passes.append(FirstPass(stats, scores, self._sample(text, stats, scores)))
        return passes

    def _sample(self, text: str, stats: TokenStats, scores: Scores) -> Sample | NprReason:
        if not self.perturbations:
            return NprReason.DISABLED
        seed = document_seed(text, self.seed)
        windows, coverage = sample_windows(text, stats.end, self.npr_tokens, seed)
        if not windows:
            return NprReason.TOO_SHORT
        sampled = rewrite(text, windows)
        # A sample is scored afresh, so that it has the same context as its perturbations.
        baseline = scores if sampled == text else self.score([sampled])[0]
        if not baseline.log_rank:
            return NprReason.UNDEFINED
        return Sample(seed, windows, coverage, baseline)


def to_stats(encoding: Encoding, table: Floats) -> TokenStats:
    return TokenStats(
        start=encoding.start[1:],
        end=encoding.end[1:],
        log_prob=table[:, 0].copy(),
        rank=table[:, 1].astype(np.int32),
        entropy=table[:, 2].copy(),
    )
