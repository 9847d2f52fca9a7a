import pytest

from detectllm.text.prose import canonical
from tests.prose.disguises import DISGUISES, wrap
from tests.prose.essays import KITCHEN, LIBRARY, TIDES, read

AWKWARD = (
    "We compared the two groups at the end of term - not before it - and found that p > 0.05 for "
    "the # of absences in 1990. The well-known pre- and post-test design was used by the class of "
    "The Royal Grammar School For Boys And Girls In North London and by room 12. Nobody there "
    "objected—although one parent wrote twice—and 3 + 4 pupils later asked to take it again."
)


@pytest.mark.parametrize("essay", [LIBRARY, TIDES, KITCHEN], ids=["library", "tides", "kitchen"])
@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_disguise_changes_nothing(essay, disguise):
    prose = read(DISGUISES[disguise](essay))
    assert prose.text == " ".join(essay.split())
    assert prose.refusal is None


@pytest.mark.parametrize("parting", ["\n", "\n\n"])
def test_wrapping_at_any_width_changes_nothing(parting):
    essay = f"{LIBRARY}\n\n{AWKWARD}\n\n{TIDES}".replace("\n\n", parting)
    for width in range(20, 200):
        prose = read(wrap(essay, width))
        assert (prose.text, prose.left_out, prose.refusal) == (canonical(essay), (), None), width


def test_text_copied_from_a_pdf_with_an_empty_line_after_every_line():
    essay = f"{LIBRARY}\n{AWKWARD}"
    assert read(wrap(essay, 50).replace("\n", "\n\n")).text == canonical(essay)


def test_wrapping_twice_changes_nothing():
    essay = f"{AWKWARD}\n\n{TIDES}"
    for width in range(60, 100):
        assert read(wrap(wrap(essay, width + 7), width)).left_out == (), width


def test_a_sentence_to_a_line_changes_nothing():
    assert read(TIDES.replace(". ", ".\n")).text == canonical(TIDES)


@pytest.mark.parametrize(
    ("expected", "spellings"),
    [
        ("yes - no", ["yes—no", "yes — no", "yes – no", "yes--no", "yes---no", "yes—\nno"]),
        ("in 1990-1995", ["in 1990–1995", "in 1990--1995", "in 1990-\n1995"]),
        ("well-known", ["well-\nknown", "well‑known", "well-\r\n  known"]),
        ("information", ["infor\xadmation", "infor\xad\nmation"]),
        ("so... yes", ["so… yes", "so . . . yes", "so ... yes"]),
        ('a "fine" day', ["a “fine” day", "a ‘fine’ day", "a « fine » day", "a ``fine'' day"]),
        ("don't", ["don’t", "don´t", "don`t", "donâ€™t", "don\x92t", "don&#39;t", "don\\'t"]),
        ("café", ["cafe\u0301", "cafÃ©", "ｃａｆé", "caf&eacute;"]),
        ("one, two!", ["one , two !", "one,\xa0two!", "one,\t two！", "oneÂ , two!"]),
        ("a big deal", ["a **big** deal", "a _big_ deal", "a `big` deal", "a <u>big</u> deal"]),
        ("see this page.", ["see [this page](https://example.org/a_(b)).", "see this page.[^1]"]),
        ("see it.", ["see it <https://example.org>.", "see it (https://example.org/?a=1)."]),
        ("It ended. Then", ["It ended.1 Then", "It ended.¹ Then", "<p>It ended.[1]</p><p>Then"]),
        ("costs $5 [sic]", ["costs \\$5 \\[sic\\]"]),
        (
            "Two: Eat. Sleep.",
            ["Two: 1. Eat. 2. Sleep.", "Two: • Eat. • Sleep.", "Two: - Eat. Sleep."],
        ),
    ],
)
def test_spellings_of_the_same_text_agree(expected, spellings):
    assert {canonical(spelling) for spelling in spellings} == {expected}


@pytest.mark.parametrize(
    "text",
    [
        "i dont no why teh the school are close.Becuase its late,and dark",
        "The students' books and the '90s songs weren't rock 'n' roll.",
        "A β-blocker, 5 μm wide, binds TNFα when hν exceeds ρgh and α is 3 m².",
        "Zoë's naïve résumé reached São Paulo, İzmir and Diyarbakır.",
        "The Greek λόγος and the Russian слово differ; Chekhov wrote «а он не знал».".replace(
            "«", '"'
        ).replace("»", '"'),
        "It was -5 degrees, p <.05 and 2 * 3 = 6 in file_name (see p. 12. Then stop).",
        "R&D; Q&A at AT&T, pre- and post-war.",
    ],
)
def test_the_students_own_characters_stay(text):
    assert canonical(text) == text
    assert read(LIBRARY, text).findings == ()


@pytest.mark.parametrize("marker", ["- ", "* ", "+ ", "• ", "•\t", "1. ", "2) ", "(a) ", "iv. "])
def test_list_markers_are_dropped_and_their_items_kept(marker):
    items = ["cheaper rooms", "Longer opening hours", "A roof that does not leak."]
    listed = "\n".join(marker + item for item in items)
    prose = read(LIBRARY, "We would gain three things:", listed, TIDES)
    assert (
        "things: cheaper rooms Longer opening hours A roof that does not leak. Most" in prose.text
    )
    assert prose.left_out == ()
