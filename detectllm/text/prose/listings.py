"""Code and tables that carry no mark."""

import re
from itertools import pairwise

from detectllm.text.document import Role
from detectllm.text.prose.blocks import Block
from detectllm.text.prose.wording import code_share, ends_sentence, function_share, words

_STATEMENT = re.compile(
    r"(?:import|from|def|class|return|if|elif|else|for|while|try|except|with|print|end|break|pass"
    r"|continue|raise|public|private|int|const|let|var|function|SELECT|FROM|WHERE|JOIN|GROUP|ORDER)\b"
    r"|#|//|/\*|\"\"\"|@\w"
)
_SYNTAX = re.compile(r"[{}=]|\w\(|\w\[|</")
_FIGURE = re.compile(r"[-+$£€]?\d[\d.,;]*%?")
_MONTH = re.compile(r"\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.? \d")
_MAX_STATEMENT_WORDS = 14


def mark_listings(blocks: list[Block], text: str) -> None:
    for block in blocks:
        if block.role is Role.PROSE and not (ends_sentence(block.text) and block.text[-1] != ")"):
            if _is_code(text[block.body : block.end]):
                block.role = Role.CODE
            elif _is_figures(block.text):
                block.role = Role.TABLE
    # Keywords and comments are ordinary words, so they count only next to plainer code.
    for order in (blocks, blocks[::-1]):
        for neighbour, block in pairwise(order):
            if neighbour.role is Role.CODE and _is_statement(block):
                block.role = Role.CODE


def _is_code(text: str) -> bool:
    if not _SYNTAX.search(text) or code_share(text) < 0.25:
        return False
    tokens = [word for word in words(text) if len(word) > 1]  # "a" and "i" are variables too
    is_english = len(tokens) >= 10 and function_share(tokens) >= 0.4
    is_mostly_ascii = len(text.encode()) < 1.5 * len(text)
    return is_mostly_ascii and not is_english


def _is_statement(block: Block) -> bool:
    line = block.lines[0].text
    is_near = line[:1] != "#" or block.lines[0].gap < 2
    return (
        block.size <= _MAX_STATEMENT_WORDS
        and block.role in (Role.PROSE, Role.HEADING)
        and is_near
        and bool(_STATEMENT.match(line))
    )


def _is_figures(text: str) -> bool:
    tokens = text.split()
    figures = sum(bool(_FIGURE.fullmatch(token)) for token in tokens)
    return figures > 0.5 * len(tokens) and not _MONTH.search(text)
