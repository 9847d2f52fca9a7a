"""A class's ZIP, one file at a time. Nothing is written to disk, so names are only labels."""

import re
import unicodedata
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from detectllm.text import limits
from detectllm.text.formats import refusals
from detectllm.text.formats.package import Package, too_many_members
from detectllm.text.formats.recognise import ZIP_SIGNATURES, unsupported
from detectllm.text.refusal import Reason, Refusal

LITTER = re.compile(
    r"(^|/)(__MACOSX/|\.git/|(\.DS_Store|Thumbs\.db|desktop\.ini|(~\$|\._|\.~lock\.)[^/]*)$)",
    re.IGNORECASE,
)
_PAGES_BUNDLE = re.compile(r"(.*?\.pages)/", re.IGNORECASE)
_UTF8_FLAG = 0x800


@dataclass(frozen=True, slots=True)
class Member:
    """One file to assess, or the reason why it cannot be."""

    name: str
    data: bytes
    refusal: Refusal | None = None


@dataclass(slots=True)
class _Budget:
    """What an archive and all those inside it may still unpack."""

    members: int
    size: int

    def spend(self, entries: list[zipfile.ZipInfo]) -> None:
        size = sum(e.file_size for e in entries if e.file_size <= limits.MAX_ARCHIVE_BYTES)
        if len(entries) > self.members:
            raise too_many_members()
        if size > self.size:
            raise _too_large(f"unpacks to more than {limits.MAX_UNPACKED_BYTES // limits.MB:,} MB")
        self.members -= len(entries)
        self.size -= size


def is_archive(data: bytes) -> bool:
    """Whether this is a ZIP of files that opens, and not a document that is stored as a ZIP."""
    with suppress(Refusal):
        return _open_archive(data) is not None
    return False


def unpack(name: str, data: bytes) -> Iterator[Member]:
    """The file itself or, of a ZIP, each file inside it. Always yields at least one `Member`."""
    return _unpack(name, data, _Budget(limits.MAX_MEMBERS, limits.MAX_UNPACKED_BYTES), depth=1)


def _unpack(name: str, data: bytes, budget: _Budget, depth: int) -> Iterator[Member]:
    try:
        archive = _open_archive(data)
        files = _admit(archive, len(data), budget, depth) if archive else []
    except Refusal as refusal:
        yield Member(name, data, refusal)
        return
    if archive is None:
        too_big = len(data) > limits.MAX_FILE_BYTES
        yield Member(name, b"", refusals.too_big()) if too_big else Member(name, data)
        return
    bundles = set()
    for path, entry in files:
        if bundle := _PAGES_BUNDLE.match(path):  # Pages can save a document as a folder
            if bundle[1] not in bundles:
                bundles.add(bundle[1])
                yield Member(f"{name}/{bundle[1]}", b"", unsupported("pages"))
            continue
        try:
            content = _read(archive, entry)
        except Refusal as refusal:
            yield Member(f"{name}/{path}", b"", refusal)
        else:
            yield from _unpack(f"{name}/{path}", content, budget, depth + 1)


def _open_archive(data: bytes) -> Package | None:
    if not data.startswith(ZIP_SIGNATURES):
        return None
    package = Package(data)
    return package if package.kind == "zip" else None


def _admit(
    archive: Package, size: int, budget: _Budget, depth: int
) -> list[tuple[str, zipfile.ZipInfo]]:
    """The files of an archive, once its directory shows that it is within the limits."""
    if size > limits.MAX_ARCHIVE_BYTES:
        raise _too_large(f"is over {limits.MAX_ARCHIVE_BYTES // limits.MB} MB")
    if depth > limits.MAX_ARCHIVE_DEPTH:
        raise Refusal(
            Reason.TOO_LARGE,
            f"ZIPs are opened {limits.MAX_ARCHIVE_DEPTH} levels deep, and this one lies deeper. "
            "Submit it by itself.",
        )
    named = ((_path(entry), entry) for entry in archive.entries)
    files = [(p, entry) for p, entry in named if not p.endswith("/") and not LITTER.search(p)]
    if not files:
        raise Refusal(Reason.TOO_SHORT, "This ZIP holds no files. Ask for it to be sent again.")
    budget.spend([entry for _, entry in files])
    return files


def _read(archive: Package, entry: zipfile.ZipInfo) -> bytes:
    if entry.file_size > limits.MAX_ARCHIVE_BYTES or (
        entry.file_size > limits.MAX_FILE_BYTES and archive.read(entry, 4) not in ZIP_SIGNATURES
    ):
        raise refusals.too_big()
    return archive.read(entry)


def _path(entry: zipfile.ZipInfo) -> str:
    path = entry.filename
    if not entry.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):  # macOS and Canvas write UTF-8 names without saying so
            path = path.encode("cp437").decode()
    return unicodedata.normalize("NFC", path.replace("\\", "/"))


def _too_large(cause: str) -> Refusal:
    return Refusal(
        Reason.TOO_LARGE, f"This ZIP {cause}, which is the limit. Split it into smaller ones."
    )
