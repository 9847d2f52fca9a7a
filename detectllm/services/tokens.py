"""API tokens."""

from sqlalchemy import func, select

from detectllm.db import Token
from detectllm.errors import SetupError
from detectllm.services.context import Context
from detectllm.services.keys import digest, new_secret

PREFIX = "dllm_"


def create(context: Context, name: str) -> str:
    """The token itself, which cannot be shown again."""
    secret = PREFIX + new_secret()
    with context.transaction() as session:
        session.add(Token(name=name, digest=digest(secret)))
    return secret


def authenticate(context: Context, secret: str) -> Token | None:
    with context.transaction() as session:
        return session.scalar(select(Token).filter_by(digest=digest(secret), revoked_at=None))


def listing(context: Context) -> list[Token]:
    with context.transaction() as session:
        return list(session.scalars(select(Token).order_by(Token.id)))


def revoke(context: Context, token_id: int) -> None:
    with context.transaction() as session:
        if not (token := session.get(Token, token_id)):
            raise SetupError(f"There is no token {token_id}. See `detectllm tokens list`.")
        token.revoked_at = token.revoked_at or func.now()
