"""Finds the row of column names among titles, export details and units."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse, pairwise, zip_longest
from pathlib import Path
from typing import Any

from raterfuse.errors import InputError
from raterfuse.formats.containers import cells
from raterfuse.formats.containers.time_headers import time_rank, times_in

HEAD_ROWS = 300  # the header must be among a file's first rows

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    names: list[str]  # empty where a column has none
    units: list[str]
    top: int  # the first row of the header
    body: int  # the first row of data


def find_header(rows: Sequence[Row]) -> Header:
    """The header of a table that starts with `rows`.

    >>> find_header([["My study"], [], ["time", "1", "2"], ["s", "", ""], ["0", "3", "4"]])
    Header(names=['time', '1', '2'], units=['s', '', ''], top=2, body=4)
    """
    filled = [index for index, row in enumerate(rows) if (row and row[0][:1].isalnum()) or not is_filler(row)]
    if not filled:
        return Header([], [], 0, 0)
    numeric = _numeric_columns([rows[index] for index in filled[len(filled) // 2 :][-20:]])
    width = max(_width(rows[index]) for index in filled[-20:])
    first = _first_of_data(rows, filled, numeric, width)
    below = [rows[index] for index in filled[1:]] if first == filled[0] else []
    if below and (_numbers_columns(rows[first], below) or _lists_times(rows[first], below)):
        return Header([cells.label(cell) for cell in rows[first]], [], first, first + 1)
    above = [index for index in filled if index < first and _covers(rows[index], width)]
    if not above:
        return Header([], [], first, first)
    # In a table of text alone, every row could be the header, and the first full one is.
    top = max(above, key=lambda index: (*_merit(rows[index]), index) if numeric else (_width(rows[index]),))
    if top + 1 in above and _repeated(rows[top]) and _merit(rows[top + 1])[1] >= _merit(rows[top])[1]:
        top += 1  # it names groups of columns
    groups = rows[top - 1] if top else []
    names, units, body = [cells.label(cell) for cell in rows[top]], [], top + 1
    for index in (index for index in filled if top < index < first and numeric):
        row = [cells.label(cell) for cell in rows[index]]
        if any(map(cells.is_numeric, row)):
            break
        if _is_units(row):
            units = row
        elif any(cell and not name for cell, name in zip(row, names, strict=False)):  # merged cells above
            groups = names
            names = [cell or name for cell, name in zip(row, names + [""] * len(row), strict=False)]
        elif _width(row) == 1 and time_rank(row[0]):  # pandas names a pivot's index in a row of its own
            names[0] = row[0]
        else:
            break
        body = index + 1
    while body < len(rows) and is_filler(rows[body]):
        body += 1
    return Header(_with_groups(names, groups), units, top, body)


def name_columns(
    path: Path, header: Header, columns: Sequence[Any], rows: Sequence[Sequence[str]]
) -> dict[str, Any]:
    """The fields of a `Table` that its header gives."""
    named: dict[str, Any] = {}
    unnamed, units, apart = set(), {}, False
    for index, (column, name, unit) in enumerate(zip_longest(columns, header.names, header.units)):
        if column is None or (not name and column.null_count == len(column)):
            apart = bool(named)
            continue
        if not name or (apart and _is_side_note(column)):
            unnamed.add(name := f"column {index + 1}")
        if name in named and time_rank(name) and column.equals(named[name]):
            continue  # each rater's columns were pasted with their times
        if name in named:
            raise InputError(f"{path}, line {header.top + 1}: two columns are called {name!r}. Rename one.")
        named[name], units[name] = column, unit or ""
    return {"columns": named, "unnamed": frozenset(unnamed), "units": units, "preamble": rows[: header.top]}


def is_filler(row: Row) -> bool:
    """Whether a row is empty, a rule such as CARMA's ``%%%%%%``, or a code fence."""
    text = "".join(row).strip()
    return not text.strip(" %\x1a") or text.startswith("```")


def _first_of_data(rows: Sequence[Row], filled: list[int], numeric: set[int], width: int) -> int:
    first = next((index for index in filled if _is_data(rows[index], numeric, width)), len(rows))
    if numeric and not any(time_rank(cell) for index in filled if index < first for cell in rows[index]):
        # Details may be a small table of their own, such as a participant's number and age.
        later = (index for index in filled[:40] if index > first and _heads_times(rows[index], width))
        if (heading := next(later, None)) is not None:
            data = (index for index in filled if index > heading and _is_data(rows[index], numeric, width))
            first = next(data, first)
    return first


