"""One spelling for each character. Lines, tabs and runs of spaces are kept for the layout."""

import html
import re
import unicodedata
from html.entities import html5

import ftfy

from detectllm.text.document import Finding
from detectllm.text.prose.invisibles import remove_invisibles
from detectllm.text.prose.lookalikes import fold_lookalikes
from detectllm.text.prose.mapped import Mapped

# Some exports write CR CR LF. A form feed parts pages, not paragraphs.
# Markdown's, taken out early: a mark's neighbours decide whether it opens a quotation.
_QUOTE_ESCAPE = re.compile(r"""\\(?<!\\\\)\\*+(?=["'])""")
_LINE_END = re.compile(r"\r{1,2}\n|[\r\v\f\u2028\u2029]")
_ENTITY = re.compile(r"&(?:amp;)*(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z]\w{1,9});")
# ftfy sees only the suspect characters, so that the offsets of their neighbours stay exact.
_MOJIBAKE = re.compile(
    r"[ÂÃÄÅÎÏÐÑâðï][\x80-\xbfŒœŠšŸŽžƒˆ˜–—‘’‚“”„†‡•…‰‹›€™ÂÃâ]{1,11}|Â(?=\s)|[\x80-\x9f]"
)
_CUT_MOJIBAKE = {"â€": '"', "Â": ""}  # the last byte has no Windows-1252 character, or was a space
_ACCENTED = re.compile(r"[^\s\u0300-\u036f][\u0300-\u036f]{1,8}")
_NON_ASCII = re.compile(r"[^\x00-\x7f]")
_COMPATIBLE = re.compile(r"[\ufb00-\ufb06ĳĲµ‼⁇⁈⁉․‥\ufe50-\ufe6b\uff01-\uff5e]")
_PLAIN = {
    character: plain
    for plain, characters in {
        "'": "‘’‚‛′ʼʹ´",
        '"': "“”„‟″〝〞❝❞",
        "-": "‐‑−",
        "–": "‒",
        "—": "―⸺⸻",
        " ": "\u2800\u3164\uffa0\ufffc",
    }.items()
    for character in characters
}
_GUILLEMET = re.compile(r"[«‹]\s?|\s?[»›]")


def normalise(mapped: Mapped) -> tuple[Mapped, list[Finding]]:
    """Undo encodings and disguises, and report the disguises."""
    mapped = mapped.sub(_ENTITY, _entity).sub(_LINE_END, "\n").sub(_QUOTE_ESCAPE, "")
    if mapped.text.isascii():
        return remove_invisibles(mapped)
    mapped, invisible = remove_invisibles(mapped.sub(_MOJIBAKE, _repair))
    mapped, lookalikes = fold_lookalikes(mapped.sub(_NON_ASCII, _plain))
    mapped = mapped.sub(_ACCENTED, lambda match: unicodedata.normalize("NFC", match[0]))
    return mapped.sub(_GUILLEMET, _quote), invisible + lookalikes


def _entity(match: re.Match[str]) -> str:
    entity = re.sub("^&(?:amp;)+(?=.)", "&", match[0])
    return html.unescape(entity) if entity[1] == "#" or entity[1:] in html5 else entity


def _repair(match: re.Match[str]) -> str:
    repaired = ftfy.fix_encoding(match[0])
    return _CUT_MOJIBAKE.get(repaired, repaired)


def _plain(match: re.Match[str]) -> str:
    character = match[0]
    if character.isspace():
        return " "
    if "\u0332" <= character <= "\u0336":  # lines under and through letters
        return ""
    form = unicodedata.normalize("NFKC" if _COMPATIBLE.match(character) else "NFC", character)
    return _PLAIN.get(form, form)


def _quote(match: re.Match[str]) -> str:
    return '"' if match[0].strip() in "«»" else "'"
