"""A document as the student wrote it. All offsets are character offsets into `Extracted.text`."""

from dataclasses import dataclass
from enum import StrEnum


class Role(StrEnum):
    """What a stretch of text is. Only `PROSE` is scored."""

    PROSE = "prose"
    TITLE = "title"  # the title block: title, name, course, date
    HEADING = "heading"
    QUOTATION = "quotation"
    TABLE = "table"
    CODE = "code"
    NOTE = "note"  # a footnote, an endnote or a caption
    REFERENCES = "references"
    PROMPT = "prompt"
    OTHER_LANGUAGE = "other_language"
    REPEATED = "repeated"  # a later copy of a passage


@dataclass(frozen=True, slots=True)
class Stretch:
    start: int
    end: int
    role: Role


@dataclass(frozen=True, slots=True)
class Finding:
    """Something a reviewer cannot see on the page, such as zero-width characters."""

    kind: str
    message: str
    count: int
    spans: tuple[tuple[int, int], ...] = ()


@dataclass(frozen=True, slots=True)
class Extracted:
    """The visible text of a file, or typed text. It holds no NUL and no lone surrogate.

    `marked` lists, in order and without overlap, the stretches that the file's own structure
    says are not prose. It is a hint: `prose.prepare` decides what is left out.
    """

    text: str
    format: str
    marked: tuple[Stretch, ...] = ()
    findings: tuple[Finding, ...] = ()
