"""Stores the raters' events, and decides which of them count. None is acknowledged before the disk has it.

A take builds on the work that its task had when the page opened it. Its events count for as long as that is
true: until the task is handed in, or another take saves first. Later ones are kept apart, and so are events
that make no sense. What counts is therefore always the whole of what one page showed.
"""

import asyncio
import json
import math
import sqlite3
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from raterfuse.errors import InputError
from raterfuse.studio.media import LONGEST_S
from raterfuse.studio.protocol import Step
from raterfuse.studio.store import database, replay
from raterfuse.studio.store.tools import Tool

# An event's number in its take, its kind, time, first and second. JSON turns NaN into None.
Sent = tuple[int, str, float | None, float | None, float | None]
Questions = list[list[float]]

_GATHER_S = 0.004  # batches that arrive within this time share one wait for the disk
_LARGEST_VALUE = 1e9
_RATED = ("at", "play", "move", "mark")


class Receipt(NamedTuple):
    counted: int  # how many of the events that were sent count, now or from an earlier sending
    superseded: bool  # whether some came too late to count


@dataclass(frozen=True)
class _Take:
    id: int
    task: int
    rater: str
    tool: Tool | None  # None for practice, which is never read, and whose tool may have been edited since
    questions: int


class Recorder:
    """Use it from the event loop's thread only, so that its transactions never interleave."""

    def __init__(self, path: Path) -> None:
        self._db = database.connect(path)
        self._takes: dict[int, _Take] = {}
        self._waiting: list[tuple[_Take, Sequence[Sent]]] = []
        self._commit: asyncio.Task[list[Receipt]] | None = None

    def close(self) -> None:
        self._db.close()

    def has_opened(self, rater: str, step: Step) -> bool:
        return self._task(rater, step) is not None

    def begin_take(self, rater: str, step: Step, questions: Questions) -> tuple[int, sqlite3.Row]:
        """A new take, and its task. A task keeps the questions with which it was first opened."""
        with self._db as db:
            insert = "INSERT OR IGNORE INTO tasks (rater, tool, role, clip, questions) VALUES (?, ?, ?, ?, ?)"
            db.execute(insert, (rater, step.tool, step.role, step.clip, json.dumps(questions)))
            task = self._task(rater, step)
            assert task is not None
            # Numbered by the clock: a store restored from a backup must not hand out a number again
            # under which some browser still holds events.
            insert = """INSERT INTO takes (id, task, opened_at, revision)
                        SELECT max(?, coalesce(max(id), 0) + 1), ?, ?, ? FROM takes"""
            now = time.time()
            take = db.execute(insert, (int(1000 * now), task["id"], now, task["revision"])).lastrowid
        assert take is not None
        return take, task

    async def save(self, rater: str, take: int, events: Sequence[Sent]) -> Receipt:
        """Store `events`, whether they count or not. Sending them again changes nothing."""
        known = self._take(take)
        if known is None or known.rater != rater:
            raise InputError(f"Take {take} is not yours.")
        place = len(self._waiting)
        self._waiting.append((known, events))
        if self._commit is None:
            self._commit = asyncio.create_task(self._commit_soon())
        return (await asyncio.shield(self._commit))[place]

    def invalid_events(self, rater: str) -> int:
        """How many of the rater's events made no sense, outside practice."""
        query = """SELECT count(*) FROM tasks JOIN takes ON task = tasks.id
                   JOIN uncounted_events ON take = takes.id
                   WHERE rater = ? AND role != 'practice' AND reason = 'invalid'"""
        return self._db.execute(query, (rater,)).fetchone()[0]

    async def _commit_soon(self) -> list[Receipt]:
        await asyncio.sleep(_GATHER_S)
        batches, self._waiting, self._commit = self._waiting, [], None
        with self._db:
            return [self._store(take, events) for take, events in batches]

    def _store(self, take: _Take, events: Sequence[Sent]) -> Receipt:
        valid = [event for event in events if _is_valid(take, event)]
        if len(valid) < len(events):
            self._keep_apart(take, [event for event in events if not _is_valid(take, event)], "invalid")
        if self._is_current(take):
            insert = "INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?, ?, ?)"
            if self._db.executemany(insert, [(take.id, *event) for event in valid]).rowcount > 0:
                self._advance(take, valid)
            return Receipt(len(valid), superseded=False)
        # Some may have counted when they were first sent, if only the acknowledgement was lost.
        stored = "SELECT 1 FROM events WHERE take = ? AND number = ?"
        late = [event for event in valid if not self._db.execute(stored, (take.id, event[0])).fetchone()]
        self._keep_apart(take, late, "superseded")
        return Receipt(len(valid) - len(late), superseded=bool(late))

    def _is_current(self, take: _Take) -> bool:
        query = """SELECT takes.revision = tasks.revision AND NOT done
                   FROM takes JOIN tasks ON tasks.id = task WHERE takes.id = ?"""
        return self._db.execute(query, (take.id,)).fetchone()[0]

    def _keep_apart(self, take: _Take, events: Sequence[Sent], reason: str) -> None:
        insert = "INSERT OR IGNORE INTO uncounted_events VALUES (?, ?, ?, ?, ?, ?, ?)"
        self._db.executemany(insert, [(take.id, *event, reason) for event in events])

    def _advance(self, take: _Take, events: Sequence[Sent]) -> None:
        """Bring the task's progress up to date with new events."""
        kinds = {event[1] for event in events}
        heard_s = max((at or 0 for _, kind, at, *_ in events if kind == "heard"), default=0)
        reached_s = max((at or 0 for _, kind, at, *_ in events if kind in _RATED), default=0)
        self._db.execute(
            """UPDATE tasks SET heard_s = max(heard_s, ?), reached_s = max(reached_s, ?), done = ?,
               revision = revision + 1, active_at = ? WHERE id = ?""",
            (heard_s, reached_s, "done" in kinds, time.time(), take.task),
        )
        self._db.execute("UPDATE takes SET revision = revision + 1 WHERE id = ?", (take.id,))
        if take.tool and take.tool.kind == "feeltrace" and kinds & {"undo", "redo"}:
            # An undone stretch has to be rated again.
            standing = replay.stretches(replay.events_of(self._db, take.task))
            reached_s = max((stretch.end_s for stretch in standing), default=0)
            self._db.execute("UPDATE tasks SET reached_s = ? WHERE id = ?", (reached_s, take.task))

    def _task(self, rater: str, step: Step) -> sqlite3.Row | None:
        query = "SELECT * FROM tasks WHERE (rater, tool, role, clip) = (?, ?, ?, ?)"
        return self._db.execute(query, (rater, step.tool, step.role, step.clip)).fetchone()

    def _take(self, take: int) -> _Take | None:
        if take not in self._takes:
            query = """SELECT task, rater, role, meaning, questions FROM takes
                       JOIN tasks ON tasks.id = task JOIN tools ON tools.name = tool WHERE takes.id = ?"""
            if row := self._db.execute(query, (take,)).fetchone():
                tool = None if row["role"] == "practice" else Tool.model_validate_json(row["meaning"])
                questions = len(json.loads(row["questions"]))
                self._takes[take] = _Take(take, row["task"], row["rater"], tool, questions)
        return self._takes.get(take)


def _is_valid(take: _Take, event: Sent) -> bool:
    _, kind, at, first, second = event
    if at is None or first is None or second is None:
        return False
    if not (0 <= at <= LONGEST_S and abs(first) <= _LARGEST_VALUE and abs(second) <= _LARGEST_VALUE):
        return False
    tool = take.tool
    if tool is None or kind in ("heard", "at", "drop", "erase", "undo", "redo", "done"):
        return True
    match tool.kind, kind:
        case "feeltrace", "play" | "move":
            in_circle = max(abs(first), abs(second)) <= 1 and math.hypot(first, second) < 1.01
            return in_circle or not tool.bounded
        case "affectrank", "mark":
            return {first, second} <= {-1, 0, 1}
        case "likert", "mark" | "shift":
            return first in range(1, len(tool.levels) + 1)
        case "comparisons", "answer":
            return first in range(take.questions) and second in (0, 1)
    return False
