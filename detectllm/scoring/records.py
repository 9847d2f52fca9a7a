"""What the engine hands back. All but `TokenStats` fit JSON through `dataclasses.asdict`."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from detectllm.scoring.calibration import Assessment
from detectllm.scoring.scores import Scores, TokenStats, detectgpt, npr

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class ModelInfo:
    """What produced a number. A folder's `revision` is a digest of its files."""

    id: str
    revision: str
    dtype: str
    device: str

    def __str__(self) -> str:
        """A name that loads this very model."""
        return f"{self.id}@{self.revision}"


@dataclass(frozen=True, slots=True)
class Sample:
    """The windows of a text that NPR perturbs, and their scores before any perturbation."""

    seed: int
    budget: int  # of tokens
    windows: tuple[Span, ...]
    coverage: float  # the share of the text's tokens that lie in the windows
    baseline: Scores


@dataclass(frozen=True, slots=True)
class Edit:
    """Replace `text[start:end]` with `fill`."""

    start: int
    end: int
    fill: str


@dataclass(frozen=True, slots=True)
class Job:
    """Asks for perturbation number `index` of a text."""

    text: str
    sample: Sample
    index: int


class NprReason(StrEnum):
    """Why a scored document has no NPR."""

    DISABLED = "disabled"
    TOO_SHORT = "too_short"
    UNDEFINED = "undefined"
    FILL_FAILED = "fill_failed"

    @property
    def message(self) -> str:
        return {
            "disabled": "NPR is switched off.",
            "too_short": "There is no NPR: the text has too few words to rewrite.",
            "undefined": "There is no NPR: every token was the model's first choice.",
            "fill_failed": "There is no NPR: T5 could not complete all the rewrites.",
        }[self]


@dataclass(frozen=True, slots=True)
class FirstPass:
    """Everything known about a text before it is perturbed."""

    stats: TokenStats
    scores: Scores
    sample: Sample | NprReason  # a reason when NPR will not be computed
    assessment: Assessment | None  # by the combined score, if that was asked for


@dataclass(frozen=True, slots=True)
class Curvature:
    """The scores that need perturbations."""

    perturbations: int = 0
    npr: float | None = None
    detectgpt: float | None = None
    npr_reason: NprReason | None = None


def gather(baseline: Scores, perturbed: Sequence[Scores | None]) -> Curvature:
    """NPR and DetectGPT from all n perturbations, with None for each that T5 could not give.

    A mean over fewer than n is not the statistic that was asked for, so one failure voids it.
    """
    scored = [
        (each.log_rank, each.log_likelihood)
        for each in perturbed
        if each and each.log_rank is not None and each.log_likelihood is not None
    ]
    if len(scored) < len(perturbed):
        return Curvature(len(scored), npr_reason=NprReason.FILL_FAILED)
    if not baseline.log_rank or baseline.log_likelihood is None:
        return Curvature(len(scored), npr_reason=NprReason.UNDEFINED)
    return Curvature(
        len(scored),
        npr(baseline.log_rank, [log_rank for log_rank, _ in scored]),
        detectgpt(baseline.log_likelihood, [log_likelihood for _, log_likelihood in scored]),
    )
