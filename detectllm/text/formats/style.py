"""How text looks, in the terms that every format shares."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from detectllm.text.document import Role

Changes = Mapping[str, Any]  # some of `Style`'s fields

_SMALLEST_LEGIBLE_POINTS = 3.0
_WHITE_FROM = 0xF5

_MONOSPACED = re.compile(
    r"mono(?!type)|courier|consolas|menlo|monaco|lucida ?console|code|cmtt|sftt", re.IGNORECASE
)
_STYLE_ROLES = {
    Role.TITLE: r"(sub)?title|author|date",
    Role.HEADING: r"heading ?\d+|(toc|contents) ?(\d+|heading)|abstract ?title",
    Role.QUOTATION: r"(intense |block ?)?quot(e|ations?)|block ?text",
    Role.CODE: r"(source ?)?code|html preformatted|preformatted text",
    Role.NOTE: r"(image ?|table ?|figure ?)?caption|(foot|end)note( text)?",
    Role.REFERENCES: r"bibliography( ?1)?|endnote bibliography",
}


class Style(NamedTuple):
    """Lengths are in points."""

    role: Role = Role.PROSE
    indent: float = 0.0
    first_indent: float = 0.0  # of the first line, from `indent`
    listed: bool = False
    size: float = 12.0
    bold: bool = False
    mono: bool = False
    raised: bool = False
    hidden: bool = False
    white: bool = False
    shaded: bool = False  # what lies behind the text is, or may be, other than white

    def but(self, changes: Changes) -> "Style":
        return self._replace(**changes) if changes else self

    @property
    def absent(self) -> bool:
        """The text takes up no room that a reader would notice."""
        return self.hidden or self.size < _SMALLEST_LEGIBLE_POINTS

    @property
    def blank(self) -> bool:
        """The text shows as a gap."""
        return self.white and not self.shaded


def is_white(red: float, green: float, blue: float) -> bool:
    return min(red, green, blue) >= _WHITE_FROM


def is_white_hex(colour: str) -> bool:
    digits = colour.removeprefix("#")
    return bool(re.fullmatch("[0-9A-Fa-f]{6}", digits)) and is_white(*bytes.fromhex(digits))


@lru_cache(maxsize=256)
def is_monospaced(font: str) -> bool:
    return bool(_MONOSPACED.search(font))


def named_style(name: str) -> dict[str, Any]:
    """What the name of a word processor's paragraph style says about its paragraphs."""
    name = name.replace("_20_", " ").strip().lower()
    if name.startswith("list"):
        return {"listed": True}
    role = next((role for role, names in _STYLE_ROLES.items() if re.fullmatch(names, name)), None)
    return {"role": role} if role else {}


def points(length: str, em: float = 12.0) -> float | None:
    """A length as CSS, ODF and strict OOXML write it, or None if it is something else."""
    found = re.fullmatch(r"([-+]?(?:\d{1,9}(?:\.\d*)?|\.\d+))([a-z%]*)", length.strip())
    units = {"pt": 1, "px": 0.75, "": 0.75, "pc": 12, "in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4}
    scale = (units | {"em": em, "rem": 12, "%": em / 100}).get(found[2]) if found else None
    return float(found[1]) * scale if found and scale is not None else None
