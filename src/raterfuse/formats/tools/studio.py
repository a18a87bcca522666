"""The studio's export: a folder for each tool and dimension, whose files are read as they were written.

From format 2 on, ``export.json`` describes each folder. Format 1 is known by its names and fixed headers.
"""

import json
import math
import zipfile
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from urllib.parse import unquote
from zlib import error as ZlibError

import numpy as np

from raterfuse.errors import InputError, require
from raterfuse.formats import time_column
from raterfuse.formats.applying.columns import running_sums
from raterfuse.formats.containers.cells import label
from raterfuse.formats.containers.table import MAX_UNPACKED_BYTES, Array, Table
from raterfuse.formats.options import MAX_RATE_HZ, Options
from raterfuse.formats.traces import grouped
from raterfuse.formats.writers import as_text
from raterfuse.ratings import Ratings, Signal
from raterfuse.timegrid import hold

DESCRIPTION = "export.json"
VERSION = 2

_HEADERS = {  # by which format 1 is known
    "ratings.csv": "clip,rater,time,value",
    "changes.csv": "clip,rater,time,change",
    "comparisons.csv": "clip,rater,reference_s,nearer_s,farther_s,excerpt_s",
    "calibration.csv": "time,truth,",
}
_RANKS_HZ = 5.0
_MOST_CELLS = 200_000_000
_AGAIN = "Export the study again."


@dataclass(frozen=True, kw_only=True)
class ExportFolder:
    """One folder of an export."""

    folder: Path
    tool: str
    dimension: str
    position: int  # the lowest is read by default
    rate_hz: float | None = None
    scale: tuple[float, float] | None = None
    other_changes: Path | None = None  # the folder of AffectRank's other dimension
    durations: Mapping[str, float] = field(default_factory=dict)
    participants: Mapping[str, str] = field(default_factory=dict)
    spellings: Mapping[str, str] = field(default_factory=dict)  # of clips and raters, by how a cell is read
    notes: tuple[str, ...] = ()

    def table(self, name: str) -> Table | None:
        path = self.folder / f"{name}.csv"
        return Options().tables(path)[0] if path.is_file() else None

    def spelt(self, name: str) -> str:
        return self.spellings.get(name, name)


@contextmanager
def opened(root: Path) -> Iterator[list[ExportFolder]]:
    """The parts of the export at `root`, which is its zip, its folder or one part. Anything else has none."""
    if root.suffix.lower() == ".zip" and zipfile.is_zipfile(root):
        with TemporaryDirectory(prefix=f"{root.stem}-") as scratch:
            _unpack(root, Path(scratch))
            yield _parts(Path(scratch))
    else:
        yield _parts(root.parent if root.is_file() and root.name == _first_table(root.parent) else root)


def files_of(root: Path) -> list[Path]:
    """What reading an export depends on."""
    if root.suffix.lower() == ".zip":
        return [root]
    with opened(root) as parts:
        folders = [folder for part in parts for folder in (part.folder, part.other_changes) if folder]
    return [
        path for folder in folders for name in (DESCRIPTION, *_HEADERS) if (path := folder / name).is_file()
    ]


def traces(part: ExportFolder, table: Table) -> dict[str, Ratings]:
    """``ratings.csv``, which has a row for every sample."""
    rate_hz = part.rate_hz or _rate_of(table)
    times, values = _times(table), table.numbers("value")
    corpus = {}
    for clip, raters in _rows(part, table).items():
        samples = _samples(
            part, clip, max(times[rows].max() for rows in raters.values()) + 1 / rate_hz, rate_hz
        )
        require(
            samples * len(raters) <= _MOST_CELLS, f"{table.source}: {clip!r} is impossibly long. {_AGAIN}"
        )
        placed = np.full((len(raters), samples), np.nan)
        for row, rows in enumerate(raters.values()):
            index = np.rint(times[rows] * rate_hz).astype(int)
            fits = (
                np.abs(index - times[rows] * rate_hz).max() < 0.01
                and 0 <= index.min() <= index.max() < samples
            )
            require(
                fits and len(set(index.tolist())) == len(index),
                f"{table.source}: the times of {clip!r} are not as exported. {_AGAIN}",
            )
            placed[row, index] = values[rows]
        corpus[clip] = Ratings(placed, raters=tuple(raters), rate_hz=rate_hz, scale=part.scale)
    return corpus


