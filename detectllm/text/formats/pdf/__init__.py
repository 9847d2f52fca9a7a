"""A PDF holds only glyphs and their places. This finds its paragraphs again."""

from detectllm.text.formats.pdf.document import read_pdf

__all__ = ["read_pdf"]
