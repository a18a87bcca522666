"""The tables of a study's store, as the statements that lead from each format to the next.

A *task* is one rater, tool and clip. Each time that it is opened a *take* begins, whose events the
page numbers. Events are only ever added, and one that arrives twice meets its own primary key.
A new store goes through the same statements as an old one, so the two cannot differ.
"""

import sqlite3

_FORMAT_1 = (
    "CREATE TABLE links (rater TEXT PRIMARY KEY, token TEXT NOT NULL UNIQUE)",
    "CREATE TABLE tools (name TEXT PRIMARY KEY, meaning TEXT NOT NULL, position INTEGER NOT NULL)",
    """CREATE TABLE clips (
        name TEXT PRIMARY KEY, file TEXT NOT NULL, participant TEXT, stamp TEXT NOT NULL,
        digest TEXT NOT NULL, duration_s REAL NOT NULL, has_video INTEGER NOT NULL, has_audio INTEGER NOT NULL
    )""",
    """CREATE TABLE calibration (
        rate_hz REAL NOT NULL,
        truth TEXT NOT NULL  -- a JSON list on 0 to 1
    )""",
    """CREATE TABLE tasks (
        id INTEGER PRIMARY KEY, rater TEXT NOT NULL, tool TEXT NOT NULL, role TEXT NOT NULL,
        clip TEXT NOT NULL,  -- '' for practice and calibration
        questions TEXT NOT NULL,  -- a JSON list of [reference_s, one_s, other_s]
        heard_s REAL NOT NULL DEFAULT 0, reached_s REAL NOT NULL DEFAULT 0, done INTEGER NOT NULL DEFAULT 0,
        revision INTEGER NOT NULL DEFAULT 0,  -- rises with every change
        active_at REAL,
        UNIQUE (rater, tool, role, clip)
    )""",
    """CREATE TABLE takes (
        id INTEGER PRIMARY KEY, task INTEGER NOT NULL REFERENCES tasks, opened_at REAL NOT NULL
    )""",
    "CREATE INDEX takes_of_task ON takes (task)",
    """CREATE TABLE events (
        take INTEGER NOT NULL REFERENCES takes, number INTEGER NOT NULL, kind TEXT NOT NULL,
        time REAL NOT NULL, first REAL, second REAL,
        PRIMARY KEY (take, number)
    ) WITHOUT ROWID""",
)
_FORMAT_2 = (
    # A take's events count while its revision is its task's, and the task is not handed in.
    "ALTER TABLE takes ADD revision INTEGER NOT NULL DEFAULT -1",
    """UPDATE takes SET revision = (SELECT revision FROM tasks WHERE tasks.id = task)
       WHERE id IN (SELECT max(id) FROM takes GROUP BY task)""",
    "ALTER TABLE clips ADD encoding TEXT NOT NULL DEFAULT ''",
    "CREATE INDEX tasks_of_clip ON tasks (tool, role, clip, rater)",
    """CREATE TABLE uncounted_events (
        take INTEGER NOT NULL REFERENCES takes, number INTEGER NOT NULL, kind TEXT NOT NULL,
        time REAL, first REAL, second REAL,
        reason TEXT NOT NULL,  -- 'superseded' or 'invalid'
        PRIMARY KEY (take, number)
    ) WITHOUT ROWID""",
    "CREATE TABLE replaced_links (token TEXT PRIMARY KEY)",
    """CREATE TABLE raters (
        name TEXT PRIMARY KEY,
        seen_at REAL NOT NULL,  -- when they last asked for a step
        ending TEXT,  -- NULL while they have work, else 'finished', 'released' or 'timed out'
        lost_clips_at REAL,  -- when one of their clips was last passed on
        -- The rest is NULL unless they came through the open link.
        joined_at REAL,
        consent TEXT,  -- the text that they agreed to
        worker_id TEXT UNIQUE COLLATE NOCASE,
        ticket TEXT  -- the hash of a secret in the browser that joined
    )""",
    """CREATE TABLE handouts (
        rater TEXT NOT NULL, tool TEXT NOT NULL, clip TEXT NOT NULL,
        passed_on INTEGER NOT NULL DEFAULT 0,  -- abandoned, and given to someone else
        PRIMARY KEY (rater, tool, clip)
    ) WITHOUT ROWID""",
    """CREATE TABLE summaries (  -- only saves time: without an up-to-date row, the events are read
        task INTEGER PRIMARY KEY REFERENCES tasks, revision INTEGER NOT NULL,
        -- Both are compressed with zlib.
        samples BLOB NOT NULL,  -- little-endian float64, (dimensions, samples) at the tool's own rate
        event_lines BLOB NOT NULL  -- the events as lines of CSV
    )""",
)
_FORMATS = (_FORMAT_1, _FORMAT_2)
FORMAT_VERSION = len(_FORMATS)


def version_of(db: sqlite3.Connection) -> int:
    return db.execute("PRAGMA user_version").fetchone()[0]


def migrate(db: sqlite3.Connection) -> None:
    """Bring the store to the current format, as part of the caller's transaction."""
    for statements in _FORMATS[version_of(db) :]:
        for statement in statements:
            db.execute(statement)
    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
