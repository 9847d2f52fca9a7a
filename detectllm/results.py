"""The one shape of a result: in `--json`, the Python API, the HTTP API and callbacks."""

from dataclasses import asdict
from enum import StrEnum
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from detectllm.scoring.calibration import Assessment
from detectllm.scoring.conformal import Rarity
from detectllm.scoring.passages import Passage
from detectllm.scoring.records import Curvature, ModelInfo, NprReason, Sample
from detectllm.scoring.scores import Scores
from detectllm.text.document import Finding, Stretch
from detectllm.text.refusal import Reason, Refusal


class Verdict(StrEnum):
    FLAGGED = "flagged"
    NOT_FLAGGED = "not_flagged"
    NOT_ASSESSED = "not_assessed"

    @classmethod
    def of(cls, assessment: Assessment) -> "Verdict":
        return cls.FLAGGED if assessment.flagged else cls.NOT_FLAGGED


class Result(BaseModel):
    """The analysis of one document. A score that is undefined or not yet known is null."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    file: str | None = Field(None, description="The file's name; null for typed text")
    verdict: Verdict | None = None
    reason: Reason | None = Field(None, description="Why the document is not assessed")
    message: str | None = Field(None, description="The reason, as a sentence")
    score: float | None = Field(None, description="What decides the verdict; not a probability")
    threshold: float | None = Field(None, description="A score above this is flagged")
    rarity: Rarity | None = Field(None, description="Where the score stands among human essays")
    rarity_message: str | None = Field(None, description="The rarity, as a sentence")
    signals: dict[str, float] = Field({}, description="The parts that add up to the score")
    lrr: float | None = None
    npr: float | None = None
    detectgpt: float | None = None
    log_likelihood: float | None = None
    rank: float | None = None
    log_rank: float | None = None
    entropy: float | None = None
    tokens: int = Field(0, description="How many tokens were scored")
    words: int = Field(0, description="How many words of prose were found")
    perturbations: int = Field(0, description="How many perturbations were scored")
    npr_reason: NprReason | None = Field(None, description="Why a scored document has no NPR")
    npr_coverage: float | None = Field(None, description="The share of tokens that NPR covers")
    passages: list[Passage] = []
    left_out: list[Stretch] = Field([], description="The stretches that were not scored")
    findings: list[Finding] = []
    seed: int | None = Field(None, description="The seed of this document's perturbations")
    calibration: str | None = Field(None, description="The name of the calibration used")
    verdict_models: list[ModelInfo] = []
    scoring_model: ModelInfo | None = None
    perturbation_model: ModelInfo | None = None

    @classmethod
    def assemble(
        cls,
        *,
        outcome: Assessment | Refusal | None = None,
        scores: Scores | None = None,
        sample: Sample | NprReason | None = None,
        curvature: Curvature | None = None,
        **fields: Any,
    ) -> Self:
        """A result from whichever stages have ended."""
        if isinstance(outcome, Refusal):
            fields |= {
                "verdict": Verdict.NOT_ASSESSED,
                "reason": outcome.reason,
                "message": outcome.message,
            }
        elif outcome:
            shown = ("score", "threshold", "rarity", "signals", "passages", "calibration")
            fields |= {name: getattr(outcome, name) for name in shown}
            fields |= {"verdict": Verdict.of(outcome), "rarity_message": outcome.rarity.sentence}
        for stage in (scores, curvature):
            fields |= asdict(stage) if stage else {}
        if isinstance(sample, Sample):
            fields |= {"npr_coverage": sample.coverage, "seed": sample.seed}
        elif sample:
            fields["npr_reason"] = sample
        return cls(**fields)
