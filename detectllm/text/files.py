"""The files that a list of paths stands for: folders are walked, and ZIPs opened."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from detectllm.text import limits
from detectllm.text.document import Extracted
from detectllm.text.formats import Member, Reader, refusals, unpack
from detectllm.text.formats.archive import LITTER
from detectllm.text.formats.plain import storable
from detectllm.text.refusal import Reason, Refusal

StrPath = str | os.PathLike[str]


def read_paths(paths: Iterable[StrPath]) -> Iterator[Member]:
    """At least one member for each path, in order. One that cannot be read carries its reason."""
    for path in (os.fspath(each) for each in paths):
        found = False
        for member in _read(path):
            found = True
            yield member
        if not found:
            yield _unreadable(path, "This folder holds no files.")


def read_member(reader: Reader, member: Member) -> Extracted:
    """Raises `Refusal`."""
    if member.refusal:
        raise member.refusal
    return reader.extract(member.data)


def _read(path: str) -> Iterator[Member]:
    try:
        if Path(path).is_dir():
            yield from _walk(Path(path))
            return
        with Path(path).open("rb") as file:
            too_big = os.fstat(file.fileno()).st_size > limits.MAX_ARCHIVE_BYTES
            data = b"" if too_big else file.read(limits.MAX_ARCHIVE_BYTES + 1)
    except OSError as error:
        yield _unreadable(path, f"This path cannot be read: {error.strerror}.")
        return
    name = storable(path)
    yield from [Member(name, b"", refusals.too_big())] if too_big else unpack(name, data)


def _walk(folder: Path) -> Iterator[Member]:
    for path in sorted(folder.iterdir()):
        is_folder = path.is_dir()
        if path.name.startswith(".") or LITTER.search(path.name + "/" * is_folder):
            continue
        if is_folder and path.is_symlink():  # it could lead in a circle
            yield _unreadable(str(path), "A link to a folder is not followed. Name it by itself.")
        elif path.is_fifo() or path.is_char_device():  # reading it could block for ever
            yield _unreadable(str(path), "This is a pipe or a device, not a file.")
        else:
            yield from _read(str(path))


def _unreadable(path: str, message: str) -> Member:
    return Member(storable(path), b"", Refusal(Reason.UNREADABLE, message))
