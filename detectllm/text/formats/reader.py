"""Parses files in a child process, so that one that hangs or crashes costs only itself."""

import json
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO, Self, cast

from detectllm.errors import SetupError
from detectllm.text import limits
from detectllm.text.document import Extracted
from detectllm.text.formats import refusals, wire
from detectllm.text.formats.child import OUT_OF_MEMORY
from detectllm.text.formats.dispatch import extract
from detectllm.text.formats.recognise import recognise

# A new interpreter: a fork would inherit torch and threads, and `multiprocessing` would run the
# caller's script again.
_START = (
    "import json, sys; sys.path[:], caps = json.loads(sys.argv[1]); "
    "from detectllm.text.formats.child import serve; serve(*caps)"
)
# The child limits its own CPU time. This is for one that is stuck without using any.
_WALL_SECONDS_PER_CPU_SECOND = 10
_STUCK = -signal.SIGALRM
_START_SECONDS = 120
_CRASHES = {-signal.SIGSEGV, -signal.SIGBUS, -signal.SIGILL, -signal.SIGFPE}
# PDFium aborts or traps when it is denied memory, and the kernel kills.
_EXHAUSTED = {OUT_OF_MEMORY, -signal.SIGABRT, -signal.SIGTRAP, -signal.SIGKILL}


class ReaderError(SetupError):
    """The parser's process could not run. The fault is ours, and the file can be tried again."""


class Reader:
    """`extract` under a cap on CPU seconds and memory. Threads may share one; they take turns."""

    def __init__(
        self, *, seconds: float = limits.PARSER_SECONDS, memory: int = limits.PARSER_MEMORY_BYTES
    ) -> None:
        self._seconds = seconds
        self._memory = memory
        self._lock = threading.Lock()
        self._child: _Child | None = None

    def extract(self, data: bytes) -> Extracted:
        """Raises `Refusal` for the file's faults, and `ReaderError` for ours."""
        if recognise(data) == "text":
            return extract(data)
        with self._lock:
            reply = self._ask(data)
            if isinstance(reply, int) and reply != -signal.SIGPROF:
                # A refusal is final, so the file is blamed only if it ends a fresh child too.
                reply = self._ask(data)
        if isinstance(reply, int):
            raise self._cause(reply)
        return wire.load(reply)

    def close(self) -> None:
        """Stops the child. A later `extract` starts another."""
        with self._lock:
            self._stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        self._stop()

    def _ask(self, data: bytes) -> bytes | int:
        """The child's reply, or the status with which it ended."""
        try:
            if self._child is None:
                self._child = _Child(self._seconds, self._memory)
                if isinstance(status := self._child.exchange(None, _START_SECONDS), int):
                    raise ReaderError(f"The document parser did not start (status {status}).")
            reply = self._child.exchange(data, self._seconds * _WALL_SECONDS_PER_CPU_SECOND)
        except BaseException:  # after Ctrl-C, too: the next file must not get this one's reply
            self._stop()
            raise
        if isinstance(reply, int):
            self._stop()
        return reply

    def _stop(self) -> None:
        if self._child is not None:
            self._child.stop()
            self._child = None

    def _cause(self, status: int) -> Exception:
        if status in (-signal.SIGPROF, _STUCK):
            return refusals.too_complex(f"takes more than {self._seconds:g} seconds to read")
        if status in _EXHAUSTED:
            return refusals.too_complex(
                f"needs more than {self._memory // limits.MB:,} MB of memory to read"
            )
        if status in _CRASHES:
            return refusals.damaged("file")
        return ReaderError(f"The document parser stopped (status {status}).")


class _Child:
    def __init__(self, seconds: float, memory: int) -> None:
        settings = json.dumps([[str(path) for path in sys.path], [seconds, memory]])
        try:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", _START, settings],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,  # Ctrl-C is for the parent to handle
            )
        except OSError as error:
            raise ReaderError(f"The document parser did not start: {error}") from error
        self._requests = cast(IO[bytes], self.process.stdin)
        self._replies = cast(IO[bytes], self.process.stdout)
        self._expired = False

    def exchange(self, request: bytes | None, seconds: float) -> bytes | int:
        watchdog = threading.Timer(seconds, self._expire)
        watchdog.daemon = True
        watchdog.start()
        try:
            if request is not None:
                wire.send(self._requests, request)
            return wire.receive(self._replies)
        except (EOFError, BrokenPipeError):
            status = self.process.wait()
            return _STUCK if self._expired else status
        finally:
            watchdog.cancel()

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self._replies.close()
        with suppress(BrokenPipeError):
            self._requests.close()

    def _expire(self) -> None:
        self._expired = True
        self.process.kill()
