"""Runs the revisions in one transaction, one migrator at a time."""

from typing import Literal

from alembic import context
from alembic.autogenerate.api import AutogenContext
from sqlalchemy import Enum, text

from detectllm.db import Base
from detectllm.db.columns import Json, PackedStats
from detectllm.db.connection import connect
from detectllm.local.addresses import database_url
from detectllm.settings.service import Settings


def plain_type(kind: str, item: object, autogen: AutogenContext) -> str | Literal[False]:
    """A revision never imports the application's types, which change after it is written."""
    if isinstance(item, Json):
        autogen.imports.add("from sqlalchemy.dialects.postgresql import JSONB")
        return "JSONB()"
    if isinstance(item, Enum):
        return f"sa.String({item.length})"
    return "sa.LargeBinary()" if isinstance(item, PackedStats) else False


engine = context.config.attributes.get("engine") or connect(database_url(Settings.load()))

with engine.begin() as connection:
    connection.execute(text("SELECT pg_advisory_xact_lock(hashtext('detectllm.migrate'))"))
    # Waiting for a busy table would stall every query that queues behind us.
    connection.execute(text("SET LOCAL lock_timeout = '30s'"))
    context.configure(connection=connection, target_metadata=Base.metadata, render_item=plain_type)
    context.run_migrations()
