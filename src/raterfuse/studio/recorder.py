"""The only writer to the store while raters work. An event is acknowledged after the disk has it."""

import asyncio
import json
import math
import sqlite3
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from raterfuse.errors import require
from raterfuse.studio.protocol import Step
from raterfuse.studio.store import database
from raterfuse.studio.store.replay import EventKind
from raterfuse.studio.store.tools import Tool

Sent = tuple[int, EventKind, float, float, float]  # its number in the take, kind, time, first, second
Questions = list[list[float]]

_GATHER_S = 0.004  # batches that arrive within this time share one wait for the disk
_RATED = ("at", "play", "move", "mark")


@dataclass(frozen=True)
class _Take:
    task: int
    rater: str
    tool: Tool | None  # None for practice, which is never read, and whose tool may have been edited since
    questions: int


class Recorder:
    """Use it from the event loop's thread only, so that its transactions never interleave."""

    def __init__(self, path: Path) -> None:
        self._db = database.connect(path)
        self._takes: dict[int, _Take] = {}
        self._waiting: list[tuple[int, Sequence[Sent]]] = []
        self._commit: asyncio.Task[None] | None = None

    def close(self) -> None:
        self._db.close()

    def tasks_of(self, rater: str) -> dict[tuple[str, str, str], sqlite3.Row]:
        """The tasks that the rater has opened, by tool, role and clip."""
        rows = self._db.execute("SELECT * FROM tasks WHERE rater = ?", (rater,))
        return {(row["tool"], row["role"], row["clip"]): row for row in rows}

    def begin_take(self, rater: str, step: Step, questions: Questions) -> tuple[int, sqlite3.Row]:
        """A new take, and its task. A task keeps the questions with which it was first opened."""
        key = rater, step.tool, step.role, step.clip
        with self._db as db:
            insert = "INSERT OR IGNORE INTO tasks (rater, tool, role, clip, questions) VALUES (?, ?, ?, ?, ?)"
            db.execute(insert, (*key, json.dumps(questions)))
            task = db.execute(
                "SELECT * FROM tasks WHERE (rater, tool, role, clip) = (?, ?, ?, ?)", key
            ).fetchone()
            # Numbered by the clock: a store restored from a backup must not hand out a number again
            # under which some browser still holds events.
            insert = "INSERT INTO takes SELECT max(?, coalesce(max(id), 0) + 1), ?, ? FROM takes"
            take = db.execute(insert, (time.time_ns() // 10**6, task["id"], time.time())).lastrowid
        assert take is not None
        return take, task

    async def save(self, rater: str, take: int, events: Sequence[Sent]) -> None:
        """Store all of `events` or none. Sending them again changes nothing."""
        known = self._take(take)
        require(known and known.rater == rater, f"Take {take} is not yours.")
        assert known
        for number, kind, _, first, second in events:
            require(_possible(known, kind, first, second), f"Event {number} does not fit its tool.")
        self._waiting.append((take, events))
        if self._commit is None:
            self._commit = asyncio.create_task(self._commit_soon())
        await asyncio.shield(self._commit)

    def superseded(self, take: int) -> bool:
        """Whether the rater has opened this take's task again since, in another tab or on another day."""
        later = "SELECT 1 FROM takes WHERE task = ? AND id > ?"
        return self._db.execute(later, (self._takes[take].task, take)).fetchone() is not None

    async def _commit_soon(self) -> None:
        await asyncio.sleep(_GATHER_S)
        batches, self._waiting, self._commit = self._waiting, [], None
        now = time.time()
        with self._db as db:
            db.executemany(
                "INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?, ?, ?)",
                [(take, *event) for take, events in batches for event in events],
            )
            db.executemany(
                """UPDATE tasks SET heard_s = max(heard_s, ?), reached_s = max(reached_s, ?),
                   done = done OR ?, revision = revision + 1, active_at = ? WHERE id = ?""",
                [(*_progress(events), now, self._takes[take].task) for take, events in batches],
            )

    def _take(self, take: int) -> _Take | None:
        if take not in self._takes:
            query = """SELECT task, rater, role, meaning, questions FROM takes
                       JOIN tasks ON tasks.id = task JOIN tools ON tools.name = tool WHERE takes.id = ?"""
            if row := self._db.execute(query, (take,)).fetchone():
                tool = None if row["role"] == "practice" else Tool.model_validate_json(row["meaning"])
                self._takes[take] = _Take(row["task"], row["rater"], tool, len(json.loads(row["questions"])))
        return self._takes.get(take)


Ledger = Recorder


def _progress(events: Sequence[Sent]) -> tuple[float, float, bool]:
    heard_s = max((at for _, kind, at, *_ in events if kind == "heard"), default=0)
    reached_s = max((at for _, kind, at, *_ in events if kind in _RATED), default=0)
    return heard_s, reached_s, any(event[1] == "done" for event in events)


def _possible(take: _Take, kind: EventKind, first: float, second: float) -> bool:
    tool = take.tool
    if tool is None or kind in ("heard", "at", "erase", "done"):
        return True
    match tool.kind, kind:
        case "feeltrace", "play" | "move":
            return not tool.bounded or (
                max(abs(first), abs(second)) <= 1 and math.hypot(first, second) < 1.01
            )
        case "affectrank", "mark":
            return {first, second} <= {-1, 0, 1}
        case "likert", "mark":
            return first in range(1, len(tool.levels) + 1)
        case "comparisons", "answer":
            return first in range(take.questions) and second in (0, 1)
    return False
