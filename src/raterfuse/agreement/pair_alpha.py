"""Krippendorff's alpha for every pair of raters at once. Eighty raters are over three thousand pairs."""

from typing import Literal

import numpy as np

from raterfuse.agreement.ranks import codes, tabulate
from raterfuse.agreement.statistic import ROUNDING, batches
from raterfuse.ratings import Array


def alpha_matrix(values: Array, level: Literal["nominal", "ordinal", "interval"]) -> Array:
    """Alpha of raters i and j alone, at ``[i, j]``. Below interval, it is meant for few distinct values.

    >>> alpha_matrix(np.array([[1, 2, 3], [1, 2, np.nan]]), "ordinal")
    array([[1., 1.],
           [1., 1.]])
    """
    rated = (~np.isnan(values)).astype(np.float64)
    if not rated.any():
        return np.full((len(values),) * 2, np.nan)
    observed, expected = _interval(values, rated) if level == "interval" else _discrete(values, level)
    return 1 - (2 * rated @ rated.T - 1) * observed / np.where(expected > 0, expected, np.nan)


def _interval(values: Array, rated: Array) -> tuple[Array, Array]:
    traces = np.nan_to_num(values - np.nanmin(values))
    totals, squares = traces @ rated.T, traces**2 @ rated.T
    totals, squares = totals + totals.T, squares + squares.T  # of both raters, on the samples that they share
    scale = 2 * (rated @ rated.T) * squares
    expected = scale - totals * totals
    return squares - 2 * traces @ traces.T, np.where(expected > ROUNDING * scale, expected, 0)


def _discrete(values: Array, level: str) -> tuple[Array, Array]:
    levels, counts = tabulate(values)
    raters, kinds = len(values), len(levels)
    chosen = (codes(values, levels, counts)[:, None] == np.arange(1, kinds + 1)[:, None]).astype(np.float64)
    observed, expected = np.empty((2, raters, raters))
    for rows in batches(raters, raters * kinds * kinds):
        together = np.tensordot(chosen[rows], chosen, (2, 2)).swapaxes(1, 2)  # (rater, other, level, level)
        used = together.sum(axis=2) + together.sum(axis=3)
        ranks = used.cumsum(axis=-1) - used / 2
        apart = 1 - np.eye(kinds) if level == "nominal" else np.square(ranks[..., None] - ranks[..., None, :])
        observed[rows] = (together * apart).sum(axis=(2, 3))
        expected[rows] = (used[..., None] * used[..., None, :] * apart).sum(axis=(2, 3)) / 2
    return observed, expected
