"""Bytes to `Extracted`: the visible text of a file, recognised by its content."""

from detectllm.text.formats.archive import Member, is_archive, unpack
from detectllm.text.formats.dispatch import extract
from detectllm.text.formats.plain import from_text
from detectllm.text.formats.reader import Reader, ReaderError
from detectllm.text.formats.students import student_of

__all__ = [
    "Member",
    "Reader",
    "ReaderError",
    "extract",
    "from_text",
    "is_archive",
    "student_of",
    "unpack",
]
