"""Finds assignments that look machine-written, with evidence that a person can check."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from detectllm.errors import SetupError
from detectllm.version import __version__

if TYPE_CHECKING:
    from detectllm.detector import Detector
    from detectllm.results import Result, Verdict

__all__ = ["Detector", "Result", "SetupError", "Verdict", "__version__"]

# Imported on first use, so that `detectllm.inference` runs on a host with only torch.
_LAZY = {"Detector": "detector", "Result": "results", "Verdict": "results"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
