"""The steps from a PDF's bytes to its text."""

import re
import threading
from contextlib import closing
from dataclasses import replace

import pypdfium2

from detectllm.text import limits
from detectllm.text.document import Extracted, Finding, Role
from detectllm.text.formats import refusals
from detectllm.text.formats.assemble import assemble
from detectllm.text.formats.flow import Paragraph, Run
from detectllm.text.formats.pdf.furniture import remove_furniture
from detectllm.text.formats.pdf.joins import Joiner
from detectllm.text.formats.pdf.layout import Line, Page, measure_body
from detectllm.text.formats.pdf.notes import take_notes
from detectllm.text.formats.pdf.page import read_page
from detectllm.text.formats.pdf.paragraphs import Splitter
from detectllm.text.formats.pdf.tables import mark_tables
from detectllm.text.formats.style import Style
from detectllm.text.formats.visible import BULLETS
from detectllm.text.refusal import Reason, Refusal

_PDFIUM = threading.Lock()  # it is not thread-safe, even across documents
_LOCKED = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
_BULLET = re.compile(rf"^([{BULLETS}])\s*")
_UNNAMED = re.compile("[\ufffd\x80-\x9f\ue000-\uf8ff]")
_UNNAMED_SHARE = 0.1
_CHARACTERS_BESIDE_A_SCAN = 60
_CHARACTERS_OF_A_COVER_SHEET = 900


def read_pdf(data: bytes) -> Extracted:
    with _PDFIUM:
        pages, hidden = _read_pages(data)
    findings = _check_text_layer(pages)
    extracted = assemble([Paragraph(hidden, Style()), *_reflow(pages)], "pdf")
    if len(_UNNAMED.findall(extracted.text)) > _UNNAMED_SHARE * len(extracted.text):
        raise Refusal(
            Reason.NO_TEXT_LAYER,
            "This PDF's fonts do not say which letters they draw, so its text cannot be read. "
            "Ask for the document as it was typed.",
        )
    return replace(extracted, findings=extracted.findings + findings)


def _read_pages(data: bytes) -> tuple[list[Page], list[Run]]:
    # PDFium would salvage a part of a file that was cut short, and the part would be judged.
    if data.rfind(b"%%EOF") < data.rfind(b"endobj"):
        raise refusals.damaged("PDF")
    pages: list[Page] = []
    hidden: list[Run] = []
    characters = 0
    try:
        with closing(pypdfium2.PdfDocument(data)) as document:
            if len(document) > limits.MAX_PAGES:
                raise refusals.too_long(limits.MAX_PAGES, "pages")
            for number in range(len(document)):
                with closing(document[number]) as source, closing(source.get_textpage()) as text:
                    characters += text.count_chars()
                    if characters > limits.MAX_CHARACTERS:
                        raise refusals.too_long(limits.MAX_CHARACTERS, "characters")
                    page, runs = read_page(source, text, number)
                pages.append(page)
                hidden += runs
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in _LOCKED
        raise refusals.encrypted("PDF") if locked else refusals.damaged("PDF") from None
    return pages, hidden


def _check_text_layer(pages: list[Page]) -> tuple[Finding, ...]:
    """Refuses a scan, even behind a typed cover sheet, and reports one that is only a part."""
    sizes = [sum(len(line.text) for line in page.lines) for page in pages]
    scans = [
        s
        for page, s in zip(pages, sizes, strict=True)
        if page.pictured and s < _CHARACTERS_BESIDE_A_SCAN
    ]
    if scans and sum(sizes) - sum(scans) < _CHARACTERS_OF_A_COVER_SHEET:
        raise refusals.scanned("PDF")
    recognised = sum(page.recognised for page in pages)
    findings = (
        Finding(
            "pages_without_text",
            f"Pages that hold only pictures were not read: {len(scans):,} of {len(pages):,}.",
            len(scans),
        ),
        Finding(
            "recognised_text",
            f"The text of {recognised:,} of {len(pages):,} pages lies unseen over a picture, as "
            "after text recognition (OCR). It may differ from what the picture shows.",
            recognised,
        ),
    )
    return tuple(finding for finding in findings if finding.count)


def _reflow(pages: list[Page]) -> list[Paragraph]:
    if not _lines(pages):
        return []
    body = measure_body(_lines(pages))
    remove_furniture(pages, body)
    notes = take_notes(pages, body)
    mark_tables(pages, body)
    lines = _lines(pages)
    if not lines and not notes:
        return []
    joiner = Joiner(lines + [line for note in notes for line in note], body)
    paragraphs = [
        Paragraph(joiner.join(group), style, group[0].cell)
        for group, style in (Splitter(lines, body).paragraphs() if lines else ())
    ]
    for paragraph in paragraphs:
        text, style = paragraph.runs[0]
        paragraph.runs[0] = _BULLET.sub("\\1\t", text), style
    return paragraphs + [Paragraph(joiner.join(note), Style(role=Role.NOTE)) for note in notes]


def _lines(pages: list[Page]) -> list[Line]:
    return [line for page in pages for line in page.lines]
