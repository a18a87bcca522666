"""Dynamic time warping of two traces of one length under a squared cost, compiled by Numba.

The cost matrix is walked by antidiagonals. Their cells do not depend on each other, so the processor
does several at once; a walk by rows waits for each cell's neighbour and is several times slower.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from raterfuse.ratings import Array


def distance(x: Array, y: Array, reach: int) -> float:
    """The least sum of squared differences along a path that stays within `reach` of the diagonal.

    >>> distance(np.array([0.0, 4, 0, 0]), np.array([0.0, 0, 2, 0]), 1)
    4.0
    """
    return _warp(x, y, reach)[0]


def path(x: Array, y: Array, reach: int) -> NDArray[np.intp]:
    """The samples of `x` and of `y` that the best path matches, as two rows, from the end to the start."""
    return _warp(x, y, reach)[1]


def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    try:
        return numba.njit(cache=True, nogil=True)(function)
    except RuntimeError:  # Numba has no folder that it may write to, so each process compiles anew
        return numba.njit(nogil=True)(function)


@_compiled
def _warp(x: Array, y: Array, reach: int) -> tuple[float, NDArray[np.intp]]:
    n, backwards = len(x), y[::-1].copy()
    # The cell (i, j) lies on the antidiagonal i + j. A step back is 0 for both, 1 for x and 2 for y.
    steps = np.empty((2 * n - 1, min(n, reach + 1)), dtype=np.uint8)
    costs = np.full((3, n + 2), np.inf)  # of the last three antidiagonals, at i + 1
    costs[1, 0] = 0
    for d in range(2 * n - 1):
        low, high = max(0, d - n + 1, (d - reach + 1) // 2), min(n - 1, d, (d + reach) // 2)
        new, last, older = costs[d % 3, low:], costs[(d + 2) % 3, low:], costs[(d + 1) % 3, low:]
        own, theirs, taken = x[low:], backwards[n - 1 - d + low :], steps[d]
        for k in range(high - low + 1):
            both, first, second = older[k], last[k], last[k + 1]
            single = first if first <= second else second
            taken[k] = 0 if both <= single else (1 if first <= second else 2)
            new[k + 1] = (own[k] - theirs[k]) ** 2 + (both if both <= single else single)
        new[0] = new[high - low + 2] = np.inf
    matched, length = np.zeros((2, 2 * n), dtype=np.intp), 0
    i = j = n - 1
    while i > 0 or j > 0:
        matched[0, length], matched[1, length], length = i, j, length + 1
        step = steps[i + j, i - max(0, i + j - n + 1, (i + j - reach + 1) // 2)]
        # The edges are forced, so that costs which overflowed cannot lead outside the matrix.
        step = 2 if i == 0 else (1 if j == 0 else step)
        i, j = i - (step != 2), j - (step != 1)
    return costs[(2 * n - 2) % 3, n], matched[:, : length + 1]
