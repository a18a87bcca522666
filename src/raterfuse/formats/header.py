"""Finds the row of column names among titles, export details and units."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

from raterfuse.errors import InputError
from raterfuse.formats import cells
from raterfuse.formats.vocabulary import time_rank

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
    first = next((index for index in filled if _is_data(rows[index], numeric, width)), len(rows))
    above = [index for index in filled if index < first and _covers(rows[index], width)]
    if not above:
        return Header([], [], first, first)
    # In a table of text alone, every row could be the header, and the first full one is.
    top = max(above, key=lambda index: (*_merit(rows[index]), index) if numeric else (_width(rows[index]),))
    names, units, body = [cells.label(cell) for cell in rows[top]], [], top + 1
    for index in (index for index in filled if top < index < first and numeric):
        row = [cells.label(cell) for cell in rows[index]]
        if any(map(cells.is_numeric, row)):
            break
        if _is_units(row):
            units = row
        elif any(cell and not name for cell, name in zip(row, names, strict=False)):  # merged cells above
            names = [cell or name for cell, name in zip(row, names + [""] * len(row), strict=False)]
        else:
            break
        body = index + 1
    while body < len(rows) and is_filler(rows[body]):
        body += 1
    return Header(names, units, top, body)


def name_columns(
    path: Path, header: Header, columns: Sequence[Any], rows: Sequence[Sequence[str]]
) -> dict[str, Any]:
    """The fields of a `Table` that its header gives."""
    named, unnamed, units = {}, set(), {}
    for index, (column, name, unit) in enumerate(zip_longest(columns, header.names, header.units)):
        if column is None or (not name and column.null_count == len(column)):
            continue
        if not name:
            unnamed.add(name := f"column {index + 1}")
        if name in named:
            raise InputError(f"{path}, line {header.top + 1}: two columns are called {name!r}. Rename one.")
        named[name], units[name] = column, unit or ""
    return {"columns": named, "unnamed": frozenset(unnamed), "units": units, "preamble": rows[: header.top]}


def is_filler(row: Row) -> bool:
    """Whether a row is empty, a rule such as CARMA's ``%%%%%%``, or a code fence."""
    text = "".join(row).strip()
    return not text.strip(" %\x1a") or text.startswith("```")


def _width(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _covers(row: Row, width: int) -> bool:
    return _width(row) >= min(width, 2)


def _numeric_columns(rows: Sequence[Row]) -> set[int]:
    votes: dict[int, int] = {}
    for row in rows:
        for column, cell in enumerate(row):
            if not cells.is_missing(cell):
                votes[column] = votes.get(column, 0) + (1 if cells.is_numeric(cell) else -1)
    return {column for column, lead in votes.items() if lead >= 0}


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
