"""How late each rater is, compared with the others. Timing is read from slopes, where it shows."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from raterfuse.fusion.consensus.moves import Moves, dot, ratio
from raterfuse.ratings import Array

REACH_S = 8.0
GRID_S = np.linspace(-REACH_S, REACH_S, 321)
PRIOR_S = 0.7  # the scale of a Student's t prior, with 3 degrees of freedom, on a lag behind the panel
TIMING_S = 16.0  # seconds of ratings that are worth one independent observation of timing


def lagged_products(late: Array, early: Array, rate_hz: float) -> Array:
    """(rows, lags): the sum over t of ``late[t + lag] * early[t]``, for each lag of `GRID_S`."""
    between = _cubic_weights(rate_hz)
    reach = len(between) // 2
    padded = np.zeros((len(late), late.shape[1] + 2 * reach))
    padded[:, reach:-reach] = late
    return dot(sliding_window_view(padded, late.shape[1], axis=1), early[:, None]) @ between


def timing(unshifted: Moves, aligned: Moves, weights: Array) -> Array:
    """(raters, lags + 3): `lagged_products` with the aligned others, both sums of squares, and seconds."""
    company, rest = aligned.others(weights, aligned.slopes)
    own, rest = unshifted.slopes * unshifted.presence, rest * company
    sums = dot(own, own), dot(rest, rest), aligned.seconds(company)
    return np.column_stack([lagged_products(own, rest, aligned.rate_hz), *sums])


def likeliest(sums: Array) -> Array:
    """The mode of each rater's posterior lag behind the others, from their `timing`."""
    products, (own, rest, seconds) = sums[:, :-3], sums[:, -3:].T[:, :, None]
    r = ratio(products, np.sqrt(own) * np.sqrt(rest)).clip(0, 1)
    # The 0.98 keeps noiseless raters from an infinite likelihood.
    fit = -0.5 * seconds / TIMING_S * np.log1p(-((0.98 * r) ** 2))
    return GRID_S[np.argmax(fit - 2 * np.log1p((GRID_S / PRIOR_S) ** 2 / 3), axis=1)]


@lru_cache(maxsize=16)
def _cubic_weights(rate_hz: float) -> Array:
    """(whole lags in samples, `GRID_S`): Catmull-Rom interpolation from the one to the other."""
    reach = int(REACH_S * rate_hz) + 2
    x = np.abs(np.arange(-reach, reach + 1)[:, None] - GRID_S * rate_hz)
    near, far = 1.5 * x**3 - 2.5 * x**2 + 1, -0.5 * x**3 + 2.5 * x**2 - 4 * x + 2
    return np.where(x < 1, near, np.where(x < 2, far, 0.0))
