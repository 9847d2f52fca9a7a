"""Paragraphs, with what the file's structure or Markdown says they are."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field

from detectllm.text.document import Role, Stretch
from detectllm.text.prose.mapped import Span
from detectllm.text.prose.wording import ends_sentence, is_title_case
from detectllm.text.prose.wrapping import Line

_FENCE = re.compile(r"(?:`{3,}|~{3,})\s?[\w+#{}.-]{0,30}$")
_RULE = re.compile(r"(?:[-=_*+|:#~—–][ \t]*+){3,}$|[>|\\#]+$|:{3,} .{0,60}$|={2}$")
_QUOTED = re.compile(r"(?:>[ \t]*+)+")
_HASHES = re.compile(r"[*_]{0,2}#{1,6}[ \t]++(?=\S)")
_NOTE = re.compile(r"(?:\[\^[\w-]{1,30}\]:|\[\d{1,3}\]|[¹²³⁰⁴-⁹]{1,3})[ \t]++(?=[^\sa-z])")
_ITEM = re.compile(
    r"(?:\\?(?P<bullet>[-*+•◦▪‣⁃●○■·–—\uf0a7\uf0b7])(?:[ \t]+\[[ xX]\])?"
    r"|[*_]{0,2}\\?\(?(?:\d{1,3}(?:\.\d{1,2}){0,3}|[a-h]|[ivx]{1,4}|[IVX]{1,4}(?<!^I)|[A-HI](?=\)))"
    r"\\?[.)][*_]{0,2})[ \t]++(?=\S)"
)
_CELL_GAP = re.compile(r"\t| \| |   +")
_PIPE = re.compile(r"\|")
_EMPHASIS = re.compile(r"[*_\\`]|\{#[^{}]{0,200}\}|</?\w{1,6}>")


@dataclass(slots=True)
class Block:
    start: int
    body: int  # where the words begin, after any bullet or other marker
    end: int
    hint: Role | None
    item: str | None  # the kind of list marker
    lines: list[Line] = field(default_factory=list)
    text: str = ""  # one line, without markers or emphasis
    size: int = 0  # words
    role: Role = Role.PROSE

    def read(self, text: str) -> bool:
        """Take the block's words from what is left of the document. Say whether there are any."""
        tokens = _EMPHASIS.sub("", text[self.body : self.end]).split()
        self.text, self.size = " ".join(tokens), len(tokens)
        return bool(tokens)


def split_blocks(lines: list[Line], marked: Sequence[Stretch]) -> tuple[list[Block], list[Span]]:
    """The blocks, and the markers and rules that are never text."""
    blocks: list[Block] = []
    markers: list[Span] = []
    starts = [stretch.start for stretch in marked]
    current: Block | None = None
    fenced = False
    for i, line in enumerate(lines):
        if (is_fence := bool(_FENCE.match(line.text))) or _RULE.match(line.text):
            fenced ^= is_fence
            markers.append((line.start, line.end))
            if current and not is_fence and _underlines(line, current):
                current.hint = current.hint or Role.HEADING
            current = None
            continue

        at = bisect_right(starts, line.start) - 1
        hint = marked[at].role if at >= 0 and line.end <= marked[at].end else None
        hint = Role.CODE if fenced else hint
        following = lines[i + 1] if i + 1 < len(lines) else None
        skip = 0
        continued = current if line.runs_on else None
        quoted = _QUOTED.match(line.text)
        if quoted and (not continued or continued.hint is Role.QUOTATION or _at_stop(continued)):
            hint, skip = Role.QUOTATION, quoted.end()

        if continued and _continues(continued, line, skip, hint, following):
            continued.lines.append(line)
            continued.end = line.end
        else:
            current = _open(line, skip, hint)
            blocks.append(current)
            skip = current.body - line.start
        markers.append((line.start, line.start + skip))
        if current and current.hint is Role.HEADING and line.text.endswith("#"):
            markers.append(_closing_hashes(line))
        if _is_piped(line):
            markers += [
                (line.start + m.start(), line.start + m.end()) for m in _PIPE.finditer(line.text)
            ]
    return [block for block in blocks if block.body < block.end], markers


def _open(line: Line, skip: int, hint: Role | None) -> Block:
    for pattern, role in ((_HASHES, Role.HEADING), (_NOTE, Role.NOTE)):
        if marker := pattern.match(line.text, skip):
            hint, skip = hint or role, marker.end()
    if item := _ITEM.match(line.text, skip):
        skip = item.end()
    if _is_piped(line) or _is_aligned(line.text[skip:]):
        hint = hint or Role.TABLE
    return Block(line.start, line.start + skip, line.end, hint, _kind(item), [line])


def _continues(
    block: Block, line: Line, skip: int, hint: Role | None, following: Line | None
) -> bool:
    """Whether a line that follows a full one is more of the same block."""
    if (hint and hint is not block.hint) or block.hint is Role.TABLE or _is_piped(line):
        return False
    at_stop = _at_stop(block)
    if item := _ITEM.match(line.text, skip):
        is_next = block.item == _kind(item)
        return not is_next and not (at_stop and (item[0][:2] == "1." or item[0][0] in "-*+"))
    if _HASHES.match(line.text, skip):
        return not (at_stop or line.text.startswith("##") or block.hint is Role.HEADING)
    if line.text.startswith("[^") and _NOTE.match(line.text):
        return False
    # A heading can follow a paragraph whose last line happens to be full.
    return not (
        at_stop
        and following
        and following.gap <= line.gap
        and not following.runs_on
        and line.text[-1].isalnum()
        and is_title_case(line.text)
    )


def _kind(item: re.Match[str] | None) -> str | None:
    return item and (item["bullet"] or "number")


def _at_stop(block: Block) -> bool:
    last = block.lines[-1].text
    return ends_sentence(last) or last.rstrip("*_").endswith(":")


def _underlines(rule: Line, block: Block) -> bool:
    is_solid = not rule.text.strip("=") or not rule.text.strip("-")
    return is_solid and rule.gap == 1 and len(block.lines) == 1 and not _at_stop(block)


def _closing_hashes(line: Line) -> Span:
    return line.start + len(line.text.rstrip("#")), line.end


def _is_piped(line: Line) -> bool:
    return (line.text[0] == line.text[-1] == "|") or line.text.count(" | ") >= 2


def _is_aligned(text: str) -> bool:
    """Short cells set apart by tabs or by runs of spaces."""
    if "\t" not in text and "   " not in text and "|" not in text:  # much quicker than a split
        return False
    cells = [cell for cell in _CELL_GAP.split(text) if cell.strip()]
    is_short = len(cells) > 1 and len(text.split()) <= 4 * len(cells)
    return is_short and not any(cell.endswith((".", ",", "?", "!")) for cell in cells)
