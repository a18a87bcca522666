"""Krippendorff's alpha at every level of measurement, with no value-by-value matrix."""

from functools import cached_property
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from raterfuse.agreement.ranks import centred_ranks, codes, tabulate
from raterfuse.agreement.statistic import ROUNDING, WHOLE, Panel, Statistic, Sums, batches, values_of
from raterfuse.errors import InputError, unknown
from raterfuse.ratings import Array

Level: TypeAlias = Literal["nominal", "ordinal", "interval", "ratio"]

_SMALL_TABLE = 256  # distinct values up to which a table of their distances is the fastest way
_STEP = 0.25  # of the quadrature in `ratio_distances`; its error is about exp(-pi^2 / step)


def krippendorff_alpha(values: Panel, level: Level = "interval") -> float:
    """Krippendorff's (2011) alpha. Memory is linear in the number of values at every level.

    Args:
        values: `Ratings`, an array of (raters, samples) with NaN for not rated, or a corpus to join.
        level: The level of measurement: "nominal", "ordinal", "interval" or "ratio".

    Returns:
        ``1 - observed / expected disagreement``. NaN if no sample has two raters, or all values are equal.

    Example:
        >>> krippendorff_alpha([[1, 2, 3, 3], [1, 2, 3, 3]], level="ordinal")
        1.0
    """
    if level not in LEVELS:
        raise unknown("level", str(level), get_args(Level))
    return float(LEVELS[level](values_of(values)).values()[0])


class IntervalLevel(Statistic):
    """The squared differences within a group of values follow from their sum and their sum of squares."""

    names = ("alpha_interval",)

    def sums(self, traces: Array, span: slice) -> Sums:
        raters = self.per_sample(span)
        total, squares = traces.sum(axis=-2), np.einsum("...rt,...rt->...t", traces, traces)
        observed = (raters * squares - total * total) @ (1 / (raters - 1))
        return observed, raters.sum(), total.sum(axis=-1), squares.sum(axis=-1)

    def finish(self, *sums: Any) -> tuple[Any, ...]:
        observed, count, total, squares = sums
        expected = count * squares - total * total
        return (
            np.where(expected > ROUNDING * count * squares, 1 - (count - 1) * observed / expected, np.nan),
        )


class OrdinalLevel(IntervalLevel):
    """Krippendorff's ordinal distance between two values is the difference of their mid-ranks."""

    names = ("alpha_ordinal",)

    def prepare(self, values: Array) -> Array:
        return centred_ranks(values)


class NominalLevel(Statistic):
    """`traces` holds each value's place among the distinct values, from 1."""

    names = ("alpha_nominal",)
    lowest = -np.inf

    def prepare(self, values: Array) -> NDArray[Any]:
        self.levels, self.counts = tabulate(values)
        if self.levels[0] < self.lowest:
            raise InputError(
                f"The ratio level takes no negative value, such as {self.levels[0]:g}. Use interval."
            )
        if len(self.levels) <= _SMALL_TABLE:
            self._table = self.distance(self.levels[:, None], self.levels).astype(np.float64)
            self.to_all = self._table @ self.counts
        else:
            self.to_all = self.distances_to_all()
        self.expected = self.counts @ self.to_all
        return codes(values, self.levels, self.counts)

    def distance(self, a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
        return a != b

    def compared(self, places: NDArray[Any]) -> NDArray[Any]:
        """What `distance` takes, for values at these places."""
        return places

    def distances_to_all(self) -> Array:
        """For each distinct value, the sum of its distances to all values."""
        return (self.counts.sum() - self.counts).astype(np.float64)

    def sums(self, traces: NDArray[Any], span: slice) -> Sums:
        raters = self.per_sample(span)
        by_table = len(self.levels) <= min(2 * len(self.rated), _SMALL_TABLE)
        within = self._by_table(traces) if by_table else self._by_pairs(traces, span)
        expected = self.expected if span is WHOLE else self._expected_by_sample[span].sum()
        return within @ (1 / (raters - 1)), raters.sum(), expected

    def finish(self, *sums: Any) -> tuple[Any, ...]:
        observed, count, expected = sums
        # A resample's values are compared with those of the whole panel. The expected disagreement is
        # quadratic in the counts, so the change that this gives is applied twice: right to first order.
        expected = expected * expected / self.expected
        return (1 - (count - 1) * observed / expected,)

    @cached_property
    def _expected_by_sample(self) -> Array:
        return np.append(0.0, self.to_all).take(self.traces).sum(axis=0)

    def _by_table(self, traces: NDArray[Any]) -> Array:
        places = np.arange(1, len(self.levels) + 1, dtype=traces.dtype)
        kind = np.min_scalar_type(len(self.rated))
        counts = np.empty((*traces.shape[:-2], len(places), traces.shape[-1]))
        for some in batches(len(places), traces.size):
            found = traces[..., None, :, :] == places[some, None, None]
            counts[..., some, :] = found.view(np.uint8).sum(axis=-2, dtype=kind)
        return np.einsum("...vt,...vt->...t", self._table @ counts, counts)

    def _by_pairs(self, traces: NDArray[Any], span: slice) -> Array:
        compared, rated = self.compared(traces), self.rated[:, span]
        total = np.zeros(traces[..., 0, :].shape)
        for row in range(1, len(rated)):
            distances = self.distance(compared[..., :row, :], compared[..., row : row + 1, :])
            if not self.complete:
                distances *= rated[:row] & rated[row]
            total += distances.sum(
                axis=-2, dtype=np.min_scalar_type(row) if distances.dtype == bool else None
            )
        return 2 * total


class RatioLevel(NominalLevel):
    names = ("alpha_ratio",)
    lowest = 0.0

    def distance(self, a: Array, b: Array) -> Array:
        share = a - b
        share /= a + (b + 1e-300)  # two zeros are no distance apart
        return np.square(share, out=share)

    def compared(self, places: NDArray[Any]) -> Array:
        return np.concatenate(([0.0], self.levels)).take(places)

    def distances_to_all(self) -> Array:
        return ratio_distances(self.levels, self.counts)


LEVELS: dict[str, type[Statistic]] = {
    "nominal": NominalLevel,
    "ordinal": OrdinalLevel,
    "interval": IntervalLevel,
    "ratio": RatioLevel,
}


def ratio_distances(levels: Array, counts: NDArray[np.intp]) -> Array:
    """For each of the sorted `levels` a, the sum over all b of ``count(b) ((a - b) / (a + b))^2``.

    ``1 / (a + b)^2`` is the integral of ``t exp(-t a) exp(-t b)`` over t. Under the integral a and b
    separate, so the time is linear in the number of levels, and not quadratic.
    """
    total = np.zeros(len(levels))
    smallest = max(levels[levels > 0][0], 1e-290)
    for t in np.exp(np.arange(-16 - np.log(levels[-1]), 4 - np.log(smallest), _STEP)):
        alive = levels.searchsorted(60 / t)  # beyond this the integrand has died away
        decay = np.exp(-t * levels[:alive])
        weights = decay * counts[:alive]
        if not (mass := weights.sum()):
            continue
        apart = np.square(t * (levels[:alive] - weights @ levels[:alive] / mass))
        total[:alive] += decay * (mass * apart + weights @ apart)
    return _STEP * total
