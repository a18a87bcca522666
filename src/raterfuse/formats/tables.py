"""CSV, TSV, XLSX, Parquet and ARFF files as tables. The kind of file is told from its content."""

import codecs
import csv
import datetime as dt
import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from raterfuse.errors import InputError, require, unknown
from raterfuse.formats import cells
from raterfuse.formats.header import HEAD_ROWS, Header, find_header, is_filler
from raterfuse.formats.table import Codes, Table

SUFFIXES = (
    ".csv",
    ".tsv",
    ".tab",
    ".txt",
    ".dat",
    ".xlsx",
    ".xlsm",
    ".xls",
    ".ods",
    ".parquet",
    ".pq",
    ".arff",
)
MAX_BYTES = 2 * 2**30
MAX_SHEET_BYTES = 2**30  # of a workbook's unpacked XML
MAX_COLUMNS = 20_000

_SEPARATORS = "\t;|,"  # a tie goes to the earlier, since "0,5;1,5" splits evenly both ways
_HEAD_BYTES = 2**21
_AGAIN = "Save or export it again."


def read_table(path: Path, *, sheet: str | None = None, **options: Any) -> Table:
    """The table in a file; of a workbook, `sheet` or the first that holds numbers."""
    return read_tables(path, sheet=sheet, **options)[0]


def read_tables(
    path: Path,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: Literal["auto", "point", "comma"] = "auto",
) -> list[Table]:
    """The table in a file, or one for each sheet of a workbook that holds numbers."""
    require(path.is_file(), f"{path} does not exist; check the path.")
    size = path.stat().st_size
    require(size <= MAX_BYTES, f"{path} is over the limit of {MAX_BYTES >> 30} GB a file; split it by clip.")
    with path.open("rb") as file:
        magic = file.read(4)
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        parts = _workbook(path, sheet)
    else:
        parts = [_parquet(path) if magic == b"PAR1" else _text(path, encoding)]
    return [_without_filler(Table(path=path, decimal=decimal, **part)) for part in parts]


def _text(path: Path, encoding: str | None) -> dict[str, Any]:
    data, notes = path.read_bytes(), ()
    if encoding or not data.isascii():
        from bs4 import UnicodeDammit

        try:
            given = [codecs.lookup(encoding).name] if encoding else []
        except LookupError:
            raise InputError(f"There is no encoding {encoding!r}; try data.encoding=cp1252.") from None
        text = UnicodeDammit(data, user_encodings=[*given, "utf-8", "windows-1252"])
        data = (text.unicode_markup or "").encode()
        if not (used := text.original_encoding or "").startswith("utf"):
            notes = (f"Text was read as {used}; if names look wrong, set data.encoding.",)
    require(data[:_HEAD_BYTES].strip(), f"{path} is empty. {_AGAIN}")
    require(
        data[:1000].count(0) < 100, f"{path} is not a table, or is UTF-16 without a byte-order mark. {_AGAIN}"
    )
    head = _lines(data)
    if any(line.lower().startswith("@attribute") for line in head):
        return _arff(path, data) | {"notes": notes}
    separator = _separator(head)
    if separator == " ":
        data, separator = re.sub(rb" +", b"\t", re.sub(rb"(?m)^ +| +(?=\r?$)", b"", data)), "\t"
        head = _lines(data)
    if f'{separator} "' in "".join(head):  # Arrow takes a quote only right after the separator
        data = data.replace(f'{separator} "'.encode(), f'{separator}"'.encode())
    reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
    try:
        rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
    except csv.Error:
        raise InputError(
            f"{path}, line {reader.line_num}: a quote is not closed, or this is no table."
        ) from None
    header = find_header([[] if _is_comment(row) else row for row in rows])
    require(header.body < len(rows), f"{path} has no rows of data. {_AGAIN}")
    start = ends[header.body - 1] if header.body else 0
    widths = Counter(len(row) for row in rows[header.body :] if not is_filler(row) and not _is_comment(row))
    width = widths.most_common(1)[0][0] if widths else len(header.names)
    named = max((index + 1 for index, name in enumerate(header.names) if name), default=0)
    columns, lines = _body(path, data, start, max(width, named), separator)
    if header.names and len(columns) > len(header.names) and columns[-1].null_count < len(lines):
        raise InputError(
            f"{path}, line {start + 1}: the rows have {len(columns)} cells but the header has "
            f"{len(header.names)}. Name every column; with decimal commas, separate cells by semicolons."
        )
    return _named(path, header, columns, rows) | {"lines": lines, "notes": notes}


