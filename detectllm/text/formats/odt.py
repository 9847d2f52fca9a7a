"""OpenDocument text, with every tracked change read as accepted."""

from detectllm.text.document import Extracted, Role
from detectllm.text.formats import refusals
from detectllm.text.formats.assemble import assemble
from detectllm.text.formats.flow import Cell, Flow
from detectllm.text.formats.odt_styles import Styles
from detectllm.text.formats.package import Package
from detectllm.text.formats.parts import Element, local_name, read_part
from detectllm.text.formats.style import Style

_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_DRAWING = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"

_CHARACTERS = {"s": " ", "tab": "\t", "line-break": "\n"}
# Deleted text is kept in `tracked-changes`, and `number` is a generated list or heading number.
_UNREAD = {
    *("tracked-changes", "annotation", "note-citation", "number", "ruby-text", "placeholder"),
    *("note-ref", "binary-data", "object", "desc", "forms", "script"),
}
_INDEXES = {"table-of-content": Role.HEADING, "bibliography": Role.REFERENCES}


def read_odt(package: Package) -> Extracted:
    manifest = read_part(package, "META-INF/manifest.xml")
    if manifest is not None and manifest.find("*/{*}encryption-data") is not None:
        raise refusals.encrypted("document")
    content, shared = read_part(package, "content.xml"), read_part(package, "styles.xml")
    body = None if content is None else content.find("{*}body/{*}text")
    if body is None:
        raise refusals.damaged("document")
    styles = Styles(*(part for part in (shared, content) if part is not None))
    extracted = assemble(_Walker(styles).read(body).paragraphs(), "odt")
    refusals.check_not_pictures(extracted, "document", package.has_pictures())
    return extracted


class _Walker:
    def __init__(self, styles: Styles) -> None:
        self._styles = styles
        self._page = Style().but(styles.default)

    def read(self, body: Element) -> Flow:
        flow = Flow()
        self._blocks(body, flow, self._page)
        return flow

    def _blocks(self, parent: Element, flow: Flow, style: Style) -> None:
        for element in parent:
            name = local_name(element)
            if name in _UNREAD or name.endswith("-source"):  # the template of an index
                continue
            if name in ("p", "h"):
                inner = self._styled(element, "paragraph", style)
                if name == "h":
                    inner = inner._replace(role=Role.HEADING)
                if element.find(f"{_TEXT}hidden-paragraph[@{_TEXT}is-hidden='true']") is not None:
                    inner = inner._replace(hidden=True)
                self._inline(element, flow, inner)
                flow.end(inner)
            elif name == "table":
                self._table(element, flow, self._styled(element, "table", style))
            elif name == "list":
                self._blocks(element, flow, style._replace(listed=True))
            elif name == "section":
                hidden = style.hidden or element.get(f"{_TEXT}display") == "none"
                inner = self._styled(element, "section", style)
                self._blocks(element, flow, inner._replace(hidden=hidden))
            else:
                self._blocks(element, flow, style._replace(role=_INDEXES.get(name, style.role)))

    def _inline(self, parent: Element, flow: Flow, style: Style) -> None:
        flow.add_markup(parent.text, style)
        for element in parent:
            name = local_name(element)
            if name in _CHARACTERS:
                flow.add(_CHARACTERS[name], style)
            elif name == "note":
                self._blocks(element, flow.note(), self._page)
            elif element.tag.startswith(_DRAWING):  # what lies behind a shape's text is unknown
                box = self._page._replace(shaded=True, hidden=style.hidden)
                self._blocks(element, flow.box(), box)
            elif name == "hidden-text" and element.get(f"{_TEXT}is-hidden") == "true":
                flow.add(element.get(f"{_TEXT}string-value"), style._replace(hidden=True))
            elif name not in _UNREAD:
                self._inline(element, flow, self._styled(element, "text", style))
            flow.add_markup(element.tail, style)

    def _table(self, table: Element, flow: Flow, style: Style) -> None:
        number, outer = flow.new_table(), flow.cell
        rows = table.xpath("*[local-name()='table-row'] | */*[local-name()='table-row']")
        for y, row in enumerate(rows):
            row_style = self._styled(row, "table-row", style)
            for x, cell in enumerate(row.iterchildren(f"{_TABLE}table-cell")):
                flow.cell = Cell(number, y, x)
                self._blocks(cell, flow, self._styled(cell, "table-cell", row_style))
        flow.cell = outer

    def _styled(self, element: Element, family: str, outer: Style) -> Style:
        name = element.get(f"{_TABLE if family.startswith('table') else _TEXT}style-name")
        return outer.but(self._styles.named(family, name))
