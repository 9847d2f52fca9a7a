import pytest

from detectllm.text.document import Role
from detectllm.text.prose import canonical
from tests.prose.disguises import wrap
from tests.prose.essays import KITCHEN, LIBRARY, PASSAGE, POEM, TIDES, left_out, read

BOTH = canonical(f"{LIBRARY} {TIDES}")
APA = (
    "Okafor, N. B., & Lind, T. (2019). What the reading room is for. Civic Review, 12(3), 45–67.\n"
    "Office for Towns. (n.d.). How we count the visitors to a library. https://example.org/count"
)
MLA = (
    "Lind, Tove. The Last Free Room. Harbour Press, 2004.\n"
    '---. "Why We Still Need to Sit Together." The Town Paper, 3 May 2011, p. 4.'
)
HARVARD = (
    "Lind, T. (2004) The last free room: why we need to sit with each other. London: Harbour.\n"
    "BBC (2020) 'Why are the libraries closing?' Available at: https://example.org\n"
    "my history textbook"
)
IEEE = '[1] T. Lind, "On rooms," Civic Rev., vol. 3, 2004.\n[2] The town website, seen last week.'
PYTHON = (
    "import math\n\ndef height(hour):\n    # twice a day\n    if hour < 0:\n        return None\n"
    "    return 2 * math.sin(hour)\n\nprint(height(3))"
)
JAVA = "public int add(int a, int b) {\n    int sum = a + b;\n    return sum;\n}"


@pytest.mark.parametrize(
    "title",
    [
        "Ada Student\nProfessor Example\nEnglish 101\n14 March 2025\nKeeping the Library Open",
        "Keeping the Library Open\n\nAda Student\n\nDepartment of English, Example College\n\n"
        "ENG 101: Composition\n\nDr. B. Example Jr.\n\nMarch 14, 2025",
        "Title: why the library should stay open.",
        "Name: ada student\nCourse: english\nDate: 03/14/25",
        "# Keeping the library open",
        "**Should we close the library?**",
        "Here is a 250 word essay on the topic:",
    ],
)
@pytest.mark.parametrize("parting", ["\n", "\n\n"])
def test_a_title_block_is_left_out(title, parting):
    assert left_out(title + parting + LIBRARY) == [(Role.TITLE, title)]
    assert read(wrap(title + parting + LIBRARY, 72)).text == canonical(LIBRARY)


@pytest.mark.parametrize(
    "heading", ["Method", "The pull of the Moon", "2. How Tides Work", "Why are there two tides?"]
)
@pytest.mark.parametrize("form", ["{}", "## {}", "## {} ##", "**{}**", "{}\n-----", "{}\n====="])
def test_a_heading_is_left_out_however_it_is_written(heading, form):
    written = form.format(heading)
    assert read(LIBRARY, (Role.HEADING, heading), TIDES).text == BOTH
    assert read(f"{LIBRARY}\n{written}\n{TIDES}").text == BOTH
    assert [role for role, _ in left_out(LIBRARY, written, TIDES)] == [Role.HEADING]
    for width in range(45, 100):
        assert read(wrap(f"{LIBRARY}\n\n{written}\n\n{TIDES}", width)).text == BOTH, width


@pytest.mark.parametrize(
    "entries", [APA, MLA, HARVARD, IEEE], ids=["APA", "MLA", "Harvard", "IEEE"]
)
@pytest.mark.parametrize("heading", ["References", "## Works Cited", "**Bibliography:**"])
def test_a_reference_list_is_left_out(heading, entries):
    expected = [(Role.HEADING, heading), (Role.REFERENCES, entries)]
    assert left_out(LIBRARY, heading, entries) == expected
    assert read(wrap(f"{LIBRARY}\n\n{heading}\n{entries}", 60)).text == canonical(LIBRARY)
    assert read(LIBRARY, heading, entries, TIDES).text == BOTH


