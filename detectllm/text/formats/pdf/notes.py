"""Footnotes and endnotes, which would otherwise break into the middle of a sentence."""

import re

from detectllm.text.formats.pdf.layout import Body, Line, Page

_MARK = re.compile(r"\d{1,3}(?!\d)|[*∗†‡]|[ivx]{1,4}(?=[\s.A-Z])")
_APART = 1.3  # times the pitch
_RULE_REACH = 3.5  # ems


def take_notes(pages: list[Page], body: Body) -> list[list[Line]]:
    """Removes the notes from the pages, and returns the lines of each."""
    notes: list[list[Line]] = []
    cited: set[str] = set()
    runs_over = False
    for page in pages:
        cited.update(
            text.strip() for line in page.lines for text, style in line.runs[1:] if style.raised
        )
        found: list[Line] = []
        for column in _columns(page.lines):
            start = _start_of_notes(column, page, body, cited, runs_over=runs_over or bool(found))
            found += column[start:]
        for line in found:
            if (mark := _mark(line)) in cited or not notes:
                cited.discard(mark)
                notes.append([])
                text, style = line.runs[0]
                line.runs[0] = text.removeprefix(mark).lstrip(". \t"), style
            notes[-1].append(line)
        taken = set(found)
        page.lines = [line for line in page.lines if line not in taken]
        runs_over = bool(found)
    return notes


def _columns(lines: list[Line]) -> list[list[Line]]:
    """Runs of lines that go down the page."""
    columns: list[list[Line]] = []
    for line in lines:
        if not columns or line.y < columns[-1][-1].y - line.size:
            columns.append([])
        columns[-1].append(line)
    return columns


def _start_of_notes(
    column: list[Line], page: Page, body: Body, cited: set[str], *, runs_over: bool
) -> int:
    small_from = len(column)
    while small_from and body.smaller(column[small_from - 1]):
        small_from -= 1
    for index, line in enumerate(column):
        small, opens = index >= small_from, _mark(line) in cited
        if not (opens or (small and runs_over)):
            continue
        above = column[index - 1] if index else None
        apart = above is None or line.y - above.y > _APART * body.pitch
        raised = line.runs[0][1].raised
        ruled = _is_ruled_off(line, above, page)
        if ruled or (opens and (small or (raised and apart))):
            return index
    return len(column)


def _mark(line: Line) -> str:
    found = _MARK.match("".join(text for text, _ in line.runs[:2]))
    return found[0] if found else ""


def _is_ruled_off(line: Line, above: Line | None, page: Page) -> bool:
    """Whether a rule lies above the line that is not the underlining of the line before."""
    highest = max(line.y - _RULE_REACH * line.size, above.y + above.size / 3 if above else 0)
    return any(
        highest < rule.top < line.y - line.size / 2 and rule.left <= line.left + 1 < rule.right
        for rule in page.rules
    )
