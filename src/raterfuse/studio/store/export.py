"""What a study collected, as CSV files. Each tool and dimension gets a folder that describes itself.

An export can hold many millions of rows, so each file is made piece by piece and never held whole.
"""

import csv
import io
import json
import zipfile
from codecs import BOM_UTF8
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import groupby
from operator import itemgetter
from pathlib import Path, PurePath
from typing import IO, Any

import numpy as np
from tqdm import tqdm

from raterfuse.errors import require
from raterfuse.formats.writers import as_text, file_names
from raterfuse.ratings import Ratings
from raterfuse.storage.atomic import replacing
from raterfuse.studio.store import replay
from raterfuse.studio.store.collected import COUNTS, Answer, Collected
from raterfuse.studio.store.database import snapshot
from raterfuse.studio.store.selection import Selection

FORMAT_VERSION = 2

_Pieces = Iterator[tuple[str, bytes]]  # a file's name, and its next bytes
_PIECES_AHEAD = 4
_EVENTS_HEADER = b"rater,tool,role,clip,take,number,kind,time,first,second,counted,reason\n"
_TASKS = f"""SELECT *, {COUNTS} AS counts FROM tasks WHERE role != 'practice' AND rater = ?
             ORDER BY tool, role, clip"""
_UNCOUNTED = """SELECT take, number, kind, time, first, second, 0, reason
                FROM takes JOIN uncounted_events ON take = takes.id WHERE task = ? ORDER BY take, number"""
_PROGRESS = f"""SELECT rater, tool, role, clip, done, reached_s,
                       datetime(min(opened_at), 'unixepoch') AS opened_utc,
                       datetime(active_at, 'unixepoch') AS last_active_utc, NOT {COUNTS} AS passed_on
                FROM tasks JOIN takes ON task = tasks.id GROUP BY tasks.id ORDER BY rater, min(takes.id)"""
_CROWD = """SELECT name AS rater, worker_id, coalesce(ending, 'unfinished') AS status,
                   (SELECT count(*) FROM tasks WHERE rater = name AND role = 'rating' AND done) AS clips,
                   datetime(joined_at, 'unixepoch') AS consented_utc, consent
            FROM raters WHERE joined_at ORDER BY joined_at"""


def export(store: Path, folder: Path) -> list[str]:
    """Write a new `folder`, whole or not at all, and return the names of the folders of ratings in it."""
    require(
        not folder.exists(), f"{folder} exists. Export into a new folder, so that nothing is overwritten."
    )
    with replacing(folder) as draft:

        def create(name: str) -> IO[bytes]:
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            return (draft / name).open("wb")

        return _write(store, create)


def export_zip(store: Path, archive: Path) -> None:
    """The same files in a zip, inside one folder that is named like the zip."""
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
        _write(store, lambda name: zipped.open(f"{archive.stem}/{name}", "w", force_zip64=True))


def _write(store: Path, create: Callable[[str], IO[bytes]]) -> list[str]:
    with snapshot(store) as db:
        collected = Collected(db)
        # Doubling a tool's own dashes keeps "a-b" with "c" apart from "a" with "b-c".
        names = file_names(f"{tool.replace('-', '--')}-{dimension}" for tool, dimension in collected.rated)
        folders = dict(zip(collected.rated, names.values(), strict=True))
        with closing(_made_ahead(_pieces(collected, folders, store.stem))) as pieces:
            for name, of_file in groupby(pieces, key=itemgetter(0)):
                with create(name) as file:
                    if name.endswith(".csv"):
                        file.write(BOM_UTF8)  # without it, Excel garbles accents
                    file.writelines(piece for _, piece in of_file)
    return list(folders.values())


def _made_ahead(pieces: _Pieces) -> Generator[tuple[str, bytes], None, None]:
    """The same pieces, made in another thread while the caller compresses and writes the earlier ones."""
    with ThreadPoolExecutor(1) as thread:
        coming = deque(thread.submit(next, pieces, None) for _ in range(_PIECES_AHEAD))
        while piece := coming.popleft().result():
            coming.append(thread.submit(next, pieces, None))
            yield piece


def _pieces(collected: Collected, folders: dict[tuple[str, str], str], study: str) -> _Pieces:
    for (tool, dimension), folder in folders.items():
        selection = Selection(collected, tool, dimension)
        description = _description(selection, folders, study)
        yield f"{folder}/export.json", json.dumps(description, indent=1, ensure_ascii=False).encode()
        for name, piece in _tables(selection):
            yield f"{folder}/{name}", piece
    for name, query in (("progress.csv", _PROGRESS), ("crowd.csv", _CROWD)):
        cursor = collected.db.execute(query)
        if (rows := cursor.fetchall()) or name == "progress.csv":
            yield name, _csv([[column for column, *_ in cursor.description], *rows])
    files = file_names(rater for (rater,) in collected.db.execute("SELECT DISTINCT rater FROM tasks"))
    for rater, stem in _with_progress(files.items(), "Exporting events", "rater"):
        yield f"events/{stem}.csv", _EVENTS_HEADER
        for piece in _events(collected, rater):
            yield f"events/{stem}.csv", piece


