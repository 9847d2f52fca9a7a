"""Cheap measures of what a stretch of words is like."""

import re

FUNCTION_WORDS = frozenset(
    """a about after all also although am an and any are as at be because been before being between
    both but by can can't cannot could did didn't do does doesn't don't each even every for from get
    go had has have he her here him his how however i i'm if in into is it it's its just like make
    many may me might more most much must my never no not now of on one only or other our out over
    said she should so some such than that that's the their them then there these they this those
    through to too under up us very want was we were what when where which while who why will with
    without would you your""".split()  # noqa: SIM905
)
_MINOR_WORDS = frozenset(
    "a an and as at but by de for from in into is nor of on or the to v vs with".split()  # noqa: SIM905
)
_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)?")
_CODE_SIGN = re.compile(r"[{}=\[\]<>]|[(_.](?<=\w.)[a-z\"')]|\);")
SENTENCE_END = re.compile(r"""[.!?…]["')\]*_]{0,4}$""")


def words(text: str) -> list[str]:
    """Lower-case words, without their punctuation."""
    return _WORD.findall(text.lower())


def word_matches(text: str) -> list[re.Match[str]]:
    return list(_WORD.finditer(text))


def count_words(text: str) -> int:
    """As a word processor counts, but a lone dash or symbol is no word."""
    return sum(1 for token in text.split() if token.isalnum() or _WORD.search(token))


def function_share(tokens: list[str]) -> float:
    """About a half in English prose; near nothing in lists, code and other languages."""
    return sum(map(FUNCTION_WORDS.__contains__, tokens)) / max(len(tokens), 1)


def code_share(text: str) -> float:
    """Brackets, operators and calls for each word."""
    return len(_CODE_SIGN.findall(text)) / max(len(text.split()), 1)


def name_share(text: str) -> float:
    """Names and figures: the words that begin with a capital or a digit."""
    found = _WORD.findall(text)
    return sum(map(_is_capitalised, found)) / max(len(found), 1)


def _is_capitalised(word: str) -> bool:
    return word[0].isupper() or word[0].isdigit()


def reads_as_prose(text: str) -> bool:
    """Dense academic prose has as few grammar words as a reference list, but far fewer names."""
    grammar = function_share(words(text))
    is_worded = grammar >= 0.25 or (grammar >= 0.1 and name_share(text) < 0.25)
    return is_worded and code_share(text) < 0.2


def ends_sentence(text: str) -> bool:
    return bool(SENTENCE_END.search(text[-5:]))


def is_title_case(text: str) -> bool:
    major = [word for word in _WORD.findall(text) if word not in _MINOR_WORDS]
    return sum(map(_is_capitalised, major)) > 0.8 * len(major)
