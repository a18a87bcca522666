"""A study's store, read as ratings."""

import json
import math
import sqlite3
import zlib
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from raterfuse.ratings import Array, Comparisons, Ratings, Signal
from raterfuse.studio.store import replay
from raterfuse.studio.store.database import Role
from raterfuse.studio.store.tools import Kind, Tool
from raterfuse.timegrid import hold

# Whether a row of `tasks` counts. One that was abandoned and passed on does not, unless it was handed in.
COUNTS = """(done OR NOT EXISTS (SELECT 1 FROM handouts AS h
            WHERE (h.rater, h.tool, h.clip) = (tasks.rater, tasks.tool, tasks.clip) AND passed_on))"""

_DECIMALS = 6  # as in the export, so that the two give the same numbers
_STORED_FLOAT = "<f8"
# Letting SQLite write the text is about twice as fast as fetching the events as rows.
_EVENT_LINES = """SELECT CAST(group_concat(line, '') AS BLOB) FROM (
    SELECT printf('%d,%d,%s,%!.15g,%!.15g,%!.15g' || char(10), take, number, kind, time, first, second)
    AS line FROM takes JOIN events ON take = takes.id WHERE task = ? ORDER BY takes.id, number)"""

Summary = tuple[int, int, bytes, bytes]  # a row of the table `summaries`


class Answer(NamedTuple):
    clip: str
    rater: str
    reference_s: float
    nearer_s: float
    farther_s: float
    excerpt_s: float


