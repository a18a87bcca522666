"""The package's data types in the cache: their structure as JSON, and all their numbers as one array."""

import dataclasses
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from raterfuse.dataset import Dataset
from raterfuse.ratings import Array, Comparisons, Gold, Ratings, Signal
from raterfuse.storage.cache import Arrays, remember

T = TypeVar("T")

_TYPES = {kind.__name__: kind for kind in (Comparisons, Dataset, Gold, Ratings, Signal)}


def snapshot(folder: Path, key: str, compute: Callable[[], T]) -> T:
    """`cache.remember` for data sets, ratings, signals and gold standards, in mappings and tuples."""
    stored = remember(folder, key, lambda: _pack(compute()))
    return _unpack(stored)


def _pack(value: object) -> Arrays:
    pieces: list[Array] = [np.empty(0)]
    filled = 0

    def describe(part: Any) -> Any:
        nonlocal filled
        if isinstance(part, np.ndarray):
            pieces.append(part.ravel())
            filled += part.size
            return {"array": [filled - part.size, filled, part.shape]}
        if isinstance(part, Path):
            return {"path": str(part.absolute())}
        if dataclasses.is_dataclass(part):
            kind = next(name for name, known in _TYPES.items() if isinstance(part, known))
            return {kind: {f.name: describe(getattr(part, f.name)) for f in dataclasses.fields(_TYPES[kind])}}
        if isinstance(part, Mapping):
            return {"mapping": {key: describe(item) for key, item in part.items()}}
        if isinstance(part, tuple | list):
            return [describe(item) for item in part]
        return part.item() if isinstance(part, np.generic) else part

    structure = np.frombuffer(json.dumps(describe(value)).encode(), np.uint8)
    return {"structure": structure, "numbers": np.concatenate(pieces)}


def _unpack(stored: Arrays) -> Any:
    def restore(part: Any) -> Any:
        if isinstance(part, list):
            return tuple(map(restore, part))
        if not isinstance(part, dict):
            return part
        ((kind, body),) = part.items()
        if kind == "array":
            return stored["numbers"][body[0] : body[1]].reshape(body[2])
        if kind == "path":
            return Path(body)
        items = {key: restore(item) for key, item in body.items()}
        return items if kind == "mapping" else _TYPES[kind](**items)

    return restore(json.loads(stored["structure"].tobytes()))
