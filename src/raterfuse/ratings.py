"""The data types, and the conventions that hold everywhere.

- Arrays are float64 and read-only. NaN means not rated, or not measured.
- Times, windows and lags are in seconds. A positive lag is a late rater.
- Sample ``i`` is the mean over ``[start_s + i / rate_hz, start_s + (i + 1) / rate_hz)``.
- A gold standard is on the raters' own scale, and on the clock of its clip.
"""

from __future__ import annotations

import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from raterfuse.errors import InputError, require, unknown

Array: TypeAlias = NDArray[np.float64]

_EXCERPTS = ("reference_s", "nearer_s", "farther_s")


@dataclass(frozen=True, eq=False)
class Sampled:
    """Values on a regular clock, with time as the last axis."""

    values: Array
    _: KW_ONLY
    rate_hz: float
    start_s: float = 0.0

    @property
    def samples(self) -> int:
        return self.values.shape[-1]

    @property
    def duration_s(self) -> float:
        return self.samples / self.rate_hz

    @property
    def times(self) -> Array:
        """The start of each sample."""
        return self.start_s + np.arange(self.samples) / self.rate_hz

    def _settle(self, what: str, axes: tuple[str, ...]) -> None:
        values = _frozen(self.values, what)
        if values.ndim != len(axes) or not values.size:
            shape = f"({', '.join(axes)})"
            require(values.ndim == len(axes), f"{what} must have the shape {shape}, not {values.shape}.")
            raise InputError(f"{what} are empty; the shape {shape} is {values.shape}.")
        if not (isinstance(self.rate_hz, float | Real) and 0 < self.rate_hz < math.inf):
            raise InputError(f"rate_hz is {self.rate_hz!r}; give a positive rate.")
        require(math.isfinite(self.start_s), f"start_s is {self.start_s}; give a time in seconds.")
        object.__setattr__(self, "values", values)
        object.__setattr__(self, "rate_hz", float(self.rate_hz))
        object.__setattr__(self, "start_s", float(self.start_s))


@dataclass(frozen=True, eq=False, kw_only=True)
class Signal(Sampled):
    """Something measured: features, physiology or a known truth. `values` is (channels, samples)."""

    names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", np.atleast_2d(self.values))
        self._settle("A signal's values", ("channels", "samples"))
        object.__setattr__(self, "names", _names(self.names, len(self.values), "channel"))


@dataclass(frozen=True, eq=False, kw_only=True)
class Comparisons:
    """Answers of the form "the excerpt at `reference_s` is nearer to `nearer_s` than to `farther_s`".

    Each time is the start of an excerpt that lasts `excerpt_s`, on the stimulus's own clock.
    """

    reference_s: Array
    nearer_s: Array
    farther_s: Array
    excerpt_s: float
    raters: tuple[str, ...] = ()  # who gave each answer, if that is known

    def __post_init__(self) -> None:
        for name in _EXCERPTS:
            times = _frozen(getattr(self, name), name)
            require(times.shape == (len(self.reference_s),), "Each comparison needs three times.")
            require(not np.isnan(times).any(), f"A comparison has no {name}.")
            object.__setattr__(self, name, times)
        require(self.excerpt_s > 0, f"excerpt_s is {self.excerpt_s}; give a positive length.")
        object.__setattr__(self, "raters", tuple(map(str, self.raters)))
        require(len(self.raters) in (0, len(self.reference_s)), "Name a rater for each comparison, or none.")

    def without(self, raters: Container[str]) -> Comparisons | None:
        """The answers that these raters did not give, if there are any."""
        kept = [i for i, name in enumerate(self.raters) if name not in raters]
        if not kept:
            return None if self.raters else self
        times = {name: getattr(self, name)[kept] for name in _EXCERPTS}
        return replace(self, **times, raters=tuple(self.raters[i] for i in kept))


@dataclass(frozen=True, eq=False, kw_only=True)
class Ratings(Sampled):
    """One clip as a panel rated it. `values` is (raters, samples).

    >>> Ratings([[1, 2, 3], [2, 2, 4]], raters=("a", "b"), rate_hz=2.0, scale=(1, 5)).times
    array([0. , 0.5, 1. ])
    """

    raters: tuple[str, ...] = ()
    scale: tuple[float, float] | None = None  # None: unbounded, or not known
    stimulus: Signal | None = None  # features of what was rated, for the methods that use them
    changes: Ratings | None = None  # AffectRank: each rater's running sum of +1 and -1 events
    comparisons: Comparisons | None = None

    def __post_init__(self) -> None:
        indexed = row_names(self.values)
        self._settle("Ratings", ("raters", "samples"))
        given = () if self.raters is None else tuple(self.raters)
        object.__setattr__(self, "raters", _names(given or indexed, len(self.values), "rater"))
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


@dataclass(frozen=True, eq=False, kw_only=True)
class Gold(Sampled):
    """A clip's gold standard. `values` is (samples,), and NaN only where nobody rated."""

    lower: Array | None = None  # with `upper`, a 90% band, where the method has one
    upper: Array | None = None
    anchor: str | None = None  # what fixed the lag that all raters share, where the method removes lags
    notes: tuple[str, ...] = ()  # what the user should know, such as a rater who was left out

    def __post_init__(self) -> None:
        self._settle("A gold standard's values", ("samples",))
        for name in ("lower", "upper"):
            if (edge := getattr(self, name)) is not None:
                object.__setattr__(self, name, _frozen(edge, name))


Corpus: TypeAlias = Mapping[str, Ratings]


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


def as_numbers(values: Any, what: str) -> Array:
    """A list, an array or a data frame as floats, with NaN for what NumPy or pandas mark as missing."""
    try:
        if isinstance(values, np.ma.MaskedArray):
            values = np.ma.filled(values.astype(np.float64), np.nan)
        elif hasattr(values, "iloc"):
            values = values.to_numpy(np.float64, na_value=np.nan)
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be numbers in rows of one length ({error}).") from None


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


def _frozen(values: ArrayLike, what: str) -> Array:
    array = np.array(as_numbers(values, what), order="C")
    require(not np.isinf(array).any(), f"{what} hold an infinite value; use NaN for a missing one.")
    array.flags.writeable = False
    return array


def _names(given: Sequence[str], rows: int, kind: str) -> tuple[str, ...]:
    names = tuple(map(str, given)) or tuple(f"{kind}{row + 1}" for row in range(rows))
    require(len(names) == rows, f"There are {rows} rows but {len(names)} {kind} names; a row is one {kind}.")
    if len(set(names)) < rows:
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"The {kind} name {twice!r} is used twice; give each {kind} its own.")
    return names
