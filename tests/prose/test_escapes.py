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
