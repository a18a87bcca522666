"""CSV, TSV, XLSX, Parquet and ARFF files as tables. The kind of file is told from its content."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raterfuse.errors import InputError, require
from raterfuse.formats.containers import cells
from raterfuse.formats.containers.delimited import read_text
from raterfuse.formats.containers.header_row import Header, name_columns
from raterfuse.formats.containers.table import AGAIN, NAMES, Table, is_text, plain
from raterfuse.formats.containers.workbook import read_workbook

SUFFIXES = (
    *(".csv", ".tsv", ".tab", ".txt", ".dat", ".arff"),
    *(".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".pq"),
)
MAX_BYTES = 2 * 2**30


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
        parts = [_parquet(path) if magic == b"PAR1" else read_text(path, encoding, decimal, as_text)]
    return [_without_filler(Table(path=path, decimal=decimal, **part)) for part in parts]


def _parquet(path: Path) -> dict[str, Any]:
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(path) as file:
            size = file.metadata.num_rows * file.metadata.num_columns
            require(size * 8 <= MAX_BYTES, f"{path} has over {MAX_BYTES // 8:,} cells; split it by clip.")
            body = file.read(use_threads=False)
        names = [name for name in body.column_names if not name.startswith("__index_level_")]
        columns = [_flat(body[name]) for name in names]
        for name in set(body.column_names) - set(names):
            if pa.types.is_duration(body[name].type):  # an index of times needs no name
                names.append("time index")
                columns.append(_flat(body[name]))
        for index in (body.schema.pandas_metadata or {}).get("index_columns", ()):
            if isinstance(index, dict) and index["name"]:  # pandas stores an even index as a rule
                names.append(index["name"])
                columns.append(pa.array(index["start"] + index["step"] * np.arange(body.num_rows)))
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        raise InputError(f"{path} is cut off, or is no flat Parquet table ({error}). {AGAIN}") from None
    header = Header([cells.label(name) for name in names], [], 0, 0)
    lines = np.arange(1, body.num_rows + 1, dtype=np.int32)
    return name_columns(path, header, columns, []) | {"lines": lines, "unit": "row"}


def _flat(column: Any) -> Any:
    """A Parquet column as numbers or text."""
    if pa.types.is_duration(column.type):
        count = column.cast(pa.duration("us"), safe=False).cast(pa.int64())
        return pc.binary_join_element_wise(pc.divide(count, 1e6).cast(pa.string()), "s", " ")
    numeric = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
    return column if numeric else column.cast(pa.string())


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
