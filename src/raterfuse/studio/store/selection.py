"""One dimension of one tool with all that goes with it. The study's loader and its export both read this."""

from collections import defaultdict
from functools import cached_property

from raterfuse.ratings import Ratings
from raterfuse.studio.store.collected import COUNTS, Answer, Collected


class Selection:
    """AffectRank's changes and the comparisons of a dimension with the same name come along."""

    def __init__(self, collected: Collected, tool: str, dimension: str) -> None:
        self.collected, self.tool, self.dimension = collected, tool, dimension
        self.meaning = collected.tools[tool]
        self.ends = self.meaning.dimensions[self.meaning.names.index(dimension)]
        self.changes_tool = collected.companion(tool, dimension, "affectrank")
        self.comparisons_tool = collected.companion(tool, dimension, "comparisons")

    @cached_property
    def clips(self) -> list[str]:
        """The clips that have ratings, by name."""
        return list(
            self.answers if self.meaning.kind == "comparisons" else self.collected.traced_clips(self.tool)
        )

    @cached_property
    def answers(self) -> dict[str, list[Answer]]:
        by_clip = defaultdict(list)
        for answer in self.collected.answers(self.comparisons_tool) if self.comparisons_tool else ():
            by_clip[answer.clip].append(answer)
        return dict(by_clip)

    @property
    def other_changes(self) -> tuple[str, str] | None:
        """The AffectRank tool and its other dimension, if it has two."""
        if not self.changes_tool:
            return None
        others = (name for name in self.collected.tools[self.changes_tool].names if name != self.dimension)
        return next(((self.changes_tool, name) for name in others), None)

    def calibration(self, rate_hz: float | None = None) -> Ratings | None:
        return self.collected.calibration(self.tool, rate_hz)

    def notes(self) -> list[str]:
        """What someone who reads these ratings should know about them."""
        query = f"""SELECT total({COUNTS}), total(NOT {COUNTS}) FROM tasks
                    WHERE tool = ? AND role = 'rating' AND revision AND NOT done"""
        unfinished, passed_on = self.collected.db.execute(query, (self.tool,)).fetchone()
        notes = []
        if unfinished:
            notes.append(f"Ratings that are unfinished, and count as far as they got: {unfinished:.0f}.")
        if passed_on:
            notes.append(
                f"Ratings left out, as they were abandoned and passed to another rater: {passed_on:.0f}."
            )
        return notes
