import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from detectllm.text import limits
from detectllm.text.formats import extract, from_text
from detectllm.text.refusal import Refusal
from tests.formats.files import PROSE

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "windows-1252"]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_encodings_give_the_text_as_written(encoding):
    written = "# A café’s “price”\r\n\r\n  **£5** – naïve\r\n" + PROSE * 8
    assert extract(written.encode(encoding)) == from_text(written)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(st.one_of(st.characters(), st.sampled_from("\0\ud800\udfff"))))
def test_typed_text_is_storable_and_keeps_its_offsets(typed):
    kept = from_text(typed).text
    assert b"\0" not in kept.encode()
    assert all(
        a == b or a == "\0" or "\ud800" <= a <= "\udfff" for a, b in zip(typed, kept, strict=True)
    )


@pytest.mark.parametrize(
    "written",
    [
        "",
        "a",
        "A file that starts with %PDF-1.7 is a PDF, and one with {\\rtf1 is not.",
        "PK was what everybody called her.",
        "<Insert name here>\n\nMy essay.",
        "Paragraphs are written `<p>one</p> <p>two</p>` in HTML.",
        "From: my notes\n\nAn essay.",
    ],
)
def test_text_that_mentions_another_format_is_text(written):
    assert extract(written.encode()) == from_text(written)


def test_the_word_limit_is_exact():
    assert len(from_text("a " * limits.MAX_WORDS).text) == 2 * limits.MAX_WORDS
    with pytest.raises(Refusal, match="250,000 words"):
        from_text("a " * (limits.MAX_WORDS + 1))


def test_text_without_spaces_meets_the_character_limit():
    with pytest.raises(Refusal, match="2,500,000 characters"):
        from_text("字" * (limits.MAX_CHARACTERS + 1))


def test_utf16_is_read_wherever_its_bytes_are_cut():
    across_the_head = "a " * 2047 + "😀 " + PROSE
    assert extract(across_the_head.encode("utf-16")).text == across_the_head
    assert extract(PROSE.encode("utf-16") + b"\n").text == PROSE + "\ufffd"


@pytest.mark.parametrize(
    "top", ["<center>Tides</center>", '<img src="logo.png">', '<p align="center">\nTides\n</p>']
)
def test_markdown_that_opens_with_html_is_text(top):
    written = f"{top}\n\n{PROSE}\n\n> A quotation."
    assert extract(written.encode()) == from_text(written)


@pytest.mark.parametrize(
    "written",
    ["One.<div>Two.</div><div>Three.</div>", "<p>One.</p>\n\n<p>Two.</p>\n\n<p>Three.</p>"],
)
def test_a_text_boxs_markup_is_html(written):
    assert extract(written.encode()).text == "One.\n\nTwo.\n\nThree."
