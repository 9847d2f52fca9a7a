"""Random secrets, which are stored only as digests."""

import hashlib
import secrets


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def digest(secret: str) -> str:
    """With 256 random bits behind it, a fast hash cannot be searched."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
