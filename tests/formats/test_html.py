import pytest

from detectllm.text.formats import extract
from tests.formats.files import PARAGRAPHS, hidden, marked


def read(html):
    return extract(html.encode())


@pytest.mark.parametrize(
    ("html", "text"),
    [
        (
            "<p>A <b>bo</b>ld\n  move&nbsp;&amp; more<p>Next<br>line",
            "A bold move\xa0& more\n\nNext\nline",
        ),
        ("<div>Before<div>inside</div>after</div>", "Before\n\ninside\n\nafter"),
        ("Typed first.<p>One.</p><p>Two.</p>", "Typed first.\n\nOne.\n\nTwo."),
        ("<title>T</title><script>x()</script><p>A<!-- c --> <del>b </del><ins>c</ins>", "A c"),
        ("<html><body><p>One.</p></body></html><p>Two.</p>", "One.\n\nTwo."),
        ('<?xml version="1.0"?>\n<!DOCTYPE html><html><p>XHTML.</p></html>', "XHTML."),
        ('<p style="mso-list:l0"><span style="mso-list:Ignore">1.</span>Item.', "Item."),
        ('<p>Fact.<sup><a href="#n">[1]</a></sup> More.', "Fact. More."),
        ("<!DOCTYPE html>", ""),
    ],
)
def test_text(html, text):
    extracted = read(html)
    assert (extracted.text, extracted.format, extracted.findings) == (text, "html", ())


@pytest.mark.parametrize(
    ("label", "encoding", "text"),
    [
        ("windows-1251", "cp1251", "да"),
        ("iso-8859-1", "cp1252", "it’s"),
        ("iso-8859-1", "utf-8", "it’s"),
        ("utf-8", "cp1252", "it’s"),
        ("unicode", "utf-16", "it’s"),
    ],
)
def test_charsets(label, encoding, text):
    assert extract(f'<meta charset="{label}"><p>{text}'.encode(encoding)).text == text


@pytest.mark.parametrize(
    "css",
    [
        "display: none",
        "visibility: hidden",
        "opacity: 0",
        "font-size: 0",
        "font-size: .1em",
        "color: #FFF",
        "color: transparent",
        "color: rgb(254, 254, 254); background: white",
        "position: absolute; left: -9999px",
    ],
)
@pytest.mark.parametrize(
    "page",
    ['<p>Seen.<i style="{}">abc</i>', "<style>p > .x {{{}}}</style><p>Seen.<i class=x>abc</i>"],
)
def test_unseen_text_is_dropped_and_reported(css, page):
    extracted = read(page.format(css))
    assert (extracted.text, hidden(extracted)) == ("Seen.", 3)


@pytest.mark.parametrize(
    "page",
    [
        '<body style="background: #111; color: white"><p>Seen.',
        '<body bgcolor="black" text="white"><p>Seen.',
        '<link rel="stylesheet" href="dark.css"><p style="color: white">Seen.',
        '<div style="font-size: 0"><p style="font-size: medium">Seen.',
        '<div style="visibility: hidden"><p style="visibility: visible">Seen.',
        "<style>p { display: none } #a { display: block }</style><p id=a>Seen.",
        "<style>p::after { color: white }</style><p>Seen.",
        '<style>p { color: black !important }</style><p style="color: white">Seen.',
        "<style>@media print { p { display: none } } p:::x { display: none }</style><p>Seen.",
    ],
)
def test_text_that_shows_is_no_finding(page):
    extracted = read(page)
    assert (extracted.text, extracted.findings) == ("Seen.", ())


def test_google_docs_notes_comments_and_indents():
    extracted = read(
        f"<style>.c1{{margin-left:36pt}}</style><p>{PARAGRAPHS[0]}"
        '<sup><a href="#ftnt1">[1]</a></sup>'
        '<sup><a href="#cmnt1">[a]</a></sup></p><p class="c1">Quoted.</p>'
        '<div><p><a href="#ftnt_ref1">[1]</a> A note.</p></div>'
        '<div><p><a href="#cmnt_ref1">[a]</a>A comment.</p></div>'
    )
    assert extracted.text == f"{PARAGRAPHS[0]}\n\nQuoted.\n\nA note."
    assert marked(extracted) == [("quotation", "Quoted."), ("note", "A note.")]


def test_a_data_table_inside_a_layout_table():
    data = "<table><tr><td>a<td>b<tr><td>c<td>d</table>"
    extracted = read(f"<table><tr><td><p>{PARAGRAPHS[0]}</p>{data}<p>The end.</p></table>")
    assert marked(extracted) == [("table", "a\tb\nc\td")]


def test_navigation_is_set_apart_and_not_dropped():
    page = read("<p>One.</p><nav>Two.</nav>")
    assert page.text == "One.\n\nTwo." and page.marked[0].role == "note"