def sums(
    part: ExportFolder, table: Table, rate_hz: float | None, lengths: Mapping[str, float]
) -> dict[str, Ratings]:
    """``changes.csv`` as running sums, each up to its last row. Format 1 gets `lengths` from traces."""
    rate_hz = rate_hz or part.rate_hz or _RANKS_HZ
    times, changes = _times(table), table.numbers("change")
    corpus = {}
    for clip, raters in _rows(part, table).items():
        end_s = lengths.get(clip) or max(times[rows].max() for rows in raters.values())
        samples = _samples(part, clip, end_s, rate_hz)
        require(samples * len(raters) <= _MOST_CELLS, f"{table.source}: {clip!r} is too long for this rate.")
        held = []
        for rows in raters.values():
            stamps, levels = running_sums(times[rows], changes[None, rows])
            held.append(hold(stamps, levels[0], stamps[-1], rate_hz=rate_hz, start_s=0.0, samples=samples))
        corpus[clip] = Ratings(np.round(held, 6), raters=tuple(raters), rate_hz=rate_hz)
    return corpus


def unrated(
    part: ExportFolder, clip: str, raters: tuple[str, ...], end_s: float, rate_hz: float | None
) -> Ratings:
    """The clock and the panel of a clip that has comparisons and no trace."""
    rate_hz = rate_hz or part.rate_hz or _RANKS_HZ
    nothing = np.full((len(set(raters)), _samples(part, clip, end_s, rate_hz)), np.nan)
    return Ratings(nothing, raters=tuple(sorted(set(raters))), rate_hz=rate_hz)


def calibration(part: ExportFolder, table: Table) -> Ratings:
    _, truth, *raters = table.names
    rate_hz = part.rate_hz or _rate_of(table)
    return Ratings(
        np.array([table.numbers(name) for name in raters]),
        raters=tuple(map(part.spelt, raters)),
        rate_hz=rate_hz,
        scale=part.scale,
        stimulus=Signal(table.numbers(truth), names=("truth",), rate_hz=rate_hz),
    )


def _first_table(folder: Path) -> str | None:
    return next((name for name in _HEADERS if (folder / name).is_file()), None)


def _parts(root: Path) -> list[ExportFolder]:
    """Those of `root` itself, or else of the export in it or in its only folder."""
    if not root.is_dir():
        return []
    if own := _part(root):
        return [own]
    if any(root.glob("*.csv")) and not (root / "progress.csv").is_file():
        return []  # the user's own ratings, whatever lies in the folders beside them
    inner = sorted(path for path in root.iterdir() if path.is_dir() and not path.name.startswith((".", "__")))
    if len(inner) == 1 and (inner[0] / "progress.csv").is_file():
        return _parts(inner[0])
    if not (root / "progress.csv").is_file():
        return [part for folder in inner if (folder / DESCRIPTION).is_file() and (part := _part(folder))]
    return list(filter(None, map(_part, inner)))


def _part(folder: Path) -> ExportFolder | None:
    path = folder / DESCRIPTION
    if not path.is_file():
        return _undescribed(folder)
    try:
        about = json.loads(path.read_bytes()) if path.stat().st_size < 2**26 else None
    except (ValueError, RecursionError):
        raise InputError(f"{path} is damaged. {_AGAIN}") from None
    if not isinstance(about, dict) or about.get("format") != "raterfuse-export":
        return None
    try:
        require(about["version"] <= VERSION, f"{path} is from a newer raterfuse. Upgrade to read it.")
        clips, other = about["clips"], about["other_changes"]
        part = ExportFolder(
            folder=folder,
            tool=str(about["tool"]),
            dimension=str(about["dimension"]),
            position=int(about["position"]),
            rate_hz=float(about["rate_hz"]),
            scale=tuple(about["scale"]) if about["scale"] else None,
            other_changes=folder.resolve().parent / Path(other).name if other else None,
            durations={name: float(clip["duration_s"]) for name, clip in clips.items()},
            participants={name: clip["participant"] for name, clip in clips.items() if clip["participant"]},
            spellings={label(as_text(name)): name for name in (*clips, *about["raters"])},
            notes=tuple(about["notes"]),
        )
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError):
        raise InputError(f"{path} is damaged. {_AGAIN}") from None
    lengths = all(0 < seconds <= time_column.MAX_HOURS * 3600 for seconds in part.durations.values())
    require(lengths and 0 < (part.rate_hz or 0) <= MAX_RATE_HZ, f"{path} is damaged. {_AGAIN}")
    return part


