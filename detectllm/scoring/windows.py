"""Cuts a token sequence into overlapping windows, and windows into batches."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Window:
    """A model reads tokens `start:end`, and is scored on tokens `first:end`."""

    start: int
    first: int
    end: int


def plan_windows(tokens: int, size: int, overlap: int) -> list[Window]:
    """Windows of at most `size` tokens that score each token after the first exactly once."""
    if not 0 < overlap < size:
        raise ValueError("The overlap must be positive and smaller than the window")
    windows = []
    start, first = 0, 1
    while first < tokens:
        end = min(start + size, tokens)
        windows.append(Window(start, first, end))
        start, first = end - overlap, end
    return windows


def plan_batches(lengths: Sequence[int], budget: int) -> list[list[int]]:
    """Groups indices so that each padded batch holds at most `budget` tokens, or one row.

    The longest come first, so that a lack of memory shows at once. A row that would be more
    than a quarter padding starts a new batch.
    """
    batches: list[list[int]] = []
    width = 0
    for index in sorted(range(len(lengths)), key=lambda each: -lengths[each]):
        if batches and (len(batches[-1]) + 1) * width <= budget and lengths[index] >= 0.75 * width:
            batches[-1].append(index)
        else:
            batches.append([index])
            width = lengths[index]
    return batches
