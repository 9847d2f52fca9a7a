"""The same essay as plain text, typed or dressed in other ways."""

import random
import re
import textwrap
from collections.abc import Callable

from benchmarks.formats import essays
from benchmarks.formats.essays import paragraphs

_LOOK_ALIKES = dict(zip("aeopcx", "аеорсх", strict=True))


def _sprinkle(text: str, change: Callable[[re.Match[str]], str], pattern: str) -> str:
    rng = random.Random(0)
    return re.sub(pattern, lambda found: change(found) if rng.random() < 0.2 else found[0], text)


def _wrapped(text: str) -> str:
    options = {"width": 72, "break_long_words": False, "break_on_hyphens": False}
    return "\n\n".join(textwrap.fill(paragraph, **options) for paragraph in paragraphs(text))


def _other_quotes(text: str) -> str:
    if re.search("[‘’“”]", text):
        return text.translate(str.maketrans("‘’“”", "''\"\""))
    text = re.sub(r"(?<![^\s(])'", "‘", re.sub(r'(?<![^\s(])"', "“", text))
    return text.replace('"', "”").replace("'", "’")


def _inserted(text: str, block: str) -> str:
    parts = paragraphs(text)
    middle = (len(parts) + 1) // 2
    return "\n\n".join([*parts[:middle], block, *parts[middle:]])


_TABLE = [f"| {' | '.join(row)} |" for row in essays.TABLE]

DISGUISES: dict[str, Callable[[str], str]] = {
    "CRLF line ends": lambda text: text.replace("\r\n", "\n").replace("\n", "\r\n"),
    "hard wrapping": _wrapped,
    "double spaces": lambda text: re.sub(r"([.!?]) ", r"\1  ", text),
    "other quote style": _other_quotes,
    "Markdown marks": lambda text: _sprinkle(
        text, lambda found: f"**{found[0]}**", r"(?<= )[a-z]{7,}(?= )"
    ),
    "zero-width characters": lambda text: _sprinkle(
        text, lambda found: found[0] + "\u200b", r"[a-z](?=[a-z])"
    ),
    "look-alike letters": lambda text: _sprinkle(
        text, lambda found: _LOOK_ALIKES[found[0]], r"(?<=[b-df-nq-w])[aeopcx]"
    ),
    "title block": lambda text: (
        f"Name: A Student\nEnglish 101\n2 May 2026\n\n{essays.TITLE}\n\n{text}"
    ),
    "reference list": lambda text: "\n\n".join([text, "References", *essays.REFERENCES]),
    "block quotation": lambda text: _inserted(text, f"> {essays.QUOTATION}"),
    "long quotation": lambda text: _inserted(text, f'"{essays.QUOTATION}"'),
    "table": lambda text: _inserted(text, "\n".join([_TABLE[0], "|---|---|---|", *_TABLE[1:]])),
    "code": lambda text: _inserted(text, "\n".join(["```", *essays.CODE, "```"])),
    "prompt": lambda text: f"{essays.PROMPT}\n\n{text}",
    "all in quotation marks": lambda text: f"“{text.strip()}”",
    "all under References": lambda text: f"References\n\n{text}",
}
