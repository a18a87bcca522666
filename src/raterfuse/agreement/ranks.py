"""Values as ranks, or as places among their distinct levels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from raterfuse.ratings import Array

_FEW_LEVELS = 24
_SHORT_ROW = 1000  # samples up to which sorting all rows at once is faster than ranking each


def tabulate(values: Array) -> tuple[Array, NDArray[np.intp]]:
    """The distinct values in order, and how often each occurs. NaN is not one of them."""
    ordered = np.sort(values, axis=None)
    ordered = ordered[: ordered.searchsorted(np.inf)]
    starts = np.ones(len(ordered) + 1, dtype=bool)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:-1])
    edges = starts.nonzero()[0]
    return ordered[edges[:-1]], edges[1:] - edges[:-1]


def codes(values: Array, levels: Array, counts: NDArray[np.intp]) -> NDArray[np.integer[Any]]:
    """Each value's place among the `levels` that `tabulate` found, counted from 1. NaN is 0."""
    if len(levels) <= _FEW_LEVELS:
        # On a Likert scale, a comparison for each level is several times as fast as sorting.
        reached = values >= levels.reshape(-1, *(1,) * values.ndim)
        return reached.view(np.uint8).sum(axis=0, dtype=np.uint8)
    order = np.argsort(np.fmin(values, np.inf), axis=None)  # NaN would put argsort on its slow path
    flat = np.zeros(values.size, dtype=np.intp)
    flat[order[: counts.sum()]] = np.repeat(np.arange(1, len(levels) + 1), counts)
    return flat.reshape(values.shape)


def centred_ranks(values: Array) -> Array:
    """Mid-ranks among all the `values`, less their mean. NaN is 0.

    >>> centred_ranks(np.array([7, 7, np.nan, 9]))
    array([-0.5, -0.5,  0. ,  1. ])
    """
    levels, counts = tabulate(values)
    if not len(levels):
        return np.zeros(values.shape)
    upto = counts.cumsum()
    return np.concatenate(([0.0], upto - (counts + upto[-1]) / 2)).take(codes(values, levels, counts))


def centred_ranks_by_row(values: Array) -> Array:
    """`centred_ranks` within each row.

    >>> centred_ranks_by_row(np.array([[7, 7, np.nan, 9], [3, 2, 1, 0]]))
    array([[-0.5, -0.5,  0. ,  1. ],
           [ 1.5,  0.5, -0.5, -1.5]])
    """
    rows, samples = values.shape
    if samples > _SHORT_ROW or not values.size:
        return np.array([centred_ranks(row) for row in values]).reshape(values.shape)
    rated = ~np.isnan(values)
    sortable = np.fmin(values, np.inf)  # NaN would put argsort on its slow path
    order = (np.argsort(sortable, axis=1) + samples * np.arange(rows)[:, None]).ravel()
    ordered = sortable.take(order)
    begins = np.append(True, ordered[1:] != ordered[:-1])
    begins[::samples] = True
    starts = np.flatnonzero(begins)
    ties = np.diff(starts, append=values.size)
    ranks = np.empty(values.size)
    ranks[order] = np.repeat(starts % samples + ties / 2, ties)
    return np.where(rated, ranks.reshape(values.shape) - rated.sum(axis=1, keepdims=True) / 2, 0.0)
