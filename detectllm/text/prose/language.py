"""Passages that are not in English."""

import re
from collections.abc import Iterator
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from detectllm.text.prose.mapped import Span
from detectllm.text.prose.wording import FUNCTION_WORDS, name_share, words

# Without those that are also common words of another language.
_ENGLISH = FUNCTION_WORDS - frozenset(
    """a all also am an as at be by do even for go had has he her i in is me my no of on over so to
    us want was we will""".split()  # noqa: SIM905
)
_SENTENCE = re.compile(r"""[^\s.!?。](?:[^.!?:。]{0,500}+(?:[.!?:。]++["')]*+|\S{0,50}+))""")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_MIN_WORDS = 6


def length_in_words(text: str) -> int:
    """Scripts written without spaces have about two characters to a word."""
    return len(text.split()) + (0 if text.isascii() else len(_UNSPACED.findall(text)) // 2)


def foreign_sentences(text: str) -> Iterator[Span]:
    """English grammar words settle most sentences, however they are spelled otherwise."""
    for sentence in _SENTENCE.finditer(text):
        tokens = words(sentence[0])
        size = length_in_words(sentence[0])
        if size < _MIN_WORDS or 12 * sum(map(_ENGLISH.__contains__, tokens)) >= size:
            continue
        names = 0 if sentence[0].isupper() else name_share(sentence[0]) * len(tokens)
        if size - names >= _MIN_WORDS - 1 and _is_foreign(sentence[0]):
            yield sentence.span()


def _is_foreign(text: str) -> bool:
    ranked = dict(_identifier().rank(" ".join(text.lower().split())))
    best = next(iter(ranked))
    return best not in ("en", "zxx", "pcm") and ranked[best] > 20 * ranked["en"]


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
