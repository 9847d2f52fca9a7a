"""Web pages, as word processors export them and as an LMS's text box stores them."""

import re

import cssselect2
from lxml import etree

from detectllm.text.document import Extracted, Role
from detectllm.text.formats import css, refusals
from detectllm.text.formats.assemble import assemble
from detectllm.text.formats.flow import Cell, Flow
from detectllm.text.formats.parts import Element, check_depth, parse_failure
from detectllm.text.formats.plain import decode, storable
from detectllm.text.formats.style import Style

_BLOCKS = {"block", "flex", "grid", "list-item", "table", "table-row", "table-cell"}
# A browser reads on past these; libxml2 does not.
_EARLY_END = re.compile(r"</(body|html)\s*>", re.IGNORECASE)
# Google Docs ends a page with its notes and comments, each known only by its link back.
_GOOGLE_ASIDES = {"#ftnt_ref": "note", "#cmnt_ref": "unread"}


def read_html(data: bytes) -> Extracted:
    source = _EARLY_END.sub("", storable(decode(data, html=True)))
    parser = etree.HTMLParser(
        encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True
    )
    try:
        root = etree.fromstring(source.encode(), parser)
    except etree.XMLSyntaxError as error:
        raise parse_failure(error) from None
    if root is None:
        return Extracted("", "html")
    check_depth(root)
    extracted = assemble(_Walker(root).read().paragraphs(), "html")
    refusals.check_not_pictures(extracted, "page", root.find(".//img") is not None)
    return extracted


class _Walker:
    def __init__(self, root: Element) -> None:
        self._root = root
        self._flow = Flow()
        self._cascade = css.Cascade(sheet.text or "" for sheet in root.iter("style"))
        self._roles = {
            link.getparent().getparent(): role
            for link in root.iterfind(".//div/p/a[@href]")
            if (role := _GOOGLE_ASIDES.get(link.get("href").rstrip("0123456789")))
        }
        self._place = Cell(0, 0, 0)

    def read(self) -> Flow:
        # A style sheet in another file may paint the page any colour.
        page = Style(shaded=self._root.find(".//link[@rel='stylesheet']") is not None)
        root = cssselect2.ElementWrapper.from_html_root(self._root)
        self._element(root, page, page)
        return self._flow

    def _element(
        self,
        element: cssselect2.ElementWrapper,
        outer: Style,
        block: Style,
        *,
        preformatted: bool = False,
        removed: bool = False,
    ) -> None:
        node, flow = element.etree_element, self._flow
        declarations = self._cascade.declarations(element)
        if node in self._roles:
            declarations["role"] = self._roles[node]
        if declarations.get("role") == "unread" or declarations.get("mso-list") == "ignore":
            return
        style = css.apply(declarations, outer)
        if removed := removed or css.is_removed(declarations):
            style = style._replace(hidden=True)
        if node.tag in ("li", "dd") or declarations.get("mso-list", "none") != "none":
            style = style._replace(listed=True)
        if outer.role is Role.NOTE:
            style = style._replace(role=Role.NOTE)
        if "white-space" in declarations:
            preformatted = declarations["white-space"].startswith(("pre", "break"))
        if is_block := declarations.get("display") in _BLOCKS:
            flow.end(block)
            block = style
        cell, place = flow.cell, self._enter(node.tag)

        add = flow.add if preformatted else flow.add_markup
        if node.tag == "br":
            flow.add("\n", style)
        add(node.text, style)
        for child in element.iter_children():
            self._element(child, style, block, preformatted=preformatted, removed=removed)
            add(child.etree_element.tail, style)

        if is_block:
            flow.end(block)
        flow.cell = cell
        if node.tag == "table":
            self._place = place

    def _enter(self, tag: str) -> Cell:
        """Moves on in the table being read, and returns the place before."""
        table, row, column = before = self._place
        if tag == "table":
            self._place = Cell(self._flow.new_table(), 0, 0)
        elif tag == "tr":
            self._place = Cell(table, row + 1, 0)
        elif tag in ("td", "th"):
            self._place = self._flow.cell = Cell(table, row, column + 1)
        return before
