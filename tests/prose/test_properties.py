from itertools import pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from detectllm.text.document import Extracted, Role, Stretch
from detectllm.text.prose import canonical, prepare
from tests.prose.disguises import DISGUISES
from tests.prose.essays import LIBRARY, PASSAGE, PROMPT, read

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)
PIECES = [
    *"\"'“”‘’«»*_`\\#>|-–—….,:;!?()[]{}<&•~^ \t\n\r\xa0\xad\u200b\u0301ﬁаоαβÂÃ©１²𝐚中",
    *["\n\n", "```", "1. ", "amp;", "&lt;", "<b>", "](x)", "https://a.b", "â€™", "cat", "The", "s"],
    *["References", " and ", PASSAGE, PROMPT],
]
texts = st.lists(st.sampled_from(PIECES), max_size=30).map("".join) | st.text()


@st.composite
def documents(draw):
    text = draw(texts)
    cuts = sorted(draw(st.sets(st.integers(0, len(text)), max_size=6)))
    roles = st.sampled_from(Role)
    marked = (Stretch(a, b, draw(roles)) for a, b in zip(cuts[::2], cuts[1::2], strict=False))
    return Extracted(text, "txt", tuple(marked))


@seeded
@given(texts)
def test_cleaning_twice_changes_nothing(text):
    once = canonical(text)
    assert canonical(once) == once
    assert once == " ".join(once.split())


@seeded
@given(documents())
def test_offsets_are_ordered_and_inside_the_document(document):
    prose = prepare(document, PROMPT)
    size = len(document.text)
    edges = [0, *(edge for s in prose.left_out for edge in (s.start, s.end)), size]
    assert edges == sorted(edges)
    assert all(0 <= a < b <= size for finding in prose.findings for a, b in finding.spans)
    assert canonical(prose.text) == prose.text

    offsets = np.arange(len(prose.text))
    starts, ends = prose.source_spans(offsets, offsets + 1)
    assert ((starts >= 0) & (starts < ends) & (ends <= size)).all()
    assert (np.diff(starts) >= 0).all() and (np.diff(ends) >= 0).all()
    for character, start, end in zip(prose.text, starts, ends, strict=True):
        if character.isalnum():
            assert not any(s.start <= start and end <= s.end for s in prose.left_out)


@seeded
@given(st.lists(st.sampled_from(sorted(DISGUISES)), max_size=1), st.data())
def test_a_word_maps_to_the_word_as_written(disguises, data):
    text = "A Title\n\n" + LIBRARY
    for name in disguises:
        text = DISGUISES[name](text)
    prose = prepare(Extracted(text, "txt"))
    spaces = [-1, *(i for i, character in enumerate(prose.text) if character == " ")]
    before, after = data.draw(st.sampled_from(list(pairwise(spaces))))
    start, end = prose.source_span(before + 1, after)
    written = canonical(f"the {text[start:end]} of the")
    assert written == f"the {prose.text[before + 1 : after]} of the"


def test_a_token_after_a_heading_does_not_cover_it():
    text = "It ends here.\n\nA Heading\n\nNext we begin."
    prose = prepare(Extracted(text, "txt"))
    at = prose.text.index(" Next")
    start, end = prose.source_span(at, at + 5)
    assert text[start:end] == "\nNext"


def test_an_empty_range_stays_empty():
    prose = read("  One two.")
    assert [prose.source_span(at, at) for at in (0, 4, 8)] == [(2, 2), (6, 6), (10, 10)]
    assert read("").source_span(0, 0) == (0, 0)
