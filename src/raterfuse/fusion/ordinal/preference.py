"""A continuous trace from judgements of "up", "down" and "no change", by preference learning.

Each step of the clock is a paired comparison of a moment with the one before. Under Davidson's (1970)
extension of the Bradley-Terry model, up, tie and down have the odds ``e^x : e^reserve : e^-x``. Here `x`
is the trace's slope plus the rater's lean towards one direction, and `reserve` is their reluctance to
mark anything. With a smooth Gaussian prior on the trace the cost is convex, and its Hessian is banded.
"""

import numpy as np

from raterfuse.ratings import Array

_SLOPE = 0.3  # the prior's standard deviation of the slope, in logits
_SMOOTH_S = 1.0  # over which a slope tends to last
_LEAN = 0.1  # the prior's standard deviation of a rater's lean, in logits
_ROUNDS, _TOLERANCE = 50, 1e-4


def latent_trace(steps: Array, rate_hz: float, return_s: float) -> Array:
    """The most probable trace, which has one sample more than `steps` has columns.

    `steps` is (raters, steps): ups minus downs, and NaN where the rater was absent. Left alone, the
    trace returns to zero over `return_s`: missed and spurious events would otherwise add up for ever.

    >>> trace = latent_trace(np.array([[0.0, 1, 0, 0, -1, 0], [0, 1, 0, 0, 0, -1]]), 1.0, 60.0)
    >>> int(trace.argmax())
    3
    """
    from scipy.linalg import solveh_banded

    net = np.nan_to_num(steps)
    trials = np.where(np.isnan(steps), 0.0, np.maximum(np.abs(net), 1))
    marked = np.abs(net).sum(axis=1, keepdims=True)
    reserve = np.log(2 * (trials.sum(axis=1, keepdims=True) - marked + 1) / (marked + 1))
    trace, lean = np.zeros(steps.shape[1] + 1), np.zeros_like(reserve)
    # The prior's weights on the squared first difference, level and second difference.
    first = rate_hz / (2 * _SMOOTH_S * _SLOPE**2)
    level, second = first / (return_s * rate_hz) ** 2, first * (_SMOOTH_S * rate_hz) ** 2
    for _ in range(_ROUNDS):
        slopes = np.diff(trace) * rate_hz
        x = (slopes + lean).clip(-30, 30)
        up, down = np.exp(x), np.exp(-x)
        total = up + down + np.exp(reserve)
        mean, busy = (up - down) / total, (up + down) / total
        surplus, variance = net - trials * mean, trials * (busy - mean**2)
        weight = variance.sum(axis=0)
        band = _band(level, first + weight * rate_hz**2, second)
        moment = -np.diff((surplus.sum(axis=0) + weight * slopes) * rate_hz, prepend=0, append=0)
        step = solveh_banded(band, moment, lower=True, check_finite=False) - trace
        # Newton's method can overshoot an exponential, so no slope moves by more than a logit.
        move = np.abs(np.diff(step)).max() * rate_hz
        step /= max(move, 1.0)
        trace += step
        surplus -= variance * np.diff(step) * rate_hz
        lean += ((_sum(surplus) - lean / _LEAN**2) / (_sum(variance) + _LEAN**-2)).clip(-1, 1)
        reserve += 0.5 * np.log((_sum(trials * busy) + 1) / (marked + 1))
        if move < _TOLERANCE:
            break
    return trace


def _sum(values: Array) -> Array:
    return values.sum(axis=1, keepdims=True)


def _band(level: float, first: Array, second: float) -> Array:
    """The lower band of ``level I + D1' diag(first) D1 + second D2' D2``, for difference matrices D."""
    band = np.zeros((3, len(first) + 1))
    band[0] = level + np.convolve(first, [1, 1])
    band[1, :-1] = -first
    if len(first) > 1:
        inner = np.full(len(first) - 1, second)
        band[0] += np.convolve(inner, [1, 4, 1])
        band[1, :-1] -= np.convolve(inner, [2, 2])
        band[2, :-2] = inner
    return band[: len(first) + 1]
