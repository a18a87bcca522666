"""What a study collected, as CSV files. Each tool and dimension gets a folder that `fuse` reads as it is."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from raterfuse.errors import require
from raterfuse.formats.writers import file_names, write_table
from raterfuse.ratings import Corpus, Ratings
from raterfuse.storage.atomic import replacing
from raterfuse.studio.store import replay
from raterfuse.studio.store.collected import Collected, companion, rated
from raterfuse.studio.store.database import snapshot
from raterfuse.timegrid import onto

_EVENTS = """SELECT rater, tool, role, clip, take, number, kind, time, first, second
             FROM tasks JOIN takes ON task = tasks.id JOIN events ON take = takes.id
             WHERE role != 'practice' AND rater = ? ORDER BY tool, role, clip, take, number"""
_PROGRESS = """SELECT rater, tool, role, clip, done, reached_s,
                      datetime(min(opened_at), 'unixepoch') AS opened_utc,
                      datetime(active_at, 'unixepoch') AS last_active_utc
               FROM tasks JOIN takes ON task = tasks.id GROUP BY tasks.id ORDER BY rater, min(takes.id)"""


def export(store: Path, folder: Path) -> list[str]:
    """Write a new `folder`, whole or not at all, and return the names of the folders of ratings in it."""
    require(
        not folder.exists(), f"{folder} exists. Export into a new folder, so that nothing is overwritten."
    )
    with snapshot(store) as db, replacing(folder) as draft:
        collected = Collected(db)
        choices = rated(collected)
        names = _folder_names(choices)
        for (tool, dimension), name in zip(choices, names, strict=True):
            for file, table in _tables(db, collected, tool, dimension):
                if not table.empty:
                    _write(table, draft / name / file)
        progress = pd.read_sql(_PROGRESS, db)
        _write(progress, draft / "progress.csv")
        # A file a rater: all events together can run to many millions of rows.
        for rater, name in file_names(progress["rater"].unique()).items():
            events = pd.read_sql(_EVENTS, db, params=(rater,))
            _write(events, draft / "events" / f"{name}.csv")
    return names


def _write(table: pd.DataFrame, path: Path) -> None:
    # As categories, names are guarded against spreadsheets once each, and not once a row.
    write_table(table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category")), path)


def _folder_names(choices: list[tuple[str, str]]) -> list[str]:
    # Doubling a tool's own dashes keeps "a-b" with "c" apart from "a" with "b-c".
    return list(file_names(f"{tool.replace('-', '--')}-{dimension}" for tool, dimension in choices).values())


def _tables(
    db: sqlite3.Connection, collected: Collected, tool: str, dimension: str
) -> Iterator[tuple[str, pd.DataFrame]]:
    clips = [task["clip"] for task in collected.tasks(tool)]
    if collected.tools[tool].gives_traces:
        yield "ratings.csv", _long(collected.corpus(tool, dimension))
    if ranks := companion(collected, tool, dimension, "affectrank"):
        changes = _changes(db, collected, ranks, dimension)
        yield "changes.csv", changes[changes["clip"].isin(clips)]
    if asked := companion(collected, tool, dimension, "comparisons"):
        answers = pd.DataFrame(collected.answers(asked))
        yield "comparisons.csv", answers[answers["clip"].isin(clips)]
    if calibration := collected.calibration(tool):
        yield "calibration.csv", _wide(calibration)


def _long(corpus: Corpus) -> pd.DataFrame:
    return pd.concat(
        pd.DataFrame(
            {
                "clip": name,
                "rater": np.repeat(clip.raters, clip.samples),
                "time": np.tile(clip.times.round(6), len(clip.raters)),
                "value": clip.values.ravel().round(6),
            }
        )
        for name, clip in corpus.items()
    )


def _changes(db: sqlite3.Connection, collected: Collected, tool: str, dimension: str) -> pd.DataFrame:
    """The marks themselves, between two changes of 0 that say how much of the clip the rater saw."""
    meaning, rows = collected.tools[tool], []
    axis = 1 + meaning.names.index(dimension)
    for task in collected.tasks(tool):
        if task["reached_s"]:
            marks = replay.marks(meaning, replay.events_of(db, task["id"]))
            end_s = collected.clips[task["clip"]]["duration_s"] if task["done"] else task["reached_s"]
            changes = [(0.0, 0), *((mark[0], int(mark[axis])) for mark in marks if mark[axis]), (end_s, 0)]
            rows += [(task["clip"], task["rater"], *change) for change in changes]
    return pd.DataFrame(rows, columns=["clip", "rater", "time", "change"])


def _wide(calibration: Ratings) -> pd.DataFrame:
    assert calibration.stimulus is not None
    columns = [calibration.times, *onto(calibration.stimulus, calibration), *calibration.values]
    return pd.DataFrame(np.column_stack(columns).round(6), columns=["time", "truth", *calibration.raters])
