"""The lines below a text table's header as columns, and what is wrong with a line that does not fit."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from raterfuse.errors import InputError, require
from raterfuse.formats.containers import cells
from raterfuse.formats.containers.header_row import is_filler
from raterfuse.formats.containers.table import AGAIN, NAMES, NO_TEXT, Codes, plain
from raterfuse.messages import plural

MAX_COLUMNS = 20_000
BLOCK_BYTES = 2**22

_BLANKS = sorted(cells.BLANKS)
_RUN = 10  # short lines in a row, which are no slip of the hand


def read_body(
    path: Path,
    data: bytes,
    start: int,
    kinds: Sequence[Any],
    separator: str,
    *,
    quote: str = '"',
    ragged: bool = False,
) -> tuple[Any, Codes]:
    """The columns of the lines from `start` on, and the number of each row's line.

    With `ragged`, lines may stop short where that is no sign of damage.
    """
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
        return "skip" if ragged and row.actual_columns < width else "error"

    def parse(types: Sequence[Any], handler: Any = None) -> Any:
        threads = not handler and len(data) > BLOCK_BYTES  # with them, Arrow does not number the rows
        return pa.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[offset:]),
            pa.csv.ReadOptions(
                column_names=names, use_threads=threads, block_size=min(BLOCK_BYTES, len(data) + 1)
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
                null_values=_BLANKS,
            ),
        )

    body = None
    with suppress(pa.ArrowInvalid):  # an odd cell or line, which the careful reading explains
        body = parse(kinds)
    with suppress(pa.ArrowInvalid):
        body = parse([pa.string()] * width, handle) if body is None else body
    if uneven:
        damaged = _damaged(uneven, skipped, len(body), data) if body else uneven
        if damaged:
            raise _uneven_line(path, data, start, damaged[0], width)
        ends = {row.text.encode(): separator.encode() * (width - row.actual_columns) for row in uneven}
        padded = b"".join(line + ends.get(line, b"") + b"\n" for line in data[offset:].splitlines())
        return read_body(path, data[:offset] + padded, start, kinds, separator, quote=quote)
    if body is None:
        raise InputError(f"{path} has no rows of data, or a quote that is not closed. {AGAIN}")
    lines = np.arange(start + 1, start + 1 + body.num_rows + len(skipped), dtype=np.int32)
    lines = np.delete(lines, skipped) if skipped else lines
    if quoted and len(lines) and "\n" in str(body[-1][-1]) and data[:].count(quote.encode()) % 2:
        raise InputError(f"{path}, line {lines[-1]}: a quote is not closed. Close it, or remove it.")
    return [_empty_as_null(column) for column in body.unify_dictionaries().columns], lines


def _damaged(short: Sequence[Any], skipped: Sequence[int], full: int, data: bytes) -> list[Any]:
    """Of the `short` lines, those that are neither a rater who stopped nor a remark below the table."""
    rows, ended = len(short) + len(skipped) + full, data[-1:] in b"\r\n"
    others = {*(row.number for row in short), *(index + 1 for index in skipped)}
    last_full = next(number for number in range(rows, 0, -1) if number not in others)

    def is_remark(row: Any) -> bool:
        whole = ended or row.number < rows or " " in row.text
        return bool(whole and row.actual_columns == 1 and not re.match(r"\W*\d", row.text))

    damaged = []
    for _, group in groupby(enumerate(short), lambda pair: pair[1].number - pair[0]):
        run = [row for _, row in group]
        closing = run[0].number > last_full
        if len(run) < (2 if closing else _RUN):
            damaged += [row for row in run if not (closing and is_remark(row))]
        elif run[-1].number == rows and not ended and run[-1].actual_columns < run[-2].actual_columns:
            damaged += [row for row in run[-1:] if not is_remark(row)]
    return damaged


def _uneven_line(path: Path, data: bytes, start: int, row: Any, width: int) -> InputError:
    last = row.actual_columns < width and data[-BLOCK_BYTES:].rstrip().endswith(row.text.rstrip().encode())
    remedy = "The file seems cut off; copy it again, or delete" if last else "Mend"
    return InputError(
        f"{path}, line {start + row.number}: {row.text[:40]!r} has {plural(row.actual_columns, 'cell')} "
        f"where the table has {width}. {remedy} the line."
    )


def _empty_as_null(column: Any) -> Any:
    """Arrow would do this while parsing, but then also to a rater called NA."""
    if column.type == NAMES and len(column) and "" in column.chunk(0).dictionary.to_pylist():
        column = plain(column)
    if not pa.types.is_string(column.type) or pc.min(pc.binary_length(column)).as_py():
        return column
    return pc.if_else(pc.equal(column, ""), NO_TEXT, column)
