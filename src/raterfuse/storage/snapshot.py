"""The package's data types in the cache: their structure as JSON, and all their numbers as one array."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from raterfuse.dataset import Dataset
from raterfuse.ratings import Array, Comparisons, Gold, Ratings, Signal
from raterfuse.storage.cache import Arrays, remember
from raterfuse.storage.encoding import decode, encode

T = TypeVar("T")

_TYPES = {kind.__name__: kind for kind in (Comparisons, Dataset, Gold, Ratings, Signal)}


def snapshot(folder: Path, key: str, compute: Callable[[], T]) -> T:
    """`cache.remember` for data sets, ratings, signals and gold standards, in mappings and tuples."""
    return _unpack(remember(folder, key, lambda: _pack(compute())))


def _pack(value: object) -> Arrays:
    pieces: list[Array] = [np.empty(0)]
    filled = 0

    def store(array: Array) -> tuple[int, int, tuple[int, ...]]:
        nonlocal filled
        pieces.append(array.ravel())
        filled += array.size
        return filled - array.size, filled, array.shape

    structure = json.dumps(encode(value, _name_of, store))
    return {"structure": np.frombuffer(structure.encode(), np.uint8), "numbers": np.concatenate(pieces)}


def _name_of(kind: type) -> str:
    return next(name for name, known in _TYPES.items() if issubclass(kind, known))


def _unpack(stored: Arrays) -> Any:
    def restore(place: tuple[int, int, tuple[int, ...]]) -> Array:
        start, stop, shape = place
        return stored["numbers"][start:stop].reshape(shape)

    structure = json.loads(stored["structure"].tobytes())
    return decode(structure, lambda name, fields: _TYPES[name](**fields), restore)
