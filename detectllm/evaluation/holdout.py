"""Scores every essay with a fit, and against a threshold, that never saw its source or maker."""

import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from detectllm.errors import SetupError
from detectllm.evaluation.corpus import Essay, Row
from detectllm.evaluation.features import Features
from detectllm.evaluation.fitting import blocks_of, fit, search_allowance, with_search
from detectllm.scoring import conformal
from detectllm.scoring.calibration import Combiner
from detectllm.scoring.passages import Passage, find_passages
from detectllm.scoring.scan import Scan
from detectllm.scoring.signals import BLOCK_TOKENS, Blocks

GROUP_RATE = 0.02
PROMPT_PARTS = 3
OPENINGS = (1, 2, 3, 4, 6)  # in blocks
UNRECORDED = "Unrecorded"
MAKERS = {
    "OpenAI": r"gpt|davinci|^o\d",
    "Anthropic": "claude",
    "Google": "gemini|gemma|flan",
    "Meta": "llama",
    "Alibaba": "qwen",
    "Moonshot": "kimi",
    UNRECORDED: "^(unknown|unspecified)",
}


def maker_of(row: Row) -> str:
    """The company behind a generator; for one that is not listed, the generator itself."""
    name = row.generator or row.attack or "unknown"
    return next((maker for maker, mark in MAKERS.items() if re.search(mark, name, re.I)), name)


def group_of(row: Row) -> str:
    return ", ".join(part for part in (row.source, row.group) if part)


@dataclass(frozen=True, slots=True)
class Without:
    """What a fit leaves out."""

    sources: frozenset[str] = frozenset()
    maker: str | None = None
    prompts: frozenset[str] = frozenset()
    attack: str | None = None

    def keeps(self, row: Row, maker: str | None) -> bool:
        # A row of unrecorded make could be this maker's, so it goes too.
        return not (
            row.source in self.sources
            or (self.maker and maker in (self.maker, UNRECORDED))
            or (self.attack and row.attack == self.attack)
            or prompt_of(row) in self.prompts
        )


@dataclass(frozen=True, slots=True)
class Cutoff:
    search: float
    threshold: float
    scores: dict[int, float]  # of the human essays behind it, by index


@dataclass(frozen=True, slots=True)
class Outcome:
    essay: Essay
    features: Features
    score: float
    threshold: float
    passages: list[Passage]
    openings: dict[int, float]  # the score of its first so many tokens alone

    @property
    def flagged(self) -> bool:
        return self.score > self.threshold


