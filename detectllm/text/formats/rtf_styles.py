"""RTF's tables of fonts, colours and styles, and the control words that format text."""

import codecs
from contextlib import suppress

from detectllm.text.document import Role
from detectllm.text.formats.rtf_tokens import Group, label, words
from detectllm.text.formats.style import Changes, Style, is_monospaced, is_white, named_style

_CODE_PAGES = {
    77: 10000,
    128: 932,
    129: 949,
    134: 936,
    136: 950,
    161: 1253,
    162: 1254,
    163: 1258,
    177: 1255,
    178: 1256,
    186: 1257,
    204: 1251,
    222: 874,
    238: 1250,
}
_SHADING = {"highlight", "cb", "chcbpat", "cbpat"}
_PARAGRAPH_FIELDS = ("role", "indent", "first_indent", "listed")
_CHARACTER_FIELDS = ("size", "bold", "mono", "raised", "hidden", "white")
_RESETS = {
    "pard": {field: getattr(Style(), field) for field in (*_PARAGRAPH_FIELDS, "shaded")},
    "plain": {field: getattr(Style(), field) for field in _CHARACTER_FIELDS},
}
_TWIPS_PER_POINT = 20
_HEADING_LEVELS = range(9)


class Styles:
    def __init__(self) -> None:
        self.encoding = "cp1252"
        self._encodings: dict[int | None, str] = {}
        self._monospaced: set[int | None] = set()
        self._paragraph_styles: dict[int | None, Changes] = {}
        self._white: list[bool | None] = []  # None is the automatic colour

    def learn(self, table: str, group: Group) -> None:
        entries = [item for item in group if isinstance(item, list)]
        if table == "colortbl":
            self._white = [
                is_white(*(rgb.get(part) or 0 for part in ("red", "green", "blue")))
                if rgb
                else None
                for rgb in map(words, _split(group[1:]))
            ]
        elif table == "stylesheet":
            self._paragraph_styles = {
                words(entry)["s"]: named_style(label(entry))
                for entry in entries
                if "s" in words(entry)
            }
        else:
            for font in entries or _split(group):
                given = words(font)
                if is_monospaced(label(font)):
                    self._monospaced.add(given.get("f"))
                if page := _CODE_PAGES.get(given.get("fcharset") or 0):
                    self._encodings[given.get("f")] = encoding_of(page)

    def encoding_for(self, font: int | None) -> str:
        return self._encodings.get(font, self.encoding)

    def is_shading(self, colour: int | None) -> bool:
        return self._is_white(colour) is False

    def changes(self, word: str, number: int | None) -> Changes:
        on = number != 0
        match word:
            case "pard" | "plain":
                return _RESETS[word]
            case "s":
                return self._paragraph_styles.get(number, {})
            case "outlinelevel" if number in _HEADING_LEVELS:
                return {"role": Role.HEADING}
            case "li" | "fi":
                field = "indent" if word == "li" else "first_indent"
                return {field: (number or 0) / _TWIPS_PER_POINT}
            case "ls":
                return {"listed": on}
            case "fs" if number:
                return {"size": number / 2}
            case "f":
                return {"mono": number in self._monospaced}
            case "b":
                return {"bold": on}
            case "v":
                return {"hidden": on}
            case "super" | "sub" | "nosupersub":
                return {"raised": word == "super" and on}
            case "cf":
                return {"white": bool(self._is_white(number))}
        return {"shaded": True} if word in _SHADING and self.is_shading(number) else {}

    def _is_white(self, colour: int | None) -> bool | None:
        return (
            self._white[colour] if colour is not None and 0 <= colour < len(self._white) else None
        )


def encoding_of(code_page: int | None) -> str:
    with suppress(LookupError):
        return codecs.lookup("mac-roman" if code_page == 10000 else f"cp{code_page}").name
    return "cp1252"


def _split(table: Group) -> list[Group]:
    """The entries of a table in which only semicolons part them."""
    entries: list[Group] = [[]]
    for item in table:
        entries[-1].append(item)
        if isinstance(item, bytes):
            entries += [[] for _ in range(item.count(b";"))]
    return entries
