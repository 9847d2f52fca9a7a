"""Which parts of a flagged text to highlight."""

import re
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from detectllm.scoring.scan import Scan
from detectllm.scoring.scores import Ints
from detectllm.scoring.signals import BLOCK_TOKENS, Array

MARGIN = 0.5  # single blocks have no allowance, so polished human ones come near the threshold
SWITCH = 2.0  # the cost of starting or ending a highlight, in blocks times score
PASSAGE_BLOCKS = 6
SNAP_CHARACTERS = 200
SENTENCE_START = re.compile(r"[.!?][\"')\]]* ")


@dataclass(frozen=True, slots=True)
class Passage:
    """A stretch of text, by character offsets. Higher scores are more machine-like."""

    start: int
    end: int
    score: float
    flagged: bool


def highlighted(scan: Scan, threshold: float) -> NDArray[np.bool_]:
    """For each block, whether it lies in a machine-like run that has a part in the flag."""
    marked = np.zeros(scan.count, bool)
    over = scan.scores > threshold
    if not over.any():
        return marked
    blocks = np.arange(scan.count)
    weight = scan.tokens(blocks, blocks + 1) / BLOCK_TOKENS
    runs = _best_runs((scan.level(blocks, blocks + 1) - threshold - MARGIN) * weight)
    for start, end in runs:
        # A long stretch can pass on the strength of one part, so the run must carry its own.
        shared = np.minimum(scan.ends[over], end) - np.maximum(scan.starts[over], start)
        marked[start:end] = (2 * shared >= scan.ends[over] - scan.starts[over]).any()
    if not marked.any():
        marked[scan.starts[scan.best] : scan.ends[scan.best]] = True
    return marked


def _best_runs(gains: Array) -> list[tuple[int, int]]:
    """The runs with the highest total gain, less `SWITCH` for each edge inside the text."""
    # Viterbi over two states needs only how far "inside a run" leads "outside".
    leads = [0.0]
    for gain in gains.tolist():
        leads.append(min(max(leads[-1], -SWITCH), SWITCH) + gain)
    inside = [leads[-1] > 0]
    for lead in reversed(leads[1:-1]):
        inside.append(lead > (-SWITCH if inside[-1] else SWITCH))
    edges = np.flatnonzero(np.diff([0, *reversed(inside), 0])).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def find_passages(text: str, token_starts: Ints, scan: Scan, threshold: float) -> list[Passage]:
    """Passages that tile the text, cut between sentences where one ends nearby."""
    marked = highlighted(scan, threshold)
    cuts = [0]
    for _, run in groupby(marked):
        size = len(list(run))
        pieces = max(1, round(size / PASSAGE_BLOCKS))
        cuts += [cuts[-1] + size * piece // pieces for piece in range(1, pieces + 1)]
    offsets = [_snap(text, int(token_starts[cut * BLOCK_TOKENS])) for cut in cuts[1:-1]]
    edges = np.maximum.accumulate([0, *offsets, len(text)]).tolist()
    scores = scan.level(cuts[:-1], cuts[1:]).tolist()
    return [
        Passage(start, start + len(text[start:end].rstrip()), score, bool(marked[cut]))
        for (start, end), score, cut in zip(pairwise(edges), scores, cuts, strict=False)
        if start < end
    ]


def _snap(text: str, offset: int) -> int:
    nearby = SENTENCE_START.finditer(
        text, max(0, offset - SNAP_CHARACTERS), offset + SNAP_CHARACTERS
    )
    word = text.rfind(" ", 0, offset + 1) + 1
    return min((each.end() for each in nearby), key=lambda at: abs(at - offset), default=word)
