import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from detectllm.text.formats import extract
from detectllm.text.formats.pdf.ligatures import expand_ligatures
from tests.formats.files import PARAGRAPHS, PICTURE, hidden, lines, marked, pdf, text, wrap

FIRST, SECOND, THIRD = PARAGRAPHS[:3]
LINES = wrap(FIRST)


def read(*pages):
    return extract(pdf(*pages))


def typeset(blocks, *, pitch=14, gap=0, height=560, furniture=lambda number: ""):
    """Pages from (paragraph, indent of its first line, indent of the others)."""
    pages, y = [], height
    for paragraph, first, rest in blocks:
        for index, line in enumerate(wrap(paragraph, 85 - max(first, rest) // 5)):
            if y >= height:
                pages.append(furniture(len(pages) + 1))
                y = 0
            pages[-1] += text(72 + (rest if index else first), 90 + y, line)
            y += pitch
        y += gap
    return pages


@pytest.mark.parametrize("seed", range(25))
def test_any_spacing_and_page_size_gives_the_words_and_no_furniture(seed):
    rng = random.Random(seed)
    paragraphs = rng.sample(PARAGRAPHS, len(PARAGRAPHS))
    indent, gap = rng.choice([(36, 0), (0, 10), (18, 8)])
    pages = typeset(
        [(paragraph, indent, 0) for paragraph in paragraphs],
        pitch=rng.choice([14, 21, 27.6]),
        gap=gap,
        height=rng.randrange(150, 600),
        furniture=lambda number: text(490, 48, f"Lee {number}") + text(300, 750, f"- {number} -"),
    )
    extracted = read(*pages)
    assert extracted.text.split() == " ".join(paragraphs).split()
    assert extracted.marked == ()


@pytest.mark.parametrize(
    "furniture",
    [
        text(490, 48, "Lee 1"),
        text(280, 750, "Page 1 of 1"),
        text(72, 750, "English 101, second assignment"),
        text(72, 48, "LIBRARIES AND TOWNS") + text(530, 48, "1"),
        text(72, 40, "Printed on Monday", size=8),
        "/Artifact BMC " + text(72, 60, "A draft, not to be copied.") + "EMC ",
        "q .7 .7 -.7 .7 300 0 cm " + text(72, 400, "DRAFT", size=60) + "Q ",
    ],
)
def test_furniture_of_a_single_page(furniture):
    assert read(furniture + lines(LINES)).text == FIRST


def test_a_loose_first_line_is_no_running_head():
    start, end = LINES[0].split(" when ")
    page = text(72, 86, start) + text(330, 86, f"when {end}") + lines(LINES[1:])
    extracted = read(page + text(300, 750, "1"))
    assert (extracted.text, extracted.marked) == (FIRST, ())


def test_a_running_head_that_starts_on_the_second_page():
    pages = lines(LINES[:3], y=660), text(72, 48, "Towns and libraries") + lines(LINES[3:])
    assert read(*pages).text == FIRST


def test_pages_that_repeat_each_other_keep_their_text():
    assert read(*[lines(LINES, y=72)] * 3).text.split() == FIRST.split() * 3


def test_a_footnote_that_runs_over_does_not_break_the_sentence():
    rule = "72 100 144 .5 re f "
    first = lines(LINES[:3], y=600).removesuffix("ET Q ") + "/Roman 7 Tf 5 Ts (1) Tj ET Q "
    first += rule + text(72, 706, "1 A note that is too long", size=10)
    extracted = read(first, lines(LINES[3:]) + rule + text(72, 706, "for one page.", size=10))
    assert extracted.text == f"{FIRST}\n\nA note that is too long for one page."


def test_a_footnote_that_runs_into_the_next_column():
    column = wrap(FIRST, 40)
    page = lines(column[:8], y=500).removesuffix("ET Q ") + "/Roman 7 Tf 5 Ts (1) Tj ET Q "
    page += "72 150 90 .5 re f " + text(72, 656, "1 A note that is too long", size=10)
    page += lines(column[8:], x=320, y=500)
    page += "320 150 90 .5 re f " + text(320, 656, "for one column.", size=10)
    assert read(page).text == f"{FIRST}\n\nA note that is too long for one column."


def test_columns_that_are_drawn_straight_across():
    column = wrap(FIRST, 40)
    half = (len(column) + 1) // 2
    order = sorted(range(len(column)), key=lambda i: (i % half, i))
    page = "".join(text(72 + 250 * (i // half), 200 + 14 * (i % half), column[i]) for i in order)
    extracted = read(page)
    assert (extracted.text, extracted.marked) == (FIRST, ())


def test_a_page_turned_on_its_side():
    assert read("0 1 -1 0 800 0 cm " + lines(LINES, y=300)).text == FIRST


def test_dialogue_is_not_a_quotation_but_a_block_at_the_same_indent_is():
    said = ["'We close at five,' said the librarian, who had said it many times before.", "'Why?'"]
    blocks = [(FIRST, 36, 0), *((line, 36, 0) for line in said), (SECOND, 36, 0), (THIRD, 36, 36)]
    extracted = read(*typeset([*blocks, (PARAGRAPHS[3], 36, 0)], pitch=27.6))
    assert extracted.text.split("\n\n") == [FIRST, *said, SECOND, THIRD, PARAGRAPHS[3]]
    assert marked(extracted) == [("quotation", THIRD)]


def test_entries_with_hanging_indents_stay_whole():
    entries = [
        f"{name}, A. ({year}). Opening hours and the use of public reading rooms in small "
        "northern towns. Journal of Libraries, 12(3), 45-67."
        for name, year in (("Lee", 2019), ("Moss", 2021), ("Nair", 2020))
    ]
    blocks = [(FIRST, 36, 0), (SECOND, 36, 0), *((entry, 0, 36) for entry in entries)]
    assert read(*typeset(blocks)).text.split("\n\n")[2:] == entries


def test_the_second_paragraph_of_a_list_item_is_no_quotation():
    blocks = [(SECOND, 0, 0), (f"1. {FIRST}", 18, 30), (THIRD, 30, 30), (PARAGRAPHS[3], 0, 0)]
    assert read(*typeset(blocks, gap=8)).marked == ()


def test_a_table_whose_cells_wrap():
    page = lines(LINES)
    for y in (200, 240):
        page += lines(["Evening", "opening"], y=y) + lines(["Costs more", "in winter"], x=300, y=y)
    row = "Evening opening\tCosts more in winter"
    assert marked(read(page + lines(wrap(SECOND), y=300))) == [("table", f"{row}\n{row}")]


def test_the_stretched_spaces_of_justified_lines_are_no_table():
    rows = ["[(these) -1400 (words) -1400 (are)]", "[(only) -1500 (loosely) -1500 (set.)]"]
    page = "".join(
        f"BT /Roman 12 Tf 72 {600 - 14 * i} Td {row} TJ ET " for i, row in enumerate(rows)
    )
    extracted = read(page)
    assert (extracted.text, extracted.marked) == ("these words are only loosely set.", ())


@pytest.mark.parametrize(
    ("end", "start", "joined"),
    [
        ("a middle-", "sized town", "a middle-sized town"),
        ("an uncom-", "fortable chair", "an uncomfortable chair"),
        ("done with-", "out help", "done without help"),
        ("we co-", "operate here", "we co-operate here"),
        ("an anti-", "French mood", "an anti-French mood"),
        ("in 1914-", "18 alone", "in 1914-18 alone"),
        ("both pre-", "and post-war", "both pre- and post-war"),
        ("a pause—", "and more", "a pause—and more"),
        ("a pause –", "and more", "a pause – and more"),
        ("this and/", "or that", "this and/or that"),
    ],
)
def test_line_ends(end, start, joined):
    assert read(lines([f"There was {end}", f"{start}."], y=300)).text == f"There was {joined}."


def test_ragged_text_with_no_added_hyphen_keeps_a_typed_one():
    page = lines([*LINES[:-1], "is a thing that one must work out for and by one-", "self."])
    assert read(page).text.endswith("one-self.")


def test_a_glyph_from_another_font_drawn_after_its_line():
    page = "BT /Mono 10 Tf 72 500 Td [(It cost ) -600 (5 in all.)] TJ ET "
    assert read(page + text(120, 292, "£", size=10, font="Bold")).text == "It cost £5 in all."


def test_the_head_of_a_lone_numbered_page_is_set_aside():
    page = text(72, 70, "Second assignment") + lines(LINES) + text(300, 750, "1")
    assert marked(read(page)) == [("title", "Second assignment")]


def test_the_writer_s_own_spelling_settles_a_hyphen():
    page = lines(
        [
            "A life-style and Zorbaton make an uncom-",
            "fortable sort of pair, for that life-",
            "style never did suit the town of Zorb-",
            "aton.",
        ],
        y=300,
    )
    assert read(page).text.endswith("that life-style never did suit the town of Zorbaton.")


def test_ligatures_named_and_nameless():
    assert (
        expand_ligatures("The ﬁrst naƟon's le\ufffder, \ufffd")
        == "The first nation's letter, \ufffd"
    )


def test_zero_width_spaces_are_kept_only_inside_words():
    page = lines(["~One~ ~wo~rd.~", "~"], y=300) + text(72, 340, "•~ An item.")
    assert read(page).text == "One wo\u200brd.\n\nAn item."


def test_an_accent_drawn_apart_from_its_letter():
    page = "BT /Roman 12 Tf 72 500 Td [(The caf´) 388 (e isn´t open.)] TJ ET"
    assert read(page).text == "The café isn´t open."


@pytest.mark.parametrize(
    "unseen",
    [
        text(72, 300, "abc def", state="1 g"),
        text(72, 300, "abc def", state="3 Tr"),
        text(72, 300, "abc def", size=1),
        text(700, 300, "abc def"),
        "1 g 0 0 612 792 re f " + text(72, 300, "abc def", state="1 g"),
    ],
)
def test_unseen_text_is_dropped_and_reported(unseen):
    extracted = read(unseen + lines(LINES, state="0 g"))
    assert (extracted.text, hidden(extracted)) == (FIRST, 6)


def test_white_text_on_a_dark_page_shows():
    extracted = read("0 g 0 0 612 792 re f " + lines(LINES, state="1 g"))
    assert (extracted.text, extracted.findings) == (FIRST, ())


def test_a_recognised_scan_is_read_and_reported():
    extracted = read(PICTURE + lines(LINES, state="3 Tr"))
    assert (extracted.text, [f.kind for f in extracted.findings]) == (FIRST, ["recognised_text"])


def test_scanned_pages_in_a_typed_essay_are_reported():
    extracted = read(*typeset([(paragraph, 36, 0) for paragraph in PARAGRAPHS]), PICTURE)
    assert [(f.kind, f.count) for f in extracted.findings] == [("pages_without_text", 1)]


def test_blank_pages_have_no_text():
    assert read("", text(300, 750, "2")).text == ""


def test_threads_may_read_at_once():
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: read(lines(LINES)).text, range(24))) == {FIRST}
