"""Which files of a folder hold ratings, and what lies beside them."""

import filecmp
import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from raterfuse.errors import InputError, require
from raterfuse.formats import audio
from raterfuse.formats.containers import files as tables
from raterfuse.formats.containers.cells import folded, key, label, natural, words
from raterfuse.formats.tools import bids, nova
from raterfuse.messages import some
from raterfuse.storage.results import RECORD_NAMES, listed_files

MAX_FILES = 100_000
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

_RATINGS = ("ratings", "annotations", "labels")
_SIGNALS = ("features", "truth", "eda")
_SINGLE_FILES = ("sidecar", "calibration", "comparisons")
_OF_RESULTS = (  # a folder that has all of one set was written by a command
    *({record} for record in RECORD_NAMES),
    {"run.json", "metrics.json", "curves.json"},
    {"report.html", "tables"},
)
_LITTER = ("__macosx", "__pycache__", "thumbs.db", "desktop.ini", "multirun", "mlruns", "mlartifacts")
_ABOUT = (
    "demographics",
    "codebook",
    "notes",
    "instructions",
    "datadictionary",
    "segments",
    "cuts",
)  # tables, but not of ratings
_RESERVED = {*_ABOUT, *(name for role, names in BESIDE.items() if role != "audio" for name in names)}
_COPY = re.compile(r"^(Copy|Kopie) (of|von) |( - (Copy|Kopie|Copie|copia)| copy)( \(?\d+\)?)?$| ?\(\d+\)$")
_RECORDS = {*RECORD_NAMES, "raters.json", "run.json", "export.json"}
_BACKUPS = {"backup", "backups"}
_PROSE = ("readme", "license", "licence", "changelog", "citation")


@dataclass(frozen=True)
class Found:
    name: str
    home: Path  # the folder that `ratings` lie below
    ratings: list[Path]
    beside: dict[str, Path]
    media: list[Path]
    others: list[Path]
    ignored: set[str]  # the names to ignore that a file or folder has, folded

    @property
    def paths(self) -> list[Path]:
        scores = [nova.scores_of(path) for path in self.ratings if path.suffix == nova.SUFFIX]
        described = [
            file for path in self.ratings if path.suffix == ".gz" for file in bids.descriptions(path)
        ]
        return [*self.ratings, *scores, *described, *self.beside.values(), *self.media]


def find(root: Path, given: Mapping[str, Path | None], ignore: Collection[str]) -> Found:
    """The ratings at `root`, and for each role of `BESIDE` the path that is `given` or so named."""
    root = root.expanduser()
    require(root.exists(), f"{root} does not exist; check the path.")
    require(not (root.is_file() and _is_media(root)), f"{root} is a recording. Give it as data.audio.")
    root = root.with_suffix(nova.SUFFIX) if root.suffix == nova.SUFFIX + "~" else root
    ignored, project = set(map(folded, ignore)), _project(root)
    around_root = [path for place in dict.fromkeys((root, project)) if place for path in _listed(place)]
    near = [path for path in around_root if not {folded(path.name), folded(path.stem)} & ignored]
    near = [path for path in near if not _is_one_of_many(path, root)]
    beside = _beside(given, near)

    home, listed, others = root.parent, [root], []
    if root.is_dir():
        home = next((path for path in _listed(root) if key(path.name) in _RATINGS and path.is_dir()), root)
        reserved = [path for path in near if any(_plays(path, role) for role in BESIDE if role != "audio")]
        listed = list(walk(home, [*reserved, *(path for role, path in beside.items() if role != "audio")]))
        results = _results(home) | _of_a_release(listed)
        if any(_is_table(path) and path not in results for path in listed):
            listed = [path for path in listed if path not in results]
        others = [path for path in _listed(root) if home not in (root, path) or path in reserved]
        others = [path for path in others if path not in beside.values()]
    met = {name for path in listed if ignored for name in _names_of(path, home)}
    met |= {folded(name) for path in around_root for name in (path.name, path.stem)}
    listed = [path for path in listed if not (ignored and _names_of(path, home) & ignored)]
    read = [path for path in listed if path == root or _is_table(path) or path.suffix == nova.SUFFIX]
    read = [
        path
        for path in read
        if path == root
        or not (
            (key(path.stem) in _ABOUT and not _is_one_of_many(path, path.parent))
            or _is_copy(path)
            or path.name in _RECORDS
        )
    ]
    read = [path for path in read if not _BACKUPS & {*map(key, path.relative_to(home).parts[:-1])}]
    read = _without_companions(read, home)
    ratings = [path for path in read if path != root or not any(map(root.samefile, beside.values()))]
    wanted = "Give a table, an array or a tool's export, or a folder of them."
    seen = f" It has {some([path.name for path in listed], 3)}." if listed else ""
    require(ratings or "changes" in beside, f"{root} holds no ratings.{seen} {wanted}")
    others += [path for path in sorted({*listed} - {*read}) if nova.SUFFIX not in path.suffix]

    if sound := beside.get("audio"):
        around = list(walk(sound)) if sound.is_dir() else [sound]
    else:
        around = [*listed, *near] if project else [path for path in _listed(home) if path.stem == root.stem]
    named = (
        project.resolve().name
        if project and root.is_dir()
        else tables.bare(root.resolve()).name
        if root.is_file()
        else root.stem
    )
    return Found(
        name=label(project.resolve().name if project and key(named) in _RATINGS else named) or "ratings",
        home=home,
        ratings=ratings,
        beside=beside,
        media=[path for path in dict.fromkeys(around) if _is_media(path)],
        others=[path for path in others if not _is_media(path)],
        ignored=met & ignored,
    )


