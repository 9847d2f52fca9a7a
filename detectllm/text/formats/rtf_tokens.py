"""RTF's syntax: nested groups of control words and text."""

import re
from typing import TypeAlias

from detectllm.text import limits
from detectllm.text.formats import refusals

Word: TypeAlias = tuple[str, int | None]
Group: TypeAlias = list["Word | bytes | Group"]

_TOKEN = re.compile(
    rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?"  # a control word
    rb"|([^\\{}]+)"  # text
    rb"|\\'([0-9a-fA-F]{2})"  # a byte
    rb"|\\(.)"  # a control symbol
    rb"|([{}])",
    re.DOTALL,
)
_WORD, _NUMBER, _TEXT, _BYTE, _SYMBOL, _BRACE = range(1, 7)


def parse(data: bytes) -> Group:
    """Neighbouring bytes come as one item, since several may make up a character."""
    data = _escape_utf8(data)
    stack: list[Group] = [[]]
    pending: list[bytes] = []
    position = data.index(b"{")
    while token := _TOKEN.match(data, position):
        position, kind = token.end(), token.lastindex
        if kind == _TEXT:
            pending.append(token[_TEXT].translate(None, b"\r\n\0"))
            continue
        if kind == _BYTE:
            pending.append(bytes([int(token[_BYTE], 16)]))
            continue
        if kind == _SYMBOL and token[_SYMBOL] in b"\\{}":
            pending.append(token[_SYMBOL])
            continue
        if text := b"".join(pending):
            stack[-1].append(text)
        pending.clear()
        if kind == _SYMBOL:
            stack[-1].append((token[_SYMBOL].decode("latin-1"), None))
        elif kind != _BRACE:
            word = token[_WORD].decode(), int(token[_NUMBER]) if token[_NUMBER] else None
            stack[-1].append(word)
            if word[0] == "bin":
                position += max(word[1] or 0, 0)
        elif token[_BRACE] == b"{":
            group: Group = []
            stack[-1].append(group)
            stack.append(group)
            if len(stack) > limits.MAX_MARKUP_DEPTH:
                raise refusals.too_deep()
        elif len(stack) > 1:
            stack.pop()
    if len(stack) > 1:
        raise refusals.damaged("RTF file")
    return stack[0]


def _escape_utf8(data: bytes) -> bytes:
    """Programs that fill in a template write UTF-8 as it is, though RTF has no place for it."""
    if data.isascii():
        return data
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return data

    def escape(found: re.Match[str]) -> str:
        units = memoryview(found[0].encode("utf-16")).cast("H")[1:]
        return "{\\uc0" + "".join(f"\\u{unit}" for unit in units) + "}"

    return re.sub(r"[^\0-\x7f]+", escape, text.removeprefix("\ufeff")).encode()


def words(group: Group) -> dict[str, int | None]:
    return dict(item for item in group if isinstance(item, tuple))


def label(group: Group) -> str:
    """The name of a font or a style."""
    return b"".join(item for item in group if isinstance(item, bytes)).decode("latin-1").strip("; ")
