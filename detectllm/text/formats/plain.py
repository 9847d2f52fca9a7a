"""Typed text, and text files. Markdown is text too: its marks are parsed when it is cleaned."""

import codecs
import json
import re

import webencodings
from bs4.dammit import EncodingDetector, UnicodeDammit

from detectllm.text import limits
from detectllm.text.document import Extracted
from detectllm.text.formats import refusals

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def from_text(text: str) -> Extracted:
    """Text as it was written. Raises `Refusal` past the limits."""
    check_length(text)
    return Extracted(storable(text), "text")


def check_length(text: str) -> None:
    if len(text.split(maxsplit=limits.MAX_WORDS)) > limits.MAX_WORDS:
        raise refusals.too_long(limits.MAX_WORDS, "words")
    if len(text) > limits.MAX_CHARACTERS:
        raise refusals.too_long(limits.MAX_CHARACTERS, "characters")


def storable(text: str) -> str:
    """Replaces what Postgres and JSON cannot hold, one for one, so that offsets still hold."""
    return _UNSTORABLE.sub(lambda found: " " if found[0] == "\0" else "\ufffd", text)


def decode(data: bytes, *, html: bool = False) -> str:
    """Unicode if the bytes are valid as such, else a page's own charset, else Windows-1252."""
    unicode = json.detect_encoding(data)
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode(unicode, errors="replace")  # the bytes may stop inside a character
    label = EncodingDetector.find_declared_encoding(data, is_html=True) if html else None
    declared = webencodings.lookup(label or "windows-1252")
    legacy = [declared.codec_info.name] if declared else []
    encodings = [unicode, *legacy, "windows-1252", "latin-1"]
    return (UnicodeDammit(data, user_encodings=encodings).unicode_markup or "") if data else ""
