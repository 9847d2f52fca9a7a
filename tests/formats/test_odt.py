from detectllm.text.formats import extract
from tests.formats.files import hidden, marked, odt


def test_spacing_follows_the_format():
    body = "<text:p>\n a\n <text:span> b</text:span><text:s/>c<text:line-break/>d</text:p>"
    assert extract(odt(body)).text == "a b c\nd"


def test_a_frame_follows_its_paragraph_and_a_picture_has_no_text():
    box = "<draw:frame><draw:text-box><text:p>Boxed.</text:p></draw:text-box></draw:frame>"
    picture = "<draw:frame><draw:image/><draw:desc>A cat</draw:desc></draw:frame>"
    assert extract(odt(f"<text:p>One {box}{picture}line.</text:p>")).text == "One line.\n\nBoxed."


def test_hidden_sections_and_fields_are_reported():
    body = (
        '<text:section text:display="none"><text:p>abc</text:p></text:section><text:p>Seen.'
        '<text:hidden-text text:is-hidden="true" text:string-value="de"/></text:p>'
    )
    extracted = extract(odt(body))
    assert (extracted.text, hidden(extracted)) == ("Seen.", 5)


def test_white_text_in_a_shaded_cell_shows():
    styles = (
        '<style:style style:name="W" style:family="paragraph"><style:text-properties '
        'fo:color="#ffffff"/></style:style><style:style style:name="C" style:family="table-cell">'
        '<style:table-cell-properties fo:background-color="#000080"/></style:style>'
    )
    body = (
        "<table:table><table:table-header-rows><table:table-row>"
        '<table:table-cell table:style-name="C">'
        '<text:p text:style-name="W">Year</text:p></table:table-cell></table:table-row>'
        "</table:table-header-rows></table:table>"
    )
    assert marked(extract(odt(body, styles))) == [("table", "Year")]


def test_generated_numbers_are_not_text():
    item = "<text:list-item><text:number>1.</text:number><text:p>First.</text:p></text:list-item>"
    assert extract(odt(f"<text:list>{item}</text:list>")).text == "First."
