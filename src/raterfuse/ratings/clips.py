"""The ratings of one clip, and of a corpus of clips."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from raterfuse.errors import InputError, require, unknown
from raterfuse.messages import plural
from raterfuse.notebook import Shown
from raterfuse.ratings.comparisons import Comparisons
from raterfuse.ratings.sampled import Sampled, Signal, extent, names_of_rows, plot_overlaid

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Ratings(Sampled):
    """One clip as a panel rated it.

    Args:
        values: An array of (raters, samples), with NaN where a rater gave nothing.
        rate_hz: Samples a second.
        start_s: The time of the first sample.
        raters: A name for each row. The same name in another clip is the same person.
        scale: The lowest and the highest possible rating; None if unbounded or not known.
        stimulus: Features of what was rated, for the methods that use them.
        changes: AffectRank's marks, as each rater's running sum of +1 and -1.
        comparisons: Answers on which excerpts of the clip are alike.

    Example:
        >>> Ratings([[1, 2, 3], [2, 2, 5]], raters=("ana", "ben"), rate_hz=2.0, scale=(1, 5))
        Ratings: 1.5 s at 2 Hz, 2 raters, scale 1 to 5
        rater  rated_s  lowest  mean  highest
        ana    1.5      1       2     3
        ben    1.5      2       3     5
    """

    raters: tuple[str, ...] = ()
    scale: tuple[float, float] | None = None
    stimulus: Signal | None = None
    changes: Ratings | None = None
    comparisons: Comparisons | None = None

    def __post_init__(self) -> None:
        indexed = row_names(self.values)
        self._check("Ratings", ("raters", "samples"))
        given = () if self.raters is None else tuple(self.raters)
        object.__setattr__(self, "raters", names_of_rows(given or indexed, len(self.values), "rater"))
        if self.scale is None:
            return
        ordered = np.shape(self.scale) == (2,) and -math.inf < self.scale[0] < self.scale[1] < math.inf
        require(ordered, f"The scale is {self.scale}; give (lowest, highest).")
        low, high = map(float, self.scale)
        object.__setattr__(self, "scale", (low, high))
        slack = 1e-9 * (high - low)  # the rounding of a bin's mean
        outside = (self.values < low - slack) | (self.values > high + slack)
        if outside.any():
            row, column = np.argwhere(outside)[0]
            raise InputError(
                f"Rater {self.raters[row]!r} has {self.values[row, column]:g} at {self.times[column]:g} s, "
                f"outside the scale {low:g} to {high:g}. Widen the scale, or set the value to NaN."
            )

    @property
    def rated(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.values)

    def select(self, raters: Sequence[str]) -> Ratings:
        """The same clip with only these raters, in this order."""
        for name in raters:
            if name not in self.raters:
                raise unknown("rater", name, self.raters)
        rows = [self.raters.index(name) for name in raters]
        return replace(self, values=self.values[rows], raters=tuple(raters))

    def to_frame(self) -> pd.DataFrame:
        """A long table with the columns rater, time and value. A gap is a row whose value is NaN."""
        return Clips(clip=self).to_frame().drop(columns="clip")

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw a line for each rater, on `ax` or in a new figure."""
        from raterfuse.plotting import plot_clip

        return plot_clip(self.times, ratings=self.values, raters=self.raters, scale=self.scale, ax=ax)

    def _headline(self) -> str:
        scale = ", scale {:g} to {:g}".format(*self.scale) if self.scale else ""
        return f"{super()._headline()}, {plural(len(self.raters), 'rater')}{scale}"

    def _rows(self) -> Iterable[Mapping[str, object]]:
        for name, trace, rated in zip(self.raters, self.values, self.rated, strict=True):
            yield {"rater": name, "rated_s": rated.sum() / self.rate_hz} | extent(trace)


Corpus: TypeAlias = Mapping[str, Ratings]


class Clips(Shown, dict[str, Ratings]):
    """A corpus: a dict from each clip's name to its `Ratings`, which prints and plots itself.

    Example:
        >>> Clips({"talk": Ratings([[1, 2]], raters=("ana",), rate_hz=1.0)}).to_frame()
           clip rater  time  value
        0  talk   ana   0.0    1.0
        1  talk   ana   1.0    2.0
    """

    def to_frame(self) -> pd.DataFrame:
        """A long table with the columns clip, rater, time and value. A gap is a row whose value is NaN.

        Its `attrs` hold the `rate_hz` and the `scale`, where all clips share them.
        """
        import pandas as pd

        require(self, "There is no clip to make a table of.")
        clips = self.values()
        columns = {
            "clip": np.repeat(np.array(list(self), object), [clip.values.size for clip in clips]),
            "rater": np.concatenate([np.repeat(np.array(c.raters, object), c.samples) for c in clips]),
            "time": np.concatenate([np.tile(clip.times, len(clip.raters)) for clip in clips]),
            "value": np.concatenate([clip.values.ravel() for clip in clips]),
        }
        frame = pd.DataFrame(columns)
        for name in ("rate_hz", "scale"):
            first, *others = {getattr(clip, name) for clip in clips}
            if first is not None and not others:
                frame.attrs[name] = first
        return frame

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the raters' mean in each of the first 24 clips. A lone clip is drawn with its raters."""
        if len(self) == 1:
            return next(iter(self.values())).plot(ax)
        means = (
            (name, clip.times, np.ma.masked_invalid(clip.values).mean(axis=0).filled(np.nan))
            for name, clip in self.items()
        )
        return plot_overlaid(means, len(self), "Mean rating", ax)

    def _headline(self) -> str:
        seconds = sum(clip.duration_s for clip in self.values())
        clips, raters = plural(len(self), "clip"), plural(len(panel(self)), "rater")
        return f"Ratings of {clips} by {raters}, {seconds:,.0f} s in all"

    def _rows(self) -> Iterable[Mapping[str, object]]:
        for name, clip in self.items():
            clock = {"seconds": clip.duration_s, "rate_hz": clip.rate_hz}
            yield {"clip": name, "raters": len(clip.raters)} | clock | extent(clip.values)


def as_corpus(given: Corpus | Ratings) -> Corpus:
    """What a caller passed, checked. A lone clip gets the name "clip"."""
    corpus = {"clip": given} if isinstance(given, Ratings) else given
    is_corpus = isinstance(corpus, Mapping) and all(isinstance(clip, Ratings) for clip in corpus.values())
    how = "rf.read(path) reads files, and rf.Ratings(values, rate_hz=...) takes an array."
    require(is_corpus and corpus, f"Give Ratings, or a mapping of one or more clip names to Ratings. {how}")
    return corpus


def with_stimulus(corpus: Corpus, features: Mapping[str, Signal]) -> Corpus:
    """Each clip with its features, if it has any, as its `Ratings.stimulus`."""
    return {name: replace(clip, stimulus=features.get(name)) for name, clip in corpus.items()}


def panel(corpus: Corpus) -> tuple[str, ...]:
    """Everyone who rated any clip, sorted by name."""
    return tuple(sorted({name for clip in corpus.values() for name in clip.raters}))


def row_names(values: Any) -> tuple[str, ...]:
    """The raters that a data frame's index names. One whose columns name them instead is refused."""
    if not (hasattr(values, "iloc") and values.ndim == 2):
        return ()
    rows, columns = (all(isinstance(name, str) for name in axis) for axis in values.axes)
    turned = columns and not rows and len(values) > len(values.columns)
    require(
        not turned, "A row is one rater, but this data frame has a column for each. Give frame[raters].T."
    )
    return tuple(values.index) if rows and values.index.is_unique else ()
