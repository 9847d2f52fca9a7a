"""Fits the combined score. Many fits, each on its own subset of the essays, are solved at once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from detectllm.evaluation.corpus import Row
from detectllm.evaluation.features import Features
from detectllm.scoring.calibration import Combiner
from detectllm.scoring.scan import SHORTEST, Rule, Scan
from detectllm.scoring.signals import Array, Blocks, Term, lrr, signal_values

Mask = NDArray[np.bool_]

LAYERS = (14, 20)
PIECE_BLOCKS = 8  # the regressions learn from pieces of this size, so length tells them nothing
STYLE_PENALTY, PREDICTABILITY_PENALTY = 1.0, 0.001
# Fixed, not fitted: a fit would trust style alone, which fails on kinds of writing it has not met.
SHARES = {"style": 1.0, "predictability": 0.25, "binoculars": 0.65}
NOISE = 8.0
ATYPICAL_WEIGHT = 0.2


def fit(rows: Sequence[Row], texts: Sequence[Features], subsets: Sequence[Mask]) -> list[Combiner]:
    """A combiner for each subset of the rows. `Rule.search` is left at 0: see `with_search`."""
    owner, tokens, features, states = _pieces(texts)
    machine = np.array([row.label == "machine" for row in rows])[owner]
    share = tokens / np.bincount(owner, tokens)[owner]
    weights = np.stack([_balance(rows, subset)[owner] * share for subset in subsets], axis=1)
    styles = _regress(states, machine, weights, STYLE_PENALTY)
    inputs = np.column_stack([features, lrr(features)])
    slopes = _regress(inputs, machine, weights, PREDICTABILITY_PENALTY)

    combiners = []
    for weight, style, slope in zip(weights.T, styles.T, slopes.T, strict=True):
        values = signal_values(
            np.column_stack(
                [features[:, :4], features @ slope[:-1], states @ style.astype(np.float32)]
            )
        )
        human = weight * ~machine
        # LRR is one of the predictability regression's inputs, and shares its scale.
        scale = SHARES["predictability"] / _spread(inputs @ slope, human)
        scales = {name: SHARES[name] / _spread(values[name], human) for name in SHARES}
        scales |= {"predictability": scale, "lrr": scale * slope[-1]}
        terms = {
            name: Term(scales[name], float(np.average(values[name], weights=human)))
            for name in values
        }
        # Recent models write unpredictably, so a low Binoculars is no sign of a person.
        high = terms["binoculars"].centre + _spread(values["binoculars"], human)
        terms["binoculars"] = Term(scales["binoculars"], high, one_sided=True)
        total = _spread(np.sum([term(values[name]) for name, term in terms.items()], 0), human)
        terms = {name: replace(t, weight=float(t.weight / total)) for name, t in terms.items()}
        combiners.append(
            Combiner(LAYERS, _rounded(style), _rounded(slope[:-1]), Rule(terms, NOISE, 0.0))
        )
    return combiners


def blocks_of(text: Features, combiner: Combiner) -> Blocks:
    style = text.states @ np.array(combiner.style)
    return Blocks.of(text.tokens, text.features, text.features @ combiner.predictability, style)


def search_allowance(scans: Sequence[Scan]) -> float:
    """How fast high scores thin out among stretches of long human essays.

    If the tail is exponential with this scale, the best of k stretches, less the scale times
    log k, passes a threshold no more often than a single stretch does.
    """
    long = [scan for scan in scans if scan.count >= 2 * SHORTEST] or scans
    levels = np.concatenate(
        [scan.level(scan.starts, scan.ends)[scan.ends - scan.starts <= SHORTEST] for scan in long]
    )
    start = np.quantile(levels, 0.95)
    return float((levels[levels >= start] - start).mean())


def with_search(combiner: Combiner, search: float) -> Combiner:
    return replace(combiner, rule=replace(combiner.rule, search=search))


def _pieces(
    texts: Sequence[Features],
) -> tuple[NDArray[np.intp], Array, Array, NDArray[np.float32]]:
    """For each piece: its text's index, its tokens, and its mean features and states."""
    pieces = [
        (at, text.tokens[run].sum(), text.features[run].sum(0), text.states[run].sum(0))
        for at, text in enumerate(texts)
        for run in np.array_split(
            np.arange(len(text.tokens)), max(1, round(len(text.tokens) / PIECE_BLOCKS))
        )
    ]
    owner, tokens, features, states = map(np.array, zip(*pieces, strict=True))
    return owner, tokens, features / tokens[:, None], states / tokens[:, None].astype(np.float32)


def _balance(rows: Sequence[Row], subset: Mask) -> Array:
    """Each label weighs the same, and a large group only the root of its size."""
    kinds = [(row.label, row.source, row.domain if row.label == "human" else None) for row in rows]
    sizes = Counter(kind for kind, used in zip(kinds, subset, strict=True) if used)
    weights = np.array([max(sizes[kind], 1) ** -0.5 for kind in kinds]) * subset
    machine = np.array([row.label == "machine" for row in rows])
    weights[[row.atypical for row in rows]] *= ATYPICAL_WEIGHT
    weights[machine] /= 2 * weights[machine].sum()
    weights[~machine] /= 2 * weights[~machine].sum()
    return np.asarray(weights)


def _regress(inputs: NDArray[np.floating], labels: Mask, weights: Array, penalty: float) -> Array:
    """Logistic regression for each column of `weights`: slopes as [inputs, columns]."""
    x = torch.tensor(inputs, dtype=torch.float32)
    scale = x.std(0).clamp_min(1e-9)
    x = (x - x.mean(0)) / scale
    weight = torch.tensor(weights, dtype=torch.float32)
    target = torch.tensor(labels, dtype=torch.float32)[:, None].expand_as(weight)
    slopes = torch.zeros(x.shape[1], weight.shape[1], requires_grad=True)
    offsets = torch.zeros(weight.shape[1], requires_grad=True)
    solver = torch.optim.LBFGS(
        [slopes, offsets], max_iter=200, history_size=20, line_search_fn="strong_wolfe"
    )

    def loss() -> float:
        solver.zero_grad()
        value = penalty * slopes.square().sum() / 2 + functional.binary_cross_entropy_with_logits(
            x @ slopes + offsets, target, weight, reduction="sum"
        )
        value.backward()
        return value.item()

    solver.step(loss)
    return (slopes.detach() / scale[:, None]).double().numpy()


def _spread(values: Array, weights: Array) -> float:
    return float(np.sqrt(np.cov(values, aweights=weights, ddof=0)))


def _rounded(weights: Array) -> tuple[float, ...]:
    return tuple(float(f"{each:.6g}") for each in weights)
