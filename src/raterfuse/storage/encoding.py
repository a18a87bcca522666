"""Dataclasses, mappings, tuples and arrays to values that JSON can hold, and back.

Whatever JSON has no type for becomes an object with a key that starts with "@".
"""

import dataclasses
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from raterfuse.errors import InputError
from raterfuse.ratings import Array


def encode(value: Any, name_of: Callable[[type], str], store: Callable[[Array], Any]) -> Any:
    """`name_of` gives the name that a dataclass is stored under, and `store` what stands for an array."""

    def walk(part: Any) -> Any:
        if isinstance(part, np.generic):
            part = part.item()
        if isinstance(part, float) and not math.isfinite(part):
            return {"@float": str(part)}
        if isinstance(part, str | int | float | None):
            return part
        if isinstance(part, tuple | list):
            return [walk(item) for item in part]
        if isinstance(part, np.ndarray):
            return {"@array": walk(store(part))}
        if isinstance(part, Path):
            return {"@path": str(part.absolute())}
        if dataclasses.is_dataclass(part):
            fields = {f.name: walk(getattr(part, f.name)) for f in dataclasses.fields(part) if f.init}
            return {"@class": name_of(type(part)), **fields}
        if not isinstance(part, Mapping):
            raise InputError(f"A {type(part).__name__} cannot be saved.")
        if all(isinstance(key, str) and not key.startswith("@") for key in part):
            return {key: walk(item) for key, item in part.items()}
        return {"@items": walk(list(part.items()))}

    return walk(value)


def decode(value: Any, build: Callable[[str, dict[str, Any]], Any], restore: Callable[[Any], Array]) -> Any:
    """The reverse of `encode`, with lists as tuples. `build` makes a dataclass from its name and fields."""
    special: dict[str, Any] = {"@items": dict, "@array": restore, "@float": float, "@path": Path}

    def walk(part: Any) -> Any:
        if isinstance(part, list):
            return tuple(map(walk, part))
        if not isinstance(part, dict):
            return part
        items = {key: walk(item) for key, item in part.items()}
        if "@class" in items:
            return build(str(items.pop("@class")), items)
        key = next(iter(items), "")
        return special[key](items[key]) if key in special else items

    return walk(value)
