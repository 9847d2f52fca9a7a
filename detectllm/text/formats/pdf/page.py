"""One page's spans, gathered into lines."""

import re
from collections.abc import Iterator
from typing import Any

from detectllm.text.formats.flow import Run
from detectllm.text.formats.pdf.drawing import Drawing, View, read_drawing
from detectllm.text.formats.pdf.glyphs import UNKNOWN, direction, is_artifact, read_glyphs
from detectllm.text.formats.pdf.layout import Box, Line, Page
from detectllm.text.formats.pdf.ligatures import expand_ligatures
from detectllm.text.formats.pdf.spans import WIDE_GAP, Span, gather_spans
from detectllm.text.formats.visible import LIST_MARKER

_MARKER = re.compile(rf"\s*({LIST_MARKER}|\d{{1,3}})")
_MARKER_GAP = 4.0  # ems
_RAISED = 0.15  # ems
_PICTURED_SHARE = 0.3
_SHAPES_OF_OUTLINED_TEXT = 200


def read_page(page: Any, text_page: Any, number: int) -> tuple[Page, list[Run]]:
    """The page, and the hidden text that shares no line with visible text."""
    view = View(page.get_bbox(), direction(text_page.raw))
    drawing = read_drawing(page.raw, view)
    spans = gather_spans(read_glyphs(text_page.raw, view))
    sheet = view.page
    unseen = sum(len(span.text) for span in spans if span.style.hidden)
    recognised = bool(drawing.pictures) and 2 * unseen > sum(len(span.text) for span in spans)
    for span in spans:
        _settle_visibility(span, drawing, sheet, recognised=recognised)

    lines: list[Line] = []
    hidden: list[Run] = []
    for row in _rows(spans):
        if any(map(_shows, row)):
            lines.append(line := _line(row, number))
            line.bulleted = any(_is_bullet_of(line, bullet) for bullet in drawing.bullets)
        else:
            runs = [(span.text, span.style._replace(hidden=True)) for span in row]
            (lines[-1].runs if lines else hidden).extend(runs)
    area = sum((box.right - box.left) * (box.bottom - box.top) for box in drawing.pictures)
    pictured = (
        area > _PICTURED_SHARE * sheet.right * sheet.bottom
        or drawing.shapes > _SHAPES_OF_OUTLINED_TEXT
    )
    return Page(lines, sheet.bottom, drawing.rules, pictured, recognised), hidden


def _settle_visibility(span: Span, drawing: Drawing, sheet: Box, *, recognised: bool) -> None:
    style = span.style
    x, y = (span.left + span.right) / 2, span.y - style.size / 3
    if span.right < 0 or span.left > sheet.right or not -style.size < y < sheet.bottom + style.size:
        span.style = style._replace(hidden=True)
    elif style.hidden and recognised:
        span.style = style._replace(hidden=False)
    elif style.white and any(box.holds(x, y) for box in (*drawing.pictures, *drawing.shading)):
        span.style = style._replace(shaded=True)


def _shows(span: Span) -> bool:
    return not (span.style.absent or span.style.blank)


def _rows(spans: list[Span]) -> Iterator[list[Span]]:
    row: list[Span] = []
    for span in spans:
        if row and not _follows(row, span):
            yield row
            row = []
        row.append(span)
    if row:
        yield row


def _follows(row: list[Span], span: Span) -> bool:
    last = row[-1]
    em = max(last.style.size, span.style.size)
    gap = span.left - last.right
    if abs(span.y - last.y) > 0.6 * em or span.right < row[0].left:
        return False
    after_marker = len(row) == 1 and _MARKER.fullmatch(last.text)
    if after_marker and 0.4 * em < gap < _MARKER_GAP * em and not span.text.strip()[0].isdigit():
        span.text = "\t" + span.text.lstrip()
        return True
    return gap < WIDE_GAP * em or (span.spaced and gap < 2 * _MARKER_GAP * em)


def _line(row: list[Span], page: int) -> Line:
    shown = [span for span in row if _shows(span)]
    main = max(shown, key=lambda span: len(span.text.strip()) * span.style.size**3)
    size = main.style.size
    for span in shown:
        span.text = expand_ligatures(span.text)
        lifted = span.style.size < size and main.y - span.y > _RAISED * size
        raised = span is not main and (
            lifted or (span.style.raised and span.text.strip().isdigit())
        )
        if raised != span.style.raised:
            span.style = span.style._replace(raised=raised)
    level = [span for span in shown if not span.style.raised]
    row[0].text = row[0].text.lstrip()
    return Line(
        runs=[(span.text, span.style) for span in row],
        text="".join(span.text for span in level).strip() or UNKNOWN,
        left=row[0].left,
        right=row[-1].right,
        y=main.y,
        size=size,
        bold=all(span.style.bold for span in level),
        mono=all(span.style.mono for span in level),
        artifact=is_artifact(main.source),
        page=page,
        last_hyphen_apart=row[-1].ends_apart,
        inner_hyphen_apart=sum(span.hyphens_apart for span in row) > row[-1].ends_apart,
    )


def _is_bullet_of(line: Line, bullet: Box) -> bool:
    """Browsers draw a list's bullets as shapes."""
    return line.y - line.size < bullet.top < line.y and 0 < line.left - bullet.right < 2 * line.size
