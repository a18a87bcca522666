"""Fitted raters as JSON.

A file names each part by its class alone. Opening it can only build the dataclasses of this package's fusion
methods, or those of a method that the program has already imported.
"""

import dataclasses
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from raterfuse import fusion
from raterfuse.errors import InputError, require
from raterfuse.fusion.consensus.constants import Constants
from raterfuse.fusion.method import Fit
from raterfuse.ratings import Comparisons, Ratings, Signal
from raterfuse.storage.atomic import write_text
from raterfuse.storage.encoding import decode, encode

FORMAT, VERSION = "raterfuse fit", 2

_REMEDY = "Give the raters.json that `raterfuse fuse` or `raterfuse run` wrote."
_PLAIN: dict[str, Any] = {
    "float": (int, float),
    "int": int,
    "str": str,
    "bool": int,
    "dict": dict,
    "tuple": tuple,
}
_OWN = "own "  # before the names of a user's own classes, which may then be the same as ours
# Format 1 put a module before each class's name. Only these classes have another name now.
_RENAMED_SINCE_1 = {"raterfuse.fusion.em.gaussian.Rater": "RaterFilter"}


def save_fit(fit: Fit, path: Path | str, dimension: str = "") -> None:
    """Write what a method learned, so that `load_fit` can apply it to other clips.

    Args:
        fit: What a method's `fit` returned.
        path: The JSON file to write.
        dimension: What was rated, such as "arousal". `raterfuse fuse --raters` refuses another dimension.

    Example:
        >>> from tempfile import TemporaryDirectory
        >>> fit = fusion.build("consensus", {}).fit({"talk": Ratings([[1, 2, 4], [2, 2, 5]], rate_hz=1.0)})
        >>> with TemporaryDirectory() as folder:
        ...     save_fit(fit, f"{folder}/raters.json")
        ...     load_fit(f"{folder}/raters.json") == fit
        True
    """
    write_text(Path(path), dump_fit(fit, dimension))


def dump_fit(fit: Fit, dimension: str = "") -> str:
    """The text that `save_fit` writes."""
    parts = encode(fit, _name_of, np.ndarray.tolist)
    record = {"format": FORMAT, "version": VERSION, "dimension": dimension, "fit": parts}
    return json.dumps(record, indent=1, allow_nan=False) + "\n"


def load_fit(path: Path | str) -> Fit:
    """Open fitted raters, saved by this version or an earlier one.

    Args:
        path: A file that `save_fit`, `raterfuse fuse` or `raterfuse run` wrote.

    Returns:
        The fit, whose `fuse` applies those raters to any clip.

    Example:
        >>> load_fit("none.json")  # doctest: +ELLIPSIS
        Traceback (most recent call last):
        raterfuse.errors.InputError: none.json is not a file. Give the raters.json that ...
    """
    record = _record(Path(path))
    fusion.names()  # loads every method
    try:
        fit = decode(record["fit"], _build_from_1 if record["version"] == 1 else _build, np.array)
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise InputError(f"{path} holds no fitted raters ({str(error).rstrip('.')}). {_REMEDY}") from None
    require(isinstance(fit, Fit), f"{path} holds no fitted raters. {_REMEDY}")
    return fit


def fitted_dimension(path: Path | str) -> str:
    """The dimension that the saved fit was made on, or "" if the file does not say."""
    return str(_record(Path(path)).get("dimension", ""))


def _record(path: Path) -> dict[str, Any]:
    require(path.is_file(), f"{path} is not a file. {_REMEDY}")
    try:
        record = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        record = None
    ours = (
        isinstance(record, dict) and record.get("format") == FORMAT and isinstance(record.get("version"), int)
    )
    require(ours, f"{path} holds no fitted raters: it is cut off, or another kind of file. {_REMEDY}")
    version = record["version"]
    require(version <= VERSION, f"{path} has format version {version}; upgrade raterfuse to read it.")
    return record


def _build_from_1(stored_name: str, fields: dict[str, Any]) -> Any:
    if not stored_name.startswith("raterfuse."):
        return _build(_OWN + stored_name.rpartition(".")[2], fields)
    name = _RENAMED_SINCE_1.get(stored_name, stored_name.rpartition(".")[2])
    if name == "ConsensusFit":
        fields |= {"constants": Constants(), "correct_levels": True}
    elif name == "Denoiser":  # the course that all clips shared is no longer applied
        fields = {key: value for key, value in fields.items() if key not in ("course", "course_hz")}
    return _build(name, fields)


def _build(name: str, fields: dict[str, Any]) -> Any:
    kind = _find(name)
    for field in dataclasses.fields(kind):
        hint = str(getattr(field.type, "__name__", field.type))
        wanted = object if "|" in hint else _PLAIN.get(hint.partition("[")[0], object)
        if field.name in fields and not isinstance(fields[field.name], wanted):
            raise TypeError(f"{field.name} is not of the type {hint}")
    return kind(**fields)


def _name_of(kind: type) -> str:
    return kind.__name__ if kind.__module__.startswith("raterfuse.") else _OWN + kind.__name__


def _find(name: str) -> Any:
    """The class stored as `name`: a fit that is loaded, or a dataclass that its module holds."""
    short, fits = name.removeprefix(_OWN), list(_subclasses(Fit))
    beside = [getattr(sys.modules.get(fit.__module__), short, None) for fit in fits]
    found = [
        kind
        for kind in (*fits, *beside, Ratings, Signal, Comparisons)
        if isinstance(kind, type) and dataclasses.is_dataclass(kind) and _name_of(kind) == name
    ]
    require(found, f"{short} is no part of a fusion method that is loaded")
    require(
        len({kind.__module__ for kind in found}) == 1, f"two methods that are loaded have a class {short}"
    )
    return found[-1]  # in a notebook, the latest definition


def _subclasses(kind: type) -> Iterator[type]:
    children: list[type] = kind.__subclasses__()
    for child in children:
        yield child
        yield from _subclasses(child)
