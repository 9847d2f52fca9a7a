"""From a document's visible text to the canonical prose that is scored."""

from detectllm.text.prose.pipeline import VERSION, Prose, canonical, prepare
from detectllm.text.prose.screening import MIN_WORDS

__all__ = ["MIN_WORDS", "VERSION", "Prose", "canonical", "prepare"]
