"""Where to cut a gold standard, and what each segment is like. Bounds are (segments, 2), in seconds."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from raterfuse.ratings import Array, Gold

_MOST_IN_SHORTEST = 25  # samples


class Description(NamedTuple):
    """One value for each segment, in the units of the rating scale. NaN where nobody rated."""

    mean: Array
    sd: Array
    min: Array
    max: Array
    change: Array  # from the start to the end of a straight line through the segment


def cut_evenly(gold: Gold, every_s: float) -> Array:
    """Segments of one length. A rest of under half of that length joins the last one."""
    count = max(1, int(gold.duration_s / every_s + 0.5))
    edges = gold.start_s + np.append(np.arange(count) * every_s, gold.duration_s)
    return np.column_stack([edges[:-1], edges[1:]])


def cut_at_changes(gold: Gold, shortest_s: float, step: float) -> Array:
    """Segments of steady level, by penalized least squares (PELT; Killick et al. 2012).

    A cut is kept if it removes as much squared error as a `step` between two segments of `shortest_s` would.
    So longer segments are told apart by smaller steps. A stretch that nobody rated also ends a segment.
    """
    from ruptures import KernelCPD

    # The search can take quadratic time, so a fast trace is searched at a lower rate.
    stride = max(1, int(shortest_s * gold.rate_hz) // _MOST_IN_SHORTEST)
    shortest = max(1, round(shortest_s * gold.rate_hz / stride))
    rated_runs = np.flatnonzero(np.diff(np.isnan(gold.values), prepend=True, append=True)).reshape(-1, 2)
    bounds: list[tuple[int, int]] = []
    for start, end in rated_runs:
        whole = (end - start) // stride * stride
        trace = gold.values[start : start + whole].reshape(-1, stride).mean(axis=1)
        cuts = []
        if len(trace) >= 2 * shortest:
            search = KernelCPD(min_size=shortest).fit((trace - trace.mean()) / step)
            cuts = search.predict(pen=shortest / 2)[:-1]
        bounds += pairwise([start, *(start + stride * cut for cut in cuts), end])
    return gold.start_s + np.reshape(bounds, (-1, 2)) / gold.rate_hz


def describe(gold: Gold, bounds: Array) -> Description:
    """The level, spread and trend of the samples that each segment overlaps."""
    places = ((bounds - gold.start_s) * gold.rate_hz).round(6).clip(0, gold.samples)
    first, after = np.floor(places[:, 0]).astype(int), np.ceil(places[:, 1]).astype(int)
    lengths = after - first
    segment = np.repeat(np.arange(len(bounds)), lengths)
    position = np.arange(len(segment)) - np.repeat(lengths.cumsum() - lengths, lengths)
    values = gold.values[first[segment] + position]
    segment, position, values = (column[~np.isnan(values)] for column in (segment, position, values))

    def average(column: Array) -> Array:
        with np.errstate(invalid="ignore"):
            return np.bincount(segment, column, len(bounds)) / np.bincount(segment, minlength=len(bounds))

    mean, lowest, highest = average(values), np.full(len(bounds), np.nan), np.full(len(bounds), np.nan)
    np.fmin.at(lowest, segment, values)
    np.fmax.at(highest, segment, values)
    deviation, offset = values - mean[segment], position - average(position.astype(float))[segment]
    spread = average(offset**2)
    slope = average(offset * deviation) / np.where(spread > 0, spread, 1)
    return Description(mean, np.sqrt(average(deviation**2)), lowest, highest, slope * (lengths - 1))
