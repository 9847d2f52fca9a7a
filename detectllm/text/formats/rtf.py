"""Rich Text, from Word, LibreOffice, WordPad or TextEdit, with tracked changes accepted."""

from dataclasses import dataclass, replace

from detectllm.text.document import Extracted
from detectllm.text.formats import refusals
from detectllm.text.formats.assemble import assemble
from detectllm.text.formats.flow import Cell, Flow
from detectllm.text.formats.rtf_styles import Styles, encoding_of
from detectllm.text.formats.rtf_tokens import Group, parse
from detectllm.text.formats.style import Style

_CHARACTERS = {
    "tab": "\t",
    "line": "\n",
    "emdash": "—",
    "endash": "–",
    "bullet": "•",
    "~": "\xa0",
    "lquote": "‘",
    "rquote": "’",
    "ldblquote": "“",
    "rdblquote": "”",
    "_": "-",
    "emspace": " ",
    "enspace": " ",
    "qmspace": " ",
    "zwj": "\u200d",
    "zwnj": "\u200c",
}
_PARAGRAPH_ENDS = {"par", "sect", "page", "\n", "\r"}
_TABLES = {"fonttbl", "colortbl", "stylesheet"}
_UNREAD = {
    *("info", "pict", "listtext", "pntext", "fldinst", "annotation", "atnid", "atnauthor"),
    *("shprslt", "sp", "nonshppict", "nonesttables", "objdata", "xe", "tc", "listtable", "revtbl"),
    *(f"{part}{pages}" for part in ("header", "footer") for pages in ("", "l", "r", "f")),
}
# A group that starts with \* is skipped by programs that do not know it. These we do.
_KNOWN = {"footnote", "shpinst", "nesttableprops"}


def read_rtf(data: bytes) -> Extracted:
    flow = Flow()
    _Interpreter().group(parse(data), _State(flow))
    extracted = assemble(flow.paragraphs(), "rtf")
    refusals.check_not_pictures(extracted, "RTF file", b"\\pict" in data)
    return extracted


@dataclass(slots=True)
class _State:
    """What a group inherits, and what its end restores."""

    flow: Flow
    style: Style = Style()  # noqa: RUF009 (immutable)
    font: int | None = None
    fallback_length: int = 1
    deleted: bool = False
    in_table: bool = False
    backdrop: bool = False


class _Interpreter:
    def __init__(self) -> None:
        self._styles = Styles()
        self._skip = 0  # what is left of the stand-in that follows a Unicode character
        self._high_surrogate = ""
        self._place: Cell | None = None
        self._shaded_cells = False

    def group(self, group: Group, outer: _State) -> None:
        first, second = (
            item[0] if isinstance(item, tuple) else "" for item in [*group[:2], b"", b""][:2]
        )
        name = second if first == "*" else first
        if name in _TABLES:
            self._styles.learn(name, group)
            return
        if name == "background":
            outer.backdrop = True
        if name in _UNREAD or (first == "*" and name not in _KNOWN):
            return
        state = replace(outer)
        if name == "footnote":
            state = _State(outer.flow.note(), font=outer.font, deleted=outer.deleted)
        elif name == "shptxt":
            state = _State(outer.flow.box(), font=outer.font, deleted=outer.deleted, backdrop=True)
        for item in group:
            if isinstance(item, tuple):
                self._word(*item, state)
            elif isinstance(item, bytes):
                text, self._skip = item[self._skip :], max(self._skip - len(item), 0)
                self._add(text.decode(self._styles.encoding_for(state.font), "replace"), state)
            else:
                self.group(item, state)
        self._skip = 0
        if name in ("footnote", "shptxt", "rtf"):
            self._end(state)

    def _word(self, word: str, number: int | None, state: _State) -> None:
        self._skip = 0
        if word == "u" and number is not None:
            self._unicode(chr(number % 0x10000), state)
        elif word in _CHARACTERS:
            self._add(_CHARACTERS[word], state)
        elif word in _PARAGRAPH_ENDS:
            if not state.deleted:
                self._end(state)
        elif word in ("cell", "nestcell", "row", "nestrow"):
            self._next_cell(state, new_row=word.endswith("row"))
        else:
            self._set(word, number, state)
            state.style = state.style.but(self._styles.changes(word, number))

    def _set(self, word: str, number: int | None, state: _State) -> None:
        match word:
            case "f" | "deff":
                state.font = number
            case "uc":
                state.fallback_length = max(number or 0, 0)
            case "deleted" | "mvf" | "plain":
                state.deleted = word != "plain" and number != 0
            case "intbl" | "pard":
                state.in_table = word == "intbl"
            case "clcbpat":
                self._shaded_cells |= self._styles.is_shading(number)
            case "ansicpg" | "mac":
                self._styles.encoding = encoding_of(number or 10000)

    def _unicode(self, unit: str, state: _State) -> None:
        self._skip = state.fallback_length
        if "\ud800" <= unit < "\udc00":
            self._high_surrogate = unit
            return
        units, self._high_surrogate = self._high_surrogate + unit, ""
        self._add(units.encode("utf-16", "surrogatepass").decode("utf-16", "replace"), state)

    def _add(self, text: str, state: _State) -> None:
        if not state.deleted:
            backdrop = state.backdrop or (state.in_table and self._shaded_cells)
            state.flow.add(text, state.style._replace(shaded=True) if backdrop else state.style)

    def _end(self, state: _State) -> None:
        if not state.in_table:
            self._place = None
        elif self._place is None:
            self._place = Cell(state.flow.new_table(), 0, 0)
        state.flow.cell = self._place
        state.flow.end(state.style)

    def _next_cell(self, state: _State, *, new_row: bool) -> None:
        self._end(replace(state, in_table=True))
        if self._place:
            table, row, column = self._place
            self._place = Cell(table, row + 1, 0) if new_row else Cell(table, row, column + 1)
