"""Ratings into the units that a method works in, and its result back into the user's."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from raterfuse.metrics import is_flat
from raterfuse.ratings import Array, Ratings
from raterfuse.timegrid import advance_rows, bridge, resample


def rating_range(clips: Iterable[Ratings]) -> tuple[float, float]:
    """The lowest and the highest rating. Where all are equal, a range of 1 around them."""
    low, high = np.inf, -np.inf
    for clip in clips:
        low, high = np.nanmin(clip.values, initial=low), np.nanmax(clip.values, initial=high)
    if low > high:
        return 0.0, 1.0
    return (float(low), float(high)) if high > low else (float(low) - 0.5, float(low) + 0.5)


def moves(values: Array) -> NDArray[np.bool_]:
    """For each row, whether it has two different values."""
    return np.array([not is_flat(trace[~np.isnan(trace)]) for trace in values])


def extremes(values: Array) -> tuple[Array, Array]:
    """The lowest and the highest rating at each sample, and NaN where there is none."""
    return np.fmin.reduce(values), np.fmax.reduce(values)


def advance_ratings(clip: Ratings, lags_s: Array, dropout_s: float = 0.0) -> Array:
    """Each rater moved earlier by their lag, gaps included, with their first and last rating held.

    A gap of at most `dropout_s` is filled by a straight line. So are those that would leave a moment that
    was rated without any rater.
    """
    rated, shifts = clip.rated, lags_s * clip.rate_hz
    if rated.all():
        return advance_rows(clip.values, shifts)
    lowest, highest = extremes(clip.values)
    # Raters who agree wherever they meet are one trace, and must not part at the edges of their gaps.
    traces = clip.values if (lowest < highest).any() else [lowest] * len(rated)
    moved = advance_rows(np.array([bridge(trace) for trace in traces]), shifts)
    there = advance_rows(_without_dropouts(rated, dropout_s * clip.rate_hz), shifts) >= 0.5
    return np.where(np.where(there.any(axis=0), there, rated), moved, np.nan)


def _without_dropouts(rated: NDArray[np.bool_], longest: float) -> Array:
    """1 where rated, or in a gap of at most `longest` samples between two ratings; else 0."""
    index = np.arange(rated.shape[1])
    last = np.maximum.accumulate(np.where(rated, index, -np.inf), axis=1)
    following = np.minimum.accumulate(np.where(rated, index, np.inf)[:, ::-1], axis=1)[:, ::-1]
    return (following - last - 1 <= longest).astype(np.float64)


def at_rate(clip: Ratings, rate_hz: float) -> Ratings:
    return clip if clip.rate_hz == rate_hz else resample(clip, rate_hz)


def back_on(clip: Ratings, trace: Array, rate_hz: float) -> Array:
    """A trace without gaps, which starts with `clip` but runs at `rate_hz`, on the samples of `clip`."""
    if clip.rate_hz == rate_hz:
        return trace
    middles = (np.arange(clip.samples) + 0.5) / clip.rate_hz
    return np.interp(middles, (np.arange(len(trace)) + 0.5) / rate_hz, trace)


def like(trace: Array, model: Array) -> Array:
    """`trace` with the mean and the spread that `model` has, both taken where `model` is not NaN.

    >>> like(np.array([0.0, 1.0, 2.0]), np.array([10.0, 30.0, np.nan]))
    array([10., 30., 50.])
    """
    known = ~np.isnan(model)
    own, wanted = trace[known], model[known]
    return wanted.mean() + (trace - own.mean()) * (0.0 if is_flat(own) else wanted.std() / own.std())
