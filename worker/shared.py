"""The engine's models, made safe to call from every task's thread."""

from collections.abc import Sequence
from functools import partial

from detectllm import calibrations, engine
from detectllm.scoring.records import Edit, FirstPass, Job, ModelInfo
from detectllm.scoring.scores import Scores
from detectllm.services.models import Perturber
from detectllm.settings.engine import EngineSettings
from worker.device import Device

# A batch cannot be interrupted, so its size bounds how long a first pass waits.
CPU_BATCH_CHARACTERS = 16_000
GPU_BATCH_CHARACTERS = 400_000


def _share(model: ModelInfo, characters: int) -> float:
    return characters / (CPU_BATCH_CHARACTERS if model.device == "cpu" else GPU_BATCH_CHARACTERS)


class SharedScorer:
    def __init__(self, settings: EngineSettings, device: Device) -> None:
        self.calibration = calibrations.in_force(settings)
        self._scorer = scorer = engine.load_scorer(settings)
        judge = engine.load_judge(scorer, self.calibration)
        self._first_pass = partial(scorer.first_pass, judge=judge)
        self.info = scorer.info
        self.setup = engine.setup_of(scorer, judge, None)
        self._device = device

    def first_pass(self, texts: Sequence[str]) -> list[FirstPass]:
        share = _share(self.info, sum(map(len, texts)))
        return self._device.submit(self._first_pass, texts, priority=0, share=share).result()

    def score(self, texts: Sequence[str]) -> list[Scores]:
        share = _share(self.info, sum(map(len, texts)))
        return self._device.submit(self._scorer.score, texts, priority=1, share=share).result()


class SharedPerturber:
    def __init__(self, perturber: Perturber, device: Device) -> None:
        self.info = perturber.info
        self._perturber = perturber
        self._device = device

    def perturb(self, jobs: Sequence[Job]) -> list[tuple[Edit, ...] | None]:
        share = _share(self.info, sum(b - a for job in jobs for a, b in job.sample.windows))
        return self._device.submit(self._perturber.perturb, jobs, priority=2, share=share).result()
