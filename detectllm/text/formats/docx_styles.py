"""Word's formatting, named and direct, as changes to a `Style`."""

from typing import Any

from detectllm.text.document import Role
from detectllm.text.formats.parts import Element, inherit, local_name
from detectllm.text.formats.style import (
    Changes,
    Style,
    is_monospaced,
    is_white_hex,
    named_style,
    points,
)

_SWITCHES = {"vanish": "hidden", "b": "bold"}
_BODY_LEVEL = "9"


class Styles:
    def __init__(self, root: Element | None, namespace: str) -> None:
        self._w = w = namespace
        styles = [] if root is None else root.findall(f"{w}style")
        self._styles = {style.get(f"{w}styleId"): style for style in styles}
        self._resolved: dict[str | None, Changes] = {}
        self._normal = next(
            (
                style.get(f"{w}styleId")
                for style in styles
                if style.get(f"{w}type") == "paragraph"
                and style.get(f"{w}default") in ("1", "true")
            ),
            None,
        )
        defaults = None if root is None else root.find(f"{w}docDefaults/{w}rPrDefault/{w}rPr")
        self.default = Style().but(self.direct(defaults))

    def paragraph(self, properties: Element | None, outer: Style) -> Style:
        named = self._named(self.value(properties, "pStyle") or self._normal)
        return outer.but({**named, **self.direct(properties)})

    def run(self, properties: Element | None, outer: Style) -> Style:
        if properties is None:
            return outer
        return outer.but(
            {**self._named(self.value(properties, "rStyle")), **self.direct(properties)}
        )

    def table(self, properties: Element | None, outer: Style) -> Style:
        """A table's style shades cells by their place, so any shading in it may be behind any."""
        style = self._styles.get(self.value(properties, "tblStyle"))
        if style is not None and any(map(self._is_shading, style.iter(f"{self._w}shd"))):
            return outer._replace(shaded=True)
        return outer.but(self.direct(properties))

    def value(self, parent: Element | None, name: str) -> str | None:
        child = None if parent is None else parent.find(self._w + name)
        return None if child is None else child.get(f"{self._w}val")

    def direct(self, properties: Element | None) -> dict[str, Any]:
        w = self._w
        changes: dict[str, Any] = {}
        for item in () if properties is None else properties:
            name, value = local_name(item), item.get(f"{w}val", "")
            if name in _SWITCHES:
                changes[_SWITCHES[name]] = value not in ("0", "false", "off")
            elif name == "sz" and (size := _length(value, per_point=2)):
                changes["size"] = size
            elif name == "color":
                changes["white"] = is_white_hex(value)
            elif name == "vertAlign":
                changes["raised"] = value == "superscript"
            elif name == "rFonts" and (font := item.get(f"{w}ascii", item.get(f"{w}asciiTheme"))):
                changes["mono"] = is_monospaced(font)
            elif (name == "highlight" and value not in ("none", "white")) or (
                name == "shd" and self._is_shading(item)
            ):
                changes["shaded"] = True
            elif name == "ind":
                changes |= self._indents(item)
            elif name == "numPr":
                changes["listed"] = self.value(item, "numId") != "0"
            elif name == "outlineLvl" and value != _BODY_LEVEL:
                changes["role"] = Role.HEADING
        return changes

    def _named(self, name: str | None) -> Changes:
        if name not in self._resolved:
            self._resolved[name] = inherit(
                name, self._styles, lambda style: self.value(style, "basedOn"), self._own
            )
        return self._resolved[name]

    def _own(self, style: Element) -> dict[str, Any]:
        changes = self.direct(style.find(f"{self._w}pPr")) | self.direct(
            style.find(f"{self._w}rPr")
        )
        return changes | named_style(self.value(style, "name") or "")

    def _is_shading(self, shading: Element) -> bool:
        fill = shading.get(f"{self._w}fill", "auto")
        patterned = shading.get(f"{self._w}val") not in ("clear", "nil", None)
        return patterned or not (fill == "auto" or is_white_hex(fill))

    def _indents(self, item: Element) -> dict[str, float]:
        sides = (
            ("left", "indent", 1),
            ("start", "indent", 1),
            ("firstLine", "first_indent", 1),
            ("hanging", "first_indent", -1),
        )
        return {
            field: sign * length
            for name, field, sign in sides
            if (length := _length(item.get(self._w + name, ""), per_point=20)) is not None
        }


def _length(value: str, per_point: int) -> float | None:
    """Transitional files count in fractions of a point; strict ones may name a unit."""
    if value[-1:].isalpha():
        return points(value)
    length = points(f"{value}pt")
    return None if length is None else length / per_point
