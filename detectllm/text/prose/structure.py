"""The role of every block. A style, a fence or a heading is believed only so far."""

from itertools import groupby, pairwise
from statistics import median

from detectllm.text.document import Role
from detectllm.text.prose.blocks import Block
from detectllm.text.prose.headings import mark_headings
from detectllm.text.prose.listings import mark_listings
from detectllm.text.prose.quotations import CITATION, LONG
from detectllm.text.prose.references import is_reference_list, mark_references
from detectllm.text.prose.verse import is_verse
from detectllm.text.prose.wording import ends_sentence, reads_as_prose

_NEVER_PARAGRAPHS = (Role.TITLE, Role.HEADING, Role.CODE, Role.TABLE)


def hides_essay(aside: int, kept: int) -> bool:
    """Whether so many words of prose are set aside that they must be the essay itself."""
    return aside > 2 * kept


def assign_roles(blocks: list[Block], text: str) -> tuple[list[Block], list[Block]]:
    """Set each role. Return the blocks of prose set aside, and those that were taken back."""
    restored = _follow_hints(blocks)
    _mark_block_quotations(blocks)
    _mark_quoted_verse(blocks)
    restored += _restore(blocks)
    mark_references(blocks)
    mark_listings(blocks, text)
    mark_headings(blocks)
    restored += _restore(blocks)
    return _prose_aside(blocks), restored


def _follow_hints(blocks: list[Block]) -> list[Block]:
    """Take the marks at their word, except round what they cannot be. Return the exceptions."""
    doubted: list[Block] = []
    for hint, group in groupby(blocks, lambda block: block.hint):
        run = list(group)
        pieces = [run] if hint is Role.CODE else [[block] for block in run]
        if hint in _NEVER_PARAGRAPHS and any(_size(p) >= LONG and _is_prose(p) for p in pieces):
            doubted += run
        elif hint:
            for block in run:
                block.role = hint
    return doubted


def _is_prose(run: list[Block]) -> bool:
    text = " ".join(block.text for block in run)
    return reads_as_prose(text) and not (run[0].role is Role.REFERENCES and is_reference_list(text))


def _restore(blocks: list[Block]) -> list[Block]:
    aside = _prose_aside(blocks)
    kept = _size([block for block in blocks if block.role is Role.PROSE])
    if _size(aside) < LONG or not hides_essay(_size(aside), kept):
        return []
    for block in aside:
        block.role = Role.PROSE
    return aside


def _prose_aside(blocks: list[Block]) -> list[Block]:
    """Judged a run at a time, since an essay can be cut into a word to a table cell."""
    runs = (list(run) for role, run in groupby(blocks, lambda b: b.role) if role is not Role.PROSE)
    return [block for run in runs if _is_prose(run) for block in run]


def _size(blocks: list[Block]) -> int:
    return sum(block.size for block in blocks)


def _mark_block_quotations(blocks: list[Block]) -> None:
    """After a colon: a paragraph cited after its full stop, or indented on every line."""
    margins = [_margin(block) for block in blocks if len(block.lines) > 1]
    usual = median(margins) if margins else 0
    in_quotation = False
    for before, block in pairwise(blocks):
        is_inset = len(block.lines) > 1 and _margin(block) >= usual + 2
        is_introduced = before.text.endswith(":") and (is_inset or _ends_cited(block.text))
        is_plain = block.role is Role.PROSE and not block.item
        in_quotation = is_plain and (is_introduced or (in_quotation and is_inset))
        if in_quotation:
            block.role = Role.QUOTATION


def _mark_quoted_verse(blocks: list[Block]) -> None:
    before = None
    for is_lines, group in groupby(blocks, _is_short_lines):
        run = list(group)
        is_introduced = is_lines and before and before.text.endswith(":")
        if is_introduced and is_verse([line for b in run for line in b.lines], min_lines=4):
            for block in run:
                block.role = Role.QUOTATION
        before = run[-1]


def _is_short_lines(block: Block) -> bool:
    is_plain = block.role is Role.PROSE and not block.item and not block.text.endswith(":")
    return is_plain and all(len(line.text) < 70 and line.text[0].isupper() for line in block.lines)


def _margin(block: Block) -> int:
    return min(line.indent for line in block.lines)


def _ends_cited(text: str) -> bool:
    at = text.rfind("(")
    return at > 0 and bool(CITATION.fullmatch(text, at)) and ends_sentence(text[:at].rstrip())
