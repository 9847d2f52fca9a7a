import functools
from pathlib import Path

import pytest

from detectllm.engine import load_perturber, load_scorer
from detectllm.settings.engine import EngineSettings

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture(scope="package")
def scorers():
    """Loads each real model once."""

    @functools.cache
    def get(model="distilbert/distilgpt2", dtype="float32"):
        return load_scorer(EngineSettings.load(model=model, dtype=dtype, perturbations=3))

    return get


@pytest.fixture(scope="package")
def perturber():
    settings = EngineSettings.load(perturbation_model="google-t5/t5-small", dtype="float32")
    return load_perturber(settings)


@pytest.fixture(scope="package")
def essays():
    names = ("kitchen", "library", "tides")
    return [" ".join((SAMPLES / f"{name}.txt").read_text().split()) for name in names]
