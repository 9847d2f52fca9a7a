"""Where Postgres and Redis are: at their configured URLs, or on sockets in the home."""

import os
from functools import cache
from pathlib import Path
from urllib.parse import quote

from sqlalchemy import URL, make_url

from detectllm.local.home import folder
from detectllm.settings.service import Settings

DATABASE_USER = "detectllm"
REDIS_SOCKET = "redis.sock"
MAX_FOLDER_BYTES = 88  # a socket's whole path may have 103


def database_url(settings: Settings) -> URL:
    if settings.database_url:
        return make_url(settings.database_url.get_secret_value())
    host = _socket_folder(settings.home, "postgres")
    return URL.create(
        "postgresql", DATABASE_USER, database="postgres", query={"host": host, "port": "5432"}
    )


def redis_url(settings: Settings) -> str:
    if settings.redis_url:
        return settings.redis_url.get_secret_value()
    return f"redis+socket://{quote(_socket_folder(settings.home, 'redis'))}/{REDIS_SOCKET}"


@cache
def _socket_folder(home: Path, name: str) -> str:
    path = home / name
    # libpq reads a comma as the start of another host.
    if len(bytes(path)) <= MAX_FOLDER_BYTES and "," not in str(path):
        return str(path)
    return f"/proc/self/fd/{os.open(folder(home), os.O_RDONLY)}/{name}"
