"""Whether a text can be given a verdict at all."""

from detectllm.text.refusal import Reason, Refusal

MIN_WORDS = 100


def screen(words: int) -> Refusal | None:
    if words < MIN_WORDS:
        return Refusal(Reason.TOO_SHORT, f"Found {words} words; a verdict needs {MIN_WORDS}.")
    return None
