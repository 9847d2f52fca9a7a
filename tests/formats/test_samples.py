"""One essay as real programs saved it. `benchmarks/formats/samples.py` makes the files."""

import random

import pytest

from detectllm.text.document import Role
from detectllm.text.formats import extract
from detectllm.text.prose import canonical, prepare
from detectllm.text.refusal import Refusal
from tests.formats.files import PROSE, SAMPLES, hidden, marked, refusal_of

WHOLE = sorted((SAMPLES / "whole").iterdir())
LAYOUTS = sorted((SAMPLES / "prose").iterdir())


def each(files):
    return pytest.mark.parametrize("file", files, ids=lambda file: file.name)


@each([*WHOLE, *LAYOUTS])
def test_every_file_gives_the_same_scored_text(file):
    extracted = extract(file.read_bytes())
    assert extracted.format == file.suffix[1:]
    assert prepare(extracted).text == canonical(PROSE)


@each(WHOLE)
def test_structure_is_marked(file):
    extracted = extract(file.read_bytes())

    def role(words):
        return next((role for role, text in marked(extracted) if words in text), Role.PROSE)

    assert role("Why Towns Should") in (Role.TITLE, Role.HEADING)
    assert role("What it would cost") == Role.HEADING
    assert role("I used to do my homework") == Role.QUOTATION
    assert role("Item\tHours\tCost\nStaffing\t12\t310") == Role.TABLE
    assert role("+ 40\nprint(total * 52)") == Role.CODE
    assert role("The boiler was out of order") == role("This comparison uses") == Role.NOTE
    assert not extracted.findings


@each([*WHOLE, *LAYOUTS])
def test_paragraphs_are_exact(file):
    paragraphs = extract(file.read_bytes()).text.split("\n\n")
    assert set(PROSE.split("\n\n")) <= {paragraph.replace("\n", " ") for paragraph in paragraphs}


@each([file for file in LAYOUTS if "revised" in file.name])
def test_revisions_are_accepted_and_hidden_text_is_reported(file):
    extracted = extract(file.read_bytes())
    assert hidden(extracted) == len("Wordsthatarehidden.Wordsinwhite.")
    assert extracted.findings[0].spans == ((len(PROSE), len(PROSE)),)
    assert "struck out" not in extracted.text
    assert "right word" not in extracted.text


@each([file for file in WHOLE if file.suffix != ".html"])
def test_a_file_cut_short_is_damaged_and_not_half_read(file):
    data = file.read_bytes()
    assert refusal_of(data[: len(data) * 9 // 10]).reason == "damaged"


@each(WHOLE)
def test_corrupted_bytes_give_sound_text_or_a_refusal(file):
    rng = random.Random(file.name)
    for _ in range(12):
        data = bytearray(file.read_bytes())
        for _ in range(rng.choice([1, 5, 40])):
            data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            extracted = extract(bytes(data))
        except Refusal as refusal:
            assert refusal.message.endswith(".")
            continue
        assert b"\0" not in extracted.text.encode()
        edges = [edge for stretch in extracted.marked for edge in (stretch.start, stretch.end)]
        assert [0, *edges, len(extracted.text)] == sorted([0, *edges, len(extracted.text)])
