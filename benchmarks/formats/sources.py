"""An essay as the input of each program that saves it."""

import json
import re
from collections.abc import Callable
from html import escape

from benchmarks.formats import essays

_NAMESPACES = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for prefix, name in (
        *((name, name) for name in ("office", "style", "text")),
        ("fo", "xsl-fo-compatible"),
    )
)
_WRITER_LAYOUTS = {
    "plain": ('fo:margin-bottom="8pt"', "false", 1),
    "double-spaced": ('fo:line-height="200%" fo:text-indent="0.5in"', "false", 1),
    "hyphenated": ('fo:text-align="justify" fo:margin-bottom="6pt"', "true", 1),
    "two columns": ('fo:text-align="justify" fo:text-indent="0.2in"', "true", 2),
}
_TEX_SPECIALS = {
    **{character: f"\\{character}" for character in "#$%&{}"},
    **{character: f"{{\\tt\\char{ord(character)}}}" for character in '\\^_~<>|"'},
    "-": "-{}",
    "`": "{}`",
    "'": "'{}",
}


def _noted(paragraph: str, escaped: Callable[[str], str], note: str) -> str:
    """The paragraph with `note` after its first sentence, if more follows."""
    parts = re.split(r"(?<=[a-z]{3}\.)(?= [A-Z])", paragraph, maxsplit=1)
    return note.join(map(escaped, parts))


def writer(paragraphs: list[str], layout: str, *, revised: bool = False) -> str:
    """Flat OpenDocument. All but the plain layout have a running head, page numbers and footnotes.

    A revised essay also has tracked changes, a comment and hidden text.
    """
    spacing, hyphenate, columns = _WRITER_LAYOUTS[layout]
    dressed = layout != "plain" or revised
    note = (
        '<text:note text:note-class="footnote"><text:note-body>'
        f'<text:p text:style-name="Footnote">{essays.NOTE}</text:p></text:note-body></text:note>'
    )
    body = [_noted(p, escape, note * (dressed and i % 3 == 0)) for i, p in enumerate(paragraphs)]
    changes = ""
    if revised:
        info = (
            "<office:change-info><dc:creator>Tutor</dc:creator>"
            "<dc:date>2026-05-02T10:00:00</dc:date></office:change-info>"
        )
        changes = (
            f'<text:tracked-changes><text:changed-region text:id="d"><text:deletion>{info}'
            "<text:p>Words struck out. </text:p></text:deletion></text:changed-region>"
            f'<text:changed-region text:id="i"><text:insertion>{info}</text:insertion>'
            "</text:changed-region></text:tracked-changes>"
        )
        body[-1] = (
            '<text:change text:change-id="d"/><text:change-start text:change-id="i"/>'
            f'{body[-1]}<text:change-end text:change-id="i"/>'
            "<office:annotation><text:p>Is this the right word?</text:p></office:annotation>"
            '<text:span text:style-name="Hidden"> Words that are hidden.</text:span>'
            '<text:span text:style-name="White"> Words in white.</text:span>'
        )
    furniture = (
        f"<style:header><text:p>{essays.HEAD}</text:p></style:header><style:footer><text:p>Page "
        '<text:page-number text:select-page="current"/></text:p></style:footer>'
    )
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<office:document {_NAMESPACES} xmlns:dc="http://purl.org/dc/elements/1.1/" office:version="1.3"
 office:mimetype="application/vnd.oasis.opendocument.text"><office:styles>
<style:style style:name="Essay" style:family="paragraph"><style:paragraph-properties {spacing}/>
<style:text-properties fo:language="en" fo:country="US" fo:hyphenate="{hyphenate}"/></style:style>
<style:style style:name="Footnote" style:family="paragraph">
<style:text-properties fo:font-size="10pt"/></style:style></office:styles><office:automatic-styles>
<style:style style:name="Hidden" style:family="text">
<style:text-properties text:display="none"/></style:style>
<style:style style:name="White" style:family="text">
<style:text-properties fo:color="#ffffff"/></style:style>
<style:page-layout style:name="Page"><style:page-layout-properties fo:page-width="8.5in"
 fo:page-height="11in" fo:margin="0.9in"><style:columns fo:column-count="{columns}"
 fo:column-gap="0.3in"/></style:page-layout-properties>
<style:header-style><style:header-footer-properties fo:margin-bottom="0.2in"/></style:header-style>
<style:footer-style><style:header-footer-properties fo:margin-top="0.2in"/></style:footer-style>
</style:page-layout></office:automatic-styles><office:master-styles>
<style:master-page style:name="Standard" style:page-layout-name="Page">{furniture * dressed}
</style:master-page></office:master-styles><office:body><office:text>{changes}
{"".join(f'<text:p text:style-name="Essay">{paragraph}</text:p>' for paragraph in body)}
</office:text></office:body></office:document>"""


def web_page(paragraphs: list[str], css: str = "") -> str:
    body = "\n".join(f"<p>{escape(paragraph)}</p>" for paragraph in paragraphs)
    head = f'<meta charset="utf-8"><title>{essays.TITLE}</title><style>{css}</style>'
    return f"<!DOCTYPE html><html><head>{head}</head><body>{body}</body></html>"


def typst(paragraphs: list[str]) -> str:
    def literal(text: str) -> str:
        return f"#{json.dumps(text, ensure_ascii=False)};"

    note = f"#footnote[{essays.NOTE}];"
    body = [_noted(p, literal, note * (i % 3 == 0)) for i, p in enumerate(paragraphs)]
    page = f'#set page(numbering: "1", header: [{essays.HEAD}])'
    return "\n\n".join([page, "#set par(justify: true)", *body])


def latex(paragraphs: list[str]) -> str:
    def literal(text: str) -> str:
        return "".join(_TEX_SPECIALS.get(character, character) for character in text)

    note = f"\\footnote{{{essays.NOTE}}}"
    body = [_noted(p, literal, note * (i % 3 == 0)) for i, p in enumerate(paragraphs)]
    opening = r"\documentclass[twocolumn]{article}\sloppy\begin{document}"
    return "\n\n".join([opening, *body, r"\end{document}"])