class Collected:
    """What raters have entered. Practice is left out, and an unfinished task counts as far as it got."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self._replayed: dict[tuple[int, float], Array] = {}
        self.clips = {row["name"]: row for row in db.execute("SELECT * FROM clips")}
        self.tools = {
            name: Tool.model_validate_json(meaning)
            for name, meaning in db.execute("SELECT name, meaning FROM tools ORDER BY position, name")
        }

    @cached_property
    def rated(self) -> list[tuple[str, str]]:
        """Each tool and dimension that has ratings: traces first, then changes, then comparisons."""
        tools = [(name, tool) for name, tool in self.tools.items() if self._has_ratings(name)]
        tools.sort(key=lambda item: (not item[1].gives_traces, item[1].kind == "comparisons"))
        return [(name, dimension) for name, tool in tools for dimension in tool.names]

    def companion(self, tool: str, dimension: str, kind: Kind) -> str | None:
        """The tool of this `kind` whose ratings of `dimension` go with `tool`: itself, or else the first."""
        if self.tools[tool].kind == kind:
            return tool
        if self.tools[tool].kind == "comparisons":
            return None
        matches = (name for name, other in self.rated if other == dimension)
        return next((name for name in matches if self.tools[name].kind == kind), None)

    def tasks(self, tool: str, clip: str | None = None, role: Role = "rating") -> list[sqlite3.Row]:
        """The tasks that count, of one clip or of all, by clip and rater."""
        of_clip = "" if clip is None else "AND clip = :clip"
        query = f"""SELECT * FROM tasks WHERE tool = :tool AND role = :role {of_clip}
                    AND revision AND {COUNTS} ORDER BY clip, rater"""
        return self.db.execute(query, {"tool": tool, "role": role, "clip": clip}).fetchall()

    def traced_clips(self, tool: str, *, handed_in: bool = False) -> dict[str, tuple[int, int]]:
        """The clips that have a trace, each with a value that changes whenever its traces do."""
        query = f"""SELECT clip, sum(revision), sum(id) FROM tasks WHERE tool = ? AND role = 'rating'
                    AND reached_s AND {"done" if handed_in else COUNTS} GROUP BY clip ORDER BY clip"""
        return {clip: (revisions, ids) for clip, revisions, ids in self.db.execute(query, (tool,))}

    def ratings(
        self, tool: str, dimension: str, clip: str, rate_hz: float | None = None, *, handed_in: bool = False
    ) -> Ratings | None:
        """One clip's traces, or AffectRank's running sums."""
        tasks = [t for t in self.tasks(tool, clip) if t["reached_s"] and (t["done"] or not handed_in)]
        if not tasks:
            return None
        meaning = self.tools[tool]
        axis, rate_hz = meaning.names.index(dimension), rate_hz or meaning.rate_hz
        values = [self._samples(task, self.clips[clip]["duration_s"], rate_hz)[axis] for task in tasks]
        return Ratings(np.array(values), raters=_raters(tasks), rate_hz=rate_hz, scale=meaning.scale)

    def corpus(self, tool: str, dimension: str, rate_hz: float | None = None) -> dict[str, Ratings]:
        found = ((clip, self.ratings(tool, dimension, clip, rate_hz)) for clip in self.traced_clips(tool))
        return {clip: ratings for clip, ratings in found if ratings is not None}

    def calibration(self, tool: str, rate_hz: float | None = None) -> Ratings | None:
        """What the raters who finished the calibration clip did, with its truth as the stimulus."""
        meaning = self.tools[tool]
        tasks = [task for task in self.tasks(tool, role="calibration") if task["done"]]
        if not tasks:
            return None
        rate_hz, truth = rate_hz or meaning.rate_hz, calibration_truth(self.db)
        low, high = meaning.scale or (-1, 1)
        on_scale = low + (high - low) * truth.values
        on_clock = _on_clock(truth.times, on_scale, truth.duration_s, truth.duration_s, rate_hz)
        return Ratings(
            np.array([self._samples(task, truth.duration_s, rate_hz)[0] for task in tasks]),
            raters=_raters(tasks),
            rate_hz=rate_hz,
            scale=meaning.scale,
            stimulus=Signal(on_clock, rate_hz=rate_hz, names=("truth",)),
        )

    def answers(self, tool: str, clip: str | None = None) -> list[Answer]:
        return [answer for task in self.tasks(tool, clip) for answer in self._answers(task)]

    def end_of(self, task: sqlite3.Row) -> float:
        """How much of its clip a task covers."""
        return self.clips[task["clip"]]["duration_s"] if task["done"] else task["reached_s"]

    def event_lines(self, task: sqlite3.Row) -> bytes:
        """The task's counted events as lines of CSV: take, number, kind, time, first, second."""
        if stored := self._stored(task, "event_lines"):
            return stored
        return self.db.execute(_EVENT_LINES, (task["id"],)).fetchone()[0] or b""

    def unsummarized_tasks(self, rater: str | None = None) -> list[sqlite3.Row]:
        """The traced tasks, of one rater or of all, whose row in `summaries` is missing or out of date."""
        of_rater = "" if rater is None else "AND rater = :rater"
        query = f"""SELECT tasks.* FROM tasks LEFT JOIN summaries ON task = id WHERE role = 'rating'
                    AND reached_s AND summaries.revision IS NOT tasks.revision {of_rater}"""
        tasks = self.db.execute(query, {"rater": rater})
        return [task for task in tasks if self.tools[task["tool"]].kind != "comparisons"]

    def summary(self, task: sqlite3.Row) -> Summary:
        duration_s, rate_hz = self.clips[task["clip"]]["duration_s"], self.tools[task["tool"]].rate_hz
        samples = self._replay(task, duration_s, rate_hz).astype(_STORED_FLOAT)
        # Samples hardly compress, but zlib's checksum shows damage that SQLite would not notice.
        blobs = zlib.compress(samples.tobytes(), level=0), zlib.compress(self.event_lines(task), level=1)
        return task["id"], task["revision"], *blobs

    def _stored(self, task: sqlite3.Row, column: str) -> bytes:
        """A part of the task's summary, or nothing if that is missing, out of date or damaged."""
        query = f"SELECT {column} FROM summaries WHERE task = ? AND revision = ?"
        row = self.db.execute(query, (task["id"], task["revision"])).fetchone()
        try:
            return zlib.decompress(row[0]) if row else b""
        except zlib.error:
            return b""

    def _samples(self, task: sqlite3.Row, duration_s: float, rate_hz: float) -> Array:
        """The task's (dimensions, samples): as stored if they are up to date, else from its events."""
        tool = self.tools[task["tool"]]
        shape = len(tool.dimensions), samples_in(duration_s, rate_hz)
        if rate_hz == tool.rate_hz:
            stored = np.frombuffer(self._stored(task, "samples"), _STORED_FLOAT)
            if stored.size == math.prod(shape):
                return stored.reshape(shape)
        if (key := (task["id"], rate_hz)) not in self._replayed:  # kept for the other dimension
            self._replayed[key] = self._replay(task, duration_s, rate_hz)
        return self._replayed[key]

    def _replay(self, task: sqlite3.Row, duration_s: float, rate_hz: float) -> Array:
        tool = self.tools[task["tool"]]
        times, *values = replay.steps(tool, replay.events_of(self.db, task["id"])).T
        end_s = duration_s if task["done"] else task["reached_s"]
        return _on_clock(times, np.array(values[: len(tool.dimensions)]), end_s, duration_s, rate_hz)

    def _answers(self, task: sqlite3.Row) -> list[Answer]:
        found, questions = [], json.loads(task["questions"])
        for number, choice in sorted(replay.answers(replay.events_of(self.db, task["id"])).items()):
            reference, *options = questions[number]
            times = reference, options[choice], options[1 - choice], self.tools[task["tool"]].excerpt_s
            found.append(Answer(task["clip"], task["rater"], *times))
        return found

    def _has_ratings(self, tool: str) -> bool:
        if self.tools[tool].kind == "comparisons":
            return any(map(self._answers, self.tasks(tool)))
        query = f"SELECT 1 FROM tasks WHERE tool = ? AND role = 'rating' AND reached_s AND {COUNTS}"
        return self.db.execute(query, (tool,)).fetchone() is not None


