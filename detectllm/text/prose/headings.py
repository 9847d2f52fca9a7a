"""Title blocks and headings that are nothing but a line of their own."""

import re
from itertools import groupby

from detectllm.text.document import Role
from detectllm.text.prose.blocks import Block
from detectllm.text.prose.wording import ends_sentence, is_title_case, name_share

_LABEL = re.compile(
    r"(?:(?:essay|student|course|due|full|module) )?(?:title|name|author|student|id|number|course"
    r"|code|class|module|subject|date|period|teacher|instructor|professor|tutor|assignment|topic"
    r"|word count|words|keywords|running head|submitted (?:by|to)) ?:|[(\[]?[\d,]+ words[)\]]?$",
    re.IGNORECASE,
)
_PREAMBLE = re.compile(
    r"(?:(?:sure|certainly|of course|okay)[,.!] )?here(?: is|'s) .*"
    r"\b(?:essay|story|abstract|version|draft|article|response|text|paper|attempt)\b.*[:.]$",
    re.IGNORECASE,
)
_STOP_INSIDE = re.compile(r"[.!?](?:(?<=[a-z]{4}.)|(?<= [a-z]{3}.)|(?<= [a-z]{2}.)(?<!vs.)) ")
_MAX_WORDS = 14
_DANGLING = frozenset({"a", "an", "the", "and", "or", "but", "of", "that", "because", "is", "are"})
_MAX_TITLE_CASE_WORDS = 40
_LIST_LENGTH = 3


def mark_headings(blocks: list[Block]) -> None:
    """Set the role of every title and heading among the blocks that are still prose."""
    is_broken_up = _is_broken_up(blocks)
    is_first = True
    for i, block in enumerate(blocks):
        may_be = block.role is Role.PROSE and (block.size > 1 or not is_broken_up)
        if may_be and _is_heading(block, blocks[i + 1 : i + 2], first=is_first):
            block.role = Role.HEADING
        is_first &= block.role is not Role.PROSE
    if not is_broken_up:
        _mark_fragments(blocks)
    _mark_title_block(blocks)


def _is_broken_up(blocks: list[Block]) -> bool:
    """Some learners write a sentence to a line with no full stop, and so do poets."""
    sizes = [b.size for b in blocks if b.role is Role.PROSE and not ends_sentence(b.text)]
    total = sum(block.size for block in blocks)
    short = sum(size for size in sizes if size <= _MAX_WORDS)
    is_habit = len(sizes) >= 5 and sum(sizes) > 2 * total / 3
    return is_habit or short > max(total / 3, _MAX_TITLE_CASE_WORDS)


def _mark_fragments(blocks: list[Block]) -> None:
    """Headings in sentence case differ from list items only by the company they keep."""
    runs = [(is_fragment, list(run)) for is_fragment, run in groupby(blocks, _is_fragment)]
    is_top = True
    for i, (is_fragment, run) in enumerate(runs[:-1]):
        if not is_fragment:
            is_top &= all(block.role is not Role.PROSE for block in run)
            continue
        is_list = not is_top and (len(run) >= _LIST_LENGTH or _leads_on(runs[i - 1][1][-1]))
        after = runs[i + 1][1][0]
        # Text wrapped twice has short lines in the middle of its sentences.
        is_cut = len(run[-1].lines) > 1 and after.lines[0].gap == 1
        if not (is_list or is_cut or after.text[0].islower()):
            for block in run:
                block.role = Role.HEADING


def _leads_on(block: Block) -> bool:
    is_item = block.size <= _MAX_WORDS and not ends_sentence(block.text)
    return block.role is Role.PROSE and (is_item or block.text.endswith((":", ",")))


def _is_fragment(block: Block) -> bool:
    """A few words that are no sentence, and not in title case."""
    return (
        block.role is Role.PROSE
        and block.size <= _MAX_WORDS
        and len(block.text) <= 15 * _MAX_WORDS
        and _is_open_ended(block.text)
        and name_share(block.text[:20].split()[0]) > 0
        and not _STOP_INSIDE.search(block.text)
        and not is_title_case(block.text)
    )


def _is_open_ended(text: str) -> bool:
    is_cut = text.rstrip("\"'").endswith((",", ";", ":", "-", "—")) or text.split()[-1] in _DANGLING
    return not is_cut and not ends_sentence(text)


def _is_heading(block: Block, following: list[Block], *, first: bool) -> bool:
    text = block.text
    longest = _MAX_WORDS if text.isupper() else _MAX_TITLE_CASE_WORDS
    if block.size > longest or len(text) > 10 * _MAX_TITLE_CASE_WORDS:
        return False
    if _LABEL.match(text) and (block.size <= _MAX_WORDS or is_title_case(text)):
        return True
    if first and following and _PREAMBLE.match(text):
        return text.endswith(":") or block.size <= _MAX_WORDS
    if is_title_case(text):
        if _is_open_ended(text) or text.endswith(":"):
            return True
        if text.endswith(("?", "!")) and text[0].isalnum():
            return block.size > 1 if first else block.size > 2 and not text.isupper()
        return first and bool(following) and block.size > 1 and text.endswith(".")
    if not following or not text[0].isupper() or _STOP_INSIDE.search(text):
        return False
    if text.endswith(":"):
        return block.size <= 3
    return text.endswith("?") and block.size <= 12 and _is_paragraph(following[0])


def _is_paragraph(block: Block) -> bool:
    return (
        block.size >= 40 and not block.text[0].islower() and bool(_STOP_INSIDE.search(block.text))
    )


def _mark_title_block(blocks: list[Block]) -> None:
    """Whatever comes before the prose names the student or the paper, "Dr. Lee Jr." included."""
    for block in blocks:
        is_name = block.size <= 6 and is_title_case(block.text) and block.text.endswith(".")
        if block.role is Role.HEADING or (block.role is Role.PROSE and is_name and block.size > 1):
            block.role = Role.TITLE
        elif block.role is Role.PROSE:
            return
