"""Codes, as a teacher would say them."""

from detectllm.text.document import Role

STATES = {
    "queued": "Waiting",
    "running": "Analysing",
    "done": "Done",
    "failed": "Failed",
    "flagged": "Flagged",
    "not_flagged": "Not flagged",
    "not_assessed": "Not assessed",
}
ROLES = {
    Role.TITLE: "title block",
    Role.HEADING: "heading",
    Role.QUOTATION: "quotation",
    Role.TABLE: "table",
    Role.CODE: "code",
    Role.NOTE: "note",
    Role.REFERENCES: "references",
    Role.PROMPT: "assignment prompt",
    Role.OTHER_LANGUAGE: "not English",
    Role.REPEATED: "repeated",
}
SCORES = {"combined": "Combined score", "lrr": "Score (LRR)", "npr": "Score (NPR)"}
SIGNALS = {
    "style": "Style, as a chat model reads it",
    "predictability": "Predictable word choices",
    "binoculars": "Agreement of two models",
    "lrr": "LRR",
    "length": "Allowance for length",
}


def short_name(name: str | None) -> str:
    """A document's name without the ZIP and the folders that it came in."""
    return "Typed text" if name is None else name.rpartition("/")[2] or name


def folder(name: str | None) -> str:
    return (name or "").rpartition("/")[0]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
