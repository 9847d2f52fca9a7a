"""Running heads, footers and page numbers."""

import re
from collections import defaultdict
from collections.abc import Iterator

from detectllm.text.document import Role
from detectllm.text.formats.pdf.layout import Body, Line, Page

Row = list[Line]

_BAND = 0.17  # of the page's height, at its top and at its bottom
_TOP_MARGIN = 60.0  # points
_MOST_ROWS = 3
_APART = 1.25  # times the pitch
_FAR_APART = 2.5
_FULL_LINE = 0.75
_NUMBER = r"(\d{1,4}|[ivx]{1,5})"
_PAGE_NUMBER = re.compile(
    rf"[-–—\[(| ]*((page|p\.) ?)?{_NUMBER}( ?(of|/) ?\d+)?[-–—\])| ]*(p ?a ?g ?e)?", re.IGNORECASE
)
_NUMBERED_NOTE = re.compile(r"\d{1,3}\.?\s?[A-Z]")
_PUNCTUATED = re.compile(r"[a-z]{3}[.!?] |[.,:!?]\W*\Z")
_VARYING = re.compile(r"[\d\s]+")


def remove_furniture(pages: list[Page], body: Body) -> None:
    edges = [(page, rows) for page in pages if page.lines for rows in _edges(page)]
    seen: dict[tuple[str, int], set[int]] = defaultdict(set)
    for page, rows in edges:
        for row in rows[:_MOST_ROWS]:
            for key in _keys(row) if _in_band(row, page) else ():
                seen[key].add(row[0].page)
    unwanted: set[Line] = set()
    for page, rows in edges:
        # A block of rows goes if it stands apart from the text; a row in the text, only by itself.
        pending: list[Line] = []
        for depth, row in enumerate(rows[:_MOST_ROWS]):
            if not _in_band(row, page):
                break
            inner = rows[depth + 1] if depth + 1 < len(rows) else None
            gap = abs(inner[0].y - row[0].y) / body.pitch if inner else _FAR_APART
            repeats = max((len(seen[key]) for key in _keys(row)), default=1)
            usual = repeats >= max(2, len(pages) / 3)
            if _is_marked(row) or (usual and not _is_full(row, body)):
                unwanted.update(pending, row)
            elif usual or (repeats > 1 and not (row[0].starts_lower or row[-1].ends_sentence)):
                pending += row
                if gap > _APART:
                    unwanted.update(pending)
            elif inner and _looks_like_furniture(row, inner, gap, body):
                unwanted.update(pending, row)
            else:
                break
    for page in pages:
        page.lines = [line for line in page.lines if line not in unwanted]
    if unwanted and len(pages) == 1 and pages[0].lines:
        # On a lone numbered page a running head looks just like a title, so it stays, as one.
        top = next(_edges(pages[0]))[0]
        if not (_is_full(top, body) or top[0].starts_lower or _PUNCTUATED.search(top[-1].text)):
            for line in top:
                line.role = Role.TITLE


def _edges(page: Page) -> Iterator[list[Row]]:
    """The page's rows from the top down, and then from the bottom up."""
    rows: list[Row] = []
    for line in sorted(page.lines, key=lambda line: line.y):
        if rows and rows[-1][0].beside(line):
            rows[-1].append(line)
        else:
            rows.append([line])
    for row in rows:
        row.sort(key=lambda line: line.left)
    yield rows
    yield rows[::-1]


def _in_band(row: Row, page: Page) -> bool:
    return min(row[0].y, page.height - row[0].y) < _BAND * page.height


def _keys(row: Row) -> set[tuple[str, int]]:
    """What rows on two pages share if they say the same, but for numbers, at about one height."""
    if _opens_with_mark(row):  # "Ibid., 12." may well end several pages
        return set()
    text = _VARYING.sub("", "".join(line.text for line in row))
    return {(text, round(row[0].y / 2) + step) for step in (0, 1)}


def _opens_with_mark(row: Row) -> bool:
    return row[0].runs[0][1].raised


def _is_marked(row: Row) -> bool:
    text = " ".join(line.text for line in row)
    return all(line.artifact for line in row) or bool(_PAGE_NUMBER.fullmatch(text))


def _is_full(row: Row, body: Body) -> bool:
    """Justification may have stretched a line's spaces until it is several pieces."""
    inked = sum(line.right - line.left for line in row if not body.smaller(line))
    return inked > _FULL_LINE * body.width


def _looks_like_furniture(row: Row, inner: Row, gap: float, body: Body) -> bool:
    """For a row that no other page repeats, as in a file of one page."""
    first, last = row[0], row[-1]
    numbered = re.search(rf"(?<![\w.,]){first.page + 1}( ?(of|/) ?\d+)?\Z", last.text)
    if _opens_with_mark(row) or first.size > body.size:
        return False
    if all(map(body.smaller, row)):
        is_note = first.y > inner[0].y and _NUMBERED_NOTE.match(first.text)
        return gap > _APART and not (last.ends_sentence or is_note)
    if _is_full(row, body):
        return bool(numbered) and gap > _FAR_APART
    if numbered and not first.starts_lower and not first.bold:
        return True
    if last.ends_sentence or first.starts_lower:
        return False
    if first.y > inner[0].y:
        return gap > _FAR_APART
    return first.page > 0 and gap > _APART and (inner[0].starts_lower or first.y < _TOP_MARGIN)
