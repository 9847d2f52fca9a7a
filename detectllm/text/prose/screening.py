"""Whether a text can be given a verdict at all."""

from collections import Counter
from dataclasses import dataclass

from detectllm.text.prose.wording import code_share, function_share, words
from detectllm.text.refusal import Reason, Refusal

MIN_WORDS = 100
_MIN_TO_JUDGE = 20  # words below which nothing but the length can be told
_MAX_WORD_LENGTH = 15  # on average
_BY_HAND = "No verdict is given: read it yourself."


@dataclass(frozen=True, slots=True)
class Tally:
    """A document's words, by what became of them."""

    kept: int
    left_out: int  # for any reason, those below included
    foreign: int
    repeated: int
    listed: int  # in code and tables


def screen(text: str, tally: Tally, *, verse: bool) -> Refusal | None:
    """`text` is the prose that is left."""
    tokens = words(text)
    is_short = tally.kept < MIN_WORDS
    if tally.foreign > tally.kept or (is_short and tally.foreign > tally.kept / 2):
        return Refusal(
            Reason.NOT_ENGLISH,
            f"Much of this document is not in English, the only language assessed. {_BY_HAND}",
        )
    if tally.repeated > 1.5 * tally.kept or _is_monotonous(tokens):
        return Refusal(
            Reason.REPETITIVE,
            "This document mostly repeats the same words or passages, which makes any score "
            "meaningless. Check that the right file was handed in.",
        )
    if verse:
        return Refusal(
            Reason.NOT_PROSE,
            f"This document looks like verse, and only prose is assessed. {_BY_HAND}",
        )
    if (is_short and tally.listed > max(tally.kept, _MIN_TO_JUDGE)) or _is_jumble(text, tokens):
        return Refusal(
            Reason.NOT_PROSE,
            "This document is mostly code, figures, lists or random characters rather than "
            f"sentences, and only prose is assessed. {_BY_HAND}",
        )
    if is_short:
        return Refusal(Reason.TOO_SHORT, _too_short(tally))
    return None


def _is_monotonous(tokens: list[str]) -> bool:
    """A handful of words, in whatever order, makes up nearly everything."""
    if len(tokens) < 50:
        return False
    commonest = Counter(tokens).most_common(10)
    return commonest[0][1] > 0.4 * len(tokens) or sum(n for _, n in commonest) > 0.85 * len(tokens)


def _is_jumble(text: str, tokens: list[str]) -> bool:
    if len(tokens) < _MIN_TO_JUDGE:
        return len(text) > _MAX_WORD_LENGTH * _MIN_TO_JUDGE
    is_unspaced = len(text) > _MAX_WORD_LENGTH * len(tokens)
    return is_unspaced or function_share(tokens) < 0.12 or code_share(text) > 0.5


def _too_short(tally: Tally) -> str:
    found = f"{tally.kept:,} word{'' if tally.kept == 1 else 's'} of the student's own prose"
    aside = (
        f", and left out {tally.left_out:,} more (such as titles, quotations or references)"
        if tally.left_out
        else ""
    )
    return (
        f"Found {found}{aside}. A sound verdict needs at least {MIN_WORDS}: "
        "check that the whole assignment was handed in, or read it yourself."
    )
