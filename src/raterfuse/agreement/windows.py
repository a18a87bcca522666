"""Ratings and AffectRank marks as one value a window (Yannakakis and Martínez 2015, section IV-B).

Windows run from the clip's start. The last one counts if the clip covers at least half of it.
"""

import numpy as np

from raterfuse.ratings import Array, Sampled
from raterfuse.timegrid import hold


def window_means(source: Sampled, clock: Sampled, window_s: float) -> Array:
    """The mean of each row of `source` in each window of `clock`."""
    end_s, windows = source.start_s + source.duration_s, _windows(clock, window_s)
    return hold(
        source.times, source.values, end_s, rate_hz=1 / window_s, start_s=clock.start_s, samples=windows
    )


def accumulated(sums: Sampled, clock: Sampled, window_s: float) -> Array:
    """Each rater's running sum of marks at the end of each window of `clock`."""
    ends_s = clock.start_s + window_s * np.arange(1, _windows(clock, window_s) + 1)
    last = np.ceil((ends_s - sums.start_s) * sums.rate_hz - 1e-6).astype(np.intp) - 1
    return whole_sums(sums.values)[:, last.clip(0, sums.samples - 1)]


def whole_sums(sums: Array) -> Array:
    """Running sums at the end of each sample.

    A sample is a mean over its time, so one with a mark in it lies between two whole numbers. It ends on
    the one away from the sample before or, if that too has a mark in it, towards the sample after.

    >>> whole_sums(np.array([[0, 0.2, 1, 1, 0.9]]))
    array([[0., 1., 1., 1., 0.]])
    """
    ahead, behind = np.diff(sums, append=np.nan), np.diff(sums, prepend=0)
    settled = np.abs((before := sums - behind) - np.rint(before)) < 1e-6
    heading = np.sign(np.where(settled | np.isnan(ahead), behind, ahead))
    return np.rint(sums + (0.5 - 1e-6) * np.nan_to_num(heading)) + 0.0


def marks(sums: Array) -> Array:
    """The net number of marks in each sample, from running sums that start at 0."""
    return np.nan_to_num(np.diff(whole_sums(sums), prepend=0))


def _windows(clock: Sampled, window_s: float) -> int:
    return int(clock.duration_s / window_s + 0.5 + 1e-9)
