"""Results kept on disk under a digest of everything that they depend on."""

import dataclasses
import hashlib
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


def digest(*parts: object) -> str:
    """A hash of plain values, arrays, mappings and dataclasses. A `Path` stands for its file's bytes."""
    state = hashlib.sha256()
    _feed(state, parts)
    return state.hexdigest()[:32]


@cache
def code_version(*packages: str) -> str:
    """A hash of these subpackages' source and of the top-level modules, which all of them use."""
    root = Path(__file__).parents[1]
    files = [*root.glob("*.py"), *(file for name in packages for file in (root / name).rglob("*.py"))]
    return digest(sorted(files))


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
