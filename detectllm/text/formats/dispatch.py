"""Hands a file to the parser for its format."""

from detectllm.text.document import Extracted
from detectllm.text.formats.plain import decode, from_text
from detectllm.text.formats.recognise import recognise, unsupported


def extract(data: bytes) -> Extracted:
    """The visible text of a file, read in this process. Raises `Refusal`."""
    if recognise(data) == "text":
        return from_text(decode(data))
    raise unsupported("other")
