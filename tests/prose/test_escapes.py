from pathlib import Path

from detectllm.text.formats import from_text
from detectllm.text.prose import canonical, prepare

ESSAY = (Path(__file__).parents[1] / "samples" / "tides.txt").read_text()


def test_markdowns_escaped_quotation_marks_read_as_plain_ones():
    filler = " ".join(ESSAY.split()[:60]).replace("'", "")
    text = f"In Le Morte d'Arthur the sea is near. {filler} The knights' horses \"swam\".\n\n"
    text += " ".join(ESSAY.split()[60:])
    plain = prepare(from_text(text))
    escaped = prepare(from_text(text.replace("'", "\\'").replace('"', '\\"')))
    assert escaped.text == plain.text
    assert escaped.left_out == ()


def test_the_tags_of_a_pasted_web_page_or_word_file_are_not_scored():
    pasted = '<p data-start="0"><font face="Arial">One.</font><o:p></o:p></p><img src="a.png">Two.'
    assert canonical(pasted) == "One. Two."


def test_link_and_picture_marks_cannot_swallow_a_paragraph():
    paragraph = " ".join(ESSAY.split()[:35])
    for marked in (f"![{paragraph}](x.png)", f"[see]({paragraph})"):
        assert paragraph in prepare(from_text(f"{ESSAY}\n\nSo it is. {marked} It ends.")).text[100:]
    assert canonical('A ![graph](a.png "Tides") [rises](https://example.org/a_(b)).') == "A rises."


def test_lines_under_letters_are_dropped():
    assert canonical("t\u0332i\u0332d\u0332e\u0332") == "tide"
