"""Builds the engine's parts from the settings. Torch is imported only by these calls."""

from typing import TYPE_CHECKING

from detectllm.scoring.calibration import BASE, CHAT, Calibration
from detectllm.settings.engine import EngineSettings
from detectllm.verdicts import Setup

if TYPE_CHECKING:
    from detectllm.inference.judge import Judge
    from detectllm.inference.perturber import Perturber
    from detectllm.inference.scorer import Scorer


def load_scorer(settings: EngineSettings) -> "Scorer":
    from detectllm.inference.causal import CausalModel
    from detectllm.inference.device import Placement
    from detectllm.inference.scorer import Scorer

    placement = Placement.choose(settings.device, settings.dtype)
    default = 50 if placement.on_gpu else 10
    return Scorer(
        CausalModel.load(settings.model, placement),
        perturbations=default if settings.perturbations is None else settings.perturbations,
        npr_tokens=settings.npr_tokens,
        seed=settings.seed,
    )


def load_judge(scorer: "Scorer", calibration: Calibration) -> "Judge | None":
    """The models that the combined score was fitted for, whichever model gives LRR and NPR."""
    from detectllm.inference.causal import CausalModel
    from detectllm.inference.judge import Judge

    if not calibration.combiner:
        return None
    base, chat = (
        scorer.model if name == str(scorer.info) else CausalModel.load(name, scorer.model.placement)
        for name in (calibration.conditions[BASE], calibration.conditions[CHAT])
    )
    return Judge(base, chat, calibration)


def load_perturber(settings: EngineSettings) -> "Perturber":
    from detectllm.inference.device import Placement
    from detectllm.inference.perturber import Perturber
    from detectllm.inference.t5 import T5

    # T5's activations overflow float16.
    dtype = "auto" if settings.dtype == "float16" else settings.dtype
    placement = Placement.choose(settings.device, dtype)
    default = "google-t5/t5-3b" if placement.on_gpu else "google-t5/t5-small"
    return Perturber(T5.load(settings.perturbation_model or default, placement))


def setup_of(scorer: "Scorer", judge: "Judge | None", perturber: "Perturber | None") -> Setup:
    """What a calibration is made for, and checked against."""
    models = judge.models if judge else ()
    t5 = perturber.info if perturber else None
    return Setup(scorer.info, models, t5, scorer.perturbations, scorer.npr_tokens)
