"""The refusals that several formats share."""

from detectllm.text import limits
from detectllm.text.document import Extracted
from detectllm.text.refusal import Reason, Refusal

_WORDS_BESIDE_A_SCAN = 30  # a name, a title, a scanner's stamp


def damaged(what: str) -> Refusal:
    return Refusal(
        Reason.DAMAGED,
        f"This {what} is damaged or was only partly uploaded. "
        "Ask for it to be saved and sent again.",
    )


def encrypted(what: str) -> Refusal:
    return Refusal(
        Reason.ENCRYPTED, f"This {what} is protected by a password. Ask for a copy without one."
    )


def scanned(what: str) -> Refusal:
    return Refusal(
        Reason.NO_TEXT_LAYER,
        f"This {what} holds pictures, such as a scan, in place of text. "
        "Ask for the document as it was typed.",
    )


def check_not_pictures(extracted: Extracted, what: str, has_pictures: bool) -> None:
    if (
        has_pictures
        and len(extracted.text.split(maxsplit=_WORDS_BESIDE_A_SCAN)) < _WORDS_BESIDE_A_SCAN
    ):
        raise scanned(what)


def too_long(limit: int, unit: str) -> Refusal:
    return Refusal(
        Reason.TOO_LARGE,
        f"This document has more than {limit:,} {unit}, which is the limit. Submit it in parts.",
    )


def too_big() -> Refusal:
    return Refusal(
        Reason.TOO_LARGE,
        f"This file is over the limit of {limits.MAX_FILE_BYTES // limits.MB} MB. "
        "Ask for a copy without its pictures.",
    )


def too_complex(cause: str) -> Refusal:
    return Refusal(
        Reason.TOO_LARGE,
        f"This file {cause}, which is the limit. Ask for its text in a new document.",
    )


def too_deep() -> Refusal:
    return too_complex(f"nests its content more than {limits.MAX_MARKUP_DEPTH} levels deep")
