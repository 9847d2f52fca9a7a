"""What a page shows besides text: pictures, shading, rules and bullets."""

from collections.abc import Iterator
from ctypes import c_float, c_int, c_uint
from dataclasses import dataclass, field
from typing import Any

import pypdfium2.raw as pdfium

from detectllm.text.formats.pdf.layout import Box
from detectllm.text.formats.style import is_white

_RULE_THICKNESS = 3.0
_RULE_LENGTH = 30.0
_BULLET_SIZES = (2.0, 8.0)


@dataclass(frozen=True, slots=True)
class View:
    """A page, turned so that its text runs from left to right."""

    bounds: tuple[float, float, float, float]  # left, bottom, right, top, as the file has them
    turns: int  # quarter turns, anticlockwise, of the text

    @property
    def page(self) -> Box:
        return self.box(*self.bounds)

    def box(self, left: float, bottom: float, right: float, top: float) -> Box:
        x0, y0, x1, y1 = self.bounds
        if self.turns == 0:
            return Box(left - x0, y1 - top, right - x0, y1 - bottom)
        if self.turns == 1:
            return Box(bottom - y0, left - x0, top - y0, right - x0)
        if self.turns == 2:
            return Box(x1 - right, bottom - y0, x1 - left, top - y0)
        return Box(y1 - top, x1 - right, y1 - bottom, x1 - left)


@dataclass(slots=True)
class Drawing:
    pictures: list[Box] = field(default_factory=list)
    shading: list[Box] = field(default_factory=list)
    rules: list[Box] = field(default_factory=list)
    bullets: list[Box] = field(default_factory=list)
    shapes: int = 0


def read_drawing(page: Any, view: View) -> Drawing:
    drawing = Drawing()
    for index in range(pdfium.FPDFPage_CountObjects(page)):
        item = pdfium.FPDFPage_GetObject(page, index)
        kind = pdfium.FPDFPageObj_GetType(item)
        if kind == pdfium.FPDF_PAGEOBJ_TEXT:
            continue
        edges = [c_float() for _ in range(4)]
        pdfium.FPDFPageObj_GetBounds(item, *edges)
        box = view.box(*(edge.value for edge in edges))
        width, height = box.right - box.left, box.bottom - box.top
        drawing.shapes += 1
        if height <= _RULE_THICKNESS and width >= _RULE_LENGTH:
            drawing.rules.append(box)
        elif _BULLET_SIZES[0] <= width <= _BULLET_SIZES[1] and abs(width - height) < 1:
            drawing.bullets.append(box)
        elif pdfium.FPDF_PAGEOBJ_IMAGE in (kinds := set(_kinds(item))):
            drawing.pictures.append(box)
        elif kinds != {pdfium.FPDF_PAGEOBJ_TEXT} and (
            kind != pdfium.FPDF_PAGEOBJ_PATH or _paints(item)
        ):
            drawing.shading.append(box)
    return drawing


def fill_is_blank(item: Any) -> bool:
    """Whether an object is filled with white, or with nothing."""
    red, green, blue, alpha = (c_uint() for _ in range(4))
    known = pdfium.FPDFPageObj_GetFillColor(item, red, green, blue, alpha)
    return bool(known) and (alpha.value == 0 or is_white(red.value, green.value, blue.value))


def _paints(path: Any) -> bool:
    fill, stroke = c_int(), c_int()
    pdfium.FPDFPath_GetDrawMode(path, fill, stroke)
    return bool(fill.value) and not fill_is_blank(path)


def _kinds(item: Any) -> Iterator[int]:
    kind = pdfium.FPDFPageObj_GetType(item)
    if kind != pdfium.FPDF_PAGEOBJ_FORM:
        yield kind
        return
    for index in range(pdfium.FPDFFormObj_CountObjects(item)):
        yield from _kinds(pdfium.FPDFFormObj_GetObject(item, index))
