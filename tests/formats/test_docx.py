import pytest

from detectllm.text.formats import extract
from tests.formats.files import PARAGRAPHS, STRICT, docx, hidden, marked

WHITE = '<w:color w:val="FFFFFF"/>'
RAISED = '<w:vertAlign w:val="superscript"/>'


def r(text, look=""):
    return f"<w:r><w:rPr>{look}</w:rPr><w:t>{text}</w:t></w:r>"


def p(content, layout=""):
    return f"<w:p><w:pPr>{layout}</w:pPr>{content if content[0] == '<' else r(content)}</w:p>"


def table(*rows, cell=""):
    cells = ("".join(f"<w:tc><w:tcPr>{cell}</w:tcPr>{p(c)}</w:tc>" for c in row) for row in rows)
    return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in cells) + "</w:tbl>"


def field(code, result):
    steps = [
        f'<w:r><w:fldChar w:fldCharType="{step}"/></w:r>' for step in ("begin", "separate", "end")
    ]
    instruction = f"<w:r><w:instrText>CITATION</w:instrText></w:r>{code}"
    return steps[0] + instruction + steps[1] + result + steps[2]


def test_tracked_changes_are_accepted():
    body = (
        p(
            r("A ") + f"<w:del>{r('bad')}</w:del><w:ins>{r('good')}</w:ins>",
            "<w:rPr><w:del/></w:rPr>",
        )
        + p(f"<w:moveFrom>{r(' day')}</w:moveFrom>{r(' long')}<w:moveTo>{r(' day.')}</w:moveTo>")
        + f"<w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc>{p('Gone')}</w:tc></w:tr></w:tbl>"
    )
    extracted = extract(docx(body))
    assert (extracted.text, extracted.findings) == ("A good long day.", ())


def test_a_field_gives_its_result_and_not_its_code():
    body = p(r("It is so ") + field(field("", r("inner")), r("(Lee 4)")) + r("."))
    assert extract(docx(body)).text == "It is so (Lee 4)."


def test_content_controls_are_read_but_not_their_placeholders():
    filled = f"<w:sdt><w:sdtPr/><w:sdtContent>{p('My answer.')}</w:sdtContent></w:sdt>"
    empty = f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr>{p('Click here.')}</w:sdt>"
    assert extract(docx(filled + empty)).text == "My answer."
    long = extract(docx(filled + empty.replace("Click here.", PARAGRAPHS[0])))
    assert PARAGRAPHS[0] in long.text and long.marked[0].role == "note"


def test_a_text_box_is_read_once_after_its_paragraph():
    box = f"<w:txbxContent>{p(r('Boxed.', WHITE))}</w:txbxContent>"
    both = f"<mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    body = p(f"{r('One ')}<w:r>{both}</mc:AlternateContent></w:r>{r('sentence.')}")
    assert extract(docx(body)).text == "One sentence.\n\nBoxed."


def test_a_drop_cap_rejoins_its_word():
    body = p("O", '<w:framePr w:dropCap="drop"/>') + p("nce there was a town.")
    assert extract(docx(body)).text == "Once there was a town."


def test_breaks_tabs_and_special_hyphens():
    run = "<w:t>a</w:t><w:noBreakHyphen/><w:t>b</w:t><w:softHyphen/><w:t>c</w:t><w:tab/><w:br/>"
    body = p(f"<w:r><w:tab/>{run}<w:t>d</w:t></w:r>", '<w:tabs><w:tab w:pos="1"/></w:tabs>')
    assert extract(docx(body)).text == "a-bc\t\nd"


@pytest.mark.parametrize(
    ("look", "text"),
    [
        ("<w:vanish/>", "onetwo"),
        ('<w:sz w:val="2"/>', "onetwo"),
        ('<w:rStyle w:val="Child"/>', "onetwo"),
        (WHITE, "one two"),
    ],
)
def test_unseen_text_is_dropped_and_reported(look, text):
    styles = (
        '<w:style w:styleId="Child"><w:basedOn w:val="Parent"/></w:style>'
        '<w:style w:styleId="Parent"><w:basedOn w:val="Child"/><w:rPr><w:vanish/></w:rPr></w:style>'
    )
    extracted = extract(docx(p(r("one") + r("xyz", look) + r("two")), styles=styles))
    assert (extracted.text, hidden(extracted), extracted.findings[0].spans) == (text, 3, ((3, 3),))


@pytest.mark.parametrize(
    "body",
    [
        p(r("Seen.", '<w:vanish w:val="0"/>')),
        p(r("Seen.", WHITE + '<w:highlight w:val="black"/>')),
        p(r("Seen.", WHITE), '<w:shd w:val="clear" w:fill="212121"/>'),
        p(r("Seen.") + r("  ", WHITE), "<w:rPr><w:vanish/></w:rPr>"),
        table([r("Seen.", WHITE)], cell='<w:shd w:val="clear" w:fill="1F3864"/>'),
    ],
)
def test_text_that_shows_is_no_finding(body):
    extracted = extract(docx(body))
    assert (extracted.text, extracted.findings) == ("Seen.", ())


def test_typed_note_marks_go_but_ordinals_and_powers_stay():
    parts = ["In the 19", "th", " century.", "12", " It had 4 km", "2", " of land", "3,4", "."]
    body = p("".join(r(part, RAISED * (i % 2)) for i, part in enumerate(parts)))
    assert extract(docx(body)).text == "In the 19th century. It had 4 km2 of land."


def test_notes_follow_the_body_without_their_marks():
    mark = '<w:r><w:endnoteReference w:id="2" w:customMarkFollows="1"/><w:t>a</w:t></w:r>'
    notes = f'<w:endnote w:id="1">{p("Unused.")}</w:endnote>'
    notes += f'<w:endnote w:id="2">{p("Note.")}</w:endnote>'
    extracted = extract(docx(p(r("Fact.") + mark) + p("More."), endnotes=notes))
    assert (extracted.text, marked(extracted)) == ("Fact.\n\nMore.\n\nNote.", [("note", "Note.")])


def test_an_essay_laid_out_in_a_table_is_prose_beside_its_labels():
    extracted = extract(docx(table(["Introduction", PARAGRAPHS[0]], ["Body", PARAGRAPHS[1]])))
    assert marked(extracted) == [("table", "Introduction"), ("table", "Body")]


def test_formatting_by_hand_in_a_strict_file_under_another_name():
    body = (
        p(r("My heading", "<w:b/>"))
        + p(PARAGRAPHS[0], '<w:ind w:firstLine="36pt"/>')
        + p("Quoted words.", '<w:ind w:start="0.5in"/>')
        + p("An item.", '<w:numPr><w:numId w:val="1"/></w:numPr><w:ind w:start="720"/>')
        + p("A hanging one.", '<w:ind w:start="720.0" w:hanging="720"/>')
        + p(r("A stressed sentence.", "<w:b/>"))
    )
    extracted = extract(docx(body, namespace=STRICT, main="document2.xml"))
    assert marked(extracted) == [("heading", "My heading"), ("quotation", "Quoted words.")]


def test_an_essay_that_is_all_indented_bold_or_typewritten_is_prose():
    look = '<w:b/><w:rFonts w:ascii="Courier New"/>'
    body = "".join(p(r(text, look), '<w:ind w:left="720"/>') for text in PARAGRAPHS)
    assert extract(docx(body)).marked == ()


def test_a_style_is_known_by_its_name_in_any_language():
    styles = '<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>'
    body = p("Causes", '<w:pStyle w:val="berschrift1"/>') + p("Text.")
    assert marked(extract(docx(body, styles=styles))) == [("heading", "Causes")]
