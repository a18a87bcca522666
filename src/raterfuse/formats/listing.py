"""The files in a folder, without litter, copies and the results of commands."""

import filecmp
import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from raterfuse.errors import InputError, require
from raterfuse.formats import audio
from raterfuse.formats.containers import files as tables
from raterfuse.formats.containers.cells import natural
from raterfuse.storage.results import RECORD_NAMES, listed_files

MAX_FILES = 100_000

_OF_RESULTS = (  # a folder that has all of one set was written by a command
    *({record} for record in RECORD_NAMES),
    {"run.json", "metrics.json", "curves.json"},
    {"report.html", "tables"},
)
_RECORDS = {*RECORD_NAMES, "raters.json", "run.json", "export.json"}
_LITTER = ("__macosx", "__pycache__", "thumbs.db", "desktop.ini", "multirun", "mlruns", "mlartifacts")
_PROSE = ("readme", "license", "licence", "changelog", "citation")
_COPY = re.compile(r"^(Copy|Kopie) (of|von) |( - (Copy|Kopie|Copie|copia)| copy)( \(?\d+\)?)?$| ?\(\d+\)$")


def walk(folder: Path, skip: Collection[Path] = ()) -> Iterator[Path]:
    """The files below `folder` in natural order, less `skip`, hidden files, lock files and results."""
    seen, visited = 0, {path.resolve() for path in skip}
    for parent, folders, names in os.walk(folder, followlinks=True, onerror=_raise):
        here, real = Path(parent), Path(parent).resolve()
        if real in visited or (here != folder and any(map({*names, *folders}.issuperset, _OF_RESULTS))):
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted((name for name in folders if _counts(name, True)), key=natural)
        seen += len(names)
        require(seen <= MAX_FILES, f"{folder} holds over {MAX_FILES:,} files; name the ratings' own folder.")
        yield from (
            here / name for name in sorted(names, key=natural) if _counts(name) and real / name not in visited
        )


def tables_at(path: Path) -> list[Path]:
    return list(filter(is_table, walk(path))) if path.is_dir() else [path]


def results_among(files: list[Path], folder: Path) -> set[Path]:
    """What `fuse` and `check` wrote into this very folder, and the gold standards of a released corpus."""
    found = set()
    for record in RECORD_NAMES:
        with suppress(OSError, InputError):  # a file of that name that is not raterfuse's
            if named := listed_files(folder / record):
                found |= {folder / name for name in (record, *named)}
    for top in {path.parent for path in files if path.name == "DATASHEET.md"}:
        below = (path for path in files if top in path.parents)
        found |= {path for path in below if {"gold", "segments"} & {*path.relative_to(top).parts[:-1]}}
    return found


def listed(folder: Path) -> list[Path]:
    entries = os.scandir(folder) if folder.is_dir() else ()
    return [
        folder / name
        for name in sorted(entry.name for entry in entries if _counts(entry.name, entry.is_dir()))
    ]


def is_table(path: Path) -> bool:
    """Whether a file's name, and for a text file its share of digits, suggest a table."""
    if path.suffix.lower() != ".txt" or not path.is_file():
        return (
            tables.suffix_of(path) in (*tables.SUFFIXES, *tables.NESTED_SUFFIXES)
            and path.name not in _RECORDS
        )
    with path.open("rb") as file:
        start = file.read(20_000).replace(b"\0", b"")
    return 20 * sum(map(start.count, b"0123456789")) >= len(start)


def is_copy(path: Path) -> bool:
    """Whether a file manager or a second download has made this file of one beside it."""
    if (stem := _COPY.sub("", path.stem)) in ("", path.stem):
        return False
    original = path.with_stem(stem)
    return original.is_file() and filecmp.cmp(path, original, shallow=False)


def is_media(path: Path) -> bool:
    return path.suffix.lower() in audio.SUFFIXES


def _counts(name: str, is_folder: bool = False) -> bool:
    stem, _, suffix = name.lower().partition(".")
    prose = stem in _PROSE and suffix in ("", "txt", "md") and not is_folder
    return not (name.startswith((".", "~$")) or name.lower() in _LITTER or prose)


def _raise(error: OSError) -> None:
    raise error
