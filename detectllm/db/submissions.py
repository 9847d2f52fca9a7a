"""What was handed in."""

from enum import StrEnum
from uuid import UUID, uuid4

from sqlalchemy import ForeignKey, Index, UniqueConstraint, func, select
from sqlalchemy.orm import Mapped, Session, mapped_column, relationship

from detectllm.db.base import Base, Now
from detectllm.db.columns import Json
from detectllm.text.document import Extracted

SLICE_BYTES = 16 * 1024 * 1024


class Source(StrEnum):
    PORTAL = "portal"
    API = "api"


class Submission(Base):
    __tablename__ = "submissions"
    __table_args__ = (
        UniqueConstraint("token_id", "external_id", "attempt"),
        Index(None, "created_at", "id"),
    )

    id: Mapped[UUID] = mapped_column(primary_key=True, default=uuid4)
    created_at: Mapped[Now]
    source: Mapped[Source]
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    token_id: Mapped[int | None] = mapped_column(ForeignKey("tokens.id"))
    external_id: Mapped[str | None]
    attempt: Mapped[int]
    digest: Mapped[str]  # of everything that was sent: tells a repeat from a new attempt
    course: Mapped[str | None]
    assignment: Mapped[str | None]
    author: Mapped[str | None]
    prompt: Mapped[str | None] = mapped_column(deferred=True)


class Document(Base):
    """One file or typed text. A ZIP is one too, until its members take its place."""

    __tablename__ = "documents"
    __table_args__ = (UniqueConstraint("submission_id", "position", "member"),)

    id: Mapped[UUID] = mapped_column(primary_key=True, default=uuid4)
    submission_id: Mapped[UUID] = mapped_column(ForeignKey("submissions.id", ondelete="CASCADE"))
    position: Mapped[int]  # among the submission's uploads
    member: Mapped[int]  # from 1 within a ZIP; 0 for an upload itself
    name: Mapped[str | None]  # null for typed text
    author: Mapped[str | None]
    size: Mapped[int]
    sha256: Mapped[str]
    original: Mapped[bytes] = mapped_column(deferred=True)
    extracted: Mapped[Extracted | None] = mapped_column(Json(Extracted), deferred=True)

    submission: Mapped[Submission] = relationship()

    def read(self, session: Session) -> bytes:
        """The original, in slices: Postgres sends bytes as hex, which is copied several times."""
        slices = (
            select(func.substr(Document.original, start + 1, SLICE_BYTES)).filter_by(id=self.id)
            for start in range(0, self.size, SLICE_BYTES)
        )
        return b"".join(session.scalars(each).one() for each in slices)
