"""Sending work, and sending it again when Redis or a worker loses it.

`touched_at` is a lease. Work is lost when its lease is older than every message that could still
be waiting for it, so a long backlog causes no repeats.
"""

import logging
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, func, select, update

from detectllm.db import Analysis, Stage, Status
from detectllm.services.context import Context
from detectllm.services.progress import finish
from detectllm.services.queues import UNREACHABLE, Task

log = logging.getLogger(__name__)

# The tasks that work at each stage can be waiting for. The first of them resumes the stage.
TASKS = {
    Stage.EXTRACT: (Task.EXTRACT,),
    Stage.FIRST_PASS: (Task.FIRST_PASS,),
    Stage.PERTURB: (Task.FIRST_PASS, Task.PERTURB, Task.SCORE, Task.GATHER),
}
LONG_AGO = datetime.fromtimestamp(0, UTC)
SWEEP_LIMIT = 500
UNFINISHED = Analysis.finished_at.is_(None)


def dispatch(context: Context, stage: Stage, ids: Sequence[int]) -> None:
    """Send work that is already committed."""
    with sending(context, ids):
        for analysis_id in ids:
            context.queues.send(TASKS[stage][0], analysis_id)


@contextmanager
def sending(context: Context, ids: Collection[int]) -> Iterator[None]:
    """If Redis is away, leave the work to the first sweep after it is back."""
    try:
        yield
    except UNREACHABLE:
        log.warning("Redis is unreachable: %d analyses wait in Postgres", len(ids))
        _update(context, Analysis.id.in_(ids), touched_at=LONG_AGO)


def touch(context: Context, ids: Collection[int]) -> None:
    """Renew the leases of work that is running."""
    _update(context, Analysis.id.in_(ids), touched_at=func.now(), status=Status.RUNNING)


def note_fault(context: Context, analysis_id: int, fault: str) -> None:
    """Keep the cause to show if the attempts run out."""
    with context.transaction() as session:
        session.execute(
            update(Analysis).where(Analysis.id == analysis_id, UNFINISHED).values(fault=fault)
        )


def release_all(context: Context) -> None:
    """Give all open work to the next sweep. For a start with an empty Redis and no workers."""
    _update(context, touched_at=LONG_AGO, attempts=0)


def sweep(context: Context) -> None:
    """Send lost work again, or fail it once it has used its attempts."""
    settings = context.settings
    for stage, tasks in TASKS.items():
        deadline = datetime.fromtimestamp(context.queues.mark(tasks) - settings.lease_seconds, UTC)
        lost = (
            select(Analysis)
            .where(UNFINISHED, Analysis.stage == stage, Analysis.touched_at < deadline)
            .order_by(Analysis.touched_at, Analysis.id)
            .limit(SWEEP_LIMIT)
            .with_for_update(skip_locked=True)
        )
        again = []
        with context.transaction() as session:
            for analysis in session.scalars(lost):
                if analysis.attempts >= settings.attempts:
                    finish(analysis, analysis.fault or "Each worker that took it stopped.")
                    log.error("Analysis %d failed at %s: %s", analysis.id, stage, analysis.fault)
                else:
                    analysis.attempts += 1
                    analysis.touched_at = func.now()
                    again.append(analysis.id)
        if again:
            log.info("Sending %d analyses again at %s", len(again), stage)
            dispatch(context, stage, again)


def _update(context: Context, *where: ColumnElement[bool], **values: Any) -> None:
    """Rows that others have locked are in use, and waiting for them could deadlock."""
    free = select(Analysis.id).where(UNFINISHED, *where).with_for_update(skip_locked=True)
    with context.transaction() as session:
        session.execute(update(Analysis).where(Analysis.id.in_(free)).values(values))
