import pytest

from detectllm.text.document import Extracted, Finding
from detectllm.text.prose import canonical, prepare
from tests.prose.essays import KITCHEN, LIBRARY, TIDES, read


def found(text):
    return [(f.kind, [text[start:end] for start, end in f.spans]) for f in read(text).findings]


@pytest.mark.parametrize("mark", "\u200b\u200c\u200d\u2060\ufeff\u200e\u034f\ufe0f\U000e0041")
def test_an_invisible_character_in_a_word_is_undone_and_reported(mark):
    text = LIBRARY.replace("council", f"coun{mark}cil")
    assert read(text).text == canonical(LIBRARY)
    assert found(text) == [("invisible_characters", [mark] * 3)]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffA first word.",
        "My family 👨\u200d👩\u200d👧 and I ❤\ufe0f it, 1\ufe0f\u20e3 of a kind.",
        "Some infor\xadmation.",
        "The Persian می\u200cخواهم means I want.",
        "A date of \u200e2020\u200f.",
        "Let 𝑥 equal 𝑚𝑐 here.",
    ],
)
def test_innocent_characters_raise_no_finding(text):
    assert found(text) == []


@pytest.mark.parametrize(
    ("disguised", "plain", "words"),
    [
        ("The librаry is оpen.", "The library is open.", ["librаry", "оpen"]),
        ("It was а good day.", "It was a good day.", ["а"]),
        ("It took а 5 μL dose.", "It took a 5 μL dose.", ["а"]),
        ("Then Ι left, and І ran.", "Then I left, and I ran.", ["Ι", "І"]),
        ("We hαve neνer met.", "We have never met.", ["hαve", "neνer"]),
        ("Thе nеw dеsk hid my сору.", "The new desk hid my copy.", ["Thе", "nеw", "dеsk", "сору"]),
        ("The mᴏᴏn is neᴡ.", "The moon is new.", ["mᴏᴏn", "neᴡ"]),
        ("A 𝐛𝐨𝐥𝐝 claim.", "A bold claim.", ["𝐛𝐨𝐥𝐝"]),
    ],
)
def test_lookalikes_are_undone_and_reported(disguised, plain, words):
    assert canonical(disguised) == plain
    assert found(disguised) == [("lookalike_letters", words)]


def test_a_soft_hyphen_after_every_letter_is_reported():
    prose = read("\xad".join(LIBRARY))
    assert prose.text == canonical(LIBRARY)
    assert [finding.kind for finding in prose.findings] == ["invisible_characters"]


def test_the_extractors_findings_come_first():
    hidden = Finding("hidden_text", "Hidden text was not scored.", 1)
    prose = prepare(Extracted("a\u200bb", "docx", findings=(hidden,)))
    assert [finding.kind for finding in prose.findings] == ["hidden_text", "invisible_characters"]


@pytest.mark.parametrize("marks", ['"{}"', "> {}"])
def test_prose_left_out_is_reported_once_it_is_over_a_third(marks):
    quoted = marks.format(" ".join(TIDES.split()))
    assert found(f"{LIBRARY}\n\n{quoted}") == [("much_left_out", [quoted])]
    with_more = f"{LIBRARY}\n\n{KITCHEN}\n\n{marks.format(' '.join(TIDES.split()[:120]))}"
    assert found(with_more) == []
