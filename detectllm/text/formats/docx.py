"""Word documents, transitional or strict, with every tracked change read as accepted."""

import posixpath

from detectllm.text.document import Extracted, Role
from detectllm.text.formats import refusals
from detectllm.text.formats.assemble import assemble
from detectllm.text.formats.docx_styles import Styles
from detectllm.text.formats.flow import Cell, Flow
from detectllm.text.formats.package import Package
from detectllm.text.formats.parts import Element, local_name, read_part
from detectllm.text.formats.style import Style, is_white_hex
from detectllm.text.refusal import Reason, Refusal

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# `Fallback` repeats its `Choice` for older programs; `rt` is the reading above ruby text.
_UNREAD = {"del", "moveFrom", "Fallback", "rt", "pPr", "rPr", "sdtPr", "sectPr", "tcPr", "trPr"}
_PLACEHOLDER_SIZE = 80  # characters
_GALLERIES = {
    "Bibliographies": Role.REFERENCES,
    "Cover Pages": Role.TITLE,
    "Table of Contents": Role.HEADING,
}


def read_docx(package: Package) -> Extracted:
    main = _related(package, "").get("officeDocument", "word/document.xml")
    document = read_part(package, main)
    body = None if document is None else document.find("{*}body")
    if body is None:
        raise refusals.damaged("Word document")
    if body.find(".//{*}altChunk") is not None:
        raise Refusal(
            Reason.UNSUPPORTED_TYPE,
            "This Word document only wraps text in another format. Open it in Word, save it "
            "again, and submit that.",
        )
    extracted = assemble(_Walker(package, main, document).read(body).paragraphs(), "docx")
    refusals.check_not_pictures(extracted, "Word document", package.has_pictures())
    return extracted


def _related(package: Package, source: str) -> dict[str, str]:
    """The parts that `source` refers to, by the last word of each relationship's type."""
    folder, name = posixpath.split(source)
    links = read_part(package, posixpath.join(folder, "_rels", f"{name}.rels"))
    return {
        link.get("Type", "").rpartition("/")[2]: posixpath.normpath(
            posixpath.join(folder, link.get("Target", ""))
        ).lstrip("/")
        for link in (() if links is None else links)
    }


class _Walker:
    def __init__(self, package: Package, main: str, document: Element) -> None:
        self._package = package
        self._parts = _related(package, main)
        self._w = document.tag.removesuffix("document")
        self._styles = Styles(read_part(package, self._parts.get("styles", "")), self._w)
        self._page = self._styles.default._replace(shaded=self._has_backdrop(document))
        self._notes: dict[str, dict[str, Element]] = {}
        self._in_field_code: list[bool] = []  # one for each field that is open

    def read(self, body: Element) -> Flow:
        flow = Flow()
        self._children(body, flow, self._page)
        return flow

    def _has_backdrop(self, document: Element) -> bool:
        page = document.find(f"{self._w}background")
        if page is not None and not is_white_hex(page.get(f"{self._w}color", "")):
            return True
        return any(shape.get("behindDoc") in ("1", "true") for shape in document.iter("{*}anchor"))

    def _children(self, parent: Element, flow: Flow, style: Style) -> None:
        w = self._w
        for element in parent:
            name = local_name(element)
            if name == "t":
                if not any(self._in_field_code):
                    flow.add(element.text, style)
            elif name in _UNREAD:
                continue
            elif name == "r":
                self._run(element, flow, self._styles.run(element.find(f"{w}rPr"), style))
            elif name == "p":
                self._paragraph(element, flow, style)
            elif name in _CHARACTERS:
                flow.add(_CHARACTERS[name], style)
            elif name == "fldChar":
                self._field(element.get(f"{w}fldCharType"))
            elif name == "tbl":
                self._table(element, flow, self._styles.table(element.find(f"{w}tblPr"), style))
            elif name == "sdt":
                self._control(element, flow, style)
            elif name == "txbxContent":  # its shape's fill, and what lies under it, are unknown
                box = self._page._replace(shaded=True, hidden=style.hidden)
                self._children(element, flow.box(), box)
            elif name == "oMathPara":
                formula = flow.box()
                self._children(element, formula, style)
                formula.end(style._replace(role=Role.CODE))
            else:
                self._children(element, flow, style)

    def _paragraph(self, paragraph: Element, flow: Flow, outer: Style) -> None:
        w = self._w
        properties = paragraph.find(f"{w}pPr")
        style = self._styles.paragraph(properties, outer)
        self._children(paragraph, flow, style)
        self._in_field_code = [False] * len(self._in_field_code)
        if properties is None or not self._runs_on(properties):
            flow.end(style)

    def _runs_on(self, properties: Element) -> bool:
        """Whether the paragraph's mark is deleted, or the paragraph is only a drop cap."""
        w = self._w
        mark, frame = properties.find(f"{w}rPr"), properties.find(f"{w}framePr")
        if mark is not None and any(local_name(item) in ("del", "moveFrom") for item in mark):
            return True
        return frame is not None and frame.get(f"{w}dropCap") in ("drop", "margin")

    def _run(self, run: Element, flow: Flow, style: Style) -> None:
        w = self._w
        for mark in run.iterchildren(f"{w}footnoteReference", f"{w}endnoteReference"):
            self._note(local_name(mark).removesuffix("Reference"), mark.get(f"{w}id"), flow)
            if mark.get(f"{w}customMarkFollows") in ("1", "true"):
                return
        self._children(run, flow, style)

    def _note(self, kind: str, number: str, flow: Flow) -> None:
        if kind not in self._notes:
            part = read_part(self._package, self._parts.get(f"{kind}s", ""))
            notes = () if part is None else part
            self._notes[kind] = {note.get(f"{self._w}id"): note for note in notes}
        if (note := self._notes[kind].pop(number, None)) is not None:
            self._children(note, flow.note(), self._page)

    def _field(self, step: str) -> None:
        if step != "begin" and self._in_field_code:
            self._in_field_code.pop()
        if step != "end":
            self._in_field_code.append(step == "begin")

    def _control(self, control: Element, flow: Flow, style: Style) -> None:
        w = self._w
        if control.find(f"{w}sdtPr/{w}showingPlcHdr") is not None:  # "Click here to enter text."
            if sum(len(text.text or "") for text in control.iter(f"{w}t")) <= _PLACEHOLDER_SIZE:
                return
            style = style._replace(role=Role.NOTE)  # a template's instructions, or a hiding place
        gallery = self._styles.value(control.find(f"{w}sdtPr/{w}docPartObj"), "docPartGallery")
        self._children(
            control, flow, style._replace(role=_GALLERIES.get(gallery or "", style.role))
        )

    def _table(self, table: Element, flow: Flow, style: Style) -> None:
        w = self._w
        number, outer = flow.new_table(), flow.cell
        flow.end(style)
        for y, row in enumerate(self._own(table, "tr")):
            if row.find(f"{w}trPr/{w}del") is not None:
                continue
            for x, cell in enumerate(self._own(row, "tc")):
                flow.cell = Cell(number, y, x)
                self._children(cell, flow, style.but(self._styles.direct(cell.find(f"{w}tcPr"))))
                flow.end(style)
        flow.cell = outer

    def _own(self, parent: Element, name: str) -> list[Element]:
        """A table's rows or a row's cells, which content controls may wrap."""
        found = []
        for child in parent:
            found += [child] if child.tag == self._w + name else self._own(child, name)
        return found
