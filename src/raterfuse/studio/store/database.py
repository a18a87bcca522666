"""The SQLite file that holds all that a study collected.

A *task* is one rater, tool and clip. Each time that it is opened a *take* begins, whose events the
page numbers. Events are only ever added, and one that arrives twice meets its own primary key.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal

from raterfuse.errors import InputError, require
from raterfuse.storage.atomic import replacing

FORMAT_VERSION = 1
Role = Literal["practice", "calibration", "rating"]

_APPLICATION_ID = int.from_bytes(b"RFst")
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
BEGIN;
CREATE TABLE links (rater TEXT PRIMARY KEY, token TEXT NOT NULL UNIQUE);  -- '' is the researcher
CREATE TABLE tools (name TEXT PRIMARY KEY, meaning TEXT NOT NULL, position INTEGER NOT NULL);
CREATE TABLE clips (
    name TEXT PRIMARY KEY, file TEXT NOT NULL, participant TEXT, stamp TEXT NOT NULL, digest TEXT NOT NULL,
    duration_s REAL NOT NULL, has_video INTEGER NOT NULL, has_audio INTEGER NOT NULL
);
CREATE TABLE calibration (rate_hz REAL NOT NULL, truth TEXT NOT NULL);  -- one row; a JSON list on 0 to 1
CREATE TABLE tasks (
    id INTEGER PRIMARY KEY, rater TEXT NOT NULL, tool TEXT NOT NULL, role TEXT NOT NULL,
    clip TEXT NOT NULL,  -- '' for practice and calibration
    questions TEXT NOT NULL,  -- a JSON list of [reference_s, one_s, other_s]
    heard_s REAL NOT NULL DEFAULT 0, reached_s REAL NOT NULL DEFAULT 0, done INTEGER NOT NULL DEFAULT 0,
    revision INTEGER NOT NULL DEFAULT 0, active_at REAL,
    UNIQUE (rater, tool, role, clip)
);
CREATE TABLE takes (id INTEGER PRIMARY KEY, task INTEGER NOT NULL REFERENCES tasks, opened_at REAL NOT NULL);
CREATE INDEX takes_of_task ON takes (task);
CREATE TABLE events (
    take INTEGER NOT NULL REFERENCES takes, number INTEGER NOT NULL, kind TEXT NOT NULL,
    time REAL NOT NULL, first REAL, second REAL,
    PRIMARY KEY (take, number)
) WITHOUT ROWID;
COMMIT;
PRAGMA journal_mode = WAL;
"""


def store_of(study: Path) -> Path:
    require(not study.is_dir(), f"{study} is a folder. Name the study's YAML file.")
    return study.with_suffix(".sqlite")


def create(path: Path) -> None:
    with replacing(path) as draft:
        draft.touch(mode=0o600)  # it holds everyone's link
        with closing(sqlite3.connect(draft)) as db:
            db.executescript(_SCHEMA)


def connect(path: Path) -> sqlite3.Connection:
    """Open an existing store. A commit returns only when the disk has it."""
    require(path.is_file(), f"{path} does not exist. Collect ratings with `raterfuse annotate` first.")
    db = sqlite3.connect(path, check_same_thread=False)
    try:
        _check_format(db, path)
    except InputError:
        db.close()
        raise
    db.execute("PRAGMA synchronous = FULL")
    db.row_factory = sqlite3.Row
    return db


@contextmanager
def snapshot(path: Path) -> Iterator[sqlite3.Connection]:
    """The store as it is at one instant, while raters go on."""
    with closing(connect(path)) as db:
        db.execute("BEGIN")
        yield db


def _check_format(db: sqlite3.Connection, path: Path) -> None:
    try:
        owner, version = db.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path} cannot be opened as a study's store: {error}.") from None
    require(owner == _APPLICATION_ID, f"{path} is not a study's store. Move it away, or rename the study.")
    require(
        version <= FORMAT_VERSION,
        f"{path} has format {version}, and this raterfuse reads up to {FORMAT_VERSION}. Upgrade raterfuse.",
    )
