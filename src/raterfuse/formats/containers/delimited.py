"""Text tables: CSV with any separator, and ARFF."""

import codecs
import csv
import io
import mmap
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from raterfuse.errors import InputError, require
from raterfuse.formats.containers import cells, csv_rows, time_headers
from raterfuse.formats.containers.header_row import HEAD_ROWS, Header, find_header, is_filler, name_columns
from raterfuse.formats.containers.table import AGAIN, NAMES, NoRows
from raterfuse.formats.containers.time_headers import time_rank

_SEPARATORS = "\t;|,"  # a tie goes to the earlier, since "0,5;1,5" splits evenly both ways
_HEAD_BYTES = 2**21
_PROBES = 24  # rows that show a table's shape
_QUOTED = re.compile(r'"[^"]*"')
_WHOLE = re.compile(r"\s*-?(0|[1-9]\d*)\s*", re.A)


def read_text(
    path: Path,
    data: Any,
    encoding: str | None,
    decimal: str,
    as_text: Callable[[str], bool],
    mend: Callable[[Any], Any],
) -> dict[str, Any]:
    """The fields of a `Table`. See `files.read_tables`."""
    notes = tuple[str, ...]()
    if encoding or np.frombuffer(data, np.uint8).max(initial=0) > 127:
        from bs4 import UnicodeDammit

        try:
            given = [codecs.lookup(encoding).name] if encoding else []
        except LookupError:
            raise InputError(f"There is no encoding {encoding!r}; try data.encoding=cp1252.") from None
        text = UnicodeDammit(data[:], user_encodings=[*given, "utf-8", "windows-1252"])
        data = (text.unicode_markup or "").encode()
        if not (used := text.original_encoding or "").startswith("utf"):
            notes = (f"Text was read as {used}; if names look wrong, set data.encoding.",)
    require(data[:_HEAD_BYTES].strip(), f"{path} is empty. {AGAIN}")
    data = mend(data)
    head = _lines(data)
    if "@" in (joined := "".join(head)) and re.search(r"(?i)[\r\n]@attribute", joined):
        return _arff(path, data) | {"notes": notes}
    separator = _separator(head)
    if spaced := separator == " ":
        data = re.sub(rb"(?m)^# +(?=.*\n *-?\d)", b"", data, count=1)  # NumPy's header
        data, separator = re.sub(rb" +", b"\t", re.sub(rb"(?m)^ +| +(?=\r?$)", b"", data)), "\t"
        head = _lines(data)
    if f'{separator} "' in "".join(head):  # Arrow takes a quote only right after the separator
        data = data[:].replace(f'{separator} "'.encode(), f'{separator}"'.encode())
    reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
    try:
        rows = list(reader)
    except csv.Error:
        raise InputError(
            f"{path}, line {reader.line_num}: a quote is not closed, or this is no table."
        ) from None
    ends: Sequence[int] = range(1, len(rows) + 1)
    if len(rows) < len(head):  # a quoted cell has several lines
        reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
        ends = [reader.line_num for _ in reader]
    commented = "#" in joined or "%" in joined
    header = find_header([[] if _is_comment(row) else row for row in rows] if commented else rows)
    if header.body >= len(rows):
        raise NoRows(f"{path} has no rows of data. {AGAIN}")
    start = ends[header.body - 1] if header.body else 0
    spread = rows[header.body :: (len(rows) - header.body) // _PROBES + 1]
    probes = [row for row in spread if not is_filler(row) and not _is_comment(row)]
    widths = Counter(map(len, probes))
    width = widths.most_common(1)[0][0] if widths else len(header.names)
    width = max(map(len, rows)) if width > max(20, len(rows)) else width
    if header.names and _has_row_names(
        header.names, rows[header.body :], head[ends[header.top] - 1], separator
    ):
        header = replace(header, names=["", *header.names])
    named = max((index + 1 for index, name in enumerate(header.names) if name), default=0)
    kinds = _kinds(header.names, probes, max(width, named), decimal, as_text)
    if len(kinds) > 20 and (len(kinds) > len(rows) or time_headers.times_in(header.names).unit):
        data = _padded(data, start, len(kinds), separator)  # a row is a series, which ends where it will
    columns, lines = csv_rows.read_body(path, data, start, kinds, separator, ragged=not spaced)
    if header.names and len(columns) > len(header.names) and columns[-1].null_count < len(lines):
        raise InputError(
            f"{path}, line {start + 1}: the rows have {len(columns)} cells but the header has "
            f"{len(header.names)}. Name every column; with decimal commas, separate cells by semicolons."
        )
    if len(lines) > 10 and _ends_inside_a_number(data, separator):
        raise InputError(
            f"{path}, line {lines[-1]}: the file seems cut off inside its last cell. "
            "Copy it again or, if it is whole, end the line with a line break."
        )
    return name_columns(path, header, columns, rows) | {
        "lines": lines,
        "notes": notes,
        "separator": separator,
    }


def content(path: Path) -> Any:
    """A file's bytes. A large one is mapped, since copying it would cost a third as much as parsing it."""
    with path.open("rb") as file:
        large = path.stat().st_size > csv_rows.BLOCK_BYTES
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if large else file.read()


def _padded(data: Any, start: int, width: int, separator: str) -> bytes:
    mark, lines = separator.encode(), data[:].splitlines(keepends=True)
    ended = (line for line in lines[start:] if line.endswith((b"\n", b"\r")))  # a cut-off line stays short
    whole = [line.rstrip(b"\r\n") + mark * (width - 1 - line.count(mark)) + b"\n" for line in ended]
    return b"".join([*lines[:start], *whole, *lines[start + len(whole) :]])


def _lines(data: bytes) -> list[str]:
    piece = data[:_HEAD_BYTES]
    lines = list(islice(io.TextIOWrapper(io.BytesIO(piece), "utf-8", "ignore", newline=""), HEAD_ROWS))
    return lines[:-1] if len(piece) < len(data) and 1 < len(lines) < HEAD_ROWS else lines


def _separator(lines: Sequence[str]) -> str:
    if stated := re.match(r'"?sep=(.)', lines[0], re.I):
        return stated[1]
    ends = [*lines[:_PROBES], *lines[_PROBES:][-2 * _PROBES :]]
    bare = [line.strip(" \r\n") for line in ends if line.strip()]
    bare = [_QUOTED.sub("q", line) for line in bare] if '"' in "".join(bare) else bare

    def evenness(separator: str) -> int:
        counts = [line.count(separator) for line in bare]
        return max(map(counts.count, {*counts} - {0}), default=0)

    whole = "".join(bare)
    most, _, best = max(
        (evenness(mark) if mark in whole else 0, -rank, mark) for rank, mark in enumerate(_SEPARATORS)
    )
    decimal_commas = best == "," and all(
        re.fullmatch(r"(-?\d+(,\d+)? +)+-?\d+(,\d+)?", line) for line in bare[-5:]
    )
    if 2 * most >= len(bare) and not decimal_commas:
        return best
    spaced = sum(
        len(parts := line.split()) > 1 and sum(map(cells.is_numeric, parts)) > 1 for line in bare[-20:]
    )
    return " " if 2 * spaced >= len(bare[-20:]) else best


def _ends_inside_a_number(data: bytes, separator: str) -> bool:
    """Whether the last line is unfinished, and its last cell has fewer decimals than each of those above."""
    if data[-1:] in (b"\n", b"\r"):
        return False
    *above, last = (
        line.rpartition(separator.encode())[2].strip() for line in data[-_HEAD_BYTES:].splitlines()[-11:]
    )
    if not all(cells.is_numeric(cell.decode(errors="replace")) for cell in above):
        return False
    # A program that drops trailing zeros shows it by varying the decimals, though not always in ten rows.
    decimals = [len(re.sub(rb"^[^.,]*", b"", cell)) for cell in (*above, last)]
    padded = any(cell.endswith(b"0") for cell in above) and len(set(decimals[:-1])) == 1
    return last in (b"", b"-") or last.endswith(b".") or (padded and decimals[-1] < decimals[0])


def _is_comment(row: Sequence[str]) -> bool:
    return len(row) == 1 and row[0].startswith(("#", "%"))


def _has_row_names(names: Sequence[str], rows: Sequence[Sequence[str]], line: str, separator: str) -> bool:
    """Whether the rows start with a count that the header leaves out, as R and pandas print them."""
    rows = rows[:10]
    if any(len(row) != len(names) + 1 for row in rows) or (separator == "," and not line.startswith('"')):
        return False
    counts, times = ([cells.number(cells.tidy(row[n]), None) for row in rows] for n in (0, 1))
    counted = counts in ([*range(len(rows))], [*range(1, len(rows) + 1)])
    rising = None not in times and (np.diff(np.array(times)) > 0).all()
    return counted and bool(rising or (not time_rank(names[0]) and all(row[-1] for row in rows)))


def _kinds(
    names: Sequence[str],
    probes: Sequence[Sequence[str]],
    width: int,
    decimal: str,
    as_text: Callable[[str], bool],
) -> list[Any]:
    """The type to try for each column: a number where the first rows leave no doubt about one."""
    columns = [{*column} - cells.BLANKS for column in zip_longest(*probes, fillvalue="")]
    proven = [cells.marks(column) for column in columns]
    pointed = decimal != "comma" and set().union(*proven) == {"point"}
    kinds = [pa.string()] * width
    for index, (name, column) in enumerate(zip_longest(names[:width], columns[:width])):
        if not column:
            continue
        if as_text(name or "") or not any(map(cells.is_numeric, column)):
            kinds[index] = NAMES if len(column) < len(probes) or as_text(name or "") else pa.string()
        elif all(map(_WHOLE.fullmatch, column)):
            kinds[index] = pa.float64() if pointed else pa.int64()
        elif pointed and proven[index] and all(map(cells.is_plain, column)):
            kinds[index] = pa.float64()
    return kinds


def _arff(path: Path, data: bytes) -> dict[str, Any]:
    marker = re.search(rb"(?im)^\s*@data\b", data)
    if marker is None:
        raise InputError(f"{path} is cut off before its @data line. {AGAIN}")
    head = data[: marker.end()].decode()
    names = [
        name.strip("'\"") for name in re.findall(r"""(?im)^\s*@attribute\s+('[^']*'|"[^"]*"|\S+)""", head)
    ]
    columns, lines = csv_rows.read_body(
        path, data, len(head.splitlines()), [pa.string()] * len(names), ",", quote="'"
    )
    return name_columns(path, Header(names, [], 0, 0), columns, []) | {"lines": lines}
