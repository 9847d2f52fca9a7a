"""What a `Reader` and its child send each other. Replies are JSON: the child is not trusted."""

import json
from dataclasses import astuple
from typing import IO

from detectllm.text.document import Extracted, Finding, Role, Stretch
from detectllm.text.refusal import Reason, Refusal

_LENGTH_BYTES = 4


def send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(_LENGTH_BYTES))
    pipe.write(message)
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes:
    """The next message. Raises `EOFError` when the other side has gone."""
    return _exactly(pipe, int.from_bytes(_exactly(pipe, _LENGTH_BYTES)))


def dump(result: Extracted | Refusal) -> bytes:
    if isinstance(result, Refusal):
        return json.dumps({"refusal": [result.reason, result.message]}).encode()
    return json.dumps({"extracted": astuple(result)}).encode()


def load(message: bytes) -> Extracted:
    """The reverse of `dump`, but a `Refusal` is raised."""
    reply = json.loads(message)
    if "refusal" in reply:
        reason, sentence = reply["refusal"]
        raise Refusal(Reason(reason), sentence)
    text, format_, marked, findings = reply["extracted"]
    return Extracted(
        text,
        format_,
        tuple(Stretch(start, end, Role(role)) for start, end, role in marked),
        tuple(
            Finding(kind, sentence, count, tuple(map(tuple, spans)))
            for kind, sentence, count, spans in findings
        ),
    )


def _exactly(pipe: IO[bytes], size: int) -> bytes:
    data = pipe.read(size)
    if len(data) < size:
        raise EOFError
    return data
