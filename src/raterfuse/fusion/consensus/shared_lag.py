"""The lag that all raters share. Ratings cannot show it, so it is measured outside them, or estimated."""

from collections.abc import Iterable, Mapping
from functools import reduce

import numpy as np

from raterfuse.fusion.consensus.constants import Constants
from raterfuse.fusion.consensus.lags import GRID_S, STEP_S, lagged_products
from raterfuse.fusion.consensus.moves import Moves, dot, ratio
from raterfuse.ratings import Array, Ratings, Signal
from raterfuse.timegrid import onto

_SEARCHED = GRID_S >= -2.0  # raters may foresee a little, and clocks may be a little off


def from_panel(lags_s: Array, errors_s: Array, weights: Array, constants: Constants) -> float:
    """An estimate from how much the raters' lags differ: the slower a task, the more they do.

    It is kept small, since two panels that rate the same clips must end up on the same clock. Raters
    who are in step are not moved at all, and one very late rater changes nothing.
    """
    stray = np.abs(lags_s) > constants.stray_lag_s
    if 2 * stray.sum() < len(stray):
        weights = np.where(stray, 0.0, weights)
    shares = ratio(weights, weights.sum())
    variance = ratio(shares @ (lags_s - shares @ lags_s) ** 2, 1 - shares @ shares)
    spread = float(np.sqrt(variance + min(float(shares @ errors_s**2), constants.unseen_spread_s**2)))
    shift_s = min(constants.shift_per_spread * spread, constants.longest_shift_s)
    return constants.shift_step_s * round(shift_s / constants.shift_step_s)


def at_most(shift_s: float, longest_s: float, constants: Constants) -> float:
    """An estimated shift, cut to the whole steps that fit into `longest_s`."""
    return min(shift_s, constants.shift_step_s * (longest_s // constants.shift_step_s))


def from_stimulus(clips: Iterable[tuple[Ratings, Array]], constants: Constants) -> float | None:
    """The lag of each clip's fused trace behind its features, or None if no feature clearly shows one."""
    r, evidence = _correlation(
        reduce(np.add, (_against(clip, trace[None], constants) for clip, trace in clips))
    )
    z = np.arctanh(0.98 * r) * np.sqrt(evidence)[:, None]
    # A tail bound over every feature and the few independent lags in the range.
    clear = np.abs(z).max(axis=1) ** 2 > 2 * np.log(3 * len(z) / constants.false_alarms)
    return _peak((z[clear] ** 2).sum(axis=0))


def from_calibration(clip: Ratings, lags_s: Mapping[str, float], constants: Constants) -> float | None:
    """What `lags_s` lack to be the raters' lags behind a known trace, or None if nobody followed it."""
    shortfalls = []
    for name, trace in zip(clip.raters, clip.values, strict=True):
        curve = np.abs(_correlation(_against(clip, trace[None], constants))[0][0])
        if name in lags_s and curve.max() > constants.followed_r and (lag_s := _peak(curve)) is not None:
            shortfalls.append(lag_s - lags_s[name])
    return float(np.median(shortfalls)) if shortfalls else None


def _against(clip: Ratings, trace: Array, constants: Constants) -> Array:
    """(features, 4, lags): lagged products of slopes (trace by feature, then each by itself), and seconds."""
    assert clip.stimulus is not None
    features = onto(clip.stimulus, clip)
    fused, seen = (
        Moves.of(Signal(values, rate_hz=clip.rate_hz), constants).thinned() for values in (trace, features)
    )
    late, early = fused.slopes * fused.presence, seen.slopes * seen.presence
    pairs = ((late, early), (late, late), (early, early))
    products = np.broadcast_arrays(*(lagged_products(a, b, fused.rate_hz) for a, b in pairs))
    seconds = np.minimum(seen.presence, fused.presence).sum(axis=1, keepdims=True) / fused.rate_hz
    return np.stack(
        [*(p * fused.rate_hz for p in products), np.broadcast_to(seconds, products[0].shape)], axis=1
    )


def _correlation(sums: Array) -> tuple[Array, Array]:
    """Each feature's r at each lag searched, and the independent observations behind it (Bartlett)."""
    cross, late, early, seconds = sums.swapaxes(0, 1)
    now = len(GRID_S) // 2
    power = np.sqrt(late[:, now]) * np.sqrt(early[:, now])
    memory_s = ratio(dot(late, early) * STEP_S, power**2)
    evidence = ratio(seconds[:, 0], np.maximum(memory_s, 1.0))
    return ratio(cross[:, _SEARCHED], power[:, None]).clip(-1, 1), evidence


def _peak(curve: Array) -> float | None:
    """A maximum at an end of the range is a slope, not a peak."""
    best = int(np.argmax(curve))
    return float(GRID_S[_SEARCHED][best]) if 0 < best < len(curve) - 1 else None
