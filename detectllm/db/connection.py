"""Connecting to Postgres, and keeping its schema current."""

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from alembic.util import CommandError
from sqlalchemy import URL, Engine, create_engine
from sqlalchemy.exc import DBAPIError, OperationalError

from detectllm.errors import SetupError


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
    try:
        command.upgrade(config, "head")
    except (CommandError, DBAPIError) as error:  # a newer version's database, or too few rights
        raise SetupError(f"Cannot migrate the database: {str(error).splitlines()[0]}") from None


def is_migrated(engine: Engine) -> bool:
    with engine.connect() as connection:
        revision = MigrationContext.configure(connection).get_current_revision()
    return revision == ScriptDirectory.from_config(alembic_config()).get_current_head()
