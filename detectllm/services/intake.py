"""The one way in: commit, then enqueue."""

import hashlib
import logging

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from detectllm.db import Analysis, Document, Source, Stage, Status, Submission
from detectllm.services.context import Context
from detectllm.services.drafts import Draft, Upload, printable
from detectllm.services.recovery import dispatch
from detectllm.services.results import analyses_of
from detectllm.text.formats import student_of

log = logging.getLogger(__name__)


def submit(
    context: Context,
    draft: Draft,
    source: Source,
    *,
    user_id: int | None = None,
    token_id: int | None = None,
) -> Submission:
    """Store a submission and start its analyses. A repeat gives the submission it repeats."""
    submission = Submission(
        source=source,
        user_id=user_id,
        token_id=token_id,
        digest=draft.digest(),
        **draft.fields.model_dump(exclude={"text"}),
    )
    with context.transaction() as session:
        earlier = _earlier_attempts(session, submission)
        if repeated := next((each for each in earlier if each.digest == submission.digest), None):
            return repeated
        submission.attempt = max((each.attempt for each in earlier), default=0) + 1
        analyses = [
            new_document(submission, upload, position)
            for position, upload in enumerate(draft.uploads)
        ]
        session.add_all(analyses)
    log.info("Accepted submission %s with %d uploads", submission.id, len(analyses))
    dispatch(context, Stage.EXTRACT, [analysis.id for analysis in analyses])
    return submission


def new_document(
    submission: Submission, upload: Upload, position: int, member: int = 0
) -> Analysis:
    """A document, and its first analysis."""
    name = None if upload.name is None else printable(upload.name)
    # An export's names say whose each file is. A single file's name was the student's to choose.
    named = student_of(name or "") if member else None
    document = Document(
        submission=submission,
        position=position,
        member=member,
        name=name,
        author=named or submission.author,
        size=len(upload.data),
        sha256=hashlib.sha256(upload.data).hexdigest(),
        original=upload.data,
    )
    return Analysis(document=document)


def retry(context: Context, submission: Submission) -> None:
    """Analyse the failed documents afresh, with today's models. The failed analyses are kept."""
    failed = analyses_of(submission).where(Analysis.status == Status.FAILED)
    with context.transaction() as session:
        fresh = []
        for analysis in session.scalars(failed.with_for_update(of=Analysis)):
            analysis.current = False
            fresh.append(Analysis(document_id=analysis.document_id))
        session.flush()
        session.add_all(fresh)
    dispatch(context, Stage.EXTRACT, [analysis.id for analysis in fresh])


def _earlier_attempts(session: Session, submission: Submission) -> list[Submission]:
    if submission.external_id is None:
        return []
    # Until this transaction ends, a twin request waits here.
    session.execute(select(func.pg_advisory_xact_lock(func.hashtext(submission.external_id))))
    same = select(Submission).filter_by(
        token_id=submission.token_id, external_id=submission.external_id
    )
    return list(session.scalars(same))
