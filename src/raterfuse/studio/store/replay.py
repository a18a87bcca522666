"""From one task's events to what the rater meant in the end.

| Kind     | At the media's time `time`                                                   |
|----------|------------------------------------------------------------------------------|
| `heard`  | the first, listening pass has come this far                                  |
| `at`     | rating has come this far                                                     |
| `play`   | FeelTrace: a stretch of rating starts, with the dot at (`first`, `second`)   |
| `move`   | FeelTrace: the dot moves there                                               |
| `drop`   | FeelTrace: the stretch's moves from here on only led the mouse to a button   |
| `mark`   | AffectRank: a change of -1, 0 or 1 on each dimension. Likert: a level        |
| `shift`  | Likert: the mark at the time `second` moves here, and gets the level `first` |
| `erase`  | the latest mark at this time is removed                                      |
| `answer` | question number `first` is answered with option `second`, 0 or 1             |
| `undo`   | the last action is taken back: a whole stretch, or one of the four above     |
| `redo`   | the action that was undone last is restored, unless a new one came since     |
| `done`   | the task is handed in                                                        |

The rater's page applies the same rules to what it shows.
"""

import math
import sqlite3
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from raterfuse.ratings import Array
from raterfuse.studio.store.tools import Tool

EventKind = Literal[
    "heard", "at", "play", "move", "drop", "mark", "shift", "erase", "answer", "undo", "redo", "done"
]
Point = tuple[float, float, float]  # time, first, second


class Event(NamedTuple):
    kind: EventKind
    time: float
    first: float = 0.0
    second: float = 0.0


@dataclass
class Stretch:
    """FeelTrace between two pauses. Each point holds until the next, and the last until `end_s`."""

    points: list[Point]
    end_s: float


def events_of(db: sqlite3.Connection, task: int) -> Iterator[Event]:
    """The events that count, in the order in which they were made."""
    query = """SELECT kind, time, first, second FROM takes JOIN events ON take = takes.id
               WHERE task = ? ORDER BY takes.id, number"""
    return map(Event._make, db.execute(query, (task,)))


def actions(events: Iterable[Event]) -> list[Event | Stretch]:
    """What the rater did and has not undone, oldest first."""
    standing: list[Event | Stretch] = []
    undone: list[Event | Stretch] = []
    for event in events:
        kind, time, first, second = event
        if kind in ("move", "at", "drop"):
            if standing and isinstance(standing[-1], Stretch):
                _extend(standing[-1], event)
        elif kind in ("play", "mark", "shift", "erase", "answer"):
            standing.append(Stretch([(time, first, second)], time) if kind == "play" else event)
            undone.clear()
        elif kind == "undo" and standing:
            undone.append(standing.pop())
        elif kind == "redo" and undone:
            standing.append(undone.pop())
    return standing


def marks(tool: Tool, events: Iterable[Event]) -> list[Point]:
    """The marks that stand, by time. A Likert level replaces one at the same time; changes add up."""
    standing: dict[float, list[Point]] = {}
    for kind, time, first, second in _edits(events):
        if kind == "shift":
            standing.pop(second, None)
            standing[time] = [(time, first, 0.0)]
        elif kind == "mark":
            earlier = [] if tool.kind == "likert" else standing.get(time, [])
            standing[time] = [*earlier, (time, first, second)]
        elif kind == "erase" and standing.get(time):
            standing[time].pop()
    return [mark for time in sorted(standing) for mark in standing[time]]


def stretches(events: Iterable[Event]) -> list[Stretch]:
    """The stretches that stand and have some length, oldest first."""
    played = (action for action in actions(events) if isinstance(action, Stretch))
    return [stretch for stretch in played if stretch.end_s > stretch.points[0][0]]


def answers(events: Iterable[Event]) -> dict[int, int]:
    """For each question that was answered, the option that was chosen last."""
    return {int(event.first): int(event.second) for event in _edits(events) if event.kind == "answer"}


def steps(tool: Tool, events: Iterable[Event]) -> Array:
    """Rows of time, first and second, each holding until the next. AffectRank gives running sums."""
    if tool.kind == "feeltrace":
        # Drop the closing NaN: the task's `reached_s` says how long the last value holds.
        return np.array(_path(events)[:-1]).reshape(-1, 3)
    if tool.kind == "likert":
        return np.array([(0.0, 1.0, 0.0), *marks(tool, events)])
    rows = np.array([(0.0, 0.0, 0.0), *marks(tool, events)])
    rows[:, 1:] = rows[:, 1:].cumsum(axis=0)
    return rows


def _edits(events: Iterable[Event]) -> list[Event]:
    return [action for action in actions(events) if isinstance(action, Event)]


def _extend(stretch: Stretch, event: Event) -> None:
    kind, time, first, second = event
    if kind == "drop":
        del stretch.points[bisect_left(stretch.points, time, lo=1, key=_time) :]
        return
    if kind == "move":
        stretch.points.append((max(time, stretch.points[-1][0]), first, second))
    stretch.end_s = max(stretch.end_s, time)


def _path(events: Iterable[Event]) -> list[Point]:
    """Where the dot was, or NaN where the clip was not rated. A later stretch replaces an earlier one."""
    path: list[Point] = [(-math.inf, math.nan, math.nan)]
    for stretch in stretches(events):
        start = bisect_left(path, stretch.points[0][0], key=_time)
        stop = bisect_right(path, stretch.end_s, key=_time)
        path[start:stop] = [*stretch.points, (stretch.end_s, *path[stop - 1][1:])]
    return path[1:]


def _time(point: Point) -> float:
    return point[0]
