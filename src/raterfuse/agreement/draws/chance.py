"""What raters reach who do not follow the clip, but have these raters' habits.

Three habits make unrelated traces agree. Traces are slow, which `rotated` keeps. They all leave the tool's
starting value, so a rotation leaves each trace's opening in place. And they drift, each their own way
(`with_random_signs`) or the same way in every clip (`common_course`), which a rotation would break up.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from raterfuse.agreement.ranks import centred_ranks_by_row
from raterfuse.agreement.statistic import WHOLE, Statistic, batches
from raterfuse.ratings import Array

LONGEST_OPENING = 1 / 4  # of a clip
FEWEST_CLIPS = 3  # to tell a habit from the clips: two may be one stimulus, rated twice
_COSINES = 24  # the slowest ones, which hold the drift
_COURSE_POINTS = 200


class Shapes(NamedTuple):
    """A clip's ranks, each rater's with variance 1, reduced to what the chance levels need."""

    mean: Array  # (samples,)
    cosines: Array  # (raters, cosines), scaled so that their products over pairs of raters add up to rho
    stretches: float  # about how many independent stretches of time the traces hold

    @classmethod
    def of(cls, values: Array) -> "Shapes":
        rated, samples = ~np.isnan(values), values.shape[1]
        ranks = centred_ranks_by_row(values)
        ranks *= np.sqrt(rated.sum(axis=1) / np.maximum(np.vecdot(ranks, ranks), 1e-9))[:, None]
        angles = (
            np.outer(np.arange(samples) + 0.5, np.arange(1, min(samples, _COSINES + 1))) * np.pi / samples
        )
        cosines = ranks @ np.cos(angles) * np.sqrt(2 / samples)
        power = np.square(cosines).sum(axis=0) / max(np.sum(ranks * ranks), 1e-9)
        present = rated.sum(axis=0)
        return cls(
            mean=ranks.sum(axis=0) / present.clip(1),
            cosines=cosines / np.sqrt(max(present @ (present - 1), 1)),
            stretches=float(1 / max(power @ power, 1e-9)),
        )


def openings(values: Array) -> NDArray[np.bool_]:
    """Marks each rater's samples before their trace first reaches its median, or leaves it.

    >>> openings(np.array([[1, 1, 3, 3, 4, 3, 2, 3, 3, 3, 4, 3.0]])).astype(int)
    array([[1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]])
    """
    rated, rows, samples = ~np.isnan(values), np.arange(len(values)), values.shape[1]
    medians = np.sort(values, axis=1)[rows, (rated.sum(axis=1) - 1) // 2]  # NaN is sorted last
    side = np.sign(values - medians[:, None])
    crossed = rated & (side != side[rows, rated.argmax(axis=1), None])
    return np.arange(samples) < np.minimum(crossed.argmax(axis=1), int(LONGEST_OPENING * samples))[:, None]


def rotated(statistic: Statistic, opening: NDArray[np.bool_], draws: int, rng: np.random.Generator) -> Array:
    """The statistic, as (names, draws), with each trace rotated at random, but for its `opening`.

    A trace turns within the samples that its rater has, so that gaps and overlaps stay as they are.
    """
    traces, rated = statistic.traces, statistic.rated
    raters, samples = traces.shape
    rows = np.arange(raters)[:, None]
    turning = rated & ~opening[statistic.rows][:, np.flatnonzero(statistic.columns)]
    lengths = turning.sum(axis=1, keepdims=True).clip(1)
    shifts = rng.integers(0, lengths[:, 0], (draws, raters))
    # Each row of the ring repeats the samples that turn, so that every rotation is a slice of it.
    first = turning.argmax(axis=1, keepdims=True)
    packed = traces[rows, np.argsort(~turning, axis=1, kind="stable")]
    ring = packed[rows, (np.arange(2 * samples) - first) % lengths]
    windows = np.lib.stride_tricks.sliding_window_view(ring, samples, axis=1)
    places = 2 * samples * rows + first + (turning.cumsum(axis=1) - 1).clip(0)
    unbroken = (first + lengths == samples).all()  # then a slice will do, which is faster

    results = []
    for batch in batches(draws, raters * max(raters, samples)):
        turns = shifts[batch]
        moved = windows[rows[:, 0], turns] if unbroken else ring.take(places + turns[..., None])
        np.copyto(moved, traces, where=~turning)
        results.append(statistic.of(statistic.sums(moved, WHOLE)))
    return np.concatenate(results, axis=1)


def with_random_signs(shapes: Shapes, draws: int, rng: np.random.Generator) -> Array:
    """Draws of rho with the sign of each rater's every cosine at random.

    The cosines of a random walk are independent, so this is exact for one. A rotation is not: it cuts a long
    trend in two.
    """
    cosines = shapes.cosines
    signs = 2 * rng.integers(0, 2, (draws, *cosines.shape), dtype=np.int8) - 1
    totals = np.einsum("drc,rc->dc", signs, cosines)
    return np.vecdot(totals, totals) - np.sum(cosines * cosines)


def common_course(means: Sequence[Array], rates_hz: Sequence[float]) -> Array:
    """For each clip, rho between its traces and those of the other clips, from each one's `Shapes.mean`.

    Clips are laid over each other by the time since their start, and by the share of their length. The way
    that gives the higher rho counts.
    """
    if len(means) < FEWEST_CLIPS:
        return np.zeros(len(means))
    times = [np.arange(len(mean)) / rate_hz for mean, rate_hz in zip(means, rates_hz, strict=True)]
    step_s = max(1 / min(rates_hz), np.median([clock[-1] for clock in times]) / _COURSE_POINTS)
    points = min(_COURSE_POINTS, np.median([len(mean) for mean in means]))
    by_time = [(clock / step_s + 1e-6).astype(np.intp) for clock in times]
    by_share = [(np.arange(len(mean)) * points / len(mean)).astype(np.intp) for mean in means]
    return max((_with_other_clips(means, cells) for cells in (by_time, by_share)), key=np.mean)


def _with_other_clips(means: Sequence[Array], cells: Sequence[NDArray[np.intp]]) -> Array:
    """The mean product of each trace with the mean of the others, where `cells` says which samples meet."""
    every_cell = np.concatenate(cells)
    totals, counts = np.bincount(every_cell, np.concatenate(means)), np.bincount(every_cell)
    products = []
    for mean, cell in zip(means, cells, strict=True):
        own_total, own_count = np.bincount(cell, mean), np.bincount(cell)
        others = (totals[: len(own_total)] - own_total) / (counts[: len(own_count)] - own_count).clip(1)
        products.append(own_total @ others / len(mean))
    return np.array(products)
