"""A clip's gold standard, those of a corpus, and what users are told about how they were made."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from raterfuse.errors import require
from raterfuse.messages import plural, some
from raterfuse.notebook import Shown
from raterfuse.ratings.clips import Ratings
from raterfuse.ratings.sampled import Array, Sampled, extent, frozen, plot_overlaid

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_SOURCES = {
    "panel": "This is an estimate; set it with fusion.anchor=SECONDS.",
    "given": "This was set with fusion.anchor.",
    "calibration": "This was measured on the calibration clip.",
    "stimulus": "This was measured against the features of the stimulus.",
    "comparisons": "This was estimated from the comparisons.",
}
_UNUSED_COMPARISONS = (
    "The comparisons were not used; fusion.correct_levels=true corrects the levels with them."
)


def shift_note(shift_s: float, anchor: str | None) -> str:
    """The sentence that tells users how far a result was moved, and why.

    >>> shift_note(0.5, "given")
    "Moved 0.5 s earlier for the raters' reaction time. This was set with fusion.anchor."
    """
    if anchor is None:
        return ""
    seconds = round(shift_s, 2)
    moved = f"Moved {abs(seconds):g} s {'earlier' if seconds > 0 else 'later'}" if seconds else "Not moved"
    return f"{moved} for the raters' reaction time. {_SOURCES.get(anchor, '')}".rstrip()


def inverted_note(rater: str) -> str:
    return f"Rater {rater!r} moves against the others, and was turned over."


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Gold(Sampled):
    """A clip's gold standard.

    Args:
        values: One for each sample, and NaN only where nobody rated.
        rate_hz: Samples a second.
        start_s: The time of the first sample.
        lower: With `upper`, a 90% band, where the method has one.
        upper: The band's other edge.
        shift_s: By how much the result is earlier than the typical rater.
        anchor: Where that figure came from: "panel" (an estimate), "given", "calibration", "stimulus"
            or "comparisons". It is None for a method that leaves the raters' reaction time in.
        inverted: The raters who were turned over.
        left_out: The raters who rated the clip, but have no part in the result's shape.
        unused_comparisons: Whether the clip has comparisons that the method did not use.
        notes: Whatever else the user should know, in sentences.

    Example:
        >>> Gold([2.0, 3.5], rate_hz=1.0).to_frame()
           time  gold  lower  upper
        0   0.0   2.0    NaN    NaN
        1   1.0   3.5    NaN    NaN
    """

    lower: Array | None = None
    upper: Array | None = None
    shift_s: float = 0.0
    anchor: str | None = None
    inverted: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    unused_comparisons: bool = False
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self._check("A gold standard's values", ("samples",))
        for name in ("lower", "upper"):
            if (edge := getattr(self, name)) is not None:
                object.__setattr__(self, name, frozen(edge, name))

    @property
    def shift_note(self) -> str:
        """`shift_s` and `anchor` in a sentence; empty for a method that shifts nothing."""
        return shift_note(self.shift_s, self.anchor)

    def to_frame(self) -> pd.DataFrame:
        """A table with the columns time, gold, lower and upper. Without a band, the last two are NaN."""
        return Golds(clip=self).to_frame().drop(columns="clip")

    def plot(self, ratings: Ratings | None = None, ax: Axes | None = None) -> Axes:
        """Draw the gold standard and its band, over the clip's `ratings` if they are given."""
        from raterfuse.plotting import plot_clip

        behind: dict[str, Any] = {}
        if ratings is not None:
            require(np.array_equal(ratings.times, self.times), "These ratings are of another clip or rate.")
            behind = {"ratings": ratings.values, "raters": ratings.raters, "scale": ratings.scale}
        return plot_clip(self.times, gold=self.values, lower=self.lower, upper=self.upper, ax=ax, **behind)

    def _headline(self) -> str:
        band = "" if self.lower is None else ", with a 90% band"
        return f"{super()._headline()}{band}. {self.shift_note}".rstrip()

    def _rows(self) -> Iterable[Mapping[str, object]]:
        return [extent(self.values)]


class Golds(Shown, dict[str, Gold]):
    """A dict from each clip's name to its `Gold`, which prints and plots itself.

    Example:
        >>> Golds({"talk": Gold([2.0, 3.5], rate_hz=1.0, shift_s=1.0, anchor="calibration")}).notes
        ["Moved 1 s earlier for the raters' reaction time. This was measured on the calibration clip."]
    """

    @property
    def notes(self) -> list[str]:
        """What to tell the user, shifts and inversions first. A note names its clips unless all share it."""
        moves = [gold.shift_note for gold in self.values() if gold.anchor]
        moves += [inverted_note(rater) for gold in self.values() for rater in gold.inverted]
        clips = defaultdict[str, list[str]](list, {note: [] for note in moves})
        for name, gold in self.items():
            unused = _UNUSED_COMPARISONS if gold.unused_comparisons else ""
            notes = (gold.shift_note, *map(inverted_note, gold.inverted), *gold.notes, unused)
            for note in filter(None, dict.fromkeys(notes)):
                clips[note].append(name)
        return [note if len(own) == len(self) else f"{some(own, 3)}: {note}" for note, own in clips.items()]

    @property
    def shifts(self) -> list[dict[str, Any]]:
        """Each shift's seconds, source, note and number of clips, the commonest first."""
        counts = Counter((gold.shift_s, gold.anchor) for gold in self.values() if gold.anchor)
        return [
            {"seconds": seconds, "source": source, "note": shift_note(seconds, source), "clips": clips}
            for (seconds, source), clips in counts.most_common()
        ]

    def to_frame(self) -> pd.DataFrame:
        """A table with the columns clip, time, gold, lower and upper; the last two are NaN without a band."""
        import pandas as pd

        require(self, "There is no clip to make a table of.")
        golds = self.values()
        columns = {
            "clip": np.repeat(np.array(list(self), object), [gold.samples for gold in golds]),
            "time": np.concatenate([gold.times for gold in golds]),
            "gold": np.concatenate([gold.values for gold in golds]),
        }
        for name in ("lower", "upper"):
            edges = [np.full(g.samples, np.nan) if g.lower is None else getattr(g, name) for g in golds]
            columns[name] = np.concatenate(edges)
        return pd.DataFrame(columns)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw a line for each of the first 24 clips. A lone clip is drawn with its band."""
        if len(self) == 1:
            return next(iter(self.values())).plot(ax=ax)
        traces = ((name, gold.times, gold.values) for name, gold in self.items())
        return plot_overlaid(traces, len(self), "Gold standard", ax)

    def _headline(self) -> str:
        shift = self.shifts[0]["note"] if self.shifts else ""
        return f"Gold standards of {plural(len(self), 'clip')}. {shift}".rstrip()

    def _rows(self) -> Iterable[Mapping[str, object]]:
        for name, gold in self.items():
            yield {"clip": name, "seconds": gold.duration_s, "rate_hz": gold.rate_hz} | extent(gold.values)