def _description(selection: Selection, folders: dict[tuple[str, str], str], study: str) -> dict[str, Any]:
    collected, meaning = selection.collected, selection.meaning
    raters = collected.db.execute("SELECT DISTINCT rater FROM tasks ORDER BY rater")
    return {
        "format": "raterfuse-export",
        "version": FORMAT_VERSION,
        "study": study,
        "tool": selection.tool,
        "kind": meaning.kind,
        "dimension": selection.dimension,
        "position": collected.rated.index((selection.tool, selection.dimension)),
        "time_unit": "s",
        "rate_hz": meaning.rate_hz,
        "scale": meaning.scale,
        "labels": meaning.levels or [selection.ends.low, selection.ends.high],
        "changes_tool": selection.changes_tool,
        "other_changes": folders[selection.other_changes] if selection.other_changes else None,
        "calibration": {"rate_hz": meaning.rate_hz} if selection.calibration() else None,
        "raters": [rater for (rater,) in raters],
        "clips": {
            clip["name"]: {
                "duration_s": clip["duration_s"],
                "participant": clip["participant"],
                "file": PurePath(clip["file"]).name,
            }
            for clip in map(collected.clips.__getitem__, selection.clips)
        },
        "notes": selection.notes(),
    }


def _tables(selection: Selection) -> _Pieces:
    collected, tool, dimension = selection.collected, selection.tool, selection.dimension
    if selection.meaning.gives_traces:
        yield "ratings.csv", _csv([["clip", "rater", "time", "value"]])
        for clip in _with_progress(selection.clips, f"Exporting {dimension}", "clip"):
            if ratings := collected.ratings(tool, dimension, clip):
                yield "ratings.csv", _long(clip, ratings)
    if ranks := selection.changes_tool:
        if clips := [clip for clip in collected.traced_clips(ranks) if clip in selection.clips]:
            yield "changes.csv", _csv([["clip", "rater", "time", "change"]])
        for clip in clips:
            yield "changes.csv", _csv(_changes(collected, ranks, dimension, clip))
    if answers := [answer for clip in selection.clips for answer in selection.answers.get(clip, ())]:
        yield "comparisons.csv", _csv([Answer._fields, *answers])
    if (calibration := selection.calibration()) and calibration.stimulus:
        columns = [calibration.times.round(6), *calibration.stimulus.values, *calibration.values]
        cells = [["" if np.isnan(cell) else cell for cell in row] for row in np.transpose(columns).tolist()]
        yield "calibration.csv", _csv([["time", "truth", *calibration.raters], *cells])


def _long(clip: str, ratings: Ratings) -> bytes:
    template = b"".join(b"%.12g,%%.14g\n" % time for time in ratings.times.round(6).tolist())
    return b"".join(
        _framed([clip, rater], (template % tuple(values.tolist())).replace(b"nan", b""))
        for rater, values in zip(ratings.raters, ratings.values, strict=True)
    )


def _changes(collected: Collected, tool: str, dimension: str, clip: str) -> Iterator[tuple[Any, ...]]:
    """The marks themselves, between two changes of 0 that say how much of the clip the rater saw."""
    meaning = collected.tools[tool]
    axis = meaning.names.index(dimension)
    for task in collected.tasks(tool, clip):
        if task["reached_s"]:
            marks = replay.marks(meaning, replay.events_of(collected.db, task["id"]))
            changes = [(time, int(change[axis])) for time, *change in marks if change[axis]]
            end_s = max([collected.end_of(task), *(time for time, *_ in marks)])
            for time, change in [(0.0, 0), *changes, (end_s, 0)]:
                yield clip, task["rater"], time, change


def _events(collected: Collected, rater: str) -> Iterator[bytes]:
    """The rater's events, in pieces of about a megabyte. In each task, those that do not count come last."""
    piece = bytearray()
    for task in collected.db.execute(_TASKS, (rater,)).fetchall():
        cells = [task[column] for column in ("rater", "tool", "role", "clip")]
        piece += _framed(cells, collected.event_lines(task), b",1," if task["counts"] else b",0,passed on")
        piece += _csv([*cells, *event] for event in collected.db.execute(_UNCOUNTED, (task["id"],)))
        if len(piece) > 2**20:
            yield bytes(piece)
            piece.clear()
    yield bytes(piece)


def _framed(cells: Sequence[str], lines: bytes, end: bytes = b"") -> bytes:
    """`lines` of CSV, each with `cells` in front and `end` behind."""
    start = _csv([[*cells, ""]])[:-1]
    return start + lines[:-1].replace(b"\n", end + b"\n" + start) + end + b"\n" if lines else b""


def _csv(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(as_text, row) for row in rows)
    return text.getvalue().encode()


def _with_progress(items: Iterable[Any], doing: str, unit: str) -> Iterable[Any]:
    return tqdm(items, desc=doing, unit=unit, delay=1, leave=False, disable=None)
