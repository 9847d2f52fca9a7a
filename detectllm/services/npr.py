"""The third stage: n perturbations, their scores, and NPR from those rows.

Each step skips what is already stored, so any of them may run twice.
"""

from collections.abc import Sequence
from math import ceil

from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from detectllm import calibrations
from detectllm.db import Analysis, Perturbation, Stage
from detectllm.scoring import records
from detectllm.scoring.perturbation import rewrite
from detectllm.services.context import Context
from detectllm.services.models import Perturber, Scorer, require_same
from detectllm.services.progress import advance, at_stage, decide, finish
from detectllm.text.prose import prepare
from detectllm.verdicts import Outcome, Setup, after_npr

# A chunk is one batch and one message, which is far cheaper than a message for each perturbation.
MIN_CHUNK = 5
MAX_CHUNKS = 5


def missing_chunks(context: Context, analysis_id: int) -> list[list[int]] | None:
    """The perturbations still to be made or scored. None if NPR is not pending."""
    with context.transaction() as session:
        if not (analysis := at_stage(session, analysis_id, Stage.PERTURB)):
            return None
        missing = _missing(analysis)
    size = max(MIN_CHUNK, ceil(analysis.n / MAX_CHUNKS))
    return [missing[start : start + size] for start in range(0, len(missing), size)]


def perturb(context: Context, perturber: Perturber, analysis_id: int, chunk: list[int]) -> None:
    with context.transaction() as session:
        if not (analysis := at_stage(session, analysis_id, Stage.PERTURB)):
            return
        require_same(analysis.perturbation_model, perturber.info)
        analysis.perturbation_model = analysis.perturbation_model or perturber.info
        text, sample = _subject(analysis)
        stored = {row.index for row in _rows(session, analysis_id, chunk)}
    if not (jobs := [records.Job(text, sample, index) for index in chunk if index not in stored]):
        return
    rows = [
        {"analysis_id": analysis_id, "index": job.index, "edits": edits}
        for job, edits in zip(jobs, perturber.perturb(jobs), strict=True)
    ]
    with context.transaction() as session:
        if analysis := at_stage(session, analysis_id, Stage.PERTURB):
            session.execute(insert(Perturbation).values(rows).on_conflict_do_nothing())
            advance(analysis, Stage.PERTURB)


def score(context: Context, scorer: Scorer, analysis_id: int, chunk: list[int]) -> None:
    with context.transaction() as session:
        if not (analysis := at_stage(session, analysis_id, Stage.PERTURB)):
            return
        require_same(analysis.scoring_model, scorer.info)
        text, sample = _subject(analysis)
        texts = {
            row.index: rewrite(text, sample.windows, row.edits)
            for row in _rows(session, analysis_id, chunk)
            if row.edits is not None and row.scores is None
        }
    if not texts:
        return
    scores = dict(zip(texts, scorer.score(list(texts.values())), strict=True))
    with context.transaction() as session:
        if analysis := at_stage(session, analysis_id, Stage.PERTURB):
            for row in _rows(session, analysis_id, list(scores)):
                row.scores = row.scores or scores[row.index]
            advance(analysis, Stage.PERTURB)


def gather(context: Context, analysis_id: int) -> None:
    """End the analysis, if all n rows are settled. A chord that fires early changes nothing."""
    with context.transaction() as session:
        analysis = at_stage(session, analysis_id, Stage.PERTURB)
        if analysis and not _missing(analysis):
            assert isinstance(analysis.sample, records.Sample)
            scores = [row.scores for row in analysis.perturbations]
            analysis.curvature = records.gather(analysis.sample.baseline, scores)
            if not analysis.verdict:
                decide(analysis, _verdict_by_npr(context, analysis, analysis.curvature))
            finish(analysis)


def _verdict_by_npr(context: Context, analysis: Analysis, curvature: records.Curvature) -> Outcome:
    document, (_, sample) = analysis.document, _subject(analysis)
    assert document.extracted
    prose = prepare(document.extracted, document.submission.prompt)
    setup = Setup(
        analysis.scoring_model, (), analysis.perturbation_model, analysis.n, sample.budget
    )
    return after_npr(calibrations.in_force(context.settings), setup, prose, curvature)


def _subject(analysis: Analysis) -> tuple[str, records.Sample]:
    assert analysis.canonical is not None and isinstance(analysis.sample, records.Sample)
    return analysis.canonical, analysis.sample


def _missing(analysis: Analysis) -> list[int]:
    settled = {row.index for row in analysis.perturbations if row.scores or row.edits is None}
    return [index for index in range(analysis.n) if index not in settled]


def _rows(session: Session, analysis_id: int, chunk: list[int]) -> Sequence[Perturbation]:
    return session.scalars(
        select(Perturbation).where(
            Perturbation.analysis_id == analysis_id, Perturbation.index.in_(chunk)
        )
    ).all()
