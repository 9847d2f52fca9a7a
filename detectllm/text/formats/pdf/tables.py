"""Tables, found as rows of short stacks of lines that stand side by side."""

from itertools import count, groupby, pairwise

from detectllm.text.formats.flow import Cell
from detectllm.text.formats.pdf.layout import Body, Line, Page

_TALLEST_CELL = 7  # lines; anything taller is a column of text
_FEWEST_ROWS_OF_COLUMNS = 5
_WORDS_OF_RUNNING_LINE = 4
_LOOSEST_SPACE = 3.0  # ems

Stack = list[Line]
Row = list[Stack]


def mark_tables(pages: list[Page], body: Body) -> None:
    numbers = count()
    for page in pages:
        lines: list[Line] = []
        for side_by_side, group in groupby(_rows(page.lines, body), lambda row: len(row) > 1):
            rows = list(group)
            if side_by_side and _are_columns(rows):
                rows = [list(column) for column in zip(*rows, strict=True)]
            elif side_by_side and len(rows) > 1 and not _are_loose_lines(rows):
                _mark(rows, next(numbers))
            lines += [line for row in rows for stack in row for line in stack]
        page.lines = _rejoined(lines)


def _rejoined(lines: list[Line]) -> list[Line]:
    """Outside a table, a wide gap is only a tab or a stretched space."""
    whole: list[Line] = []
    for line in lines:
        last = whole[-1] if whole else None
        if last and not (last.cell or line.cell) and last.beside(line) and line.left > last.right:
            last.runs += [(" ", line.space), *line.runs]
            last.text, last.right = f"{last.text} {line.text}", line.right
            last.bold, last.mono = last.bold and line.bold, last.mono and line.mono
            last.last_hyphen_apart = line.last_hyphen_apart
        else:
            whole.append(line)
    return whole


def _mark(rows: list[Row], table: int) -> None:
    for y, row in enumerate(rows):
        for x, stack in enumerate(row):
            for line in stack:
                line.cell = Cell(table, y, x)


def _rows(lines: list[Line], body: Body) -> list[Row]:
    """Every line in its order. One that has nothing beside it is a row by itself."""
    rows: list[Row] = []
    for line in lines:
        if not rows:
            rows.append([[line]])
            continue
        row, last = rows[-1], rows[-1][-1][-1]
        if line.left > last.right and -line.size / 2 < last.y - line.y < _TALLEST_CELL * body.pitch:
            # Only now does it turn out that the lines before were the first cell of a row.
            while len(row) == 1 and len(rows) > 1 and _is_in_first_cell(rows[-2], row[0], line):
                row[0][:0] = rows.pop(-2)[0]
            row.append([line])
        elif len(row) > 1 and last.above(line) and line.left > row[-2][-1].right:
            row[-1].append(line)
        else:
            rows.append([[line]])
    return rows


def _is_in_first_cell(earlier: Row, cell: Stack, neighbour: Line) -> bool:
    line = earlier[0][0]
    # The neighbour may be centred on the cell, and so start as far below its top as above its end.
    centred = 0 if line.ends_sentence else max(cell[-1].y - neighbour.y, 0)
    reach = centred + line.size / 2
    return (
        len(earlier) == 1
        and line.right < neighbour.left
        and line.above(cell[0])
        and neighbour.y - line.y < reach
    )


def _are_columns(rows: list[Row]) -> bool:
    """Whether this is running text in columns, which a few programs draw straight across."""
    if len(rows) < _FEWEST_ROWS_OF_COLUMNS or len({len(row) for row in rows}) > 1:
        return False
    return all(
        2 * sum(_is_running(stack[0]) for stack in column) > len(rows)
        for column in zip(*rows, strict=True)
    )


def _are_loose_lines(rows: list[Row]) -> bool:
    """Whether the gaps are only the stretched spaces of justified text."""
    pairs = [(left[0], right[0]) for row in rows for left, right in pairwise(row)]
    narrow = all(right.left - left.right < _LOOSEST_SPACE * left.size for left, right in pairs)
    pieces = [stack[0] for row in rows for stack in row]
    return narrow and 2 * sum(piece.starts_lower for piece in pieces) >= len(pieces)


def _is_running(line: Line) -> bool:
    return line.starts_lower and len(line.text.split()) >= _WORDS_OF_RUNNING_LINE
