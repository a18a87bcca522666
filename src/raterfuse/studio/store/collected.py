"""A study's store, read as ratings."""

import json
import math
import sqlite3
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from raterfuse.ratings import Array, Comparisons, Ratings, Signal
from raterfuse.studio.store import replay
from raterfuse.studio.store.database import Role
from raterfuse.studio.store.tools import Tool
from raterfuse.timegrid import hold

# For each task, its revision and its steps at that revision.
Memory = dict[int, tuple[int, Array]]


class Answer(NamedTuple):
    clip: str
    rater: str
    reference_s: float
    nearer_s: float
    farther_s: float
    excerpt_s: float


class Collected:
    """Practice is left out. An unfinished task counts as far as it got.

    Pass the same `memory` to repeated readings, so that only changed tasks are replayed.
    """

    def __init__(self, db: sqlite3.Connection, memory: Memory | None = None) -> None:
        self._db = db
        self._memory = {} if memory is None else memory
        self.clips = {row["name"]: row for row in db.execute("SELECT * FROM clips")}
        self.tools = {
            name: Tool.model_validate_json(meaning)
            for name, meaning in db.execute("SELECT name, meaning FROM tools ORDER BY position, name")
        }

    def tasks(self, tool: str, role: Role = "rating") -> list[sqlite3.Row]:
        query = "SELECT * FROM tasks WHERE tool = ? AND role = ? AND revision ORDER BY clip, rater"
        return self._db.execute(query, (tool, role)).fetchall()

    def has_ratings(self, tool: str) -> bool:
        if self.tools[tool].kind == "comparisons":
            return bool(self.answers(tool))
        return any(task["reached_s"] for task in self.tasks(tool))

    def corpus(
        self, tool: str, dimension: str, rate_hz: float | None = None, only: str | None = None
    ) -> dict[str, Ratings]:
        """Traces, or AffectRank's running sums, of every clip or of the clip `only`."""
        by_clip = defaultdict(list)
        for task in self.tasks(tool):
            if task["reached_s"] and only in (None, task["clip"]):
                by_clip[task["clip"]].append(task)
        meaning = self.tools[tool]
        axis = meaning.names.index(dimension)
        return {
            clip: self._ratings(meaning, tasks, axis, self.clips[clip]["duration_s"], rate_hz)
            for clip, tasks in by_clip.items()
        }

    def calibration(self, tool: str, rate_hz: float | None = None) -> Ratings | None:
        """What the raters who finished the calibration clip did, with its truth as the stimulus."""
        meaning = self.tools[tool]
        tasks = [task for task in self.tasks(tool, "calibration") if task["done"]]
        if not tasks:
            return None
        truth = calibration_truth(self._db)
        low, high = meaning.scale or (-1, 1)
        stimulus = Signal(low + (high - low) * truth.values, rate_hz=truth.rate_hz, names=("truth",))
        return self._ratings(meaning, tasks, 0, truth.duration_s, rate_hz, stimulus)

    def answers(self, tool: str) -> list[Answer]:
        found = []
        for task in self.tasks(tool):
            questions = json.loads(task["questions"])
            for number, choice in sorted(replay.answers(replay.events_of(self._db, task["id"])).items()):
                reference, *options = questions[number]
                times = reference, options[choice], options[1 - choice], self.tools[tool].excerpt_s
                found.append(Answer(task["clip"], task["rater"], *times))
        return found

    def _ratings(
        self,
        tool: Tool,
        tasks: list[sqlite3.Row],
        axis: int,
        duration_s: float,
        rate_hz: float | None,
        stimulus: Signal | None = None,
    ) -> Ratings:
        rate_hz = rate_hz or tool.rate_hz
        samples = samples_in(duration_s, rate_hz)
        rows = []
        for task in tasks:
            steps = self._steps(tool, task)
            end_s = duration_s if task["done"] else task["reached_s"]
            rows.append(
                hold(steps[:, 0], steps[:, 1 + axis], end_s, rate_hz=rate_hz, start_s=0.0, samples=samples)
            )
        raters = tuple(task["rater"] for task in tasks)
        return Ratings(np.array(rows), raters=raters, rate_hz=rate_hz, scale=tool.scale, stimulus=stimulus)

    def _steps(self, tool: Tool, task: sqlite3.Row) -> Array:
        known = self._memory.get(task["id"])
        if known is None or known[0] != task["revision"]:
            known = task["revision"], replay.steps(tool, replay.events_of(self._db, task["id"]))
            self._memory[task["id"]] = known
        return known[1]


def calibration_truth(db: sqlite3.Connection) -> Signal:
    rate_hz, truth = db.execute("SELECT rate_hz, truth FROM calibration").fetchone()
    return Signal(json.loads(truth), rate_hz=rate_hz)


def samples_in(duration_s: float, rate_hz: float) -> int:
    return max(1, math.ceil(round(duration_s * rate_hz, 6)))


def rated(collected: Collected) -> list[tuple[str, str]]:
    """Each tool and dimension that has ratings: traces first, then changes, then comparisons."""
    tools = [(name, tool) for name, tool in collected.tools.items() if collected.has_ratings(name)]
    tools.sort(key=lambda item: (not item[1].gives_traces, item[1].kind == "comparisons"))
    return [(name, dimension) for name, tool in tools for dimension in tool.names]


def companion(collected: Collected, tool: str, dimension: str, kind: str) -> str | None:
    """The tool of this `kind` whose ratings of `dimension` go with those of `tool`: itself, or the first."""
    if collected.tools[tool].kind in (kind, "comparisons"):
        return tool if collected.tools[tool].kind == kind else None
    matches = (name for name, other in rated(collected) if other == dimension)
    return next((name for name in matches if collected.tools[name].kind == kind), None)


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
