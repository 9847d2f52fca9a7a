"""Whose work a file is, from the names that an LMS gives the files of a class export."""

import re

# Full Name_123_assignsubmission_file, as a folder or as the start of a file's name.
_MOODLE = re.compile(r"(?P<name>[^_]+)_(?P<id>\d+)_assignsubmission_[a-z]+(_.*)?")
# lastfirst[_LATE]_userid_attachmentid_name, or [LATE_]anon_id_... when marking is anonymous.
_CANVAS_TAIL = r"_(\d+_.+|text\.html|link\.html)"
_CANVAS = re.compile(rf"(?P<name>[^\W\d_][^\W_]*)(_LATE|_late)?_(?P<id>\d+){_CANVAS_TAIL}")
_CANVAS_ANONYMOUS = re.compile(rf"(LATE_)?(?P<name>anon)_(?P<id>[A-Za-z0-9]{{5}}){_CANVAS_TAIL}")
_DATE_OR_COUNTER = re.compile(r"0\d*|\d\d?|(19|20)\d\d(\d{4})?")


def student_of(member_name: str) -> str | None:
    """The student, as "name (id)", or None when the name does not clearly say.

    The LMS's id is kept because two students can share a name, and under anonymous marking all do.
    The outermost match wins: what lies inside a student's own ZIP is theirs.
    """
    for part in member_name.split("/"):
        found = _MOODLE.fullmatch(part) or _CANVAS_ANONYMOUS.fullmatch(part) or _canvas(part)
        if found:
            return f"{found['name'].strip()} ({found['id']})"
    return None


def _canvas(part: str) -> re.Match[str] | None:
    """Canvas's pattern, unless it is only a name such as essay_2026_03_final.docx."""
    found = _CANVAS.fullmatch(part)
    if not found or found["name"] != found["name"].lower():
        return None
    attachment = part[found.end("id") + 1 :].partition("_")[0]
    return None if _DATE_OR_COUNTER.fullmatch(attachment) else found
