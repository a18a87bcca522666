"""Fitted raters as JSON.

A file names its classes, but opening it can only build the dataclasses of this package's fusion
methods, or those of a method that the program has already imported.
"""

import dataclasses
import json
import sys
from collections.abc import Iterator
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
from raterfuse.storage.encoding import decode, encode

FORMAT, VERSION = "raterfuse fit", 1

# The names in stored files, for the classes that have another name now.
_RENAMED = {"raterfuse.fusion.em.gaussian.Rater": "raterfuse.fusion.em.gaussian.RaterFilter"}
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
    record = {"format": FORMAT, "version": VERSION, "fit": encode(fit, _stored_name, np.ndarray.tolist)}
    return json.dumps(record, indent=1, allow_nan=False) + "\n"


def load_fit(path: Path | str) -> Fit:
    """The fit that `save_fit` wrote."""
    remedy = "Give the raters.json that `raterfuse fuse` or `raterfuse run` wrote."
    require(Path(path).is_file(), f"{path} is not a file. {remedy}")
    try:
        record = json.loads(Path(path).read_bytes())
        require(isinstance(record, dict) and record.get("format") == FORMAT, "it is another kind of file")
        version = record["version"]
        fit = decode(record["fit"], _build, np.array) if version <= VERSION else None
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise InputError(f"{path} holds no fitted raters ({str(error).rstrip('.')}). {remedy}") from None
    require(version <= VERSION, f"{path} has format version {version}; upgrade raterfuse to read it.")
    if not isinstance(fit, Fit):
        raise InputError(f"{path} holds no fitted raters. {remedy}")
    return fit


def _build(name: str, fields: dict[str, Any]) -> Any:
    kind = _find(_RENAMED.get(name, name))
    for field in dataclasses.fields(kind):
        hint = str(getattr(field.type, "__name__", field.type))
        wanted = object if "|" in hint else _PLAIN.get(hint.partition("[")[0], object)
        if field.name in fields and not isinstance(fields[field.name], wanted):
            raise TypeError(f"{field.name} is not of the type {hint}")
    return kind(**fields)


def _name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


def _stored_name(kind: type) -> str:
    return next((old for old, new in _RENAMED.items() if new == _name(kind)), _name(kind))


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
