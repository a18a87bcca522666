"""Spreadsheets: XLSX, XLS and ODS."""

import datetime as dt
import re
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from raterfuse.errors import InputError, require, unknown
from raterfuse.formats.containers import cells
from raterfuse.formats.containers.header_row import HEAD_ROWS, find_header, is_filler, name_columns
from raterfuse.formats.containers.table import AGAIN, NoRows

MAX_SHEET_BYTES = 2**30  # of a workbook's unpacked XML
MAX_SHEET_CELLS = 20_000_000  # in the rectangle from A1 to the farthest filled cell


def read_workbook(path: Path, wanted: str | None) -> list[dict[str, Any]]:
    import zipfile
    import zlib

    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                is_book = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"} & {*archive.namelist()}
                require(is_book, f"{path} is a ZIP archive and no workbook. Unpack it, and give the folder.")
                size = sum(member.file_size for member in archive.infolist())
                require(
                    size <= MAX_SHEET_BYTES,
                    f"{path} unpacks to over {MAX_SHEET_BYTES >> 30} GB; save it as CSV.",
                )
                for member in archive.namelist():
                    if member.startswith("xl/worksheets/sheet"):
                        _require_compact(path, archive, member)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        if wanted is not None and wanted not in book.sheet_names:
            loosely = {cells.folded(name).strip(): name for name in book.sheet_names}
            require(cells.folded(wanted) in loosely, f"{path}: {unknown('sheet', wanted, book.sheet_names)}")
            wanted = loosely[cells.folded(wanted)]
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        grids = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False, preserve_errors=True
            )
            for name in ([wanted] if wanted else shown)
        }
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is cut off, locked or no workbook ({error}). {AGAIN}") from None
    sheets = {name: sheet for name, grid in grids.items() if (sheet := _sheet(path, grid))}
    if not sheets:
        raise NoRows(f"{path} has no rows of data. {AGAIN}")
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
    return name_columns(path, header, columns, rows) | {"lines": np.arange(header.body, len(grid)) + 1}


def _cell_text(cell: Any) -> str:
    if isinstance(cell, float):
        text = cells.label(cell)
        return f"{text}0" if cells.is_grouped(text) else text  # so that 1.234 cannot be taken for 1234
    if isinstance(cell, dt.timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    return str(cell)


def _has_numbers(columns: Any) -> bool:
    """Whether a sheet has a column of numbers, which a sheet of notes has not."""
    starts = ([_cell_text(cell) for cell in column.drop_null()[:20].to_pylist()] for column in columns)
    return any(2 * sum(map(cells.is_numeric, start)) > max(len(start), 2) for start in starts)


def _require_compact(path: Path, archive: Any, member: str) -> None:
    """A sheet is opened as one rectangle, which a stray cell far away would make huge."""

    def area(references: list[tuple[bytes, bytes]]) -> int:
        letters = max((column for column, _ in references), key=lambda text: (len(text), text), default=b"")
        width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
        return width * max((int(row) for _, row in references), default=0)

    with archive.open(member) as file:
        stated = re.findall(rb'dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,7})"', file.read(4096))
    if area(stated) > MAX_SHEET_CELLS:  # which formatting alone can cause
        filled = re.findall(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>]*(?<!/)><[^/]', archive.read(member))
        require(
            area(filled) <= MAX_SHEET_CELLS,
            f"{path}: a sheet reaches to {b''.join(stated[0]).decode()}, past the limit of "
            f"{MAX_SHEET_CELLS:,} cells. Delete stray cells far from the table, or save it as CSV.",
        )
