"""Hands a file to the parser for its format."""

from detectllm.text.document import Extracted
from detectllm.text.formats.docx import read_docx
from detectllm.text.formats.html import read_html
from detectllm.text.formats.odt import read_odt
from detectllm.text.formats.package import Package
from detectllm.text.formats.pdf import read_pdf
from detectllm.text.formats.plain import decode, from_text
from detectllm.text.formats.recognise import recognise, unsupported
from detectllm.text.formats.rtf import read_rtf


def extract(data: bytes) -> Extracted:
    """The visible text of a file, read in this process. Raises `Refusal`."""
    return _READERS[recognise(data)](data)


def _read_text(data: bytes) -> Extracted:
    return from_text(decode(data))


def _read_package(data: bytes) -> Extracted:
    package = Package(data)
    if package.kind == "docx":
        return read_docx(package)
    if package.kind == "odt":
        return read_odt(package)
    raise unsupported(package.kind)


_READERS = {
    "text": _read_text,
    "html": read_html,
    "rtf": read_rtf,
    "pdf": read_pdf,
    "package": _read_package,
}
