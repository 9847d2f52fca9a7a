"""A calibration: what is scored, with which models, and above what score a text is flagged."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from detectllm.scoring.conformal import Rarity, rarity
from detectllm.scoring.passages import Passage, find_passages
from detectllm.scoring.scan import Rule, Scan
from detectllm.scoring.scores import Floats, Ints
from detectllm.scoring.signals import MEASURES, Blocks, block_sums, block_tokens, token_features

Basis = Literal["combined", "lrr", "npr"]
BASE, CHAT = "base model", "chat model"


@dataclass(frozen=True, slots=True)
class Combiner:
    """The fitted part of the combined score."""

    layers: tuple[int, ...]  # of the chat model, counted from 1
    style: tuple[float, ...]  # a weight for each number in those layers, then in the embedding
    predictability: tuple[float, ...]  # a weight for each of `token_features`
    rule: Rule


@dataclass(frozen=True, slots=True)
class Calibration:
    """`conditions` names all that its scores depend on: models, cleaning and NPR's settings."""

    format: Literal[1]
    name: str
    basis: Basis
    conditions: dict[str, str]
    rate: float
    threshold: float
    human_words: tuple[int, ...]  # the essays behind the threshold, none of them seen in fitting
    human_scores: tuple[float, ...]
    combiner: Combiner | None

    def __post_init__(self) -> None:
        if not 0 < len(self.human_words) == len(self.human_scores):
            raise ValueError("it needs a length and a score for each human essay")
        complete = bool(self.combiner) and self.conditions.keys() >= {BASE, CHAT}
        if complete != (self.basis == "combined"):
            raise ValueError("a combiner and its two models go with the combined score alone")


@dataclass(frozen=True, slots=True)
class Evidence:
    """`Scan(blocks, rule).score` is the combined score."""

    blocks: Blocks
    rule: Rule


@dataclass(frozen=True, slots=True)
class Assessment:
    """A verdict, with all that is needed to reach it again. Offsets are into the scored text."""

    calibration: str
    basis: Basis
    score: float
    threshold: float
    rarity: Rarity
    signals: dict[str, float]  # they add up to the score
    passages: tuple[Passage, ...]
    evidence: Evidence | None

    @property
    def flagged(self) -> bool:
        return self.score > self.threshold


def assess_combined(
    calibration: Calibration, text: str, token_starts: Ints, table: Floats
) -> Assessment:
    """`table` has a row a token: the two models' measures, then the style probe's value."""
    combiner = calibration.combiner
    assert combiner
    features = block_sums(token_features(table[:, :MEASURES]))
    blocks = Blocks.of(
        block_tokens(len(table)),
        features,
        features @ combiner.predictability,
        block_sums(table[:, MEASURES]),
    )
    scan = Scan(blocks, combiner.rule)
    parts = scan.parts(scan.starts[scan.best], scan.ends[scan.best])
    signals = {name: float(part) for name, part in parts.items()}
    signals["length"] = scan.score - sum(signals.values())
    passages = find_passages(text, token_starts, scan, calibration.threshold)
    return _assess(
        calibration, text, scan.score, signals, passages, Evidence(blocks, combiner.rule)
    )


def assess_plain(calibration: Calibration, text: str, score: float) -> Assessment:
    """LRR and NPR describe a whole text, so there is one passage."""
    whole = Passage(0, len(text), score, score > calibration.threshold)
    return _assess(calibration, text, score, {calibration.basis: score}, [whole], None)


def _assess(
    calibration: Calibration,
    text: str,
    score: float,
    signals: dict[str, float],
    passages: Sequence[Passage],
    evidence: Evidence | None,
) -> Assessment:
    return Assessment(
        calibration.name,
        calibration.basis,
        score,
        calibration.threshold,
        rarity(score, len(text.split()), calibration.human_words, calibration.human_scores),
        signals,
        tuple(passages),
        evidence,
    )