def _lines(data: bytes) -> list[str]:
    piece = data[:_HEAD_BYTES]
    lines = list(islice(io.TextIOWrapper(io.BytesIO(piece), "utf-8", "ignore", newline=""), HEAD_ROWS))
    return lines[:-1] if len(piece) < len(data) and 1 < len(lines) < HEAD_ROWS else lines


def _separator(lines: Sequence[str]) -> str:
    if stated := re.match(r'"?sep=(.)', lines[0], re.I):
        return stated[1]
    bare = [re.sub(r'"[^"]*"', "q", line).strip(" \r\n") for line in lines if line.strip()]

    def evenness(separator: str) -> int:
        counts = Counter(line.count(separator) for line in bare if separator in line)
        return max(counts.values(), default=0)

    best = max(_SEPARATORS, key=evenness)
    spaced = sum(
        len(parts := line.split()) > 1 and sum(map(cells.is_numeric, parts)) > 1 for line in bare[-20:]
    )
    return " " if 2 * evenness(best) < len(bare) and 2 * spaced >= len(bare[-20:]) else best


def _is_comment(row: Sequence[str]) -> bool:
    return len(row) == 1 and row[0].startswith(("#", "%"))


def _body(
    path: Path, data: bytes, start: int, width: int, separator: str, quote: str = '"'
) -> tuple[Any, Codes]:
    """The columns, as text, of the lines from `start` on, and the number of each row's line."""
    require(width <= MAX_COLUMNS, f"{path} has over {MAX_COLUMNS} columns; put time down the rows.")
    skipped, uneven = [], []

    def handle(row: Any) -> str:
        if is_filler(row.text.split(separator)) or row.text.startswith(("#", "%")):
            skipped.append(row.number - 1)
            return "skip"
        uneven.append(row)
        return "error"

    offset = 0
    for end in islice(re.finditer(rb"\r\n|\r|\n", data), start):
        offset = end.end()
    names, quoted = [str(index) for index in range(width)], data.find(quote.encode(), offset) >= 0
    try:
        body = pa.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[offset:]),
            pa.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**22),
            pa.csv.ParseOptions(
                delimiter=separator,
                quote_char=quote,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
                invalid_row_handler=handle,
            ),
            pa.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        require(uneven, f"{path} has no rows of data, or a quote that is not closed. {_AGAIN}")
        row = uneven[0]
        last = row.actual_columns < width and data[-_HEAD_BYTES:].rstrip().endswith(
            row.text.rstrip().encode()
        )
        raise InputError(
            f"{path}, line {start + row.number}: {row.text[:40]!r} has {row.actual_columns} cells where the table "
            f"has {width}. {'The file seems cut off; copy it again, or delete' if last else 'Mend'} the line."
        ) from None
    lines = np.arange(start + 1, start + 1 + body.num_rows + len(skipped), dtype=np.int32)
    lines = np.delete(lines, skipped) if skipped else lines
    if quoted and len(lines) and (body[-1][-1].as_py() or "").count("\n") and data.count(quote.encode()) % 2:
        raise InputError(f"{path}, line {lines[-1]}: a quote is not closed. Close it, or remove it.")
    return body.columns, lines


def _arff(path: Path, data: bytes) -> dict[str, Any]:
    marker = re.search(rb"(?im)^\s*@data\b", data)
    if marker is None:
        raise InputError(f"{path} is cut off before its @data line. {_AGAIN}")
    head = data[: marker.end()].decode()
    names = [
        name.strip("'\"") for name in re.findall(r"""(?im)^\s*@attribute\s+('[^']*'|"[^"]*"|\S+)""", head)
    ]
    columns, lines = _body(path, data, len(head.splitlines()), len(names), ",", "'")
    return _named(path, Header(names, [], 0, 0), columns, []) | {"lines": lines}


