"""How late each rater is, compared with the others. Timing is read from slopes, where it shows."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from raterfuse.fusion.consensus.constants import Constants
from raterfuse.fusion.consensus.moves import Moves, dot, ratio
from raterfuse.ratings import Array

REACH_S, STEP_S = 8.0, 0.05
GRID_S = np.linspace(-REACH_S, REACH_S, round(2 * REACH_S / STEP_S) + 1)
_SPREADS = np.linspace(-3, 3, 25)  # the log of each spread of lags that is tried, over the usual spread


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


def likeliest(sums: Array, constants: Constants) -> Array:
    """The mode of each rater's posterior lag behind the others, from their `timing`."""
    products, (own, rest, seconds) = sums[:, :-3], sums[:, -3:].T[:, :, None]
    r = ratio(products, np.sqrt(own) * np.sqrt(rest)).clip(0, 1)
    # The 0.98 keeps noiseless raters from an infinite likelihood.
    fit = -0.5 * seconds / constants.timing_s * np.log1p(-((0.98 * r) ** 2))
    return GRID_S[np.argmax(fit - 2 * np.log1p((GRID_S / constants.lag_prior_s) ** 2 / 3), axis=1)]


def slips(aligned: Moves, weights: Array) -> Array:
    """(raters, 3): the sharpness of the peak at each rater's lag, the variance of its slope, and seconds."""
    company, rest = aligned.others(weights, aligned.slopes)
    own, rest = aligned.slopes * company, rest * company
    own_bend, rest_bend = (np.diff(slopes) * aligned.rate_hz for slopes in (own, rest))
    unexplained = own - ratio(dot(own, rest), dot(rest, rest))[:, None] * rest
    pull = (unexplained[:, 1:] + unexplained[:, :-1]) / 2 * rest_bend
    # Sums over every window of a block's length: the Newey-West estimate for correlated terms.
    block = max(1, round(aligned.constants.block_s * aligned.rate_hz))
    padded = np.zeros((len(pull), pull.shape[1] + 2 * block))
    padded[:, block:-block] = pull
    running = padded.cumsum(axis=1)
    windows = running[:, block:] - running[:, :-block]
    return np.column_stack(
        [dot(own_bend, rest_bend), dot(windows, windows) / block, aligned.seconds(company)]
    )


def error_s(sums: Array, constants: Constants) -> Array:
    """The standard error of each rater's lag, from their `slips`. It is infinite where there is no peak."""
    sharpness, variance, seconds = sums.T
    return ratio(np.sqrt(variance * (1 + ratio(constants.short_s, seconds))), sharpness, np.inf)


def credible(lags_s: Array, errors_s: Array, constants: Constants) -> tuple[Array, Array]:
    """The posterior mean and standard deviation of each lag, with the panel's own spread as the prior."""
    timed = errors_s < 1e3 * REACH_S
    mean, variance_left = np.zeros((2, len(lags_s)))
    if timed.sum() < 2:
        return mean, variance_left
    error = errors_s[timed] ** 2
    between = (constants.usual_spread_s * np.exp(_SPREADS[:, None])) ** 2
    precision = 1 / (between + error)
    total = precision.sum(axis=1, keepdims=True)
    apart = lags_s[timed] - precision @ lags_s[timed, None] / total
    # The restricted likelihood of each spread, times its prior.
    deviance = (precision * apart**2 - np.log(precision)).sum(axis=1) + np.log(total[:, 0]) + _SPREADS**2
    odds = np.exp((deviance.min() - deviance) / 2)
    belief = odds[:, None] / odds.sum() * between * precision
    mean[timed], variance_left[timed] = (belief * apart).sum(axis=0), belief.sum(axis=0) * error
    return mean, np.sqrt(variance_left)


@lru_cache(maxsize=16)
def _cubic_weights(rate_hz: float) -> Array:
    """(whole lags in samples, `GRID_S`): Catmull-Rom interpolation from the one to the other."""
    reach = int(REACH_S * rate_hz) + 2
    x = np.abs(np.arange(-reach, reach + 1)[:, None] - GRID_S * rate_hz)
    near, far = 1.5 * x**3 - 2.5 * x**2 + 1, -0.5 * x**3 + 2.5 * x**2 - 4 * x + 2
    return np.where(x < 1, near, np.where(x < 2, far, 0.0))
