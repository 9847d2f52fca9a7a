"""One line, with one spelling of spaces, dashes, dots and quotation marks, and no Markdown."""

import re

from detectllm.text.prose.characters import normalise
from detectllm.text.prose.mapped import Mapped, Replacement
from detectllm.text.prose.quote_marks import single_pairs

_TAGS = "a|b|i|u|s|em|del|ins|sub|sup|code|mark|span|strong|font|center|img|o:p"
_BLOCK_TAGS = "p|br|div|h[1-6]|[ou]l|li|table|thead|tbody|t[rdh]|caption|blockquote|pre"
_ATTRIBUTES = "(?: [a-z][a-z-]{0,30}=[^<>]{1,300})? ?/?"
# An address and perhaps a short title; and a picture's description. Longer wording is prose.
_TARGET = r"""\((?:[^() ]|\([^() ]{0,200}\)){0,500}+(?: "[^"]{0,80}")?\)"""
_ALT = r"[^\[\]]{0,100}+"
_ABBREVIATIONS = ("p", "pp", "no", "fig", "vol", "ch", "al", "eq", "art", "vs", "approx")
_NOT_ABBREVIATED = "".join(rf"(?<!\b(?i:{word})\. )" for word in _ABBREVIATIONS)

# Each pattern opens with a literal or a set, and looks behind afterwards: `re` then skips ahead.
_MARKUP: list[tuple[str, Replacement]] = [
    (r"\\(?<!\\\\)\\*+(?=[^\w]|_|$)", ""),
    (rf"!\[{_ALT}\]{_TARGET}|!(?=\[[^\[\]]{{101,500}}+\]{_TARGET})", ""),
    (rf"\[(?=[^\[\]]{{0,500}}+\](?:{_TARGET}|\{{\.))|\](?:{_TARGET})", ""),
    (r"\]\{\.[\w .-]{1,60}\}|\{[#.][a-z][\w .#-]{0,200}\}", ""),
    (r"\[\^[\w-]{1,30}\]|\[\d{1,3}(?:[,–-] ?\d{1,3}){0,20}\]|\^\d{1,3}\^", ""),
    (r"[¹²³⁰⁴-⁹](?:(?<=[.,;:!?\"].)|(?<=[a-z]{4}.))[¹²³⁰⁴-⁹]*", ""),  # footnote marks, not m²
    (r"\d(?:(?<=[a-z]{4}\.\d)|(?<=[a-z]{4}\.\"\d))\d?(?= [A-Z]|$)", ""),  # no longer raised
    (rf"</?(?:{_BLOCK_TAGS}){_ATTRIBUTES}>|<!-- ?-->", " "),
    (rf"</?(?:{_TAGS}){_ATTRIBUTES}>", ""),
    (r"<https?://[^ <>]*>|https?://(?:[^ <>\"]*[\w/])?|www\.(?<!\w....)[^ <>\"]*[\w/]", ""),
    (r"`(?<=\w`)(?=(?:s|t|d|m|re|ve|ll)\b)", "'"),
    (r"``(?=[^`]{1,500}'')|''(?<!''')(?!')", '"'),
    (r"\*(?:(?<!\d\*)(?<!\d \*)|(?! ?\d))\**|``*|~~+", ""),
    (r"_(?<![^\W_]_)_*|_(?<!__)_*+(?![^\W_])", ""),
    (r"[•◦▪▫‣⁃●○■□►▸➢➤✓✔\uf0a7\uf0b7\uf0d8]", " "),
]
_PUNCTUATION: list[tuple[str, Replacement]] = [
    (r"…", "..."),
    (r"[–—-](?<=\d.)-? ?(?=\d)", "-"),
    (r"[–—][ –—-]*|-(?: ?[–—-])+ ?", " - "),
    (r"-(?<=[^\W_]-) (?=[^\W_])(?!(?:and|or) )", "-"),  # as a line wrapped there would read
    (r"-(?<=[^\w ]-) ", " - "),
    # List markers, wherever a sentence may begin: lists also arrive run into one line.
    (r"[-+](?:(?<=^.)|(?<=[.!?:] .)(?<!\.\.\. .)) ", ""),
    (rf"(?=\d)(?:^|(?<=[.!?:] ){_NOT_ABBREVIATED})\d\d?[.)] (?=[A-Z\"])", ""),
    (r" (?:(?=[;!?)\]])|(?=[.,:](?!\d))|(?<=[(\[] ))", ""),
    (r"\((?<![^ ]\()\)", ""),
]
_RULES = [[(re.compile(p), new) for p, new in rules] for rules in (_MARKUP, _PUNCTUATION)]
_SPARE_SPACE = re.compile(r" (?: +|$|(?<=^ ))")
_MAX_PASSES = 10


def tidy(mapped: Mapped) -> Mapped:
    """Repeat until nothing changes, since taking out one mark can uncover another."""
    for _ in range(_MAX_PASSES):
        before = mapped.text
        mapped, _findings = normalise(mapped)
        mapped = _squeeze(mapped.rewritten(mapped.text.replace("\n", " ").replace("\t", " ")))
        for rules in _RULES:
            for pattern, new in rules:
                mapped = mapped.sub(pattern, new)
            mapped = _squeeze(mapped)
        marks = sorted(offset for pair in single_pairs(mapped.text) for offset in pair)
        mapped = mapped.edit((offset, offset + 1, '"') for offset in marks)
        if mapped.text == before:
            break
    return mapped


def _squeeze(mapped: Mapped) -> Mapped:
    """Keep the last space of each run, so that a token's span never covers a left-out part."""
    size = len(mapped.text.rstrip(" "))
    return mapped.edit(
        (start, end - (start > 0 and end <= size), "")
        for start, end in (match.span() for match in _SPARE_SPACE.finditer(mapped.text))
    )
