"""Sums that add up over clips, so that the CCC of any set of clips follows without their traces."""

import numpy as np

from raterfuse.metrics import paired
from raterfuse.ratings import Array

SUMS = ("n", "sum_x", "sum_y", "sum_xx", "sum_yy", "sum_xy")


def sums_of(x: Array, y: Array) -> Array:
    """`SUMS` over the samples that both traces have. Centre large values first, or precision is lost."""
    x, y = paired(x, y)
    return np.array([len(x), x.sum(), y.sum(), x @ x, y @ y, x @ y])


def ccc_of_sums(sums: Array) -> Array:
    """Lin's CCC from `SUMS` along the last axis: 0 where a trace is flat, NaN where there is no sample.

    >>> float(ccc_of_sums(sums_of(np.arange(5.0), np.arange(5.0) + 1)))
    0.8
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        x, y, xx, yy, xy = np.moveaxis(sums[..., 1:] / sums[..., :1], -1, 0)
        flat = (xx - x * x <= 1e-12 * xx) | (yy - y * y <= 1e-12 * yy)
        return np.where(flat, 0.0, 2 * (xy - x * y) / (xx + yy - 2 * x * y))
