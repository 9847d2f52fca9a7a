"""Cuts a document's text into pieces that are each shown in one way."""

from collections.abc import Iterator, Sequence

from detectllm.scoring.passages import Passage
from detectllm.text.document import Role, Stretch

FLAGGED = "flagged"


def pieces(
    text: str, left_out: Sequence[Stretch], passages: Sequence[Passage]
) -> Iterator[tuple[str, str]]:
    """The whole text in order, each piece with its role or `FLAGGED`.

    A passage can span a part that was left out. That part was not scored, so it is not marked.
    """
    flagged = [each for each in passages if each.flagged]
    position = 0
    for stretch in (*left_out, Stretch(len(text), len(text), Role.PROSE)):
        while flagged and flagged[0].start < stretch.start:
            start, end = max(flagged[0].start, position), min(flagged[0].end, stretch.start)
            if start < end:
                yield text[position:start], Role.PROSE
                yield text[start:end], FLAGGED
                position = end
            if flagged[0].end > stretch.start:
                break
            del flagged[0]
        yield text[position : stretch.start], Role.PROSE
        yield text[stretch.start : stretch.end], stretch.role
        position = stretch.end
