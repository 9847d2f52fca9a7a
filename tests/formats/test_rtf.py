import pytest

from detectllm.text.formats import extract
from tests.formats.files import hidden, marked

COLOURS = r"{\colortbl;\red255\green255\blue255;\red0\green0\blue0;}"


def read(body):
    return extract(rf"{{\rtf1\ansi {body}}}".encode("latin-1"))


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (r"caf\'e9 \ldblquote \{a\}\rdblquote  \\", "café “{a}” \\"),
        (r"it\u8217\'92s \uc0\u8212 so {\uc2\u20013??}.", "it’s —so 中."),
        (r"\u-10179?\u-8704? \u-10179?", "😀"),
        (
            r"{\fonttbl{\f1\fcharset204 Arial;}{\f2\fcharset134 Song;}}\f1\'e4\'e0 \f2\'d6\'d0",
            "да 中",
        ),
        (r"\ansicpg1250 \'9a\'e8", "šč"),
        (
            "Wrapped in the fi\r\nle.\\\nTextEdit's next.",
            "Wrapped in the file.\n\nTextEdit's next.",
        ),
        (r"{\field{\*\fldinst HYPERLINK x}{\fldrslt A link}}.", "A link."),
        (r"{\header Lee 1\par}{\info{\title T}}{\*\unknown x}Body.", "Body."),
        (r"{\*\blob\bin3 }}}}After.", "After."),
        (r"{\listtext 1.\tab}\ls1\li720 Item.\par", "Item."),
        (r"Kept{\deleted  gone\par}{\revised  and new}.", "Kept and new."),
        (
            r"One {\shp{\*\shpinst{\sp{\sn a}}{\shptxt Boxed.}}{\shprslt Boxed.}}line.",
            "One line.\n\nBoxed.",
        ),
    ],
)
def test_text(body, text):
    assert read(body).text == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "windows-1252"])
def test_characters_that_are_not_escaped(encoding):
    assert extract("{\\rtf1 It’s a café.}".encode(encoding)).text == "It’s a café."


def test_hidden_and_white_text_are_reported():
    extracted = read(rf"{COLOURS}One\v abc\v0  {{\cf1 de}}two {{\cf1\highlight2 seen}}.")
    assert (extracted.text, hidden(extracted)) == ("One  two seen.", 5)


def test_a_table_ends_where_its_rows_do():
    row = r"\trowd\cellx1\cellx2\pard\intbl {}\cell {}\cell\row "
    extracted = read(row.format("a", "b") + row.format("c", "d") + r"\pard After.\par")
    assert marked(extracted) == [("table", "a\tb\nc\td")]


def test_a_fragment_as_pandoc_writes_it_without_standalone():
    assert extract(rb"{\pard \ql One.\par}{\pard \ql Two.\par}").text == "One.\n\nTwo."
