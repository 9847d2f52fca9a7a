"""The settings of the portal, the API and the workers."""

from pathlib import Path

from pydantic import Field, SecretStr, field_validator
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from detectllm.settings.engine import EngineSettings


class Settings(EngineSettings):
    home: Path = Field(
        Path("~/.detectllm"), description="The folder for the local database and the secret key"
    )
    host: str = Field("127.0.0.1", description="The address that `up` serves the portal on")
    port: int = Field(8000, ge=1, le=65535, description="The port that `up` serves the portal on")
    https: bool = Field(
        False, description="Set when a proxy serves the portal over TLS: cookies become `Secure`"
    )
    database_url: SecretStr | None = Field(
        None, description="`postgresql://…`. Unset: `up` runs its own Postgres"
    )
    redis_url: SecretStr | None = Field(
        None, description="`redis://…`, `rediss://…` or `redis+socket://…`. Unset: `up` runs Redis"
    )
    secret_key: SecretStr | None = Field(
        None,
        min_length=32,
        description="Signs the portal's cookies. Unset: made on first start and kept in the home",
    )
    lease_seconds: float = Field(
        60,
        ge=4,
        description="Work that is neither waiting nor running is sent again after this long",
    )
    attempts: int = Field(
        10, ge=1, description="How often a stage is tried without progress before it is `failed`"
    )

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().resolve()

    @field_validator("database_url")
    @classmethod
    def _postgres(cls, url: SecretStr | None) -> SecretStr | None:
        try:
            if not url or make_url(url.get_secret_value()).get_backend_name().startswith(
                "postgres"
            ):
                return url
        except (ArgumentError, ValueError):
            pass
        raise ValueError("expected postgresql://USER:PASSWORD@HOST/DATABASE")

    @field_validator("redis_url")
    @classmethod
    def _redis(cls, url: SecretStr | None) -> SecretStr | None:
        schemes = ("redis://", "rediss://", "redis+socket://")
        if url and not url.get_secret_value().startswith(schemes):
            raise ValueError("expected redis://:PASSWORD@HOST:PORT/0")
        return url
