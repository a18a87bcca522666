"""Values on a regular clock: what ratings, signals and gold standards have in common."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import islice
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from raterfuse.errors import InputError, require
from raterfuse.notebook import Shown

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Array: TypeAlias = NDArray[np.float64]

_OVERLAID_CLIPS, _OVERLAID_POINTS = 24, 2000


@dataclass(frozen=True, eq=False, repr=False)
class Sampled(Shown):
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

    def _headline(self) -> str:
        return f"{type(self).__name__}: {self.duration_s:g} s at {self.rate_hz:g} Hz"

    def _check(self, what: str, axes: tuple[str, ...]) -> None:
        """Validate the values and the clock, and store them as floats."""
        values = frozen(self.values, what)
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


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Signal(Sampled):
    """Something measured: features of the stimulus, physiology or a known truth.

    Args:
        values: An array of (channels, samples), or one channel's samples.
        rate_hz: Samples a second.
        start_s: The time of the first sample.
        names: One for each channel.

    Example:
        >>> Signal([0.1, 0.4, 0.2], rate_hz=2.0, names=("loudness",)).values.shape
        (1, 3)
    """

    names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", np.atleast_2d(self.values))
        self._check("A signal's values", ("channels", "samples"))
        object.__setattr__(self, "names", names_of_rows(self.names, len(self.values), "channel"))

    def _rows(self) -> Iterable[Mapping[str, object]]:
        return ({"channel": n} | extent(row) for n, row in zip(self.names, self.values, strict=True))


def extent(values: Array) -> dict[str, object]:
    """The lowest, the mean and the highest of the values that are not NaN."""
    known = values[~np.isnan(values)]
    figures = (known.min(), known.mean(), known.max()) if known.size else (np.nan,) * 3
    return dict(zip(("lowest", "mean", "highest"), figures, strict=True))


def plot_overlaid(traces: Iterable[tuple[str, Array, Array]], count: int, what: str, ax: Axes | None) -> Axes:
    """A line for each of the first clips of `count`. `traces` gives their names, times and values."""
    from raterfuse.plotting import plot_clip

    require(count, "There is no clip to plot.")
    names, times, values = zip(*islice(traces, _OVERLAID_CLIPS), strict=True)
    grid = np.linspace(min(t[0] for t in times), max(t[-1] for t in times), _OVERLAID_POINTS)
    lines = [np.interp(grid, t, v, left=np.nan, right=np.nan) for t, v in zip(times, values, strict=True)]
    which = "each clip" if len(names) == count else f"the first {len(names)} of {count:,} clips"
    return plot_clip(grid, ratings=np.array(lines), raters=names, title=f"{what} of {which}", ax=ax)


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


def frozen(values: ArrayLike, what: str) -> Array:
    """A read-only copy as floats."""
    array = np.array(as_numbers(values, what), order="C")
    require(not np.isinf(array).any(), f"{what} hold an infinite value; use NaN for a missing one.")
    array.flags.writeable = False
    return array


def names_of_rows(given: Sequence[str], rows: int, kind: str) -> tuple[str, ...]:
    """The names that were given, checked; or else "rater1", "rater2" and so on."""
    names = tuple(map(str, given)) or tuple(f"{kind}{row + 1}" for row in range(rows))
    require(len(names) == rows, f"There are {rows} rows but {len(names)} {kind} names; a row is one {kind}.")
    if len(set(names)) < rows:
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"The {kind} name {twice!r} is used twice; give each {kind} its own.")
    return names
