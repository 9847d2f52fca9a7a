"""The cascade, for the few properties that say whether text shows and what it is."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

import cssselect2
import tinycss2
import tinycss2.color3

from detectllm.text.document import Role
from detectllm.text.formats.style import Style, is_monospaced, is_white, points

Declarations = dict[str, str]

# A browser's defaults, and what the exporters of Word, LibreOffice, Google Docs and pandoc mean by
# their markup. `role` is ours: a `Role`, or "unread" for what is not part of the text.
_DEFAULTS = """
address, article, aside, blockquote, body, caption, center, dd, details, div, dl, dt, fieldset,
figcaption, figure, footer, form, h1, h2, h3, h4, h5, h6, header, hr, legend, li, main, ol, p, pre,
nav, section, summary, table, td, th, tr, ul { display: block }
[hidden] { display: none }
b, strong, th { font-weight: bold }
code, kbd, pre, samp, tt { font-family: monospace }
sup { vertical-align: super }
pre { white-space: pre; role: code }
h1, h2, h3, h4, h5, h6 { role: heading }
h1.title, p.subtitle, p.title, p.author, p.date, .MsoTitle, .MsoSubtitle { role: title }
blockquote, .MsoQuote, .MsoIntenseQuote { role: quotation }
caption, figcaption, nav, .MsoCaption, .footnotes, [role=doc-endnotes], [role=doc-footnote],
div[id^=sdfootnote], div[id^=sdendnote], div[id^=ftn], div[id^=edn] { role: note }
.csl-bib-body, [role=doc-bibliography], .MsoBibliography { role: references }
annotation, button, del, title, iframe, rp, rt, script, select, style, svg, template,
.msoDel, .msocomanchor, .msocomtxt, .MsoCommentReference, .footnote-back, [role=doc-noteref],
.sdfootnoteanc, .sdendnoteanc, .sdfootnotesym, .sdendnotesym, a[href^="#_ftn"], a[href^="#_edn"],
a[href^="#ftnt"], a[href^="#cmnt"], div[title=header], div[title=footer] { role: unread }
"""
_PROPERTIES = re.compile(
    r"display|visibility|opacity|(background-)?color|background(-image)?|font-(size|weight|family)"
    r"|vertical-align|white-space|text-indent|(margin-|padding-)?left|top|margin|mso-(hide|list)"
)
_OFF_THE_PAGE = -1000.0  # points
_NO_BACKGROUND = ("", "none", "transparent", "inherit", "initial", "unset", "window")


class Cascade:
    def __init__(self, sheets: Iterable[str]) -> None:
        self._author = _matcher("\n".join(sheets), _PROPERTIES)

    def declarations(self, element: cssselect2.ElementWrapper) -> Declarations:
        node = element.etree_element
        found: Declarations = {}
        for *_, declarations in _browser().match(element):
            found |= declarations
        for attribute, name in (("color", "color"), ("text", "color"), ("bgcolor", "background")):
            if value := node.get(attribute):
                found[name] = value.lower()
        if face := node.get("face"):
            found["font-family"] = face
        author = [rule for *_, pseudo, rule in self._author.match(element) if pseudo is None]
        for declarations in (*author, _inline(node.get("style", ""))):
            found |= declarations
        important = {name[1:]: value for name, value in found.items() if name[0] == "!"}
        return found | important


def apply(css: Declarations, outer: Style) -> Style:
    """An element's style, from its declarations and its parent's style."""
    changes: dict[str, Any] = {}
    if css.get("role"):
        changes["role"] = Role(css["role"])
    if (size := points(css.get("font-size", ""), outer.size)) is not None:
        changes["size"] = size
    elif "font-size" in css:
        changes["size"] = outer.size if not outer.absent else Style().size
    if weight := css.get("font-weight"):
        changes["bold"] = weight in ("bold", "bolder", "600", "700", "800", "900")
    if family := css.get("font-family"):
        changes["mono"] = is_monospaced(family)
    if css.get("vertical-align") == "super":
        changes["raised"] = True
    if css.get("color", "inherit") != "inherit":
        changes["white"] = _is_colourless(css["color"])
    backgrounds = (css.get(f"background{kind}", "") for kind in ("", "-color", "-image"))
    if any(paint not in _NO_BACKGROUND and not _is_colourless(paint) for paint in backgrounds):
        changes["shaded"] = True
    if css.get("visibility") in ("hidden", "collapse", "visible"):
        changes["hidden"] = css["visibility"] != "visible"
    if css.get("display") == "block":
        changes["indent"] = (
            outer.indent + _length(css, "margin-left") + _length(css, "padding-left")
        )
        changes["first_indent"] = _length(css, "text-indent")
    return outer.but(changes)


def is_removed(css: Declarations) -> bool:
    """Whether an element is out of sight in a way that nothing inside it can undo."""
    return (
        css.get("display") == "none"
        or css.get("mso-hide") == "all"
        or points(css.get("opacity", "")) == 0
        or any(
            _length(css, name) < _OFF_THE_PAGE
            for name in ("left", "top", "margin-left", "text-indent")
        )
    )


def _length(css: Declarations, name: str) -> float:
    return (points(css[name]) or 0.0) if name in css else 0.0


@lru_cache(maxsize=256)
def _is_colourless(value: str) -> bool:
    colour = tinycss2.color3.parse_color(value)
    if not isinstance(colour, tuple):
        return False
    *channels, alpha = colour
    return alpha == 0 or is_white(*(255 * channel for channel in channels))


@cache
def _browser() -> cssselect2.Matcher:
    return _matcher(_DEFAULTS, re.compile(".*"))


def _matcher(sheet: str, wanted: re.Pattern[str]) -> cssselect2.Matcher:
    matcher = cssselect2.Matcher()
    for rule in tinycss2.parse_stylesheet(sheet, skip_comments=True, skip_whitespace=True):
        if rule.type == "qualified-rule" and (declarations := _parse(rule.content, wanted)):
            try:
                selectors = cssselect2.compile_selector_list(rule.prelude)
            except cssselect2.SelectorError:
                continue  # as a browser does
            for selector in selectors:
                matcher.add_selector(selector, declarations)
    return matcher


@lru_cache(maxsize=1024)
def _inline(style: str) -> Declarations:
    return _parse(style, _PROPERTIES)


def _parse(source: Any, wanted: re.Pattern[str]) -> Declarations:
    """An important declaration is filed under its name with "!" before it."""
    found: Declarations = {}
    for item in tinycss2.parse_blocks_contents(source, skip_comments=True, skip_whitespace=True):
        if item.type == "declaration" and wanted.fullmatch(item.lower_name):
            name, value = item.lower_name, tinycss2.serialize(item.value).strip().lower()
            if name == "margin" and (sides := value.split()):
                name, value = "margin-left", sides[3 if len(sides) > 3 else min(len(sides), 2) - 1]
            found["!" * item.important + name] = value
    return found
