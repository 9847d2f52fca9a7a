"""Reference lists, endnotes and captions."""

import re

from detectllm.text.document import Role
from detectllm.text.prose.blocks import Block
from detectllm.text.prose.wording import ends_sentence, is_title_case, name_share, reads_as_prose

_SECTION = re.compile(
    r"(?:(?P<notes>(?:end|foot)?notes)|(?:list of |selected |annotated )?(?:references?(?: list)?"
    r"|bibliography|(?:works?|literature|sources|references) (?:cited|consulted|used)|sources?"
    r"|citations|further reading))(?: ?[:.]?$|: )",
    re.IGNORECASE,
)
_SURNAME = r"(?:[a-z]{2,3} ){0,2}[A-ZÀ-Þ][\w'-]{1,30}(?: [A-Z][\w'-]{1,30})?"
_AUTHOR = re.compile(
    rf"{_SURNAME}(?:, [A-Z][\w-]{{0,20}}(?: [A-Z]\w{{0,20}})?[.,]|,? [A-Z]{{1,3}}[., ])"
    r"|[^.]{1,80}\.? \((?:\d{4}|n\.d\.)[^()]{0,20}\)|[—–-]{1,3}\."
)
_AUTHOR_DATE = re.compile(
    rf"(?:{_SURNAME}, (?:[A-Z]\.[ -]?){{1,4}},? ?(?:& |and |et al\. )?){{1,20}}"
    rf"\(\d{{4}}[^()]{{0,20}}\)\."
)
_AUTHOR_TITLE = re.compile(rf"(?:{_SURNAME}, [A-Z][\w -]{{1,30}}|-{{3}})\. [\"A-Z]")
_PUBLISHED = re.compile(r"\b(?:1[5-9]|20)\d\d|https?:|www\.|doi|n\.d\.|\b(?:Print|Web|Ibid)\.")
_CAPTION = re.compile(
    r"(?:Figure|Fig\.|Table|Chart|Image) \d{1,3}(?:\.\d\d?)?[a-z]?(?:[.:]| ?[–—-]) "
)
_MAX_ENTRY_WORDS = 80


def mark_references(blocks: list[Block]) -> None:
    """Each entry is judged by itself: a heading alone hides nothing."""
    section, any_entry = None, False
    for block in blocks:
        if block.role not in (Role.PROSE, Role.HEADING, Role.NOTE):
            continue
        heading = _SECTION.match(block.text)
        rest = block.text[heading.end() :] if heading else ""
        if heading and (not rest or (_PUBLISHED.search(rest) and _is_entry(rest))):
            section, any_entry = Role.NOTE if heading["notes"] else Role.REFERENCES, bool(rest)
            block.role = section if rest else Role.HEADING
        elif block.role is Role.HEADING:
            continue
        elif section and _belongs(block, section, any_entry):
            block.role, any_entry = section, True
        else:
            if block.role is Role.PROSE and block.size <= _MAX_ENTRY_WORDS:
                block.role = _role_anywhere(block.text)
            section = section if any_entry else None


def is_reference_list(text: str) -> bool:
    """Titles can read like sentences, but no essay has a date or an address in every line."""
    return len(_PUBLISHED.findall(text)) * 40 >= len(text.split())


def _belongs(block: Block, section: Role, any_entry: bool) -> bool:
    if _is_entry(block.text) or (section is Role.NOTE and _is_numbered(block)):
        return True
    if block.role is Role.NOTE:  # "[2] ...", as entries are numbered in the sciences
        return block.lines[0].text[1:2].isdigit()
    is_loose = block.size <= 12 and not ends_sentence(block.text) and not is_title_case(block.text)
    return any_entry and is_loose


def _role_anywhere(text: str) -> Role:
    """What needs no heading to be recognised."""
    is_plain_entry = (
        _AUTHOR_TITLE.match(text) and _PUBLISHED.search(text) and name_share(text) > 0.6
    )
    if is_plain_entry or _AUTHOR_DATE.match(text):
        return Role.REFERENCES
    return Role.NOTE if _CAPTION.match(text) else Role.PROSE


def _is_numbered(block: Block) -> bool:
    return block.item is not None or block.text[:1].isdigit()


def _is_entry(text: str) -> bool:
    names, is_short = name_share(text), len(text.split()) <= _MAX_ENTRY_WORDS
    if not _PUBLISHED.search(text):
        return is_short and names > 0.6 and ". " in text and text[0].isalpha()
    if is_short and names > (0.2 if _AUTHOR.match(text) else 0.45):
        return True
    return (names > 0.2 or "://" in text) and not reads_as_prose(text)