def beside_export(root: Path, given: Mapping[str, Path | None]) -> Found:
    """What the settings name, and what has been put into an export's folder. Its own files are not listed."""
    root = root.expanduser()
    own = ("calibration", "changes", "comparisons")
    beside = _beside({role: path for role, path in given.items() if path or role not in own}, _listed(root))
    sound = beside.get("audio")
    around = _listed(root) if sound is None else list(walk(sound)) if sound.is_dir() else [sound]
    name = label(root.resolve().stem if root.is_file() else root.resolve().name)
    return Found(name, root, [], beside, list(filter(_is_media, around)), [], set())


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
    return list(filter(_is_table, walk(path))) if path.is_dir() else [path]


def _beside(given: Mapping[str, Path | None], near: list[Path]) -> dict[str, Path]:
    beside = {}
    for role, path in given.items():
        require(path is None or path.expanduser().exists(), f"data.{role} is {path}, which does not exist.")
        if path := path.expanduser() if path else next((path for path in near if _plays(path, role)), None):
            beside[role] = path
    return beside


def _project(root: Path) -> Path | None:
    """The folder in which names such as "truth" and "audio" have their meaning, if there is one."""
    if root.is_file():
        if key(root.stem) in (*_RATINGS, "changes"):
            return root.parent
        return _project(root.parent) if key(root.resolve().parent.name) in _RATINGS else None
    if key(root.resolve().name) not in _RATINGS:
        return root
    return root / ".." if root.name in ("", "..") else root.parent


def _results(folder: Path) -> set[Path]:
    """What `fuse` and `check` have written into this very folder."""
    found = set()
    for record in RECORD_NAMES:
        with suppress(OSError, InputError):  # a file of that name that is not raterfuse's
            if listed := listed_files(folder / record):
                found |= {folder / name for name in (record, *listed)}
    return found


def _of_a_release(listed: list[Path]) -> set[Path]:
    """The gold standards and segments in a corpus that `fuse` has prepared for release."""
    tops = {path.parent for path in listed if path.name == "DATASHEET.md"}
    made = {"gold", "segments"}
    return {
        path
        for top in tops
        for path in listed
        if top in path.parents and made & {*path.relative_to(top).parts[:-1]}
    }


def _without_companions(files: list[Path], home: Path) -> list[Path]:
    """Leave out the rest of a BIDS data set, and folders such as features_1hz beside annotations_1hz."""
    for ending in ("_stim.tsv.gz", "_physio.tsv.gz"):
        if recordings := [
            path for path in files if path.name.startswith("sub-") and path.name.endswith(ending)
        ]:
            return recordings
    named = {
        path: {word for folder in path.relative_to(home).parts[:-1] for word in words(folder)}
        for path in files
    }
    if any(found & {*_RATINGS} for found in named.values()):
        return [
            path for path, found in named.items() if found & {*_RATINGS} or not found & {"features", "truth"}
        ]
    return files


def _is_one_of_many(path: Path, root: Path) -> bool:
    """Whether a table with a reserved name, such as changes.csv, has the header of the ratings beside it."""
    name = key(tables.bare(path).name)
    if name not in _RESERVED or path.parent != root or not path.is_file() or not _is_table(path):
        return False
    alike = (other for other in _listed(root) if other.suffixes[-1:] == path.suffixes[-1:] and other != path)
    other = min(alike, key=lambda other: key(tables.bare(other).name) in _RESERVED, default=None)
    try:
        header = tables.read_table(path).names if other else ()
        # A true trace or a signal has a time and a value, just as one rater's file does.
        return bool(
            other and header == tables.read_table(other).names and (name not in _SIGNALS or len(header) > 2)
        )
    except InputError:
        return False


def _plays(path: Path, role: str) -> bool:
    if key(tables.bare(path).name) not in BESIDE[role]:
        return False
    if path.is_dir():
        return role not in _SINGLE_FILES
    return (
        role != "audio"
        and _is_table(path)
        and (role in _SIGNALS or path.suffix.lower() not in tables.NESTED_SUFFIXES)
    )


def _listed(folder: Path) -> list[Path]:
    paths = folder.iterdir() if folder.is_dir() else ()
    return sorted((path for path in paths if _counts(path.name, path.is_dir())), key=str)


def _names_of(path: Path, home: Path) -> set[str]:
    return set(map(folded, (path.name, *tables.bare(path.relative_to(home)).parts)))


def _is_table(path: Path) -> bool:
    """Whether a file's name, and for a text file its share of digits, suggest a table."""
    if path.suffix.lower() != ".txt" or not path.is_file():
        return tables.suffix_of(path) in (*tables.SUFFIXES, *tables.NESTED_SUFFIXES)
    with path.open("rb") as file:
        start = file.read(20_000).replace(b"\0", b"")
    return 20 * sum(map(start.count, b"0123456789")) >= len(start)


def _is_copy(path: Path) -> bool:
    """Whether a file manager or a second download has made this file of one beside it."""
    if (stem := _COPY.sub("", path.stem)) in ("", path.stem):
        return False
    original = path.with_stem(stem)
    return original.is_file() and filecmp.cmp(path, original, shallow=False)


def _is_media(path: Path) -> bool:
    return path.suffix.lower() in audio.SUFFIXES


def _counts(name: str, is_folder: bool = False) -> bool:
    stem, _, suffix = name.lower().partition(".")
    prose = stem in _PROSE and suffix in ("", "txt", "md") and not is_folder
    return not (name.startswith((".", "~$")) or name.lower() in _LITTER or prose)


def _raise(error: OSError) -> None:
    raise error
