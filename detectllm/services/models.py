"""What the services need of a model, and the rule against mixing models."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from detectllm.errors import SetupError
from detectllm.scoring.calibration import Calibration
from detectllm.scoring.records import Edit, FirstPass, Job, ModelInfo
from detectllm.scoring.scores import Scores
from detectllm.verdicts import Setup


class Scorer(Protocol):
    info: ModelInfo
    setup: Setup
    calibration: Calibration

    def first_pass(self, texts: Sequence[str]) -> list[FirstPass]: ...
    def score(self, texts: Sequence[str]) -> list[Scores]: ...


class Perturber(Protocol):
    info: ModelInfo

    def perturb(self, jobs: Sequence[Job]) -> list[tuple[Edit, ...] | None]: ...


def require_same(recorded: ModelInfo | None, loaded: ModelInfo) -> None:
    """NPR is a ratio of close numbers, so all of them must come from one model and precision."""
    if recorded and replace(recorded, device=loaded.device) != loaded:
        raise SetupError(
            f"The analysis began with {_name(recorded)}, but the worker has {_name(loaded)}."
        )


def _name(model: ModelInfo) -> str:
    return f"{model.id}@{model.revision[:12]} in {model.dtype}"
