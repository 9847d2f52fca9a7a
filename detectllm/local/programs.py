"""Postgres and Redis from conda-forge, installed once for each user."""

import asyncio
import fcntl
import logging
import os
from pathlib import Path

import rattler

from detectllm.errors import SetupError

log = logging.getLogger(__name__)

# A data folder can be read only by the major version that made it.
POSTGRES, REDIS = 18, 8


def programs() -> Path:
    """The folder that holds `postgres`, `initdb` and `redis-server`."""
    # Root runs Postgres as `nobody`, who cannot enter root's home.
    caches = "/var/cache" if os.geteuid() == 0 else os.getenv("XDG_CACHE_HOME") or "~/.cache"
    cache = Path(caches).expanduser() / "detectllm"
    prefix = cache / f"postgres{POSTGRES}-redis{REDIS}"
    if not (prefix / "complete").exists():
        log.info("Installing Postgres and Redis from conda-forge into %s", cache)
        umask = os.umask(0o022)
        try:
            asyncio.run(_install(prefix, cache))
        except Exception as error:  # rattler's errors share no base class
            raise SetupError(
                f"Cannot install Postgres and Redis ({str(error).partition(chr(10))[0]}). "
                "Check the network, or set DETECTLLM_DATABASE_URL and DETECTLLM_REDIS_URL."
            ) from None
        finally:
            os.umask(umask)
    return prefix / "bin"


async def _install(prefix: Path, cache: Path) -> None:
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        records = await rattler.solve(
            ["conda-forge"],
            [f"postgresql {POSTGRES}.*", f"redis-server {REDIS}.*"],
            gateway=rattler.Gateway(cache_dir=cache / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=False)
        (prefix / "complete").touch()
