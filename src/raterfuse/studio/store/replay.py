"""From one task's events to what the rater meant in the end.

| Kind     | At the media's time `time`                                           |
|----------|----------------------------------------------------------------------|
| `heard`  | the first, listening pass has come this far                          |
| `at`     | rating has come this far                                             |
| `play`   | FeelTrace: playback starts, with the dot at (`first`, `second`)      |
| `move`   | FeelTrace: the dot moves there                                       |
| `mark`   | AffectRank: a change of -1, 0 or 1 on each dimension. Likert: a level |
| `erase`  | the latest mark at this time is taken back                           |
| `answer` | question number `first` is answered with option `second`, 0 or 1     |
| `done`   | the task is handed in                                                |
"""

import math
import sqlite3
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from raterfuse.ratings import Array
from raterfuse.studio.store.tools import Tool

EventKind = Literal["heard", "at", "play", "move", "mark", "erase", "answer", "done"]
Point = tuple[float, float, float]  # time, first, second


class Event(NamedTuple):
    kind: EventKind
    time: float
    first: float = 0.0
    second: float = 0.0


def events_of(db: sqlite3.Connection, task: int) -> Iterator[Event]:
    """In the order in which they were made, whatever the order in which they arrived."""
    query = """SELECT kind, time, first, second FROM takes JOIN events ON take = takes.id
               WHERE task = ? ORDER BY takes.id, number"""
    return map(Event._make, db.execute(query, (task,)))


def marks(tool: Tool, events: Iterable[Event]) -> list[Point]:
    """The marks that stand, by time. A Likert level replaces one at the same time; changes add up."""
    standing: dict[float, list[Point]] = {}
    for kind, time, first, second in events:
        if kind == "mark":
            if tool.kind == "likert":
                standing.pop(time, None)
            standing.setdefault(time, []).append((time, first, second))
        elif kind == "erase" and standing.get(time):
            standing[time].pop()
    return [mark for time in sorted(standing) for mark in standing[time]]


def path(events: Iterable[Event]) -> list[Point]:
    """Where the dot was, or NaN where the clip was not played. A later stretch replaces an earlier one."""
    points: list[Point] = [(-math.inf, math.nan, math.nan)]
    for run, end in _runs(events):
        if end > run[0][0]:
            start, stop = bisect_left(points, run[0][0], key=_time), bisect_right(points, end, key=_time)
            points[start:stop] = [*run, (end, *points[stop - 1][1:])]
    return points[1:]


def answers(events: Iterable[Event]) -> dict[int, int]:
    """For each question that was answered, the option that was chosen last."""
    return {int(event.first): int(event.second) for event in events if event.kind == "answer"}


def steps(tool: Tool, events: Iterable[Event]) -> Array:
    """Rows of time, first and second, each holding until the next. AffectRank gives running sums."""
    if tool.kind == "feeltrace":
        # Drop the closing NaN: the task's `reached_s` says how long the last value holds.
        return np.array(path(events)[:-1]).reshape(-1, 3)
    if tool.kind == "likert":
        return np.array([(0.0, 1.0, 0.0), *marks(tool, events)])
    rows = np.array([(0.0, 0.0, 0.0), *marks(tool, events)])
    rows[:, 1:] = rows[:, 1:].cumsum(axis=0)
    return rows


def _runs(events: Iterable[Event]) -> Iterator[tuple[list[Point], float]]:
    """Each unbroken stretch of playback, with the time at which it ends."""
    run: list[Point] = []
    end = 0.0
    for kind, time, first, second in events:
        if kind == "play":
            if run:
                yield run, end
            run, end = [(time, first, second)], time
        elif run and kind in ("move", "at"):
            if kind == "move":
                run.append((max(time, run[-1][0]), first, second))
            end = max(end, time)
    if run:
        yield run, end


def _time(point: Point) -> float:
    return point[0]
