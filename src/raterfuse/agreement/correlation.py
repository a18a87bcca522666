"""Spearman's rho and Lin's CCC, each as a mean over the pairs of raters."""

from functools import cached_property
from typing import Any

import numpy as np

from raterfuse.agreement.pairwise import spearman_matrix
from raterfuse.agreement.ranks import centred_ranks_by_row
from raterfuse.agreement.statistic import (
    ROUNDING,
    WHOLE,
    Panel,
    Statistic,
    Sums,
    mean_over_pairs,
    products,
    values_of,
)
from raterfuse.ratings import Array


def mean_spearman(values: Panel) -> float:
    """Spearman's (1904) rho between every two raters, on the samples that both rated.

    Args:
        values: `Ratings`, an array of (raters, samples) with NaN for not rated, or a corpus to join.

    Returns:
        The mean over pairs, weighted by their shared samples. A pair with a flat rater counts as 0.

    Example:
        >>> mean_spearman([[1, 2, 3], [1, 10, 100]])
        1.0
    """
    return float(Spearman(values_of(values)).values()[0])


def mean_ccc(values: Panel) -> float:
    """Lin's (1989) concordance correlation between every two raters.

    Args:
        values: `Ratings`, an array of (raters, samples) with NaN for not rated, or a corpus to join.

    Returns:
        The mean over pairs, weighted as in `mean_spearman`.

    Example:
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
        ccc = 2 * (count * crossed - totals * totals.mT) / apart
        return (mean_over_pairs(np.where(apart > ROUNDING * count * squares, ccc, 0.0), count),)


class Spearman(Concordance):
    """The value ranks each pair on their shared samples. For speed, random draws rank each trace once."""

    names = ("spearman",)

    def prepare(self, values: Array) -> Array:
        self._values = values
        return centred_ranks_by_row(values)

    def finish(self, *sums: Any) -> tuple[Any, ...]:
        return (mean_over_pairs(self._correlations(*sums), sums[0]),)

    def values(self) -> Array:
        if not self.traces.size:
            return super().values()
        if self.complete:  # the products of all pairs add up to the square of the sum, less the squares
            lengths, raters = np.sqrt(np.vecdot(self.traces, self.traces)), len(self.rows)
            total = 1 / np.where(lengths > 0, lengths, np.inf) @ self.traces
            mean = (total @ total - np.count_nonzero(lengths)) / (raters * (raters - 1))
            return np.array([mean]).round(14)  # so that perfect agreement is exactly 1
        return np.array([mean_over_pairs(self.matrix, self.overlap(WHOLE))])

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
