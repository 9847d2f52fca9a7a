"""One thread owns the models, and batches the work of many tasks."""

import heapq
import itertools
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, TypeVar

Item = TypeVar("Item")
Output = TypeVar("Output")


@dataclass(order=True)
class _Request:
    priority: int
    arrival: int
    function: Callable[[Sequence[Any]], list[Any]] = field(compare=False)
    items: Sequence[Any] = field(compare=False)
    share: float = field(compare=False)
    outputs: Future[list[Any]] = field(compare=False, default_factory=Future)


class Device:
    def __init__(self) -> None:
        self._waiting: list[_Request] = []
        self._arrivals = itertools.count()
        self._changed = threading.Condition()
        threading.Thread(target=self._serve, name="device", daemon=True).start()

    def submit(
        self,
        function: Callable[[Sequence[Item]], list[Output]],
        items: Sequence[Item],
        *,
        priority: int,
        share: float,
    ) -> Future[list[Output]]:
        """`function(items)`, lowest `priority` first. `share` is how much of a batch they fill."""
        with self._changed:
            request = _Request(priority, next(self._arrivals), function, items, share)
            heapq.heappush(self._waiting, request)
            self._changed.notify()
        return request.outputs

    def _serve(self) -> None:
        while True:
            self._run(self._next_batch())

    def _next_batch(self) -> list[_Request]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting)
            batch = [heapq.heappop(self._waiting)]
            room = 1 - batch[0].share
            while self._waiting and self._waiting[0].function == batch[0].function:
                if (room := room - self._waiting[0].share) < 0:
                    break
                batch.append(heapq.heappop(self._waiting))
            return batch

    def _run(self, batch: list[_Request]) -> None:
        try:
            outputs = iter(batch[0].function([item for each in batch for item in each.items]))
        except Exception as error:
            if len(batch) == 1:
                batch[0].outputs.set_exception(error)
                return
        else:
            for request in batch:
                request.outputs.set_result(list(itertools.islice(outputs, len(request.items))))
            return
        # Alone, only the request at fault fails. By now its traceback has let go of the tensors.
        for request in batch:
            self._run([request])