def _undescribed(folder: Path) -> ExportFolder | None:
    """A folder of format 1, which is called <tool>-<dimension> with the tool's own dashes doubled."""
    present = [name for name in _HEADERS if (folder / name).is_file()]
    tool, dash, dimension = unquote(folder.resolve().name).replace("--", "\0").partition("-")
    if not (dash and present and all(_starts_as_exported(folder / name) for name in present)):
        return None
    if not (folder.resolve().parent / "progress.csv").is_file():  # a user's own folder may look the same
        tables = {path.name for path in folder.iterdir() if path.is_dir() or path.suffix == ".csv"}
        if tables != {*present} or (present[0] == "ratings.csv" and tool not in ("feeltrace", "likert")):
            return None
    siblings = folder.resolve().parent.glob("*/changes.csv")
    same_tool = f"{tool.replace(chr(0), '--')}-"
    others = [
        path.parent
        for path in siblings
        if unquote(path.parent.name).startswith(same_tool) and not path.parent.samefile(folder)
    ]
    return ExportFolder(
        folder=folder,
        tool=tool.replace("\0", "-"),
        dimension=dimension.replace("\0", "--"),
        position=list(_HEADERS).index(present[0]),
        other_changes=others[0] if len(others) == 1 and "changes.csv" in present else None,
    )


def _starts_as_exported(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(80).removeprefix(BOM_UTF8).startswith(_HEADERS[path.name].encode())


def _unpack(archive: Path, into: Path) -> None:
    """Only the files that are read, each under its folder's bare name."""
    try:
        with zipfile.ZipFile(archive) as zipped:
            wanted = [
                m for m in zipped.infolist() if PurePosixPath(m.filename).name in (DESCRIPTION, *_HEADERS)
            ]
            small = sum(member.file_size for member in wanted) <= MAX_UNPACKED_BYTES and len(wanted) <= 1000
            require(
                small,
                f"{archive} unpacks to over {MAX_UNPACKED_BYTES >> 20} MB. Unpack it, and give the folder.",
            )
            for member in wanted:
                *_, folder, name = ("", *PurePosixPath(member.filename).parts)
                if folder not in ("", "..", "/", "events"):
                    member.filename = f"{folder}/{name}"
                    zipped.extract(member, into)
            if any(name.endswith("progress.csv") for name in zipped.namelist()):
                (into / "progress.csv").touch()
    except (zipfile.BadZipFile, ZlibError, EOFError, RuntimeError, NotImplementedError):
        raise InputError(f"{archive} is cut off, damaged or locked. Download it again.") from None


def _rows(part: ExportFolder, table: Table) -> dict[str, dict[str, slice | np.ndarray]]:
    """The rows of each clip and rater, in the order of the file."""
    (clip_of, clips), (rater_of, raters) = (table.labels(table.need(name)) for name in ("clip", "rater"))
    found: dict[str, dict[str, slice | np.ndarray]] = {}
    for first, rows in sorted(grouped([clip_of, rater_of], len(table)), key=lambda group: group[0]):
        found.setdefault(part.spelt(clips[clip_of[first]]), {})[part.spelt(raters[rater_of[first]])] = rows
    return found


def _times(table: Table) -> Array:
    times = table.numbers("time")
    if not (sound := (times >= 0) & (times <= time_column.MAX_HOURS * 3600)).all():
        raise InputError(f"{table.place(int(sound.argmin()))}: the time is not as exported. {_AGAIN}")
    return times


def _rate_of(table: Table) -> float:
    return _RANKS_HZ if (table.numbers("time") % 1).any() else 1.0


def _samples(part: ExportFolder, clip: str, end_s: float, rate_hz: float) -> int:
    return max(1, math.ceil(round(part.durations.get(clip, end_s) * rate_hz, 6)))
