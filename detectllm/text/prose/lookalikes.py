"""Letters from other alphabets that stand in for Latin ones."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

from confusable_homoglyphs.confusables import confusables_data

from detectllm.text.document import Finding
from detectllm.text.prose.mapped import Mapped
from detectllm.text.prose.wording import FUNCTION_WORDS

_WORD = re.compile(r"[^\W\d_\u2e80-\ud7ff]+")
_BEYOND_LATIN = re.compile(r"[ɑɡᴄᴏᴜᴠᴡᴢ\u0370-\u1cff\u1f00-\u1fff\u2100-\U0010ffff]")
_OTHER_ALPHABETS = ("CYRILLIC", "GREEK", "ARMENIAN", "CHEROKEE", "COPTIC", "LISU", "ROMAN")
_UNLISTED = dict(zip("кκӏɑɡᴄᴏᴜᴠᴡᴢ", "kklagcouvwz", strict=True))
# These are at home beside Latin letters in formulas, the names of proteins and phonetics.
_SYMBOLS = frozenset("αγικνρσυɑɡ")
_HABIT = 3  # disguised words from which the doubtful ones are taken as disguised too


def fold_lookalikes(mapped: Mapped) -> tuple[Mapped, list[Finding]]:
    if not _BEYOND_LATIN.search(mapped.text):
        return mapped, []
    matches = list(_WORD.finditer(mapped.text))
    words = [match[0] for match in matches]
    folded = {i: fold for i, word in enumerate(words) if (fold := _fold(word)) != word}
    disguised = {i for i in folded if _is_plainly_disguised(words[i])}
    used = Counter(letter for i in disguised for letter in set(words[i]))
    habitual = {letter for letter, count in used.items() if count >= _HABIT}
    doubtful = [i for i in folded if i not in disguised and _SYMBOLS & set(words[i]) <= habitual]
    has_habit = len(disguised) >= _HABIT
    for i in doubtful:
        if _among_latin(words, i) and (has_habit or _is_plain_english(folded[i])):
            disguised.add(i)

    changed = sorted(disguised | {i for i in folded if _is_styled(words[i])})
    letters = [
        (offset, offset + 1, new)
        for i in changed
        for offset, (old, new) in enumerate(
            zip(words[i], folded[i], strict=True), matches[i].start()
        )
        if old != new
    ]
    if not disguised:
        return mapped.edit(letters), []
    message = (
        f"Words with look-alike letters from other alphabets were found ({len(disguised):,}) and "
        "restored before scoring. Such letters are a known way to mislead detectors."
    )
    spans = mapped.trace([matches[i].span() for i in sorted(disguised)])
    return mapped.edit(letters), [Finding("lookalike_letters", message, len(spans), spans)]


@lru_cache(maxsize=4096)
def _twin(letter: str) -> str:
    """The Latin letter that this one looks like, or itself."""
    if _is_styled(letter):
        return unicodedata.normalize("NFKC", letter)
    if letter in _UNLISTED:
        return _UNLISTED[letter]
    if unicodedata.name(letter, "").startswith(_OTHER_ALPHABETS):
        for entry in confusables_data.get(letter, ()):
            twin: str = entry["c"]
            if len(twin) == 1 and twin.isascii() and twin.isalpha():
                return "I" if twin == "l" and letter.isupper() else twin
    return letter


def _fold(word: str) -> str:
    """The word in Latin letters; unchanged if any letter has no twin, as in a real Greek word."""
    if word.isascii():
        return word
    twins = "".join(map(_twin, word))
    return word if _BEYOND_LATIN.search(twins) and not _is_styled(word) else twins


def _is_styled(word: str) -> bool:
    """In a mathematical alphabet: bold, italic, script and so on."""
    return any(
        unicodedata.decomposition(letter).startswith("<font> 00")
        for letter in word
        if letter >= "\u2100"
    )


def _is_plainly_disguised(word: str) -> bool:
    if _is_styled(word):
        return len(word) > 3  # shorter ones are variables in formulas
    if not any(letter.isascii() for letter in word):
        return False
    return any(
        letter not in _SYMBOLS or (0 < i < len(word) - 1 and word[i - 1 : i + 2].islower())
        for i, letter in enumerate(word)
        if _twin(letter) != letter
    )


def _is_plain_english(word: str) -> bool:
    return word.lower() in FUNCTION_WORDS


def _among_latin(words: list[str], i: int) -> bool:
    """Whether no real word of the same alphabet stands near."""
    near = map(_fold, words[max(i - 2, 0) : i + 3])
    return not any(len(word) > 1 and _alphabet(word) == _alphabet(words[i]) for word in near)


def _alphabet(word: str) -> str:
    letter = next((letter for letter in word if not letter.isascii()), "a")
    return unicodedata.name(letter, "").partition(" ")[0]
