"""Any file as tables. The kind of file is told from its content."""

import re
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow.compute as pc

from raterfuse.errors import InputError, require
from raterfuse.formats.containers import arrays, delimited, frames, nested
from raterfuse.formats.containers.table import (
    AGAIN,
    MAX_BYTES,
    NAMES,
    NoRows,
    Table,
    is_text,
    plain,
    require_small,
)
from raterfuse.formats.containers.workbook import read_workbook

SUFFIXES = (
    *(".csv", ".tsv", ".tab", ".txt", ".dat", ".arff", ".xlsx", ".xlsm", ".xls", ".ods"),
    *(".parquet", ".pq", ".feather", ".arrow", ".sav", ".zsav"),
)
NESTED_SUFFIXES = (".json", ".jsonl", ".mat", ".npy", ".npz")  # which may hold anything, or no table at all
COMPRESSED = {".gz": ("gzip", b"\x1f\x8b"), ".bz2": ("bz2", b"BZh"), ".xz": ("lzma", b"\xfd7zXZ")}

_JSON = re.compile(rb'(\xef\xbb\xbf)?\s*(\{\s*["}]|\[\s*[\[{\]]|\[\s*-?\d[^\]]*\]\s*$)')
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r\x0c\x1a"))
_OTHER_KINDS = {  # that the library of signatures lacks
    b"\x80": "a Python pickle, which is never opened because it can run code",
    b"\x89HDF": "an HDF5 file that MATLAB did not write",
    b"RDX": "an R data file",
    b"RDA": "an R data file",
    b"X\n\0\0": "an R data file",
    b"<stata_dta": "a Stata data file",
    b"FEA1": "a Feather file of version 1",
}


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
    mend: Callable[[Any], Any] = lambda text: text,
) -> list[Table]:
    """The table in a file, or one for each sheet, array or list of records that holds numbers.

    A column whose header `as_text` accepts keeps its spelling, so that 007 does not become 7.
    `mend` may correct the UTF-8 of a text table before it is parsed.
    """
    require(path.is_file(), f"{path} does not exist; check the path.")
    size = path.stat().st_size
    require(size <= MAX_BYTES, f"{path} is over the limit of {MAX_BYTES >> 30} GB a file; split it by clip.")
    with path.open("rb") as file:
        start = file.read(40)
    if start.startswith(b"PK\x03\x04") and path.suffix.lower() == ".npz":
        parts = nested.tables_in(path, arrays.read_npz(path))
    elif start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        parts = read_workbook(path, sheet)
    elif start.startswith(b"\x93NUMPY"):
        parts = nested.tables_in(path, arrays.read_npy(path))
    elif re.match(rb"MATLAB \d\.\d MAT-file", start):
        parts = nested.tables_in(path, arrays.read_matlab(path))
    elif start.startswith(b"PAR1"):
        parts = [frames.read_parquet(path)]
    elif start.startswith(b"ARROW1"):
        parts = [frames.read_feather(path)]
    elif start.startswith((b"$FL2", b"$FL3")):
        parts = [frames.read_spss(path)]
    else:
        data = text_of(path)
        if suffix_of(path) in (".json", ".jsonl") or _JSON.match(data[:4096]):
            parts = nested.tables_in(path, nested.parse_json(path, data))
        else:
            parts = [delimited.read_text(path, data, encoding, decimal, as_text, mend)]
    return [_without_filler(Table(path=path, decimal=decimal, **part)) for part in parts]


def bare(path: Path) -> Path:
    """A path without its suffix, and without that of any compression.

    >>> bare(Path("a.b.tsv.gz")).name, suffix_of(Path("a.b.TSV.gz"))
    ('a.b', '.tsv')
    """
    return _uncompressed(path).with_suffix("")


def suffix_of(path: Path) -> str:
    return _uncompressed(path).suffix.lower()


def _uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in COMPRESSED else path


def text_of(path: Path) -> Any:
    """The bytes of a text, which may be compressed. Any other file is refused by the name of its kind."""
    data = delimited.content(path)
    module = next((module for module, magic in COMPRESSED.values() if data[:8].startswith(magic)), None)
    data = _unpacked(path, module) if module else data
    head = data[:8192]
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):  # UTF-16
        return data
    kind = next((kind for magic, kind in _OTHER_KINDS.items() if head.startswith(magic)), None)
    controls = len(head[:1024]) - len(head[:1024].translate(None, _CONTROLS))
    if 50 * controls <= len(head[:1024]) and not head.startswith((b"%PDF", b"\x80", b"<stata")):
        return data
    import filetype

    if not kind and (guess := filetype.guess(head)):
        kind = f"a {guess.extension.upper()} file ({guess.mime})"
    kind = kind or "a binary file of unknown kind, or UTF-16 without a byte-order mark"
    raise InputError(f"{path} is {kind}. Save its ratings as CSV, or leave it out with data.ignore.")


def _unpacked(path: Path, module: str) -> bytes:
    from lzma import LZMAError
    from zlib import error as ZlibError

    opener, size = import_module(module).open, 0
    try:
        with opener(path) as file:  # counted first, so that nothing large is held before it is refused
            while piece := file.read(2**22):
                require_small(path, size := size + len(piece))
        with opener(path) as file:
            return bytes(file.read())
    except (OSError, EOFError, LZMAError, ZlibError):
        raise InputError(f"{path} is cut off or damaged, and cannot be unpacked. {AGAIN}") from None


def _without_filler(table: Table) -> Table:
    """Drop empty rows, and the copies of the header that joining files leaves."""
    if not (table.columns and len(table)):
        raise NoRows(f"{table.source} has no rows of data. {AGAIN}")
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
    if not keep.any():
        raise NoRows(f"{table.source} has no rows of data. {AGAIN}")
    return table if keep.all() else table.take(keep)
