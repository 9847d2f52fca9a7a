"""The portal's users, and signing them in and out."""

from datetime import timedelta

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import delete, func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from detectllm.db import SignIn, SignInAttempts, User
from detectllm.errors import SetupError
from detectllm.services.context import Context
from detectllm.services.drafts import printable
from detectllm.services.keys import digest, new_secret

MIN_PASSWORD = 12
MAX_ATTEMPTS = 10
LOCK_MINUTES = 15
SIGN_IN_LASTS = timedelta(hours=12)
_hasher = PasswordHasher()


class Throttled(Exception):
    """This name has had too many wrong passwords."""


def create(context: Context, name: str, password: str) -> None:
    row = insert(User).values(name=_fold(name), password_hash=_hash(password))
    with context.transaction() as session:
        if not session.scalar(row.on_conflict_do_nothing().returning(User.id)):
            raise SetupError(f"The user {name} exists. See `detectllm users password`.")


def set_password(context: Context, name: str, password: str | None) -> None:
    """Also signs the user out everywhere. With no password, the account is disabled."""
    with context.transaction() as session:
        if not (user := _find(session, name)):
            raise SetupError(f"There is no user {name}. See `detectllm users list`.")
        user.password_hash = None if password is None else _hash(password)
        session.execute(delete(SignIn).filter_by(user_id=user.id))
        _forget_attempts(session, name)


def listing(context: Context) -> list[User]:
    with context.transaction() as session:
        return list(session.scalars(select(User).order_by(User.name)))


def any_exist(context: Context) -> bool:
    with context.transaction() as session:
        return session.scalar(select(User.id).limit(1)) is not None


def sign_in(context: Context, name: str, password: str) -> str | None:
    """The secret of a new sign-in, if the password is right. Raises `Throttled`."""
    with context.transaction() as session:
        attempts = _count_attempt(session, name)
        user = _find(session, name)
    if attempts > MAX_ATTEMPTS:
        raise Throttled
    if not user or not user.password_hash:
        _hasher.hash(password)  # an unknown name takes as long as a known one
        return None
    try:
        _hasher.verify(user.password_hash, password)
    except VerificationError:
        return None
    secret = new_secret()
    with context.transaction() as session:
        _forget_attempts(session, name)
        session.execute(delete(SignIn).where(SignIn.expires_at < func.now()))
        session.add(
            SignIn(digest=digest(secret), user_id=user.id, expires_at=func.now() + SIGN_IN_LASTS)
        )
    return secret


def signed_in(context: Context, secret: str) -> User | None:
    live = (SignIn.digest == digest(secret), SignIn.expires_at > func.now())
    with context.transaction() as session:
        return session.scalar(select(User).join(SignIn).where(*live))


def sign_out(context: Context, secret: str) -> None:
    with context.transaction() as session:
        session.execute(delete(SignIn).filter_by(digest=digest(secret)))


def _fold(name: str) -> str:
    return printable(name.strip()).casefold()


def _find(session: Session, name: str) -> User | None:
    return session.scalar(select(User).filter_by(name=_fold(name)))


def _hash(password: str) -> str:
    if len(password) < MIN_PASSWORD:
        raise SetupError(f"A password needs at least {MIN_PASSWORD} characters.")
    return _hasher.hash(password)


def _count_attempt(session: Session, name: str) -> int:
    """Counted before the password is checked, so that parallel guesses gain nothing."""
    session.execute(delete(SignInAttempts).where(SignInAttempts.expires_at < func.now()))
    first = insert(SignInAttempts).values(
        name_digest=digest(_fold(name)),
        count=1,
        expires_at=func.now() + timedelta(minutes=LOCK_MINUTES),
    )
    counted = first.on_conflict_do_update(
        index_elements=[SignInAttempts.name_digest], set_={"count": SignInAttempts.count + 1}
    )
    return session.scalars(counted.returning(SignInAttempts.count)).one()


def _forget_attempts(session: Session, name: str) -> None:
    session.execute(delete(SignInAttempts).filter_by(name_digest=digest(_fold(name))))