def _with_groups(names: list[str], above: Row) -> list[str]:
    """Tell repeated names apart by the row above them, in which a merged cell spans a group.

    >>> _with_groups(["t", "a", "b", "a", "b"], ["", "x", "", "y", ""])
    ['t', 'x/a', 'x/b', 'y/a', 'y/b']
    """
    if not (repeated := _repeated(names)):
        return names
    joined, group = [], ""
    for name, cell in zip(names, [*above, *[""] * len(names)], strict=False):
        group = cells.label(cell) or group
        if len(repeated) == 1:  # such as "rating", below each rater's name
            joined.append(group if name in repeated else name)
        else:
            joined.append(f"{group}/{name}" if name and group and not time_rank(name) else name)
    changed = [new for new, name in zip(joined, names, strict=True) if name in repeated]
    return joined if len(set(changed) - {""}) == len(changed) else names


def _repeated(row: Row) -> set[str]:
    return {
        name for name, count in Counter(row).items() if count > 1 and name.strip() and not time_rank(name)
    }


def _is_side_note(column: Any) -> bool:
    """Whether a column is filled only near the top of a long table, as a legend or a result beside it is."""
    rest = column[min(20, len(column) // 4) :]
    return bool(len(column) >= 20 and rest.null_count == len(rest))


def _numbers_columns(row: Row, below: Sequence[Row]) -> bool:
    """Whether a first row such as ``0,1,2`` or ``101,102,103`` counts columns, unlike the rows below."""
    counted = [cell.strip() for cell in (row if row[0].strip() else row[1:])]
    if len(below) < 20 or len(counted) < 2 or not all(map(str.isdecimal, counted)):
        return False
    if any(int(after) != int(before) + 1 for before, after in pairwise(counted)):
        return False
    cells_below, heads = [], []
    for head, *column in zip(row, *below, strict=False):
        values = [value for cell in column if (value := cells.number(cells.tidy(cell), None)) is not None]
        if not head.strip() and len(values) == len(column) and all(a < b for a, b in pairwise(values)):
            return True  # the corner above the times is empty
        if head.strip() and not all(a < b for a, b in pairwise(values)):
            cells_below += values
            heads.append(int(head))
    fractional = sum(value % 1 > 0 for value in cells_below) > 0.8 * len(cells_below)
    return bool(heads) and (fractional or min(heads) < min(cells_below) or max(heads) > max(cells_below))


def _lists_times(row: Row, below: Sequence[Row]) -> bool:
    """Whether a first row rises all along, as the times above a table with a series in each row do."""
    rising = [
        len(times_in(line).numbers) >= max(8, len(line) - 5) for line in (row, *below[:1]) if len(row) >= 8
    ]
    return rising == [True, False]


def _heads_times(row: Row, width: int) -> bool:
    return _width(row) >= width and not any(map(cells.is_numeric, row)) and _merit(row)[1] >= 3


def _width(row: Row) -> int:
    return len(row) - list(map(str.strip, row)).count("")


def _covers(row: Row, width: int) -> bool:
    return _width(row) >= min(width, 2)


def _numeric_columns(rows: Sequence[Row]) -> set[int]:
    columns = (list(filterfalse(cells.is_missing, column)) for column in zip_longest(*rows, fillvalue=""))
    return {
        n for n, filled in enumerate(columns) if 2 * sum(map(cells.is_numeric, filled)) >= len(filled) > 0
    }


def _is_data(row: Row, numeric: set[int], width: int) -> bool:
    found = [cell for column, cell in enumerate(row) if column in numeric and not cells.is_missing(cell)]
    full = len(row) >= width and (_width(row) > 1 or width == 1 or bool(row[0].strip()))
    return bool(found) and full and all(map(cells.is_numeric, found))


def _is_units(row: Row) -> bool:
    """Whether a row is like ``s, pts, pts``: a unit of time, no other name for time, and no number."""
    found = [cells.key(cell) for cell in row if cell.strip()]
    timed = any(unit in cells.TIME_UNITS or unit in ("mmss", "hhmmss") for unit in found)
    bracketed = all(cell.strip()[:1] in "([-" for cell in row)
    return bracketed or (timed and all(time_rank(cell) < 4 for cell in row))


def _merit(row: Row) -> tuple[bool, int, int, int]:
    texts = {cell.strip() for cell in row if cell.strip() and not cells.is_numeric(cell)}
    timed = max((time_rank(cell) for cell in texts if len(cells.words(cell)) <= 4), default=0)
    detail = any(cells.key(cell) == "timeofrating" or cell.endswith(":") for cell in texts)
    return not detail, min(timed, 4), _width(row), len(texts)