def _parquet(path: Path) -> dict[str, Any]:
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(path) as file:
            size = file.metadata.num_rows * file.metadata.num_columns
            require(size * 8 <= MAX_BYTES, f"{path} has over {MAX_BYTES // 8:,} cells; split it by clip.")
            body = file.read(use_threads=False)
        names = [name for name in body.column_names if not name.startswith("__index_level_")]
        columns = [_plain(body[name]) for name in names]
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} is cut off, or is no flat Parquet table ({error}). {_AGAIN}") from None
    header = Header([cells.label(name) for name in names], [], 0, 0)
    lines = np.arange(1, body.num_rows + 1, dtype=np.int32)
    return _named(path, header, columns, []) | {"lines": lines, "unit": "row"}


def _plain(column: Any) -> Any:
    """A Parquet column as numbers or text."""
    if pa.types.is_duration(column.type):
        count = column.cast(pa.duration("us"), safe=False).cast(pa.int64())
        return pc.binary_join_element_wise(pc.divide(count, 1e6).cast(pa.string()), "s", " ")
    numeric = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
    return column if numeric else column.cast(pa.string())


def _workbook(path: Path, wanted: str | None) -> list[dict[str, Any]]:
    import zipfile

    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
            require(
                size <= MAX_SHEET_BYTES, f"{path} unpacks to over {MAX_SHEET_BYTES >> 30} GB; save it as CSV."
            )
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        if wanted is not None and wanted not in book.sheet_names:
            raise InputError(f"{path}: {unknown('sheet', wanted, book.sheet_names)}")
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        grids = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in ([wanted] if wanted else shown)
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is cut off, locked or no workbook ({error}). {_AGAIN}") from None
    sheets = {name: sheet for name, grid in grids.items() if (sheet := _sheet(path, grid))}
    require(sheets, f"{path} has no rows of data. {_AGAIN}")
    numeric = {name: sheet for name, sheet in sheets.items() if _has_numbers(sheet["columns"].values())}
    kept = numeric or dict(islice(sheets.items(), 1))
    aside = [name for name in book.sheet_names if name not in kept and grids.get(name, True) and not wanted]
    notes = tuple(f"Set aside the sheet {name!r}, which is hidden or holds no numbers." for name in aside)
    return [sheet | {"sheet": name, "unit": "row", "notes": notes} for name, sheet in kept.items()]


def _sheet(path: Path, grid: list[list[Any]]) -> dict[str, Any] | None:
    rows = [[_cell_text(cell) for cell in row] for row in grid[:HEAD_ROWS]]
    header = find_header(rows)
    if header.body >= len(grid) or all(map(is_filler, rows)):
        return None
    columns = []
    for column in zip(*grid[header.body :], strict=True):
        if all(type(cell) is float or cell == "" for cell in column):
            columns.append(pa.array([None if cell == "" else cell for cell in column], pa.float64()))
        else:
            columns.append(pa.array([_cell_text(cell) or None for cell in column], pa.string()))
    return _named(path, header, columns, rows) | {"lines": np.arange(header.body, len(grid)) + 1}


def _cell_text(cell: Any) -> str:
    if isinstance(cell, float):
        text = cells.label(cell)
        return text + "0" * cells.is_grouped(text)  # a stored 1.234 is not in doubt
    if isinstance(cell, dt.timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    return str(cell)


def _has_numbers(columns: Any) -> bool:
    """Whether a sheet has a column of numbers, which a sheet of notes has not."""
    starts = ([_cell_text(cell) for cell in column.drop_null()[:20].to_pylist()] for column in columns)
    return any(2 * sum(map(cells.is_numeric, start)) > max(len(start), 2) for start in starts)


def _named(
    path: Path, header: Header, columns: Sequence[Any], rows: Sequence[Sequence[str]]
) -> dict[str, Any]:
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


def _without_filler(table: Table) -> Table:
    """Drop empty rows, and the copies of the header that joining files leaves."""
    require(table.columns and len(table), f"{table.source} has no rows of data. {_AGAIN}")
    empty, repeated = np.ones(len(table), bool), np.ones(len(table), bool)
    for name, column in table.columns.items():
        text = pa.types.is_string(column.type)
        if empty.any():
            blank = pc.or_kleene(column.is_null(), pc.utf8_is_space(column)) if text else column.is_null()
            empty &= np.asarray(blank)
        if repeated.any():
            repeated &= text and np.asarray(pc.equal(column, name).fill_null(False))
    keep = ~(empty | repeated)
    require(keep.any(), f"{table.source} has no rows of data. {_AGAIN}")
    return table if keep.all() else table.take(keep)
