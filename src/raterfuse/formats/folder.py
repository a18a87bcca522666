"""Which files of a folder hold ratings, and what lies beside them."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from raterfuse.errors import require
from raterfuse.formats import audio, tables
from raterfuse.formats.cells import key, natural

MAX_FILES = 100_000
RECORDS = ("fuse.json", "check.json")  # mark a folder of results
RATINGS = ("ratings", "annotations", "labels")
BESIDE = {  # what files and folders of these names hold
    "audio": ("audio", "wav", "media", "stimuli", "video", "videos"),
    "features": ("features",),
    "truth": ("truth", "groundtruth"),
    "eda": ("eda",),
    "sidecar": ("clips", "metadata", "sidecar", "participants", "partition"),
    "calibration": ("calibration",),
    "changes": ("changes",),
    "comparisons": ("comparisons",),
}

_LITTER = ("__macosx", "__pycache__", "thumbs.db", "desktop.ini", "multirun", "mlruns")
_PROSE = ("readme", "license", "licence", "notes", "changelog", "citation")


def walk(folder: Path, skip: Collection[Path] = ()) -> Iterator[Path]:
    """The files below `folder` in natural order, less `skip`, hidden files, lock files and earlier results."""
    seen, visited = 0, set()
    for parent, folders, names in os.walk(folder, followlinks=True, onerror=_raise):
        here = Path(parent)
        real = here.resolve()
        if real in visited or (here != folder and any(record in names for record in RECORDS)):
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted((name for name in folders if _counts(here / name, skip)), key=natural)
        seen += len(names)
        require(
            seen <= MAX_FILES,
            f"{folder} holds over {MAX_FILES:,} files; name the folder of the ratings itself.",
        )
        yield from (here / name for name in sorted(names, key=natural) if _counts(here / name, skip))


def named(folder: Path, names: Collection[str]) -> Path | None:
    """The table or subfolder of `folder` that has one of these names, in any letter case."""
    found = (
        path
        for path in sorted(folder.iterdir())
        if key(path.stem) in names and _counts(path, ()) and (path.is_dir() or is_table(path))
    )
    return next(found, None)


def is_table(path: Path) -> bool:
    """Whether a file's name, and for a text file its share of digits, suggest a table."""
    if path.suffix.lower() != ".txt" or not path.is_file():
        return path.suffix.lower() in tables.SUFFIXES
    with path.open("rb") as file:
        start = file.read(20_000).replace(b"\0", b"")
    return 20 * sum(map(start.count, b"0123456789")) >= len(start)


def is_media(path: Path) -> bool:
    return path.suffix.lower() in audio.SUFFIXES


def without_media_suffix(name: str) -> str:
    stem, dot, suffix = name.rpartition(".")
    return stem if stem and dot + suffix.lower() in audio.SUFFIXES else name


def _counts(path: Path, skip: Collection[Path]) -> bool:
    prose = path.stem.lower() in _PROSE and path.suffix.lower() in ("", ".txt", ".md")
    return not (path.name.startswith((".", "~$")) or path.name.lower() in _LITTER or prose or path in skip)


def _raise(error: OSError) -> None:
    raise error
