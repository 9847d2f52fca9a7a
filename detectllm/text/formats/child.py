"""The process in which a `Reader` parses files. It ends when its standard input closes."""

import os
import resource
import signal
import sys
import traceback
from contextlib import suppress

from detectllm.text.document import Extracted
from detectllm.text.formats import dispatch, refusals, wire
from detectllm.text.refusal import Refusal

OUT_OF_MEMORY = 3  # exit status


def serve(seconds: float, memory: int) -> None:
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing a library prints is taken for a reply
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump would hold a student's text
    with suppress(ValueError, OSError):  # macOS has no such cap, and a stricter one may be set
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    # Left to its default, this signal ends the process even in the middle of a C call.
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    try:
        wire.send(replies, b"")
        while True:
            data = wire.receive(requests)
            signal.setitimer(signal.ITIMER_PROF, seconds)
            wire.send(replies, wire.dump(_extract(data)))
    except (EOFError, BrokenPipeError):
        os._exit(0)
    except MemoryError:
        os._exit(OUT_OF_MEMORY)


def _extract(data: bytes) -> Extracted | Refusal:
    try:
        return dispatch.extract(data)
    except Refusal as refusal:
        return refusal
    except MemoryError:
        raise
    except Exception as error:
        # An exception's message may quote the file, so only its type and place are logged.
        place = traceback.extract_tb(error.__traceback__)[-1]
        print(f"{type(error).__name__} at {place.filename}:{place.lineno}", file=sys.stderr)
        return refusals.damaged("file")
