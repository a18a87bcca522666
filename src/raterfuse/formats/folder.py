"""Which files of a folder hold ratings, and what lies beside them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from raterfuse.errors import InputError, require
from raterfuse.formats.containers import files as tables
from raterfuse.formats.containers.cells import folded, key, label, words
from raterfuse.formats.listing import MAX_FILES, is_copy, is_media, is_table, listed, results_among, walk
from raterfuse.formats.tools import bids, nova
from raterfuse.messages import some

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

SIGNALS = ("features", "truth", "eda")

_RATINGS = {"ratings", "annotations", "labels"}
_SINGLE_FILES = ("sidecar", "calibration", "comparisons")
_NO_RATINGS = {"demographics", "codebook", "notes", "instructions", "datadictionary", "segments", "cuts"}
_COMPANIONS = {name for role, names in BESIDE.items() if role != "audio" for name in names}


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
    require(not (root.is_file() and is_media(root)), f"{root} is a recording. Give it as data.audio.")
    root = root.with_suffix(nova.SUFFIX) if root.suffix == nova.SUFFIX + "~" else root
    ignored, project, top = set(map(folded, ignore)), _project(root), listed(root)
    around = top + (listed(project) if project and project != root else [])
    met = {path: {folded(path.name), folded(path.stem)} & ignored for path in around if ignored}
    near = [path for path in around if not (met.get(path) or _is_one_of_many(path, root))]
    beside = _beside(given, near)
    if "comparisons" not in beside:  # under any name
        maybe = (path for path in near if path != root and (len(near) < 100 or "compar" in path.name.lower()))
        answers = list(filter(_holds_comparisons, maybe))
        require(len(answers) < 2, f"{some(map(str, answers))} are comparisons. Name one as data.comparisons.")
        beside |= {"comparisons": answers[0]} if answers else {}

    home, files, others = root.parent, [root], []
    ratings = [] if any(map(root.samefile, beside.values())) else files
    if root.is_dir():
        home = next((path for path in top if key(path.name) in _RATINGS and path.is_dir()), root)
        reserved = [
            path for path in near if _stem(path.name) in _COMPANIONS and (path.is_dir() or is_table(path))
        ]
        reserved = [path for path in reserved if any(_plays(path, role) for role in BESIDE)]
        files = list(walk(home, [*reserved, *(path for role, path in beside.items() if role != "audio")]))
        results = results_among(files, home)
        if any(is_table(path) and path not in results for path in files):
            files = [path for path in files if path not in results]
        met |= {path: _names_of(path, home) & ignored for path in files if ignored}
        files = [path for path in files if not met.get(path)]
        ratings = _may_be_ratings(files, home)
        others = [
            path for path in top if (home not in (root, path) or path in reserved) and not met.get(path)
        ]
        others += [path for path in sorted({*files} - {*ratings}) if nova.SUFFIX not in path.suffix]
    seen = f" It has {some([path.name for path in files], 3)}." if files and root.is_dir() else ""
    wanted = "Give a table, an array or a tool's export, or a folder of them."
    require(ratings or "changes" in beside, f"{root} holds no ratings.{seen} {wanted}")

    nearby = [*files, *near] if project else [path for path in listed(home) if path.stem == root.stem]
    name = tables.bare(root).name if root.is_file() else root.resolve().name
    return Found(
        name=label(project.resolve().name if project and key(name) in _RATINGS else name) or "ratings",
        home=home,
        ratings=ratings,
        beside=beside,
        media=_media(beside.get("audio"), nearby),
        others=[path for path in others if path not in beside.values() and not is_media(path)],
        ignored=set().union(*met.values()),
    )


def beside_export(root: Path, given: Mapping[str, Path | None]) -> Found:
    """What the settings name, and what has been put into an export's folder. Its own files are not listed."""
    root = root.expanduser()
    own, near = ("calibration", "changes", "comparisons"), listed(root)
    beside = _beside({role: path for role, path in given.items() if path or role not in own}, near)
    name = label(root.stem if root.is_file() else root.resolve().name)
    return Found(name, root, [], beside, _media(beside.get("audio"), near), [], set())


def _media(audio: Path | None, nearby: list[Path]) -> list[Path]:
    paths = nearby if audio is None else walk(audio) if audio.is_dir() else [audio]
    return list(filter(is_media, dict.fromkeys(paths)))


def _may_be_ratings(files: list[Path], home: Path) -> list[Path]:
    for ending in ("_stim.tsv.gz", "_physio.tsv.gz"):  # the rest of a BIDS data set is about these
        if recordings := [
            path for path in files if path.name.startswith("sub-") and path.name.endswith(ending)
        ]:
            return recordings
    folders = {folder: folder.relative_to(home).parts for folder in {path.parent for path in files}}
    said = {folder: {*words(" ".join(parts))} for folder, parts in folders.items()}
    passed = {folder for folder, parts in folders.items() if {"backup", "backups"} & {*map(key, parts)}}
    if any(found & _RATINGS for found in said.values()):  # as features_1hz is beside annotations_1hz
        passed |= {folder for folder, found in said.items() if found & {*SIGNALS} and not found & _RATINGS}
    return [
        path
        for path in files
        if (is_table(path) or path.suffix == nova.SUFFIX)
        and not ((passed and path.parent in passed) or is_copy(path))
        if _stem(path.name) not in _NO_RATINGS or _is_one_of_many(path, path.parent)
    ]


def _is_one_of_many(path: Path, folder: Path) -> bool:
    """Whether a table with a reserved name, such as changes.csv, has the header of the ratings beside it."""
    if not _is_reserved(path) or path.parent != folder or not path.is_file() or not is_table(path):
        return False
    alike = (other for other in listed(folder) if other.suffix == path.suffix and other != path)
    if (other := min(alike, key=_is_reserved, default=None)) is None:
        return False
    try:
        header, usual = (tables.read_table(file).names for file in (path, other))
    except InputError:
        return False
    # A true trace or a signal has a time and a value, just as one rater's file does.
    return header == usual and (len(header) > 2 or not any(_plays(path, role) for role in SIGNALS))


def _is_reserved(path: Path) -> bool:
    return _stem(path.name) in _COMPANIONS or _stem(path.name) in _NO_RATINGS


def _beside(given: Mapping[str, Path | None], near: list[Path]) -> dict[str, Path]:
    beside, near = {}, [path for path in near if _is_reserved(path) or _stem(path.name) in BESIDE["audio"]]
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


@lru_cache(maxsize=MAX_FILES)
def _stem(name: str) -> str:
    return key(tables.bare(Path(name)).name)


def _holds_comparisons(path: Path) -> bool:
    if path.suffix.lower() not in (".csv", ".tsv") or not path.is_file():
        return False
    with path.open("rb") as file:
        header = file.readline(500).lower()
    return b"nearer_s" in header and b"farther_s" in header


def _plays(path: Path, role: str) -> bool:
    if _stem(path.name) not in BESIDE[role]:
        return False
    if path.is_dir():
        return role not in _SINGLE_FILES
    return (
        role != "audio"
        and is_table(path)
        and (role in SIGNALS or path.suffix.lower() not in tables.NESTED_SUFFIXES)
    )


def _names_of(path: Path, home: Path) -> set[str]:
    return set(map(folded, (path.name, *tables.bare(path.relative_to(home)).parts)))
