"""The store's table of raters: who joined through the open link, who is away, and whose part has ended.

Only a study with a crowd or a design keeps it. Writes are part of the caller's transaction.
"""

import itertools
import sqlite3
import time
from typing import Literal, NamedTuple

from raterfuse.studio.store.links import hashed

EndingKind = Literal["finished", "released", "timed out"]

_ENTRIES = """SELECT name, joined_at NOT NULL, worker_id, ending,
                     lost_clips_at > (SELECT coalesce(max(active_at), 0) FROM tasks WHERE rater = name)
              FROM raters"""


class Entry(NamedTuple):
    is_member: bool = False  # of the crowd, as opposed to listed in the study file
    worker_id: str | None = None
    ending: EndingKind | None = None
    lost_clips: bool | None = False  # since they last worked


def entries(db: sqlite3.Connection) -> dict[str, Entry]:
    return {name: Entry(*fields) for name, *fields in db.execute(_ENTRIES)}


def entry_of(db: sqlite3.Connection, rater: str) -> Entry:
    row = db.execute(f"{_ENTRIES} WHERE name = ?", (rater,)).fetchone()
    return Entry(*row[1:]) if row else Entry()


def members(db: sqlite3.Connection) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM raters WHERE joined_at ORDER BY joined_at")]


def places_taken(db: sqlite3.Connection) -> int:
    return db.execute("SELECT count(*) FROM raters WHERE joined_at AND ending IS NOT 'timed out'").fetchone()[
        0
    ]


def silent_since(db: sqlite3.Connection, since: float) -> list[str]:
    """The raters with work left who have neither asked for a step nor sent an event since that time."""
    query = """SELECT name FROM raters WHERE ending IS NULL AND seen_at < :since
               AND NOT EXISTS (SELECT 1 FROM tasks WHERE rater = name AND active_at >= :since)
               ORDER BY seen_at"""
    return [name for (name,) in db.execute(query, {"since": since})]


def holder_of(db: sqlite3.Connection, ticket: str, worker_id: str | None) -> str | None:
    """The member who joined with this ID from the browser that holds `ticket`."""
    query = "SELECT name FROM raters WHERE ticket = ? AND worker_id IS ?"
    return next((name for (name,) in db.execute(query, (hashed(ticket), worker_id)).fetchall()), None)


def has_joined(db: sqlite3.Connection, worker_id: str | None) -> bool:
    return db.execute("SELECT 1 FROM raters WHERE worker_id = ?", (worker_id,)).fetchone() is not None


def new_name(db: sqlite3.Connection) -> str:
    """A name that says nothing about the person, so that ratings can be shared without worker IDs."""
    used = {name for (name,) in db.execute("SELECT rater FROM links UNION SELECT name FROM raters")}
    return next(name for number in itertools.count(1) if (name := f"crowd{number:03}") not in used)


def add_member(db: sqlite3.Connection, rater: str, ticket: str, worker_id: str | None, consent: str) -> None:
    insert = """INSERT INTO raters (name, seen_at, joined_at, consent, worker_id, ticket)
                VALUES (?, ?, ?, ?, ?, ?)"""
    db.execute(insert, (rater, time.time(), time.time(), consent, worker_id, hashed(ticket)))


def check_in(db: sqlite3.Connection, rater: str) -> None:
    upsert = """INSERT INTO raters (name, seen_at) VALUES (?, ?)
                ON CONFLICT (name) DO UPDATE SET seen_at = excluded.seen_at, ending = NULL"""
    db.execute(upsert, (rater, time.time()))


def set_ending(db: sqlite3.Connection, rater: str, ending: EndingKind) -> None:
    db.execute("UPDATE raters SET ending = ? WHERE name = ?", (ending, rater))


def note_lost_clips(db: sqlite3.Connection, rater: str) -> None:
    db.execute("UPDATE raters SET lost_clips_at = ? WHERE name = ?", (time.time(), rater))
