"""Events and samples onto one clock.

There is one rule: a value holds until the next one, and a sample is the time-weighted mean of
what held during it. A sample during which nothing held is NaN.
"""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from raterfuse.ratings import Array, Sampled

S = TypeVar("S", bound=Sampled)

_SLIVER = 1e-6  # of a sample: an overlap this short is the rounding of a time stamp


def hold(times: Array, values: Array, end_s: float, *, rate_hz: float, start_s: float, samples: int) -> Array:
    """Put events on a clock. ``values[..., i]`` holds from ``times[i]`` to the next time, or to `end_s`.

    `times` must not decrease. Of events with one time the last counts, and NaN starts a gap.

    >>> hold(np.array([0.0, 1.5]), np.array([1.0, 3.0]), 3.0, rate_hz=1.0, start_s=0.0, samples=4)
    array([ 1.,  2.,  3., nan])
    """
    result = np.full((*values.shape[:-1], samples), np.nan)
    if not len(times):
        return result
    edges = (np.append(times, max(end_s, times[-1])) - start_s) * rate_hz
    whole = np.rint(edges)
    edges = np.where(np.abs(edges - whole) < _SLIVER, whole, edges).clip(0, samples)
    # Cut time at every event and every sample edge, so that each piece has one value and one sample.
    cuts = np.union1d(edges, np.arange(np.ceil(edges[0]), np.floor(edges[-1]) + 1))
    if len(cuts) < 2:
        return result
    held = values[..., np.searchsorted(edges, cuts[:-1], side="right") - 1]
    sample, first = np.unique(cuts[:-1].astype(np.intp), return_index=True)
    known = ~np.isnan(held)
    lengths = np.diff(cuts) * known
    with np.errstate(invalid="ignore"):
        means = np.add.reduceat(np.where(known, held, 0) * lengths, first, -1)
        means /= np.add.reduceat(lengths, first, -1)
    # Rounding must not move a held level: that would break ties, or leave the scale.
    result[..., sample] = means.clip(np.fmin.reduceat(held, first, -1), np.fmax.reduceat(held, first, -1))
    return result


def onto(source: Sampled, clock: Sampled) -> Array:
    """The values of `source` on the samples of `clock`, matched by time."""
    if (source.rate_hz, source.start_s, source.samples) == (clock.rate_hz, clock.start_s, clock.samples):
        return source.values
    return _held(source, clock.rate_hz, clock.start_s, clock.samples)


def resample(source: S, rate_hz: float) -> S:
    """Ratings or a signal at another rate, from the same start. The last sample may be a part of one."""
    samples = max(1, int(np.ceil(source.duration_s * rate_hz - _SLIVER)))
    return replace(source, values=_held(source, rate_hz, source.start_s, samples), rate_hz=rate_hz)


def thin(source: Sampled, most: int) -> Sampled:
    """The values and their clock, averaged down to at most `most` samples for drawing."""
    plain = Sampled(source.values, rate_hz=source.rate_hz, start_s=source.start_s)
    return resample(plain, most / plain.duration_s) if plain.samples > most else plain


def advance(trace: Array, samples: float) -> Array:
    """Move a trace earlier by a possibly fractional number of samples, holding its ends.

    This undoes a positive lag. Gaps move with the trace.

    >>> advance(np.array([0.0, 2.0, 4.0]), 0.5)
    array([1., 3., 4.])
    """
    index = np.arange(len(trace))
    return np.interp(index + samples, index, trace)


def advance_rows(values: Array, samples: Array) -> Array:
    """`advance` for each row, by its own number of samples."""
    index = np.arange(values.shape[1], dtype=np.float64)
    return np.array([np.interp(index + by, index, row) for row, by in zip(values, samples, strict=True)])


def bridge(trace: Array) -> Array:
    """Fill gaps with straight lines and hold the ends. A trace with no value at all stays NaN."""
    known = ~np.isnan(trace)
    if known.all() or not known.any():
        return trace
    return np.interp(np.arange(len(trace)), np.flatnonzero(known), trace[known])


def _held(source: Sampled, rate_hz: float, start_s: float, samples: int) -> Array:
    end_s = source.start_s + source.duration_s
    return hold(source.times, source.values, end_s, rate_hz=rate_hz, start_s=start_s, samples=samples)
