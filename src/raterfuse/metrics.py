"""Two traces to one number. Samples that either trace lacks are left out; with none left, NaN."""

import numpy as np
from numpy.typing import ArrayLike

from raterfuse.errors import require
from raterfuse.ratings import Array


def paired(x: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
    """The samples that both traces have."""
    a, b = np.asarray(x, dtype=np.float64), np.asarray(y, dtype=np.float64)
    require(a.shape == b.shape, f"The traces have the shapes {a.shape} and {b.shape}; they must be equal.")
    both = ~(np.isnan(a) | np.isnan(b))
    return a[both], b[both]


def is_flat(trace: Array) -> bool:
    """Whether a trace without gaps is constant, up to the rounding that averaging leaves."""
    return not trace.size or bool(np.ptp(trace) <= 1e-12 * np.abs(trace).max())


def mse(x: ArrayLike, y: ArrayLike) -> float:
    """Mean squared error.

    >>> mse([1, 2], [1, 4])
    2.0
    """
    a, b = paired(x, y)
    return float(np.mean((a - b) ** 2)) if a.size else np.nan


def pearson(x: ArrayLike, y: ArrayLike) -> float:
    """Pearson's r, and 0 when either trace is flat.

    >>> pearson([1, 2, 3], [6, 4, 2])
    -1.0
    """
    a, b = paired(x, y)
    if not a.size:
        return np.nan
    if is_flat(a) or is_flat(b):
        return 0.0
    a, b = a - a.mean(), b - b.mean()
    return float(np.clip(a @ b / np.sqrt((a @ a) * (b @ b)), -1, 1))


def spearman(x: ArrayLike, y: ArrayLike) -> float:
    """Pearson's r of the mid-ranks, and 0 when either trace is flat.

    >>> spearman([1, 2, 3], [1, 10, 100])
    1.0
    """
    a, b = paired(x, y)
    return pearson(midranks(a), midranks(b))


def ccc(x: ArrayLike, y: ArrayLike) -> float:
    """Lin's (1989) concordance, ``2 cov / (var x + var y + (mean x - mean y)^2)``, with 1/n moments.

    Args:
        x: One trace, with NaN for a gap.
        y: Another of the same length.

    Returns:
        A value from -1 to 1 over the samples that both have: 0 if either is flat, NaN if there are none.

    Example:
        >>> ccc([1, 2, 3, 4, 5], [2, 3, 4, 5, 6])
        0.8
    """
    a, b = paired(x, y)
    if not a.size:
        return np.nan
    if is_flat(a) or is_flat(b):
        return 0.0
    covariance = np.mean((a - a.mean()) * (b - b.mean()))
    return float(2 * covariance / (a.var() + b.var() + (a.mean() - b.mean()) ** 2))


def midranks(trace: Array) -> Array:
    """Ranks from 1, with ties sharing their mean rank."""
    # Not scipy.stats.rankdata: importing scipy.stats takes longer than fusing a small file.
    _, level, counts = np.unique(trace, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[level]
