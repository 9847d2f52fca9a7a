"""What one worker process holds: its models, and the leases of its running tasks."""

import logging
import time
from collections.abc import Callable, Collection
from typing import TypeVar

from celery.worker import state

from detectllm import engine
from detectllm.db.connection import is_outage
from detectllm.errors import SetupError
from detectllm.services import recovery, startup
from detectllm.services.context import Context
from detectllm.services.queues import Queue
from detectllm.text.formats import Reader
from worker.device import Device
from worker.shared import SharedPerturber, SharedScorer

log = logging.getLogger(__name__)
T = TypeVar("T")


class StepFailed(Exception):
    """Stands in for the real exception, whose message Celery would log and store."""


class Runtime:
    reader: Reader
    scorer: SharedScorer
    perturber: SharedPerturber

    def __init__(self, context: Context) -> None:
        self.context = context
        self.running: list[int] = []  # an analysis's id, once for each task that works on it

    def load(self, queues: Collection[Queue]) -> None:
        startup.require_schema(self.context)
        device = Device()
        if Queue.IO in queues:
            self.reader = Reader()
        if Queue.SCORE in queues:
            self.scorer = SharedScorer(self.context.settings, device)
        if Queue.PERTURB in queues:
            self.perturber = SharedPerturber(engine.load_perturber(self.context.settings), device)

    def work(self, analysis_id: int, step: Callable[[], T]) -> T:
        """Run an idempotent step under the analysis's lease. If it fails, the sweeper retries."""

        def leased() -> T:
            recovery.touch(self.context, [analysis_id])
            outcome = step()
            recovery.touch(self.context, [analysis_id])
            return outcome

        self.running.append(analysis_id)
        try:
            return _patiently(leased)
        except Exception as error:
            if isinstance(error, SetupError):
                fault = str(error)
                log.error("Analysis %d: %s", analysis_id, fault)
            else:
                fault = f"The worker raised {type(error).__name__}; its log says where."
                log.exception("Analysis %d raised", analysis_id)
        finally:
            self.running.remove(analysis_id)
        _patiently(lambda: recovery.note_fault(self.context, analysis_id, fault))
        raise StepFailed(f"Analysis {analysis_id}: {fault}")


def _patiently(step: Callable[[], T]) -> T:
    """Wait out a database outage, which would otherwise fail the whole backlog in seconds.

    A worker that has been told to stop waits no longer.
    """
    while True:
        try:
            return step()
        except Exception as error:
            if not is_outage(error) or state.should_stop is not None:
                raise
        time.sleep(1)
