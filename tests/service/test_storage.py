"""The schema, and what stays out of logs and imports."""

import logging
import subprocess
import sys
from pathlib import Path

import pytest
from alembic import command
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from detectllm.db.connection import alembic_config, is_outage, migrate
from detectllm.errors import SetupError
from detectllm.services.logs import Discreet
from detectllm.settings.service import Settings
from tests.service.documents import essay
from tests.service.stack import environment


def test_the_migrations_build_what_the_models_describe(stack, capsys):
    config = alembic_config()
    config.stdout = sys.stdout
    config.attributes["engine"] = stack.context.engine
    command.check(config)
    assert "No new upgrade operations" in capsys.readouterr().out


def test_a_newer_versions_database_is_refused_in_one_line(stack):
    def stamp(revision):
        with stack.context.transaction() as session:
            change = "UPDATE alembic_version SET version_num = :to RETURNING old.version_num"
            return session.scalar(text(change), {"to": revision})

    current = stamp("9999")
    try:
        with pytest.raises(SetupError, match=r"^Cannot migrate.*9999.*$"):
            migrate(stack.context.engine)
    finally:
        stamp(current)


def test_logs_hold_no_text_and_no_token(stack, api):
    private = "Marmalade"
    api.finished(api.submit([(f"{private}.txt", f"{private} {essay()}")], author=private))
    with pytest.raises(DBAPIError) as refused, stack.context.transaction() as session:
        session.execute(text("INSERT INTO tokens (name) VALUES (:name)"), {"name": private})
    assert private in str(refused.value) and not is_outage(refused.value)

    record = logging.makeLogRecord({"exc_info": (refused.type, refused.value, refused.tb)})
    logs = Discreet().format(record) + stack.log.read_text() + stack.postgres.log.read_text()
    assert "IntegrityError" in logs and "violates not-null" in logs and "Accepted" in logs
    assert private not in logs
    assert api.headers["Authorization"].split()[1] not in logs


@pytest.mark.parametrize(
    ("modules", "heavy"),
    [
        ("web.wsgi, worker.celery, worker.tasks", {"torch", "transformers"}),
        ("detectllm.cli", {"torch", "sqlalchemy", "celery", "flask", "rattler"}),
    ],
)
def test_imports_stay_light(tmp_path, modules, heavy):
    command = [sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)"]
    loaded = subprocess.check_output(command, env=environment(home=tmp_path), text=True).split()
    assert not heavy & set(loaded)


def test_every_setting_is_documented():
    page = (Path(__file__).parents[2] / "docs" / "settings.md").read_text()
    assert [
        name for name in Settings.model_fields if f"`DETECTLLM_{name.upper()}`" not in page
    ] == []
