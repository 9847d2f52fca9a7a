"""A private Postgres and Redis. Each listens only on a Unix socket in its own folder."""

import os
import pwd
import shutil
import signal
from pathlib import Path
from typing import Any

from detectllm.local.addresses import DATABASE_USER, REDIS_SOCKET
from detectllm.local.home import folder
from detectllm.local.process import Process
from detectllm.local.programs import programs

POSTGRES_OPTIONS = (
    "--listen_addresses=",
    "--port=5432",
    "--unix_socket_directories=.",
    "--unix_socket_permissions=0700",
    # An error's detail and statement can quote a student's text.
    "--log_error_verbosity=terse",
    "--log_min_error_statement=panic",
)


def postgres(home: Path) -> Process:
    data = home / "postgres"
    if not data.exists():
        _create_cluster(data)
    return _postgres_program(
        data, "postgres", *POSTGRES_OPTIONS, stop_signal=signal.SIGINT, patience=60
    )


def redis(home: Path) -> Process:
    """Nothing is saved: lost messages are sent again from Postgres."""
    options = ["--port", "0", "--unixsocket", REDIS_SOCKET, "--unixsocketperm", "700", "--save", ""]
    return Process(
        "Redis",
        [programs() / "redis-server", *options],
        log=home / "redis.log",
        cwd=folder(home / "redis"),
    )


def _create_cluster(data: Path) -> None:
    draft = data.with_suffix(".new")  # an interrupted first start leaves no half-made cluster
    shutil.rmtree(draft, ignore_errors=True)
    options = (f"--username={DATABASE_USER}", "--auth=trust", "--encoding=UTF8", "--locale=C")
    unicode_case = ("--locale-provider=builtin", "--builtin-locale=C.UTF-8")
    with _postgres_program(folder(draft), "initdb", *options, *unicode_case) as initdb:
        if initdb.child.wait():
            raise initdb.failure()
    draft.rename(data)


def _postgres_program(data: Path, program: str, *arguments: str, **options: Any) -> Process:
    path = str(data)
    if os.geteuid() == 0:
        # Postgres refuses to run as root, and `nobody` may be unable to enter the folders above
        # the data. The child enters it while still root, and names it through /proc.
        nobody = pwd.getpwnam("nobody")
        os.chown(data, nobody.pw_uid, nobody.pw_gid)
        options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        path = "/proc/self/cwd"
    return Process(
        "Postgres",
        [programs() / program, "-D", path, *arguments],
        log=data.parent / "postgres.log",
        cwd=data,
        env={"LC_ALL": "C"},
        **options,
    )
