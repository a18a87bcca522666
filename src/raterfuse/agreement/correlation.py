"""Spearman's rho and Lin's CCC, each as a mean over the pairs of raters."""

from functools import cached_property
from typing import Any

import numpy as np

from raterfuse.agreement.pairwise import spearman_matrix
from raterfuse.agreement.statistic import (
    ROUNDING,
    WHOLE,
    Panel,
    Statistic,
    Sums,
    centred_ranks,
    mean_over_pairs,
    products,
    quotient,
    values_of,
)
from raterfuse.ratings import Array


def mean_spearman(values: Panel) -> float:
    """Spearman's rho, averaged over pairs of raters. `values` is (raters, samples).

    A pair is weighted by the samples that it shares, and counts as 0 if either rater is flat there.

    >>> mean_spearman([[1, 2, 3], [1, 10, 100]])
    1.0
    """
    return float(Spearman(values_of(values)).values()[0])


def mean_ccc(values: Panel) -> float:
    """Lin's CCC, averaged over pairs of raters as in `mean_spearman`.

    >>> mean_ccc([[1, 2, 3, 4, 5], [2, 3, 4, 5, 6]])
    0.8
    """
    return float(Concordance(values_of(values)).values()[0])


class Concordance(Statistic):
    names = ("ccc",)

    def sums(self, traces: Array, span: slice) -> Sums:
        crossed = products(traces)
        squares = (
            crossed.diagonal(0, -2, -1)[..., None] if self.complete else self.shared(traces * traces, span)
        )
        return self.overlap(span), self.shared(traces, span), squares, crossed

    def finish(self, *sums: Any) -> tuple[Any, ...]:
        count, totals, squares, crossed = sums
        apart = count * (squares + squares.mT) - 2 * totals * totals.mT
        defined = apart > ROUNDING * count * squares
        return (mean_over_pairs(quotient(2 * (count * crossed - totals * totals.mT), apart, defined), count),)


class Spearman(Concordance):
    """The value ranks each pair on what it shares. Resamples and shifts keep each rater's own ranks."""

    names = ("spearman",)

    def prepare(self, values: Array) -> Array:
        self._values = values
        return np.array([centred_ranks(trace) for trace in values])

    def finish(self, *sums: Any) -> tuple[Any, ...]:
        return (mean_over_pairs(self._correlations(*sums), sums[0]),)

    def values(self) -> Array:
        return (
            mean_over_pairs(self.matrix, self.overlap(WHOLE))[None] if self.traces.size else super().values()
        )

    def without_each(self) -> Array:
        """The value with each of `rows` left out in turn."""
        weights = self.overlap(WHOLE) * (1 - np.eye(len(self.rows)))
        shares, sizes = np.vecdot(self.matrix, weights), weights.sum(axis=1)
        rest = sizes.sum() - 2 * sizes
        return (shares.sum() - 2 * shares) / np.where(rest > 0, rest, np.nan)

    @cached_property
    def matrix(self) -> Array:
        """Rho between every two of `rows`, and 0 where they share nothing."""
        if self.complete:
            return self._correlations(*self.sums(self.traces, WHOLE))
        return np.nan_to_num(spearman_matrix(self._values))

    def _correlations(self, count: Array, totals: Array, squares: Array, crossed: Array) -> Array:
        own = count[..., :1] if self.complete else count
        spread = own * squares - totals * totals
        unit = 1 / np.sqrt(np.where(spread > ROUNDING * own * squares, spread, np.inf))
        return ((count * crossed - totals * totals.mT) * unit * unit.mT).clip(-1, 1)
