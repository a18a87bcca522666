"""Text tables: CSV with any separator, and ARFF."""

import codecs
import csv
import io
import mmap
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from raterfuse.errors import InputError, require
from raterfuse.formats import cells
from raterfuse.formats.account import plural
from raterfuse.formats.header import HEAD_ROWS, Header, find_header, is_filler, name_columns
from raterfuse.formats.table import AGAIN, NAMES, NO_TEXT, Codes, plain
from raterfuse.formats.vocabulary import is_key

MAX_COLUMNS = 20_000

_SEPARATORS = "\t;|,"  # a tie goes to the earlier, since "0,5;1,5" splits evenly both ways
_HEAD_BYTES = 2**21
_BLOCK_BYTES = 2**22
_PROBES = 24  # rows that show a table's shape
_WHOLE = re.compile(r"\s*-?(0|[1-9]\d*)\s*", re.A)


def read_text(path: Path, encoding: str | None, decimal: str) -> dict[str, Any]:
    """The fields of a `Table`."""
    data, notes = _content(path), tuple[str, ...]()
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
    require(
        4 * data[:40].count(0) < len(data[:40]) and not data[:4].startswith((b"%PDF", b"\x1f")),
        f"{path} is not a table, or is UTF-16 without a byte-order mark. {AGAIN}",
    )
    head = _lines(data)
    if re.search(r"(?i)[\r\n]@attribute", "".join(head)):
        return _arff(path, data) | {"notes": notes}
    separator = _separator(head)
    if separator == " ":
        data, separator = re.sub(rb" +", b"\t", re.sub(rb"(?m)^ +| +(?=\r?$)", b"", data)), "\t"
        head = _lines(data)
    if f'{separator} "' in "".join(head):  # Arrow takes a quote only right after the separator
        data = data[:].replace(f'{separator} "'.encode(), f'{separator}"'.encode())
    reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
    try:
        rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
    except csv.Error:
        raise InputError(
            f"{path}, line {reader.line_num}: a quote is not closed, or this is no table."
        ) from None
    header = find_header([[] if _is_comment(row) else row for row in rows])
    require(header.body < len(rows), f"{path} has no rows of data. {AGAIN}")
    start = ends[header.body - 1] if header.body else 0
    spread = rows[header.body :: (len(rows) - header.body) // _PROBES + 1]
    probes = [row for row in spread if not is_filler(row) and not _is_comment(row)]
    widths = Counter(map(len, probes))
    width = widths.most_common(1)[0][0] if widths else len(header.names)
    named = max((index + 1 for index, name in enumerate(header.names) if name), default=0)
    kinds = _kinds(header.names, probes, max(width, named), decimal)
    columns, lines = _body(path, data, start, kinds, separator)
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
    return name_columns(path, header, columns, rows) | {"lines": lines, "notes": notes}


def _content(path: Path) -> Any:
    """A file's bytes. A large one is mapped, since copying it would cost a third as much as parsing it."""
    with path.open("rb") as file:
        large = path.stat().st_size > _BLOCK_BYTES
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if large else file.read()


def _lines(data: bytes) -> list[str]:
    piece = data[:_HEAD_BYTES]
    lines = list(islice(io.TextIOWrapper(io.BytesIO(piece), "utf-8", "ignore", newline=""), HEAD_ROWS))
    return lines[:-1] if len(piece) < len(data) and 1 < len(lines) < HEAD_ROWS else lines


def _separator(lines: Sequence[str]) -> str:
    if stated := re.match(r'"?sep=(.)', lines[0], re.I):
        return stated[1]
    ends = [*lines[:_PROBES], *lines[_PROBES:][-2 * _PROBES :]]
    bare = [
        (re.sub(r'"[^"]*"', "q", line) if '"' in line else line).strip(" \r\n")
        for line in ends
        if line.strip()
    ]

    def evenness(separator: str) -> int:
        counts = Counter(line.count(separator) for line in bare if separator in line)
        return max(counts.values(), default=0)

    best = max(_SEPARATORS, key=evenness)
    if 2 * evenness(best) >= len(bare):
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


def _kinds(names: Sequence[str], probes: Sequence[Sequence[str]], width: int, decimal: str) -> list[Any]:
    """The type to try for each column: a number where the first rows leave no doubt about one."""
    columns = [
        {cell for cell in column if cell not in cells.BLANKS} for column in zip_longest(*probes, fillvalue="")
    ]
    proven = [cells.marks(column) for column in columns]
    pointed = decimal != "comma" and set().union(*proven) == {"point"}
    kinds = [pa.string()] * width
    for index, (name, column) in enumerate(zip_longest(names[:width], columns[:width])):
        if not column:
            continue
        if is_key(name or "") or not any(map(cells.is_numeric, column)):
            kinds[index] = NAMES if len(column) < len(probes) or is_key(name or "") else pa.string()
        elif all(map(_WHOLE.fullmatch, column)):
            kinds[index] = pa.float64() if pointed else pa.int64()
        elif pointed and proven[index] and all(map(cells.is_plain, column)):
            kinds[index] = pa.float64()
    return kinds


def _body(
    path: Path, data: bytes, start: int, kinds: Sequence[Any], separator: str, quote: str = '"'
) -> tuple[Any, Codes]:
    """The columns of the lines from `start` on, and the number of each row's line."""
    width, offset = len(kinds), 0
    require(width <= MAX_COLUMNS, f"{path} has over {MAX_COLUMNS} columns; put time down the rows.")
    for end in islice(re.finditer(rb"\r\n|\r|\n", data), start):
        offset = end.end()
    names, quoted = [str(index) for index in range(width)], data.find(quote.encode(), offset) >= 0
    skipped, uneven = [], []

    def handle(row: Any) -> str:
        if is_filler(row.text.split(separator)) or row.text.startswith(("#", "%")):
            skipped.append(row.number - 1)
            return "skip"
        uneven.append(row)
        return "error"

    def parse(types: Sequence[Any], handler: Any = None) -> Any:
        threads = not handler and len(data) > _BLOCK_BYTES  # with them, Arrow does not number the rows
        return pa.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[offset:]),
            pa.csv.ReadOptions(
                column_names=names, use_threads=threads, block_size=min(_BLOCK_BYTES, len(data) + 1)
            ),
            pa.csv.ParseOptions(
                delimiter=separator,
                quote_char=quote,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
                invalid_row_handler=handler,
            ),
            pa.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict(zip(names, types, strict=True)),
                null_values=sorted(cells.BLANKS),
            ),
        )

    body = None
    with suppress(pa.ArrowInvalid):  # an odd cell or line, which the careful reading explains
        body = parse(kinds)
    try:
        body = parse([pa.string()] * width, handle) if body is None else body
    except pa.ArrowInvalid:
        require(uneven, f"{path} has no rows of data, or a quote that is not closed. {AGAIN}")
        row = uneven[0]
        last = row.actual_columns < width and data[-_HEAD_BYTES:].rstrip().endswith(
            row.text.rstrip().encode()
        )
        raise InputError(
            f"{path}, line {start + row.number}: {row.text[:40]!r} has "
            f"{plural(row.actual_columns, 'cell')} where the table "
            f"has {width}. {'The file seems cut off; copy it again, or delete' if last else 'Mend'} the line."
        ) from None
    lines = np.arange(start + 1, start + 1 + body.num_rows + len(skipped), dtype=np.int32)
    lines = np.delete(lines, skipped) if skipped else lines
    if quoted and len(lines) and "\n" in str(body[-1][-1]) and data[:].count(quote.encode()) % 2:
        raise InputError(f"{path}, line {lines[-1]}: a quote is not closed. Close it, or remove it.")
    return [_empty_as_null(column) for column in body.unify_dictionaries().columns], lines


def _empty_as_null(column: Any) -> Any:
    """Arrow would do this while parsing, but then also to a rater called NA."""
    if column.type == NAMES and len(column) and "" in column.chunk(0).dictionary.to_pylist():
        column = plain(column)
    if not pa.types.is_string(column.type) or pc.min(pc.binary_length(column)).as_py():
        return column
    return pc.if_else(pc.equal(column, ""), NO_TEXT, column)


def _arff(path: Path, data: bytes) -> dict[str, Any]:
    marker = re.search(rb"(?im)^\s*@data\b", data)
    if marker is None:
        raise InputError(f"{path} is cut off before its @data line. {AGAIN}")
    head = data[: marker.end()].decode()
    names = [
        name.strip("'\"") for name in re.findall(r"""(?im)^\s*@attribute\s+('[^']*'|"[^"]*"|\S+)""", head)
    ]
    columns, lines = _body(path, data, len(head.splitlines()), [pa.string()] * len(names), ",", "'")
    return name_columns(path, Header(names, [], 0, 0), columns, []) | {"lines": lines}
