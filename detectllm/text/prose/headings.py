"""Title blocks and headings that are nothing but a line of their own."""

import re
from itertools import groupby

from detectllm.text.document import Role
from detectllm.text.prose.blocks import Block
from detectllm.text.prose.wording import ends_sentence, is_title_case

_LABEL = re.compile(
    r"(?:(?:essay|student|course|due|full|module) )?(?:title|name|author|student|id|number|course"
    r"|code|class|module|subject|date|period|teacher|instructor|professor|tutor|assignment|topic"
    r"|word count|words|keywords|running head|submitted (?:by|to)) ?:",
    re.IGNORECASE,
)
_PREAMBLE = re.compile(
    r"(?:(?:sure|certainly|of course|okay)[,.!] )?here(?: is|'s) .*"
    r"\b(?:essay|story|abstract|version|draft|article|response|text|paper|attempt)\b.*[:.]$",
    re.IGNORECASE,
)
_STOP_INSIDE = re.compile(r"[a-z]{4}[.!?] ")
_MAX_WORDS = 16
_MAX_TITLE_CASE_WORDS = 40
_LIST_LENGTH = 3


def mark_headings(blocks: list[Block]) -> None:
    """Set the role of every title and heading among the blocks that are still prose."""
    loose = [i for i, block in enumerate(blocks) if _is_fragment(block)]
    # Some learners write a sentence to a line with no full stop, and so do poets.
    if sum(blocks[i].size for i in loose) > sum(block.size for block in blocks) / 3:
        loose = []
    for i, block in enumerate(blocks):
        if block.role is Role.PROSE and _is_heading(block, blocks[i + 1 : i + 2], first=i == 0):
            block.role = Role.HEADING

    for _, group in groupby(enumerate(loose), lambda pair: pair[1] - pair[0]):
        run = [i for _, i in group]
        before, after = blocks[run[0] - 1], blocks[run[-1] + 1 : run[-1] + 2]
        is_top = run[0] == 0 or before.role in (Role.TITLE, Role.HEADING) and run[0] < 10
        is_list = len(run) >= _LIST_LENGTH or before.text.endswith((":", ","))
        if after and not after[0].text[:1].islower() and (is_top or not is_list):
            for i in run:
                blocks[i].role = Role.HEADING

    _mark_title_block(blocks)


def _is_fragment(block: Block) -> bool:
    """A few words that are no sentence, and not in title case."""
    return (
        block.role is Role.PROSE
        and block.size <= _MAX_WORDS
        and _is_open_ended(block.text)
        and not block.text[:1].islower()
        and not _STOP_INSIDE.search(block.text)
        and not is_title_case(block.text)
    )


def _is_open_ended(text: str) -> bool:
    return not ends_sentence(text) and not text.rstrip("\"'").endswith((",", ";", ":", "-", "—"))


def _is_heading(block: Block, following: list[Block], *, first: bool) -> bool:
    text = block.text
    if block.size > _MAX_TITLE_CASE_WORDS:
        return False
    if _LABEL.match(text) and (block.size <= _MAX_WORDS or is_title_case(text)):
        return True
    if first and following and _PREAMBLE.match(text):
        return text.endswith(":") or block.size <= _MAX_WORDS
    if is_title_case(text):
        if _is_open_ended(text) or text.endswith(":"):
            return True
        if text.endswith(("?", "!")) and text[0].isalnum():
            return first or (block.size > 2 and not text.isupper())
        return first and bool(following) and block.size > 1 and text.endswith(".")
    if not following or not text[0].isupper() or _STOP_INSIDE.search(text):
        return False
    if text.endswith(":"):
        return block.size <= 3
    return text.endswith("?") and block.size <= 12 and _is_paragraph(following[0])


def _is_paragraph(block: Block) -> bool:
    return block.size >= 40 and bool(_STOP_INSIDE.search(block.text))


def _mark_title_block(blocks: list[Block]) -> None:
    """Whatever comes before the prose names the student or the paper, "Dr. Lee Jr." included."""
    for block in blocks:
        is_name = block.size <= 6 and is_title_case(block.text) and block.text.endswith(".")
        if block.role is Role.HEADING or (block.role is Role.PROSE and is_name and block.size > 1):
            block.role = Role.TITLE
        elif block.role is Role.PROSE:
            return