class Holdout:
    """A human essay is tested without its source. A machine essay is tested without its maker,
    without the tool that reworded it, and without any row that answers its prompt. Each threshold
    in turn comes from the remaining human sources, each scored by a fit that leaves it out too.
    """

    def __init__(self, essays: Sequence[Essay], features: Sequence[Features], rate: float) -> None:
        self.essays, self.features, self.rate = essays, features, rate
        usable = [at for at, e in enumerate(essays) if not (e.row.polished or e.inserted)]
        self.humans: dict[str, list[int]] = defaultdict(list)
        for at in usable:
            if essays[at].row.label == "human":
                self.humans[essays[at].row.source].append(at)
        self.tests = self._plan_tests()
        makers = {test.maker for test in self.tests} - {None}
        if len(self.humans) < 3 or len(makers) < 2:
            raise SetupError(
                "A fit is tested on what it has not seen, so it needs human essays from three "
                f"sources and machine essays from two makers. These rows have {len(self.humans)} "
                f"and {len(makers)}."
            )
        folds = {Without(), *self.tests}
        folds |= {Without(frozenset(pair)) for pair in combinations(self.humans, 2)}
        folds |= {Without(frozenset([source]), maker) for source in self.humans for maker in makers}
        ordered = sorted(
            folds,
            key=lambda f: (sorted(f.sources), f.maker or "", f.attack or "", sorted(f.prompts)),
        )
        rows = [essays[at].row for at in usable]
        made = [maker_of(row) if row.label == "machine" else None for row in rows]
        subsets = [np.array(list(map(fold.keeps, rows, made))) for fold in ordered]
        for subset in subsets:
            if len({row.label for row, used in zip(rows, subset, strict=True) if used}) < 2:
                raise SetupError("With two sources or a maker left out, one label has no essays.")
        self.fits = dict(
            zip(ordered, fit(rows, [features[at] for at in usable], subsets), strict=True)
        )

    def _plan_tests(self) -> dict[Without, list[int]]:
        parts: dict[tuple[Without, int], list[int]] = defaultdict(list)
        for at, essay in enumerate(self.essays):
            row, part = essay.row, 0
            if row.label == "human" or row.polished:
                test = Without(frozenset([row.source]) & set(self.humans))
            elif essay.inserted:
                test = Without(frozenset([row.source]), maker_of(row))
            else:
                test = Without(maker=maker_of(row), attack=row.attack)
                part = zlib.crc32(prompt_of(row).encode()) % PROMPT_PARTS
            parts[test, part].append(at)
        tests = {}
        for (test, _), members in parts.items():
            prompts = frozenset(prompt_of(self.essays[at].row) for at in members if test.maker)
            tests[replace(test, prompts=prompts)] = members
        return tests

    def final(self) -> tuple[Combiner, Cutoff]:
        """The fit on everything, with a threshold from fits that each left one source out."""
        cutoff = self.cutoff(Without())
        return with_search(self.fits[Without()], cutoff.search), cutoff

    def cutoff(self, without: Without) -> Cutoff:
        blocks = {}
        for source in self.humans.keys() - without.sources:
            combiner = self.fits[Without(without.sources | {source}, without.maker)]
            for at in self.humans[source]:
                blocks[at] = blocks_of(self.features[at], combiner), combiner
        search = search_allowance([Scan(each, combiner.rule) for each, combiner in blocks.values()])
        scores = {
            at: Scan(each, with_search(combiner, search).rule).score
            for at, (each, combiner) in sorted(blocks.items())
        }
        if len(scores) < (needed := conformal.essays_needed(self.rate)):
            raise SetupError(
                f"A rate of {self.rate:.2%} needs {needed:,} human essays with any one source "
                f"left out. There are {len(scores):,}."
            )
        groups = defaultdict(list)
        for at, score in scores.items():
            groups[group_of(self.essays[at].row)].append(score)
        # The worst group sets the threshold, if the overall one would flag too much of it.
        limits = [conformal.threshold(list(scores.values()), self.rate)]
        for group in groups.values():
            if allowed := int(max(GROUP_RATE, self.rate) * len(group)):
                limits.append(sorted(group, reverse=True)[allowed])
        return Cutoff(search, max(limits), scores)

    def outcomes(self, progress: Callable[[int, int], None]) -> list[Outcome]:
        cutoffs: dict[Without, Cutoff] = {}
        found = []
        for done, (test, members) in enumerate(self.tests.items()):
            progress(done, len(self.tests))
            # A mixed essay faces its maker's threshold, which its host's source helped to raise.
            basis = Without(maker=test.maker) if test.maker else test
            cutoff = cutoffs[basis] = cutoffs.get(basis) or self.cutoff(basis)
            combiner = with_search(self.fits[test], cutoff.search)
            for at in members:
                essay, features = self.essays[at], self.features[at]
                blocks = blocks_of(features, combiner)
                scan = Scan(blocks, combiner.rule)
                openings = {
                    n * BLOCK_TOKENS: Scan(
                        Blocks(blocks.tokens[:n], blocks.sums[:n]), scan.rule
                    ).score
                    for n in OPENINGS
                    if n < scan.count
                }
                passages = find_passages(essay.text, features.token_starts, scan, cutoff.threshold)
                found.append(
                    Outcome(essay, features, scan.score, cutoff.threshold, passages, openings)
                )
        return found


def prompt_of(row: Row) -> str:
    return row.prompt_id or row.id
