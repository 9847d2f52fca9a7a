"""The verdict's arithmetic, with no model."""

from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from detectllm import calibrations
from detectllm.evaluation.accuracy import wilson
from detectllm.scoring import conformal
from detectllm.scoring.calibration import BASE, CHAT
from detectllm.scoring.passages import SWITCH, _best_runs, find_passages
from detectllm.scoring.scan import Rule, Scan
from detectllm.scoring.signals import Blocks, Term
from detectllm.text.document import Role, Stretch
from detectllm.text.prose import VERSION
from web.portal.marking import pieces

quick = settings(derandomize=True, deadline=None, max_examples=100)


def scan_of(levels, noise=0.0, search=0.0):
    sums = tuple((-96.0, 48.0, -96.0, -96.0, 0.0, 32.0 * level) for level in levels)
    return Scan(Blocks((32,) * len(sums), sums), Rule({"style": Term(1, 0)}, noise, search))


@quick
@given(st.lists(st.integers(0, 40), min_size=19, max_size=120), st.sampled_from([0.05, 0.1]))
def test_the_threshold_is_the_conformal_rule(human, rate):
    threshold = conformal.threshold(human, rate)
    for score in np.arange(-1, 42, 0.5):
        p = (1 + sum(each >= score for each in human)) / (len(human) + 1)
        assert (score > threshold) == (p <= rate)


@pytest.mark.parametrize(("rate", "needed"), [(0.1, 9), (0.03, 33), (0.005, 199), (0.002, 499)])
def test_how_many_essays_a_rate_needs(rate, needed):
    assert conformal.essays_needed(rate) == needed
    assert conformal.threshold(range(needed), rate) == needed - 1
    with pytest.raises(ValueError, match=str(needed)):
        conformal.threshold(range(needed - 1), rate)


def test_rarity_is_among_essays_of_like_length():
    lengths, scores = [150] * 500 + [2000] * 500, [0.0] * 498 + [5.0] * 502
    assert conformal.rarity(5, 160, lengths, scores) == conformal.Rarity(2, 500, 150, 150)
    assert "none scored this high" in conformal.rarity(6, 3000, lengths, scores).sentence


def test_a_long_document_gets_no_more_false_flags_than_a_short_one():
    rule, rng = calibrations.shipped().combiner.rule, np.random.default_rng(0)

    def scores(blocks):
        draws = (rng.normal(rng.normal(0, 0.3), 1.2, blocks) for _ in range(200))
        return np.array([scan_of(each, rule.noise, rule.search).score for each in draws])

    threshold = np.quantile(scores(10), 0.98)
    assert max((scores(blocks) > threshold).mean() for blocks in (100, 1000)) <= 0.04


@quick
@given(st.lists(st.integers(-40, 40).map(lambda each: each / 10), min_size=1, max_size=8))
def test_highlights_are_the_best_runs(gains):
    def value(inside):
        return np.dot(inside, gains) - SWITCH * np.abs(np.diff(inside)).sum()

    found = [
        int(any(a <= at < b for a, b in _best_runs(np.array(gains)))) for at in range(len(gains))
    ]
    assert value(found) == pytest.approx(max(map(value, product([0, 1], repeat=len(gains)))))


@quick
@given(st.lists(st.floats(-2, 7), min_size=1, max_size=60), st.integers(3, 200))
def test_passages_tile_the_text_and_agree_with_the_verdict(levels, sentence):
    words = [f"word{'.' * (at % sentence == 0)}" for at in range(1, 32 * len(levels) + 1)]
    text, starts = " ".join(words), np.cumsum([0] + [len(word) + 1 for word in words[:-1]])
    scan = scan_of(levels, 8, 0.2)
    passages = find_passages(text, starts, scan, 3)
    assert " ".join(text[each.start : each.end] for each in passages) == text
    assert all(a.end < b.start for a, b in pairwise(passages))
    assert any(each.flagged for each in passages) == (scan.score > 3)

    left_out = [Stretch(at, at + 40, Role.NOTE) for at in range(20, len(text) - 40, 700)]
    roles = [role for piece, role in pieces(text, left_out, passages) for _ in piece]
    expected = np.full(len(text), "prose", object)
    for each in passages:
        expected[each.start : each.end] = "flagged" if each.flagged else "prose"
    for each in left_out:
        expected[each.start : each.end] = "note"
    assert roles == expected.tolist()


def test_only_the_machine_like_run_is_highlighted():
    text = "Word. " * (32 * 40)
    scan = scan_of([1] * 20 + [6] * 12 + [1] * 8, 8, 0.2)
    flagged = [p for p in find_passages(text, np.arange(1280) * 6, scan, 3) if p.flagged]
    assert (flagged[0].start, flagged[-1].end) == (20 * 32 * 6, 32 * 32 * 6 - 1)


def test_the_shipped_calibration_is_for_this_cleaning_and_pinned_models():
    shipped = calibrations.shipped()
    assert shipped.conditions["text cleaning"] == str(VERSION)
    assert all(len(shipped.conditions[name].partition("@")[2]) == 40 for name in (BASE, CHAT))
    assert np.mean(np.array(shipped.human_scores) > shipped.threshold) <= shipped.rate


def test_wilson_interval():
    assert wilson(0, 100) == pytest.approx((0, 0.037), abs=1e-3)
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-3)
