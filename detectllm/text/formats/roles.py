"""Roles that show in how paragraphs look. Most students format by hand, without named styles."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import TypeVar

from detectllm.text.document import Role
from detectllm.text.formats.visible import Block

T = TypeVar("T")

_PROSE_WORDS = 40  # a cell this long holds a paragraph, not a datum
_HEADING_WORDS = 25
_LABEL_WORDS = 5
_HEADING_SCALE = 1.1
_QUOTATION_INDENT = 9.0  # points; TeX and Typst indent by as little as an em
_BODY_SHARE = 0.25
_SENTENCE_END = re.compile(r"[.,;][\"'”’)]*\Z")


def assign_roles(blocks: list[Block]) -> None:
    _mark_tables(blocks)
    body = [block for block in blocks if block.role is Role.PROSE and not block.cell] or blocks
    size = _commonest(body, lambda block: block.size)
    bold = _commonest(body, lambda block: block.bold)
    mono = _commonest(body, lambda block: block.mono)
    margin = _margin([block for block in body if not block.listed])
    for block in blocks:
        if block.role is not Role.PROSE:
            continue
        stands_out = block.size >= size * _HEADING_SCALE or (block.bold and not bold)
        if block.mono and not mono:
            block.role = Role.CODE
        elif stands_out and _words([block]) <= _HEADING_WORDS and not _ends_sentence(block):
            block.role = Role.HEADING
        elif block.indent >= margin + _QUOTATION_INDENT and not (block.listed or block.cell):
            block.role = Role.QUOTATION


def _mark_tables(blocks: list[Block]) -> None:
    """A table whose words lie mostly in long cells only lays out an essay, beside its labels."""
    tables: dict[int, dict[tuple[int, int], list[Block]]] = {}
    for block in blocks:
        if block.cell and block.role is not Role.NOTE:
            cells = tables.setdefault(block.cell.table, {})
            cells.setdefault((block.cell.row, block.cell.column), []).append(block)
    for cells in tables.values():
        sizes = [_words(cell) for cell in cells.values()]
        is_layout = 2 * sum(size for size in sizes if size >= _PROSE_WORDS) > sum(sizes)
        for size, cell in zip(sizes, cells.values(), strict=True):
            if not is_layout or size < _LABEL_WORDS:
                for block in cell:
                    block.role = Role.TABLE


def _margin(body: list[Block]) -> float:
    """The least indent that, with all lesser ones, holds a fair share of the text."""
    wanted = _BODY_SHARE * sum(len(block.text) for block in body)
    for block in sorted(body, key=lambda block: block.indent):
        wanted -= len(block.text)
        if wanted <= 0:
            return block.indent
    return 0.0


def _commonest(blocks: list[Block], trait: Callable[[Block], T]) -> T:
    weights: Counter[T] = Counter()
    for block in blocks:
        weights[trait(block)] += len(block.text)
    return weights.most_common(1)[0][0]


def _words(blocks: Iterable[Block]) -> int:
    return sum(len(block.text.split()) for block in blocks)


def _ends_sentence(block: Block) -> bool:
    return bool(_SENTENCE_END.search(block.text[-8:]))
