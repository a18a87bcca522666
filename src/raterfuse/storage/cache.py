"""Results kept on disk under a digest of everything that they depend on."""

import dataclasses
import hashlib
import platform
import re
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from raterfuse.storage.atomic import replacing

Arrays = dict[str, NDArray[Any]]

FOLDER = Path(".raterfuse-cache")  # where the commands keep it, unless told otherwise
_METADATA_FIELD = re.compile(r"^(Version|Requires-Dist): ([\w.+-]+)(.*)", re.MULTILINE)


def digest(*parts: object) -> str:
    """A hash of plain values, arrays, mappings and dataclasses. A `Path` stands for its file's bytes."""
    state = hashlib.sha256()
    _feed(state, parts)
    return state.hexdigest()[:32]


@cache
def software_version() -> str:
    """A hash of this package's source and of the versions of all that it depends on. Keys should hold it."""
    return digest(source_version(), library_versions())


@cache
def source_version() -> str:
    """A hash of this package's source."""
    return digest(sorted(Path(__file__).parents[1].rglob("*.py")))


@cache
def library_versions() -> dict[str, str]:
    """The versions of Python and of the installed libraries that this package needs, directly or not.

    Installing something unrelated therefore outdates no result.
    """
    from importlib.metadata import PackageNotFoundError, distribution

    versions, wanted = {"python": platform.python_version()}, ["raterfuse"]
    for name in wanted:
        try:
            metadata = distribution(name).read_text("METADATA") or ""
        except PackageNotFoundError:  # optional, or for another platform
            continue
        # Read with a pattern, since the standard parser takes a third of a second over all of them.
        fields = _METADATA_FIELD.findall(metadata.partition("\n\n")[0])
        for field, value, condition in fields:
            needed = "extra" not in condition or (name == "raterfuse" and "dev" not in condition)
            if field == "Version":
                versions[name] = value
            elif needed and (library := library_name(value)) not in wanted:
                wanted.append(library)
    return dict(sorted(versions.items()))


def library_name(spelling: str) -> str:
    """A library's name as package indexes compare it."""
    return re.sub(r"[-_.]+", "-", spelling).lower()


def recall(folder: Path | None, key: str) -> Arrays | None:
    """The arrays stored under `key`, if there are any."""
    if folder is None:
        return None
    try:
        with np.load(folder / f"{key}.npz", allow_pickle=False) as stored:
            return dict(stored)
    except (FileNotFoundError, EOFError, BadZipFile, ValueError):  # absent, or cut off by a power failure
        return None


def remember(folder: Path | None, key: str, compute: Callable[[], Arrays]) -> Arrays:
    """The arrays stored under `key`, computed first if they are not there. No folder, no cache."""
    arrays = recall(folder, key)
    if arrays is None:
        arrays = compute()
        if folder is not None:
            with replacing(folder / f"{key}.npz") as draft:
                np.savez(draft, allow_pickle=False, **arrays)
    return arrays


def _feed(state: "hashlib._Hash", part: object) -> None:
    state.update(f"<{type(part).__name__}>".encode())
    if isinstance(part, np.ndarray):
        state.update(f"{part.dtype}{part.shape}".encode())
        state.update(np.ascontiguousarray(part).data)
    elif isinstance(part, Path):
        with part.open("rb") as file:
            state.update(hashlib.file_digest(file, "sha256").digest())
    elif dataclasses.is_dataclass(part):
        _feed(state, [(field.name, getattr(part, field.name)) for field in dataclasses.fields(part)])
    elif isinstance(part, Mapping):
        _feed(state, list(part.items()))
    elif isinstance(part, list | tuple):
        for item in part:
            _feed(state, item)
    elif isinstance(part, str | bytes | int | float | np.generic | None):
        state.update(repr(part).encode())
    else:
        raise TypeError(f"A {type(part).__name__} has no stable digest.")
    state.update(b"</>")
