"""Nested data, as JSON and MATLAB hold it, as tables.

A list of flat records is a table, and so are the vectors of one record, and each matrix. A table keeps the
keys on the way to it as `Table.inside`, and the single values beside and above it as `Table.details`.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from raterfuse.errors import InputError, require
from raterfuse.formats.containers import cells
from raterfuse.formats.containers.table import AGAIN, MAX_UNPACKED_BYTES, NoRows
from raterfuse.formats.containers.time_headers import time_rank

MAX_DEPTH = 30
MAX_ITEMS = 200_000  # arrays, records that hold arrays, and their fields
MAX_JSON_BYTES = MAX_UNPACKED_BYTES // 4  # Python's objects take several times the room of the text

_SHORTEST = 3  # a pair of numbers is a range or a size
_MOST_COLUMNS = 20_000


@dataclass(frozen=True)
class _Place:
    path: Path
    inside: tuple[str, ...]
    details: dict[str, str]
    depth: int

    def below(self, *keys: str) -> "_Place":
        require_shallow(self.path, self.depth + 1)
        return _Place(self.path, (*self.inside, *keys), self.details, self.depth + 1)


def require_shallow(path: Path, depth: int) -> None:
    require(
        depth <= MAX_DEPTH, f"{path} is nested over {MAX_DEPTH} levels deep. Save its ratings as a table."
    )


def parse_json(path: Path, data: Any) -> Any:
    """One JSON value, or a list of those on each line."""
    require(
        len(data) <= MAX_JSON_BYTES, f"{path} is over {MAX_JSON_BYTES >> 20} MB of JSON; split it by clip."
    )
    data = data[:]
    most = MAX_JSON_BYTES // 32
    require(
        data.count(b"[") + data.count(b"{") <= most, f"{path} has over {most:,} records; split it by clip."
    )
    try:
        try:
            return json.loads(data)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            return [json.loads(line) for line in data.splitlines() if line.strip()]
    except RecursionError:
        require_shallow(path, MAX_DEPTH + 1)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: the JSON is cut off or damaged. {AGAIN}") from None
    except ValueError:
        raise InputError(f"{path} is not JSON in UTF-8. {AGAIN}") from None


def tables_in(path: Path, content: Any) -> list[dict[str, Any]]:
    """The fields of each `Table` in `content`."""
    found = []
    for table in _walk(content, _Place(path, (), {}, 0)):
        found.append(table)
        require(len(found) <= MAX_ITEMS, f"{path} holds over {MAX_ITEMS:,} arrays; split it by clip.")
    if not found:
        raise NoRows(f"{path} holds no series of numbers. Save the ratings as arrays or as a table.")
    return found


def _walk(node: Any, place: _Place) -> Iterator[dict[str, Any]]:
    node = _simplified(node)
    if isinstance(node, Mapping):
        yield from _of_record(node, place)
    elif isinstance(node, list):
        yield from _of_list(node, place)
    elif isinstance(node, np.ndarray) and node.ndim == 1:
        yield from _of_columns({"value": node}, place)
    elif isinstance(node, np.ndarray):
        yield from _of_matrix(node, {}, place)


def _simplified(node: Any) -> Any:
    """A single value, a record, a list, or an array of numbers or texts without axes of length one."""
    if isinstance(node, list) and node and not isinstance(node[0], np.ndarray | dict):
        if all(isinstance(item, str) for item in node):
            return np.array(node, object)
        try:
            node = np.array(node, float)
        except (TypeError, ValueError, OverflowError):
            flat = not any(isinstance(item, list | dict | np.ndarray) for item in node)
            return np.array(node, object) if flat else node
    if isinstance(node, dict) and len(node) >= 10 and all(map(cells.is_plain, node)):  # values by their time
        values = _simplified(list(node.values()))
        if isinstance(values, np.ndarray) and values.ndim == 1:
            return {"time": np.array(list(node), float), "value": values}
    if not isinstance(node, np.ndarray):
        return node
    if node.dtype.names:
        return {name: node[name] for name in node.dtype.names}
    node = node.squeeze()
    if node.dtype.kind not in "biuf" and not (node.dtype.kind == "U" and node.ndim < 2):
        return node.tolist() if node.dtype.kind == "O" else None
    return node.item() if not node.ndim else node if node.size else None


def _of_list(items: list[Any], place: _Place) -> Iterator[dict[str, Any]]:
    records = [item for item in items if isinstance(item, dict)]
    if records and len(records) == len(items):
        rows = [_flattened(record) for record in records]
        if not any(_holds_series(value) for row in rows for value in row.values()):
            names = dict.fromkeys(name for row in rows for name in row)
            too_wide = f"{place.path}: its records have too many different fields. Save them as a table."
            require(len(names) * len(rows) <= MAX_UNPACKED_BYTES // 8, too_wide)
            for table in _of_columns({name: [row.get(name) for row in rows] for name in names}, place):
                yield table | {"unit": "record"}
            return
    require(len(items) <= MAX_ITEMS, f"{place.path} holds over {MAX_ITEMS:,} arrays; split it by clip.")
    # Items are numbered only where their own names do not tell them apart.
    names_of = {tuple(value for value in _details(record).values()) for record in records}
    for number, item in enumerate(items, start=1):
        yield from _walk(item, place.below() if len(names_of) == len(items) else place.below(str(number)))


def _of_record(record: Mapping[str, Any], place: _Place) -> Iterator[dict[str, Any]]:
    values = list(record.values())
    if len(values) > 1 and all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        holds_arrays = any(isinstance(item, np.ndarray) for value in values for item in value[:1])
        if holds_arrays:  # MATLAB's struct array, which arrives a field at a time
            yield from _of_list(
                [dict(zip(record, row, strict=True)) for row in zip(*values, strict=True)], place
            )
            return
    if {"columns", "data"} <= {*record} and isinstance(record["columns"], list):  # pandas' "split"
        record = dict(zip(record["columns"], map(list, zip(*record["data"], strict=False)), strict=False))
    if values and all(
        _is_indexed(value, timed=any(map(time_rank, record))) for value in values
    ):  # pandas' default, which gives each cell its row number
        record = {name: list(column.values()) for name, column in record.items()}
    fields = {cells.label(name): _simplified(value) for name, value in record.items()}
    place = _Place(place.path, place.inside, place.details | _details(fields), place.depth)
    arrays = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    vectors = {name: value for name, value in arrays.items() if value.ndim == 1}
    matrices = {name: value for name, value in arrays.items() if value.ndim > 1}
    time = _time_of(vectors)
    fitting = {
        name: matrix for name, matrix in matrices.items() if time and len(vectors[time]) in matrix.shape
    }
    for name, matrix in (fitting or matrices).items():
        yield from _of_matrix(matrix, vectors, place.below(name))
    series = [name for name in vectors if name != time and vectors[name].dtype.kind != "O"]
    if series and not matrices:
        yield from _of_columns(_of_one_length(vectors, time), place)
    for name, value in fields.items():
        if isinstance(value, dict) and time and not series and time not in value:
            value = {time: vectors[time], **value}  # one clock for the vectors below it
        if isinstance(value, dict | list):
            yield from _walk(value, place.below(name))


def _of_one_length(vectors: dict[str, Any], time: str | None) -> dict[str, Any]:
    """The vectors that are series, of which some may stop early, without short ones such as a range."""
    length = len(vectors[time]) if time else max(map(len, vectors.values()))
    return {
        name: np.append(vector, np.full(length - len(vector), np.nan)) if len(vector) < length else vector
        for name, vector in vectors.items()
        if len(vector) == length
        or (vector.dtype.kind in "iuf" and min(10, length / 2) < len(vector) < length)
    }


def _of_matrix(matrix: Any, vectors: dict[str, Any], place: _Place) -> Iterator[dict[str, Any]]:
    """A vector of times or of names beside a matrix says which way it lies. Otherwise that is left open."""
    if matrix.ndim > 2:
        require(min(matrix.shape) <= MAX_ITEMS, f"{place.path} holds too many arrays; split it by clip.")
        for number, layer in enumerate(np.moveaxis(matrix, int(np.argmin(matrix.shape)), 0), start=1):
            yield from _of_matrix(layer, vectors, place.below(str(number)))
        return
    time = _time_of(vectors)
    time = time if time and len(vectors[time]) in matrix.shape else None
    texts = [v for v in vectors.values() if v.dtype.kind in "OU" and len(set(map(str, v))) == len(v)]
    names = next((vector for vector in texts if len(vector) in matrix.shape), None)
    if time:
        turned = len(vectors[time]) != len(matrix)
    else:
        turned = len(matrix) < matrix.shape[1] if names is None else len(names) != matrix.shape[1]
    columns = matrix if turned else matrix.T
    require(len(columns) <= _MOST_COLUMNS, f"{place.path} has a matrix of over {_MOST_COLUMNS:,} series.")
    if names is not None and len(names) == len(columns):
        headers, unnamed = [cells.label(name) for name in names], frozenset[str]()
    else:
        headers = [f"column {number}" for number in range(1, len(columns) + 1)]
        unnamed = frozenset(() if time else headers)
    named = ({time: vectors[time]} if time else {}) | dict(zip(headers, columns, strict=True))
    for table in _of_columns(named, place):
        yield table | {
            "unnamed": unnamed,
            "matrix": ("turned" if turned else "as stored") if unnamed else None,
        }


def _of_columns(columns: Mapping[str, Any], place: _Place) -> Iterator[dict[str, Any]]:
    typed = {cells.label(name): _typed(column) for name, column in columns.items()}
    rows = min(map(len, typed.values()), default=0)
    counted = (c for c in typed.values() if c.type != pa.string() or cells.is_numeric(c[0].as_py() or ""))
    if rows >= _SHORTEST and next(counted, None) is not None:
        lines = np.arange(1, rows + 1, dtype=np.int32)
        yield {
            "columns": typed,
            "lines": lines,
            "unit": "item",
            "inside": place.inside,
            "details": place.details,
        }


def _typed(column: Any) -> Any:
    if isinstance(column, np.ndarray) and column.dtype.kind in "biuf":
        return pa.array(column.astype(float), from_pandas=True)
    try:
        return pa.array(column, pa.float64(), from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):
        single = (None if isinstance(cell, list | dict) else cell for cell in column)
        return pa.array([cells.label(cell) or None for cell in single], pa.string())


def _flattened(record: dict[str, Any]) -> dict[str, Any]:
    """A sample's fields, with those of any small record in it, such as a position's x and y."""
    inner = [value for value in record.values() if isinstance(value, dict)]
    if not inner or any(_holds_series(field) for value in inner for field in value.values()):
        return record
    outer = {name: value for name, value in record.items() if not isinstance(value, dict)}
    return {name: field for value in inner for name, field in value.items()} | outer


def _holds_series(value: Any) -> bool:
    if isinstance(value, list):
        return len(value) >= _SHORTEST or any(isinstance(item, list | dict | np.ndarray) for item in value)
    return isinstance(value, dict) or (isinstance(value, np.ndarray) and value.size >= _SHORTEST)


def _is_indexed(value: Any, *, timed: bool) -> bool:
    flat = isinstance(value, dict) and not any(isinstance(cell, list | dict) for cell in value.values())
    return (
        flat
        and len(value) >= _SHORTEST
        and (all(map(str.isdigit, value)) if timed else list(value) == list(map(str, range(len(value)))))
    )


def _details(record: Mapping[str, Any]) -> dict[str, str]:
    single = (str, int, float, np.number)
    return {name: cells.label(value) for name, value in record.items() if isinstance(value, single)}


def _time_of(vectors: Mapping[str, Any]) -> str | None:
    """The vector that is called a time and mostly rises."""
    named = [name for name in vectors if time_rank(name) and len(vectors[name]) >= _SHORTEST]
    rising = [
        n for n in named if vectors[n].dtype.kind in "OU" or np.mean(np.diff(vectors[n] * 1.0) < 0) < 0.1
    ]
    return max(rising, key=time_rank, default=None)
