"""Tables whose columns have types: pandas' data frames, Parquet, Feather and SPSS."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from raterfuse.errors import InputError, require
from raterfuse.formats.containers import cells
from raterfuse.formats.containers.header_row import Header, name_columns
from raterfuse.formats.containers.table import AGAIN, MAX_BYTES, MAX_UNPACKED_BYTES, Table, require_small

FRAME = Path("the data frame")  # stands for a path in messages

_INDEX = "times"  # an unnamed index that holds times


def frame_table(frame: Any) -> Table:
    """A pandas DataFrame as the table that saving it would give."""
    require(frame.size, "The data frame is empty.")
    names, columns = [], []
    for level, name in enumerate(frame.index.names):
        index = frame.index.get_level_values(level)
        if name in frame.columns or (name is None and index.dtype.kind in "iu" and frame.index.nlevels == 1):
            continue  # a copy of a column, or row numbers
        names.append(name if name is not None else _INDEX if index.dtype.kind in "fmM" else "")
        columns.append(_from_pandas(index))
    for position, name in enumerate(frame.columns):
        names.append(name)
        columns.append(_from_pandas(frame.iloc[:, position]))
    headers = [name if isinstance(name, tuple) else (name,) for name in names]
    # As in the pivot of one column, a level with one name for all tells nothing.
    levels = zip(*headers[-len(frame.columns) :], strict=True)
    shared = {level[0] for level in levels if len(set(level)) == 1 < len(level)}
    joined = ["/".join(filter(None, (cells.label(p) for p in parts if p not in shared))) for parts in headers]
    return Table(path=FRAME, **_fields(FRAME, joined, columns))


def read_parquet(path: Path) -> dict[str, Any]:
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(path) as file:
            size = file.metadata.num_rows * file.metadata.num_columns
            require(size * 8 <= MAX_BYTES, f"{path} has over {MAX_BYTES // 8:,} cells; split it by clip.")
            return _from_arrow(path, file.read(use_threads=False))
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        raise InputError(f"{path} is cut off, or is no flat Parquet table ({error}). {AGAIN}") from None


def read_feather(path: Path) -> dict[str, Any]:
    from pyarrow import dataset

    try:
        stated = dataset.dataset(path, format="feather")  # which counts the rows without unpacking them
        require_small(path, 8 * stated.count_rows() * len(stated.schema))
        batches, size = [], 0
        with pa.ipc.open_file(path) as file:
            for number in range(file.num_record_batches):
                batches.append(file.get_batch(number))
                require_small(path, size := size + batches[-1].nbytes)
            return _from_arrow(path, pa.Table.from_batches(batches, file.schema))
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        raise InputError(f"{path} is cut off, or is no flat Feather table ({error}). {AGAIN}") from None


def read_spss(path: Path) -> dict[str, Any]:
    """Values that the file declares missing are empty cells. Value labels are left as their numbers."""
    import pyreadstat

    try:
        _, about = pyreadstat.read_sav(path, metadataonly=True)
        row_bytes = sum(max(8, width) for width in about.variable_storage_width.values())
        most = MAX_UNPACKED_BYTES // 4 // max(row_bytes, 8)  # the library keeps several copies
        too_large = f"{path} has over {most:,} rows of this width; split it by clip."
        require((about.number_rows or 0) <= most, too_large)
        frame, _ = pyreadstat.read_sav(path, row_limit=most + 1, disable_datetime_conversion=True)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError):
        raise InputError(f"{path} is cut off, or is no SPSS data file. {AGAIN}") from None
    require(len(frame) <= most, too_large)
    return _fields(path, list(frame.columns), [_from_pandas(frame[name]) for name in frame.columns])


def _from_arrow(path: Path, body: Any) -> dict[str, Any]:
    names, columns = [], []
    for name, column in zip(body.column_names, body.columns, strict=True):
        unnamed = name.startswith("__index_level_")
        if not unnamed or pa.types.is_duration(column.type):
            names.append(_INDEX if unnamed else name)
            columns.append(_flat(column))
    for index in (body.schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and index["name"]:  # pandas stores an even index as a rule
            names.append(index["name"])
            columns.append(pa.array(index["start"] + index["step"] * np.arange(body.num_rows)))
    return _fields(path, names, columns)


def _fields(path: Path, names: list[Any], columns: list[Any]) -> dict[str, Any]:
    header = Header([cells.label(name) for name in names], [], 0, 0)
    lines = np.arange(1, len(columns[0]) + 1 if columns else 1, dtype=np.int32)
    return name_columns(path, header, columns, []) | {"lines": lines, "unit": "row"}


def _from_pandas(column: Any) -> Any:
    try:
        return _flat(pa.array(column, from_pandas=True))
    except (pa.ArrowException, OverflowError):  # cells of several types
        gaps = np.asarray(column.isna()).tolist()
        return pa.array([None if gap else cells.label(str(c)) for c, gap in zip(column, gaps, strict=True)])


def _flat(column: Any) -> Any:
    """A typed column as numbers or text."""
    if pa.types.is_duration(column.type):
        count = column.cast(pa.duration("us"), safe=False).cast(pa.int64())
        return pc.binary_join_element_wise(pc.divide(count, 1e6).cast(pa.string()), "s", " ")
    numeric = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
    return column if numeric else column.cast(pa.string())
