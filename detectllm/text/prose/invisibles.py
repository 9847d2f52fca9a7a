"""Characters that take no room on the page but change every token around them."""

import re

from detectllm.text.document import Finding
from detectllm.text.prose.mapped import Mapped

_ZERO_WIDTH = (
    "\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200d\u2060-\u2064\u206a-\u206f"
    "\ufe00-\ufe0f\ufff9-\ufffb\U0001d173-\U0001d17a\U000e0000-\U000e01ef"
)
# Byte-order marks, direction marks and controls: software leaves them between words.
_STRAY = "\ufeff\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\x00-\x08\x0e-\x1f\x7f-\x9f"
_SOFT_HYPHEN = "\xad"
_RUN = re.compile(f"[{_ZERO_WIDTH}{_STRAY}{_SOFT_HYPHEN}]+(?:(?<=[a-z]{_SOFT_HYPHEN})\n(?=[a-z]))?")
_HAS_ZERO_WIDTH = re.compile(f"[{_ZERO_WIDTH}]")
# Emoji, and scripts such as Persian or Hindi, are spelled with joiners and selectors.
_NEEDS_JOINERS = re.compile(
    "[©®‼⁉\u0590-\u1cff\u20d0-\ufaff\ufb1d-\ufefe\U0001f000-\U0001faff\U00020000-\U0003ffff]"
)


def remove_invisibles(mapped: Mapped) -> tuple[Mapped, list[Finding]]:
    runs = list(_RUN.finditer(mapped.text))
    cleaned = mapped.edit((*run.span(), "") for run in runs)
    hidden = [run.span() for run in runs if _is_suspect(run)]
    if not hidden:
        return cleaned, []
    count = sum(end - start for start, end in hidden)
    message = (
        f"Invisible characters were found in the text ({count:,}) and removed before scoring. "
        "They can be put in to mislead detectors, but also come with text copied from the web."
    )
    return cleaned, [Finding("invisible_characters", message, count, mapped.trace(hidden))]


def _is_suspect(run: re.Match[str]) -> bool:
    start, end = run.span()
    around = run.string[max(start - 1, 0) : start] + run.string[end : end + 1]
    if _NEEDS_JOINERS.search(around):
        return False
    if not run[0].strip(_SOFT_HYPHEN + "\n"):  # hyphenation breaks at syllables, not at each letter
        return run.string[end + 1 : end + 4 : 2] == 2 * _SOFT_HYPHEN
    return bool(_HAS_ZERO_WIDTH.search(run[0])) or (len(around) == 2 and around.isalpha())
