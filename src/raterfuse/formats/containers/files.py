"""CSV, TSV, XLSX, Parquet and ARFF files as tables. The kind of file is told from its content."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow.compute as pc

from raterfuse.errors import require
from raterfuse.formats.containers.delimited import read_text
from raterfuse.formats.containers.frames import read_parquet
from raterfuse.formats.containers.table import AGAIN, MAX_BYTES, NAMES, Table, is_text, plain
from raterfuse.formats.containers.workbook import read_workbook

SUFFIXES = (
    *(".csv", ".tsv", ".tab", ".txt", ".dat", ".arff"),
    *(".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".pq"),
)


def read_table(path: Path, *, sheet: str | None = None, **options: Any) -> Table:
    """The table in a file; of a workbook, `sheet` or the first that holds numbers."""
    return read_tables(path, sheet=sheet, **options)[0]


def read_tables(
    path: Path,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: Literal["auto", "point", "comma"] = "auto",
    as_text: Callable[[str], bool] = lambda header: False,
) -> list[Table]:
    """The table in a file, or one for each sheet of a workbook that holds numbers.

    A column whose header `as_text` accepts keeps its spelling, so that 007 does not become 7.
    """
    require(path.is_file(), f"{path} does not exist; check the path.")
    size = path.stat().st_size
    require(size <= MAX_BYTES, f"{path} is over the limit of {MAX_BYTES >> 30} GB a file; split it by clip.")
    with path.open("rb") as file:
        magic = file.read(4)
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        parts = read_workbook(path, sheet)
    else:
        parts = [read_parquet(path) if magic == b"PAR1" else read_text(path, encoding, decimal, as_text)]
    return [_without_filler(Table(path=path, decimal=decimal, **part)) for part in parts]


def _without_filler(table: Table) -> Table:
    """Drop empty rows, and the copies of the header that joining files leaves."""
    require(table.columns and len(table), f"{table.source} has no rows of data. {AGAIN}")
    if any(not column.null_count and not is_text(column) for column in table.columns.values()):
        return table
    empty, repeated = np.ones(len(table), bool), np.ones(len(table), bool)
    for name, column in table.columns.items():
        if column.type == NAMES:
            found = column.chunk(0).dictionary.to_pylist()
            if name not in found and not any(map(str.isspace, found)):
                return table
        column, text = plain(column), is_text(column)
        if empty.any():
            blank = pc.or_kleene(column.is_null(), pc.utf8_is_space(column)) if text else column.is_null()
            empty &= np.asarray(blank)
        if repeated.any():
            repeated &= text and np.asarray(pc.equal(column, name).fill_null(False))
    keep = ~(empty | repeated)
    require(keep.any(), f"{table.source} has no rows of data. {AGAIN}")
    return table if keep.all() else table.take(keep)
