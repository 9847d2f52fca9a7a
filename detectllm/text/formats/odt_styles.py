"""OpenDocument styles as changes to a `Style`."""

from typing import Any

from detectllm.text.formats.parts import Element, inherit
from detectllm.text.formats.style import Changes, is_monospaced, is_white_hex, named_style, points

_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
_LENGTHS = {"margin-left": "indent", "text-indent": "first_indent", "font-size": "size"}


class Styles:
    def __init__(self, *roots: Element) -> None:
        self._families: dict[str, dict[str, Element]] = {}
        self._resolved: dict[tuple[str, str | None], Changes] = {}
        self.default: dict[str, Any] = {}
        for root in roots:
            for style in root.iterfind(f"*/{_STYLE}style"):
                family = self._families.setdefault(style.get(f"{_STYLE}family"), {})
                family[style.get(f"{_STYLE}name")] = style
            for style in root.iterfind(f"*/{_STYLE}default-style[@{_STYLE}family='paragraph']"):
                self.default |= _own(style)
            if any(_own(page).get("shaded") for page in root.iterfind(f"*/{_STYLE}page-layout")):
                self.default["shaded"] = True
            if root.find(f"*/*/*[@{_STYLE}run-through='background']") is not None:
                self.default["shaded"] = True

    def named(self, family: str, name: str | None) -> Changes:
        if (family, name) not in self._resolved:
            styles = self._families.get(family, {})
            self._resolved[family, name] = named_style(name or "") | inherit(
                name, styles, _parent, _own
            )
        return self._resolved[family, name]


def _parent(style: Element) -> str | None:
    name: str | None = style.get(f"{_STYLE}parent-style-name")
    return name


def _own(style: Element) -> dict[str, Any]:
    changes = named_style(style.get(f"{_STYLE}name", ""))
    given = {key.rpartition("}")[2]: value for group in style for key, value in group.items()}
    for name, value in given.items():
        if name in _LENGTHS and (length := points(value)) is not None:
            changes[_LENGTHS[name]] = length
        elif name == "font-weight":
            changes["bold"] = value in ("bold", "600", "700", "800", "900")
        elif name == "font-name":
            changes["mono"] = is_monospaced(value)
        elif name == "text-position":
            changes["raised"] = value.startswith(("super", *"123456789"))
        elif name == "display":
            changes["hidden"] = value == "none"
        elif name == "color":
            changes["white"] = is_white_hex(value)
    paints = [given.get("background-color", "transparent")]
    if given.get("fill", "none") != "none":
        paints.append(given.get("fill-color", ""))
    if any(paint != "transparent" and not is_white_hex(paint) for paint in paints):
        changes["shaded"] = True
    if given.get("use-window-font-color") == "true":
        changes["white"] = False
    return changes
