"""ZIP files: a class's archive, and the container of DOCX and ODT alike."""

import io
import struct
import zipfile
import zlib

from detectllm.text import limits
from detectllm.text.formats import refusals
from detectllm.text.formats.recognise import package_kind
from detectllm.text.refusal import Reason, Refusal

# All that `zipfile` lets out when it is given broken bytes.
_BROKEN = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    NotImplementedError,
    OSError,
    OverflowError,
    ValueError,
)
_PASSWORD_FLAG = 0x1
_ENTRY_SIGNATURE = b"PK\x01\x02"
# Folders, litter and the parts of uncompressed DOCX members all carry that signature too.
_ENTRIES_PER_MEMBER = 50


def too_many_members() -> Refusal:
    return Refusal(
        Reason.TOO_LARGE,
        f"This ZIP holds more than {limits.MAX_MEMBERS:,} files, which is the limit. "
        "Split it into smaller ones.",
    )


class Package:
    """An open ZIP that answers every fault with a `Refusal`."""

    def __init__(self, data: bytes) -> None:
        # `zipfile` builds an object for every entry before it can be asked how many there are.
        if data.count(_ENTRY_SIGNATURE) > limits.MAX_MEMBERS * _ENTRIES_PER_MEMBER:
            raise too_many_members()
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except _BROKEN:
            raise refusals.damaged("file") from None
        self.entries = self._zip.infolist()
        self.by_name = {entry.filename.replace("\\", "/"): entry for entry in self.entries}
        self.kind = package_kind(self.by_name, data[:128])

    def read(self, entry: zipfile.ZipInfo, size: int | None = None) -> bytes:
        """A member, or its first `size` bytes. Never more than the size that the ZIP states."""
        if entry.flag_bits & _PASSWORD_FLAG:
            raise refusals.encrypted("ZIP")
        # `zipfile` bounds what Deflate unpacks at a time, but not what bzip2 and LZMA do.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Refusal(
                Reason.UNSUPPORTED_TYPE,
                "This file is packed with an unusual compression method. "
                "Make the ZIP again with the standard one, Deflate.",
            )
        try:
            with self._zip.open(entry) as member:
                return member.read(entry.file_size if size is None else size)
        except _BROKEN:
            raise refusals.damaged("file") from None

    def has_pictures(self) -> bool:
        return any(name.startswith(("word/media/", "media/", "Pictures/")) for name in self.by_name)
