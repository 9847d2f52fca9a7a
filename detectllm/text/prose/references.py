"""Reference lists, endnotes and captions."""

import re

from detectllm.text.document import Role
from detectllm.text.prose.blocks import Block
from detectllm.text.prose.wording import name_share, reads_as_prose

_SECTION = re.compile(
    r"(?:(?P<notes>(?:end|foot)?notes)|(?:list of |selected |annotated )?(?:references?(?: list)?"
    r"|bibliography|(?:works?|literature|sources|references) (?:cited|consulted|used)|sources?"
    r"|citations|further reading))(?: ?[:.]?$|: )",
    re.IGNORECASE,
)
_SURNAME = r"(?:[a-z]{2,3} ){0,2}[A-ZÀ-Þ][\w'-]{1,30}(?: [A-Z][\w'-]{1,30})?"
_AUTHOR = re.compile(
    rf"{_SURNAME}(?:, [A-Z][\w-]{{0,20}}(?: [A-Z]\w{{0,20}})?[.,]|,? [A-Z]{{1,3}}[., ])"
    r"|[^.]{1,80}\.? \((?:\d{4}|n\.d\.)[^()]{0,20}\)\.|[—–-]{1,3}\."
)
_AUTHOR_DATE = re.compile(
    rf"(?:{_SURNAME}, (?:[A-Z]\.[ -]?){{1,4}},? ?(?:& |and |et al\. )?){{1,20}}"
    rf"\(\d{{4}}[^()]{{0,20}}\)\."
)
_PUBLISHED = re.compile(r"\b(?:1[5-9]|20)\d\d|https?:|www\.|doi|n\.d\.|\b(?:Print|Web|Ibid)\.")
_CAPTION = re.compile(
    r"(?:Figure|Fig\.|Table|Chart|Image) \d{1,3}(?:\.\d\d?)?[a-z]?(?:[.:]| ?[–—-]) "
)
_MAX_ENTRY_WORDS = 80


def mark_references(blocks: list[Block]) -> None:
    """Each entry is judged by itself: a heading alone hides nothing."""
    section, any_entry = None, False
    for block in blocks:
        if block.role not in (Role.PROSE, Role.HEADING):
            continue
        heading = _SECTION.match(block.text)
        rest = block.text[heading.end() :] if heading else ""
        if heading and (not rest or (_PUBLISHED.search(rest) and _is_entry(rest))):
            section = Role.NOTE if heading["notes"] else Role.REFERENCES
            block.role = section if rest else Role.HEADING
        elif block.role is Role.HEADING:
            continue
        elif section and (_is_entry(block.text) or (section is Role.NOTE and _is_numbered(block))):
            block.role = section
        elif block.size <= _MAX_ENTRY_WORDS and _AUTHOR_DATE.match(block.text):
            block.role = Role.REFERENCES
        elif block.size <= _MAX_ENTRY_WORDS and _CAPTION.match(block.text):
            block.role = Role.NOTE
        elif not any_entry:
            section = None
        any_entry = block.role is section or (any_entry and not heading)


def _is_numbered(block: Block) -> bool:
    return block.item is not None or block.text[:1].isdigit()


def _is_entry(text: str) -> bool:
    names, is_short = name_share(text), len(text.split()) <= _MAX_ENTRY_WORDS
    if not _PUBLISHED.search(text):
        return is_short and names > 0.6 and ". " in text and text[0].isalpha()
    if is_short and names > (0.2 if _AUTHOR.match(text) else 0.45):
        return True
    return (names > 0.2 or "://" in text) and not reads_as_prose(text)