class LiveCorpus:
    """One dimension of one tool, for reading again and again. Clips that have not changed are kept."""

    def __init__(self, tool: str, dimension: str, *, handed_in: bool = False) -> None:
        self._tool, self._dimension, self._handed_in = tool, dimension, handed_in
        self._versions: dict[str, tuple[int, int]] = {}
        self.clips: dict[str, Ratings] = {}

    def update(self, collected: Collected) -> set[str]:
        """Bring `clips` up to date, and return the names of those that changed, came or went."""
        versions = collected.traced_clips(self._tool, handed_in=self._handed_in)
        changed = {clip for clip, _ in versions.items() ^ self._versions.items()}
        fresh = {
            clip: collected.ratings(self._tool, self._dimension, clip, handed_in=self._handed_in)
            for clip in changed
        }
        self.clips = {clip: fresh.get(clip) or self.clips[clip] for clip in versions}
        self._versions = versions
        return changed


def store_summaries(db: sqlite3.Connection, rows: Iterable[Summary]) -> None:
    db.executemany("REPLACE INTO summaries VALUES (?, ?, ?, ?)", rows)


def calibration_truth(db: sqlite3.Connection) -> Signal:
    rate_hz, truth = db.execute("SELECT rate_hz, truth FROM calibration").fetchone()
    return Signal(json.loads(truth), rate_hz=rate_hz)


def samples_in(duration_s: float, rate_hz: float) -> int:
    return max(1, math.ceil(round(duration_s * rate_hz, 6)))


def as_comparisons(answers: list[Answer]) -> Comparisons | None:
    if not answers:
        return None
    reference, nearer, farther = np.array([(a.reference_s, a.nearer_s, a.farther_s) for a in answers]).T
    return Comparisons(
        reference_s=reference,
        nearer_s=nearer,
        farther_s=farther,
        excerpt_s=answers[0].excerpt_s,
        raters=tuple(answer.rater for answer in answers),
    )


def _on_clock(times: Array, values: Array, end_s: float, duration_s: float, rate_hz: float) -> Array:
    samples = samples_in(duration_s, rate_hz)
    return hold(times, values, end_s, rate_hz=rate_hz, start_s=0.0, samples=samples).round(_DECIMALS)


def _raters(tasks: list[sqlite3.Row]) -> tuple[str, ...]:
    return tuple(task["rater"] for task in tasks)
