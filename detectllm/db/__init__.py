"""The tables. Postgres is the truth: a queue message only points at a row."""

from detectllm.db.accounts import SignIn, SignInAttempts, Token, User
from detectllm.db.analyses import OPEN, Analysis, Perturbation, Stage, Status
from detectllm.db.base import Base
from detectllm.db.submissions import Document, Source, Submission

__all__ = [
    "OPEN",
    "Analysis",
    "Base",
    "Document",
    "Perturbation",
    "SignIn",
    "SignInAttempts",
    "Source",
    "Stage",
    "Status",
    "Submission",
    "Token",
    "User",
]
