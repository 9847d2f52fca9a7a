"""Logs that hold no student's text."""

import logging
import traceback
from typing import Any

from redis import RedisError


class Discreet(logging.Formatter):
    """Shows where an exception arose and its type. Its message could quote a document."""

    def formatException(self, ei: Any) -> str:
        kind, error, trace = ei
        frames = [] if isinstance(error, RedisError) else traceback.format_tb(trace)  # an outage
        return "".join(frames) + f"{kind.__module__}.{kind.__qualname__}"


def configure(part: str, level: int = logging.WARNING) -> None:
    """`level` is for libraries. Our own lines are logged from INFO."""
    handler = logging.StreamHandler()
    handler.setFormatter(Discreet(f"%(asctime)s {part} %(levelname)s %(message)s", "%F %T"))
    logging.basicConfig(level=level, handlers=[handler], force=True)
    for package in ("detectllm", "web", "worker"):
        logging.getLogger(package).setLevel(min(level, logging.INFO))
