"""Fitted raters as JSON.

A file names its classes, but opening it can only build the dataclasses of this package's fusion
methods, or those of a method that the program has already imported.
"""

import dataclasses
import json
import math
import sys
from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Any

import numpy as np

from raterfuse import fusion
from raterfuse.errors import InputError, require
from raterfuse.fusion.method import Fit
from raterfuse.ratings import Comparisons, Ratings, Signal
from raterfuse.storage.atomic import write_text

FORMAT, VERSION = "raterfuse fit", 1

_PLAIN: dict[str, Any] = {
    "float": (int, float),
    "int": int,
    "str": str,
    "bool": int,
    "dict": dict,
    "tuple": tuple,
}


def save_fit(fit: Fit, path: Path | str) -> None:
    """Write what a method learned, so that `load_fit` can apply it to other clips."""
    write_text(Path(path), dump_fit(fit))


def dump_fit(fit: Fit) -> str:
    """The text that `save_fit` writes."""
    record = {"format": FORMAT, "version": VERSION, "fit": _encode(fit)}
    return json.dumps(record, indent=1, allow_nan=False) + "\n"


def load_fit(path: Path | str) -> Fit:
    """The fit that `save_fit` wrote."""
    remedy = "Give the raters.json that `raterfuse fuse` or `raterfuse run` wrote."
    require(Path(path).is_file(), f"{path} is not a file. {remedy}")
    try:
        record = json.loads(Path(path).read_bytes())
        require(isinstance(record, dict) and record.get("format") == FORMAT, "it is another kind of file")
        version = record["version"]
        fit = _decode(record["fit"]) if version <= VERSION else None
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise InputError(f"{path} holds no fitted raters ({str(error).rstrip('.')}). {remedy}") from None
    require(version <= VERSION, f"{path} has format version {version}; upgrade raterfuse to read it.")
    if not isinstance(fit, Fit):
        raise InputError(f"{path} holds no fitted raters. {remedy}")
    return fit


def _encode(part: Any) -> Any:
    if dataclasses.is_dataclass(part):
        fields = {f.name: _encode(getattr(part, f.name)) for f in dataclasses.fields(part) if f.init}
        return {"@class": _name(type(part)), **fields}
    if isinstance(part, Mapping):
        if all(isinstance(key, str) and not key.startswith("@") for key in part):
            return {key: _encode(item) for key, item in part.items()}
        return {"@items": _encode(list(part.items()))}
    if isinstance(part, tuple | list):
        return [_encode(item) for item in part]
    if isinstance(part, np.ndarray):
        return {"@array": _encode(part.tolist())}
    if isinstance(part, np.generic):
        part = part.item()
    if isinstance(part, float) and not math.isfinite(part):
        return {"@float": str(part)}
    require(
        isinstance(part, str | int | float | None), f"A fit with a {type(part).__name__} cannot be saved."
    )
    return part


def _decode(part: Any) -> Any:
    if isinstance(part, list):
        return tuple(map(_decode, part))
    if not isinstance(part, dict):
        return part
    items = {key: _decode(item) for key, item in part.items()}
    if "@items" in items:
        return dict(items["@items"])
    if "@array" in items:
        return np.array(items["@array"])
    if "@float" in items:
        return float(items["@float"])
    if "@class" not in items:
        return items
    kind = _find(str(items.pop("@class")))
    for field in dataclasses.fields(kind):
        hint = str(getattr(field.type, "__name__", field.type))
        wanted = object if "|" in hint else _PLAIN.get(hint.partition("[")[0], object)
        if field.name in items and not isinstance(items[field.name], wanted):
            raise TypeError(f"{field.name} is not of the type {hint}")
    return kind(**items)


def _name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


def _find(name: str) -> Any:
    """The class called `name`, among those that a fit may be made of."""
    prefix = f"{fusion.__name__}."
    for module in iter_modules(fusion.__path__, prefix):
        if name.startswith(f"{module.name}."):
            import_module(module.name)
    fits = list(_subclasses(Fit))
    homes = {kind.__module__ for kind in fits} | {home for home in sys.modules if home.startswith(prefix)}
    home, _, short = name.rpartition(".")
    beside = [vars(sys.modules[home]).get(short)] if home in homes and home in sys.modules else []
    for kind in (*beside, *fits, Ratings, Signal, Comparisons):
        if isinstance(kind, type) and dataclasses.is_dataclass(kind) and _name(kind) == name:
            return kind
    raise TypeError(f"{name} is no part of a fusion method that is loaded")


def _subclasses(kind: type) -> Iterator[type]:
    children: list[type] = kind.__subclasses__()
    for child in children:
        yield child
        yield from _subclasses(child)
