"""Spearman's rho between every two raters of a clip. `values` is (raters, samples)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from raterfuse.ratings import Array

SELECTIVE_THRESHOLD = 0.4
_LARGEST_R = 1 - 1e-6  # Fisher's z of a perfect correlation is infinite


def spearman_matrix(values: Array) -> Array:
    """Each pair is ranked on the samples that both rated: NaN if there are none, 0 if either is flat there.

    >>> spearman_matrix(np.array([[1, 2, 3, 4], [9, 5, 1, np.nan]]))
    array([[ 1., -1.],
           [-1.,  1.]])
    """
    raters, samples = values.shape
    rated = ~np.isnan(values)
    if not samples:
        return np.full((raters, raters), np.nan)
    order, below, upto = _ties(values)
    ranks = (below + upto - samples).astype(np.float64)
    products = ranks @ ranks.T
    rho = _correlation(products, np.diag(products)[:, None], np.diag(products))
    waiting = np.ones(raters, dtype=bool)
    for i in np.flatnonzero(~rated.all(axis=1)):
        # Sorted once: a rank among the shared samples is a running count of them.
        both = rated[waiting] & rated[i]
        mine = _ranks_among(both, order[[i]], below[[i]], upto[[i]])
        theirs = _ranks_among(both, order[waiting], below[waiting], upto[waiting])
        row = _correlation(np.vecdot(mine, theirs), np.vecdot(mine, mine), np.vecdot(theirs, theirs))
        rho[i, waiting] = rho[waiting, i] = np.where(both.any(axis=1), row, np.nan)
        waiting[i] = False
    return rho


def pairs(matrix: Array) -> Array:
    """The entries above the diagonal: one for each pair of raters."""
    return matrix[np.triu_indices(len(matrix), 1)]


def fisher_mean(correlations: ArrayLike) -> float:
    """The mean of correlations through Fisher's z. NaN is left out; with nothing left, NaN.

    >>> round(fisher_mean([0.0, 0.8]), 6)
    0.5
    """
    r = np.asarray(correlations, dtype=np.float64)
    r = r[~np.isnan(r)]
    return float(np.tanh(np.arctanh(r.clip(-_LARGEST_R, _LARGEST_R)).mean())) if r.size else np.nan


def agreeing(values: Array, threshold: float = SELECTIVE_THRESHOLD) -> NDArray[np.bool_]:
    """For each rater, whether their rho with some other rater exceeds `threshold`."""
    above = spearman_matrix(values) > threshold
    np.fill_diagonal(above, False)
    return above.sum(axis=1) > 0


def selective_set(values: Array, threshold: float = SELECTIVE_THRESHOLD) -> NDArray[np.bool_]:
    """The raters of the selective mean, as a mask: those who are `agreeing`, or all if none is.

    >>> selective_set(np.array([[1, 2, 3], [1, 3, 4], [3, 1, 2.0]]))
    array([ True,  True, False])
    """
    chosen = agreeing(values, threshold)
    return chosen if chosen.any() else ~chosen


def _ties(values: Array) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
    """Each row's sorting order, and for each sample how many of its row are below it, and not above it."""
    order = np.argsort(values, axis=1)
    below, upto = np.empty_like(order), np.empty_like(order)
    for row, trace in enumerate(values):
        ordered = trace[order[row]]
        below[row, order[row]] = ordered.searchsorted(ordered, "left")
        upto[row, order[row]] = ordered.searchsorted(ordered, "right")
    return order, below, upto


def _ranks_among(
    kept: NDArray[np.bool_], order: NDArray[np.intp], below: NDArray[np.intp], upto: NDArray[np.intp]
) -> Array:
    """Twice the centred mid-ranks among the `kept` samples, and 0 elsewhere."""
    counts = np.zeros((len(kept), kept.shape[1] + 1))
    np.cumsum(np.take_along_axis(kept, order, 1), axis=1, out=counts[:, 1:])
    return (
        np.take_along_axis(counts, below, 1) + np.take_along_axis(counts, upto, 1) - counts[:, -1:]
    ) * kept


def _correlation(xy: Array, xx: Array, yy: Array) -> Array:
    norm = np.sqrt(xx * yy)
    return np.divide(xy, norm, out=np.zeros_like(xy), where=norm > 0).clip(-1, 1)
