"""In every worker: renewing its leases, and sweeping up lost work."""

import logging
import threading
from collections.abc import Callable, Collection

from detectllm.db.connection import is_outage
from detectllm.services import recovery
from detectllm.services.queues import UNREACHABLE, Queue
from worker.runtime import Runtime

log = logging.getLogger(__name__)

SWEEP_SECONDS = 2
BEATS_PER_LEASE = 4


class Upkeep:
    def __init__(self, runtime: Runtime, queues: Collection[Queue]) -> None:
        self._runtime = runtime
        self._context = runtime.context
        self._queues = queues
        self._stopped = threading.Event()

    def start(self) -> None:
        # Two threads, so that a frozen Redis cannot delay a heartbeat.
        beat = self._context.settings.lease_seconds / BEATS_PER_LEASE
        for job in ((self._heartbeat, beat), (self._sweep, SWEEP_SECONDS)):
            threading.Thread(target=self._repeat, args=job, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _heartbeat(self) -> None:
        if running := list(self._runtime.running):
            recovery.touch(self._context, running)

    def _sweep(self) -> None:
        self._context.queues.announce(self._queues)
        recovery.sweep(self._context)

    def _repeat(self, job: Callable[[], None], seconds: float) -> None:
        while True:
            try:
                job()
            except Exception as error:
                if is_outage(error):
                    log.warning("Waiting for Postgres")
                elif not isinstance(error, UNREACHABLE):  # Celery reports Redis itself
                    log.exception("Upkeep raised")
            if self._stopped.wait(seconds):
                return