@pytest.mark.parametrize(
    ("role", "part"),
    [
        (Role.TABLE, "| Day | Height |\n|---|---:|\n| first day | 4.1 |\n| second day | 2.9 |"),
        (Role.TABLE, "Day | Height\n--- | ---\nfirst | 4.1\nsecond | 2.9"),
        (Role.TABLE, "Day\tHeight\nfirst day\t4.1\nsecond day\t2.9"),
        (Role.TABLE, "Day          Height\nfirst day    4.1\nsecond day   2.9"),
        (Role.REFERENCES, MLA),
        (Role.HEADING, "(254 words)"),
        (Role.CODE, PYTHON),
        (Role.CODE, JAVA),
        (Role.NOTE, "Figure 2. The height of the water on each of the two days."),
        (Role.NOTE, "[^1]: The office keeps these records in a cupboard by the door."),
        (Role.QUOTATION, f"> {PASSAGE}"),
        (Role.QUOTATION, "> " + wrap(PASSAGE, 60).replace("\n", "\n> ")),
    ],
)
def test_unmarked_parts_are_recognised(role, part):
    assert left_out(LIBRARY, part, TIDES) == [(role, part)]
    assert read(LIBRARY, part, TIDES).text == read(LIBRARY, (role, part), TIDES).text == BOTH


def test_a_reference_list_longer_than_the_essay_is_still_left_out():
    entries = [APA.replace("2019", str(year)) for year in range(1980, 2020)]
    prose = read(LIBRARY, "References", *entries)
    assert (prose.text, prose.findings) == (canonical(LIBRARY), ())


def test_quoted_verse_is_left_out():
    assert left_out(f"{LIBRARY} The poet writes:", POEM, TIDES) == [(Role.QUOTATION, POEM)]


def test_fenced_code_is_left_out():
    assert left_out(LIBRARY, f"```python\n{PYTHON}\n```", TIDES) == [(Role.CODE, PYTHON)]


def test_a_block_quotation_is_the_same_marked_in_markdown_or_bare():
    cited = f"{PASSAGE} (Lind 23)"
    forms = [(Role.QUOTATION, cited), f"> {cited}", cited]
    texts = {read(LIBRARY, "One historian puts it this way:", form, TIDES).text for form in forms}
    assert texts == {canonical(f"{LIBRARY} One historian puts it this way: {TIDES}")}


def test_an_indented_block_after_a_colon_is_a_quotation():
    inset = wrap(PASSAGE, 70, initial_indent="    ", subsequent_indent="    ")
    parts = wrap(f"{LIBRARY} One historian puts it this way:", 70), inset, wrap(TIDES, 70)
    assert left_out(*parts) == [(Role.QUOTATION, inset.strip())]


def test_endnotes_are_left_out():
    notes = "1. The figures are for last year.\n2. I thank the clerk who found them."
    assert left_out(LIBRARY, "Notes", notes) == [(Role.HEADING, "Notes"), (Role.NOTE, notes)]


@pytest.mark.parametrize("role", [role for role in Role if role is not Role.PROSE])
@pytest.mark.parametrize("parting", ["\n\n", ". ", " "], ids=["paragraphs", "sentences", "words"])
def test_no_style_hides_an_essay(role, parting):
    pieces = KITCHEN.replace(parting, parting.strip() + "\0").split("\0")
    prose = read(*[(role, piece) for piece in pieces])
    assert prose.refusal is None
    assert prose.words > 0.95 * len(KITCHEN.split())
    assert [finding.kind for finding in prose.findings] == ["scored_although_set_apart"]


def test_a_mixture_of_styles_does_not_hide_an_essay():
    roles = [Role.QUOTATION, Role.NOTE, Role.REFERENCES, Role.TABLE]
    assert read(*zip(roles, KITCHEN.split("\n\n"), strict=True)).text == canonical(KITCHEN)


def test_a_one_cell_table_does_not_hide_an_essay():
    assert read(f"| {canonical(KITCHEN)} |\n|---|").text == canonical(KITCHEN)


@pytest.mark.parametrize("form", ["```\n{}\n```", '"{}"', "References\n\n{}"])
def test_a_hidden_essay_still_loses_its_own_headings(form):
    assert read(form.format(f"Two Essays\n\n{LIBRARY}\n\n## Tides\n\n{TIDES}")).text == BOTH


def test_a_paragraph_pasted_twice_is_scored_once():
    paragraph = LIBRARY.split("\n\n")[1]
    prose = read(LIBRARY, paragraph, TIDES)
    assert prose.text == BOTH
    assert [finding.kind for finding in prose.findings] == ["repeated_passages"]
