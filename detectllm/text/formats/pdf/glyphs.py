"""Reads a page's glyphs from PDFium."""

import math
import re
from collections import Counter
from ctypes import c_double, c_int, c_ulong, c_ushort, create_string_buffer
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

from detectllm.text.formats.pdf.drawing import View, fill_is_blank
from detectllm.text.formats.pdf.layout import Box
from detectllm.text.formats.style import Style, is_monospaced

UNKNOWN = "\ufffd"

_LINE_END_HYPHENS = {0x2: "-", 0xFFFE: "-"}  # as PDFium reports any hyphen that ends a line
# Google Docs puts these around lines, bullets and links. Only one inside a word is kept.
_ZERO_WIDTH = {0x200B, 0x202C, 0x202D, 0xFEFF}
_BOLD = re.compile(r"bold|black|heavy|demi|cmbx|sfbx|-medi$", re.IGNORECASE)
_SUBSET_TAG = re.compile(r"^[A-Z]{6}\+")
_DIRECTION_SAMPLES = 15
_LIFT = 0.25  # ems
_SKEW = 0.1  # of a quarter turn


class Glyph(NamedTuple):
    text: str
    left: float
    right: float
    y: float
    style: Style
    space: str  # before it: one that is drawn, or a gap that PDFium takes for one
    spaced: bool  # that space is drawn
    starts: bool  # it is the first glyph of its source
    source: Any  # PDFium's text object


def direction(text_page: Any) -> int:
    """The quarter turns by which most of a page's text is rotated."""
    count, matrix = pdfium.FPDFText_CountChars(text_page), pdfium.FS_MATRIX()
    turns: Counter[int] = Counter({0: 0})
    for index in range(0, count, max(count // _DIRECTION_SAMPLES, 1)):
        if pdfium.FPDFText_IsGenerated(text_page, index) == 0:
            pdfium.FPDFText_GetMatrix(text_page, index, matrix)
            turns[round(_turns(matrix)) % 4] += 1
    return turns.most_common(1)[0][0]


def read_glyphs(text_page: Any, view: View) -> list[Glyph]:
    """Text at an angle to the rest, such as a watermark, is passed over."""
    glyphs: list[Glyph] = []
    styles = _Styles(text_page, view)
    rect = pdfium.FS_RECTF()
    source, address, space, spaced = None, b"", "", False
    style: Style | None = None
    y = 0.0
    for index in range(pdfium.FPDFText_CountChars(text_page)):
        code = pdfium.FPDFText_GetUnicode(text_page, index)
        if code in (0x20, 0xA0, 0x9, 0xA, 0xD):
            drawn = pdfium.FPDFText_IsGenerated(text_page, index) == 0
            spaced |= drawn
            if drawn or code == 0x20:
                space = " "
            continue
        if code in _ZERO_WIDTH:
            space = space or chr(code)
            continue
        glyph = chr(code) if 0x20 < code < 0xFFFE else _unusual(code)
        item = pdfium.FPDFText_GetTextObject(text_page, index)
        if starts := bytes(item) != address:
            source, address = item, bytes(item)
            style, y = styles.at(index, item, glyph)
        if style is None:
            continue
        pdfium.FPDFText_GetLooseCharBox(text_page, index, rect)
        if view.turns:
            left, _, right, _ = view.box(rect.left, rect.bottom, rect.right, rect.top)
        else:
            left, right = rect.left - view.bounds[0], rect.right - view.bounds[0]
        if space > " " and not (
            glyph.isalpha() and glyphs and glyphs[-1].y == y and glyphs[-1].text.isalpha()
        ):
            space = ""
        glyphs.append(Glyph(glyph, left, right, y, style, space, spaced, starts, source))
        space, spaced = "", False
    return glyphs


def is_artifact(source: Any) -> bool:
    """Whether a tagged PDF marks a text object as a running head, a page number or the like."""
    name, length = (c_ushort * 16)(), c_ulong()
    for index in range(pdfium.FPDFPageObj_CountMarks(source)):
        mark = pdfium.FPDFPageObj_GetMark(source, index)
        pdfium.FPDFPageObjMark_GetName(mark, name, 32, length)
        if bytes(name).startswith("Artifact".encode("utf-16-le")):
            return True
    return False


def _unusual(code: int) -> str:
    return chr(code) if 0xFFFF < code <= 0x10FFFF else _LINE_END_HYPHENS.get(code, UNKNOWN)


def _turns(matrix: Any) -> float:
    return math.atan2(matrix.b, matrix.a) / (math.pi / 2)


class _Styles:
    def __init__(self, text_page: Any, view: View) -> None:
        self._text_page = text_page
        self._view = view
        self._fonts: dict[bytes, tuple[bool, bool]] = {}
        self._matrix, self._x, self._y = pdfium.FS_MATRIX(), c_double(), c_double()

    def at(self, index: int, item: Any, glyph: str) -> tuple[Style | None, float]:
        """The style and the baseline of the text object whose first glyph is at `index`."""
        text_page, matrix = self._text_page, self._matrix
        pdfium.FPDFText_GetMatrix(text_page, index, matrix)
        off_course = (_turns(matrix) - self._view.turns + 2) % 4 - 2
        scale = abs(matrix.a * matrix.d - matrix.b * matrix.c) / (
            math.hypot(matrix.a, matrix.b) or 1
        )
        size = abs(pdfium.FPDFText_GetFontSize(text_page, index)) * scale
        if not item or not abs(off_course) <= _SKEW or not math.isfinite(size):
            return None, 0.0
        pdfium.FPDFText_GetCharOrigin(text_page, index, self._x, self._y)
        origin = self._view.box(self._x.value, self._y.value, self._x.value, self._y.value)
        mode = pdfium.FPDFTextObj_GetTextRenderMode(item)
        bold, mono = self._font(index, item)
        style = Style(
            size=round(size, 1),
            bold=bold or mode == pdfium.FPDF_TEXTRENDERMODE_FILL_STROKE,
            mono=mono,
            hidden=mode == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE,
            white=mode == pdfium.FPDF_TEXTRENDERMODE_FILL and fill_is_blank(item),
        )
        if style.absent and not style.hidden:  # a bitmap font's size says nothing of its glyphs'
            ink = self._ink(index)
            if not Style(size=ink.bottom - ink.top).absent:
                style = style._replace(size=Style().size)
        elif glyph.isdigit() and origin.top - self._ink(index).bottom > _LIFT * size:
            style = style._replace(raised=True)  # a font's own superscript figures
        return style, round(origin.top, 1)

    def _ink(self, index: int) -> Box:
        left, right, bottom, top = (c_double() for _ in range(4))
        pdfium.FPDFText_GetCharBox(self._text_page, index, left, right, bottom, top)
        return self._view.box(left.value, bottom.value, right.value, top.value)

    def _font(self, index: int, item: Any) -> tuple[bool, bool]:
        key = bytes(pdfium.FPDFTextObj_GetFont(item))
        if key not in self._fonts:
            buffer = create_string_buffer(256)
            pdfium.FPDFText_GetFontInfo(self._text_page, index, buffer, len(buffer), c_int())
            name = _SUBSET_TAG.sub("", buffer.value.decode("latin-1"))
            self._fonts[key] = bool(_BOLD.search(name)), is_monospaced(name)
        return self._fonts[key]
