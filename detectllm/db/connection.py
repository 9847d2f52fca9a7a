"""Connecting to Postgres, and keeping its schema current."""

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Engine, create_engine
from sqlalchemy.exc import OperationalError


def connect(url: URL) -> Engine:
    return create_engine(
        url.set(drivername="postgresql+psycopg"),
        pool_pre_ping=True,
        hide_parameters=True,  # they hold students' text
        connect_args={"connect_timeout": 5},
    )


def is_outage(error: BaseException) -> bool:
    """Whether Postgres is away, as opposed to refusing this one statement."""
    return isinstance(error, OperationalError) and (
        error.connection_invalidated or error.statement is None
    )


def alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", "migrations:.")
    return config


def migrate(engine: Engine) -> None:
    config = alembic_config()
    config.attributes["engine"] = engine
    command.upgrade(config, "head")


def is_migrated(engine: Engine) -> bool:
    with engine.connect() as connection:
        revision = MigrationContext.configure(connection).get_current_revision()
    return revision == ScriptDirectory.from_config(alembic_config()).get_current_head()
