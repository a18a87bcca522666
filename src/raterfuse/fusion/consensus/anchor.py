"""The lag that all raters share. Ratings cannot show it, so it is measured outside them, or guessed."""

from collections.abc import Iterable, Mapping
from functools import reduce

import numpy as np

from raterfuse.fusion.consensus.lags import GRID_S, lagged_products
from raterfuse.fusion.consensus.moves import Moves, dot, ratio
from raterfuse.ratings import Array, Ratings, Signal
from raterfuse.timegrid import onto

REACTION_S = 0.75  # the most by which the quicker raters are taken to trail the stimulus
REACTION_PER_SPREAD = 1.5
UNSEEN_SPREAD_S = 0.12  # lags too uncertain to show a spread are taken to hide up to this much
LONGEST_GUESS_S = 2.5
GUESS_STEP_S = 0.5  # the guess is no finer than this, and a shift by part of a sample blurs quick moves
OF_A_CLIP = 1 / 30  # a shift drops the start of each clip, and a guess may not drop more than this
EARLIEST_S = -2.0  # raters may foresee a little, and clocks may be a little off
FALSE_ALARMS = 0.01  # how often unrelated features may pass for related ones
FOLLOWED = 0.5  # the correlation with a calibration trace below which a rater's lag there means nothing

_SEARCHED = GRID_S >= EARLIEST_S


def from_panel(lags_s: Array, errors_s: Array, weights: Array, clip_s: float) -> float:
    """A guess from how much the raters' lags differ: the slower a task, the more they do.

    The quicker raters are one standard deviation ahead of the panel, and late themselves. Raters who
    are in step are not moved at all.
    """
    shares = ratio(weights, weights.sum())
    variance = ratio(shares @ (lags_s - shares @ lags_s) ** 2, 1 - shares @ shares)
    spread = float(np.sqrt(variance + min(float(shares @ errors_s**2), UNSEEN_SPREAD_S**2)))
    guess_s = min(spread + min(REACTION_PER_SPREAD * spread, REACTION_S), LONGEST_GUESS_S)
    return GUESS_STEP_S * min(round(guess_s / GUESS_STEP_S), OF_A_CLIP * clip_s // GUESS_STEP_S)


def from_stimulus(clips: Iterable[tuple[Ratings, Array]]) -> float | None:
    """The lag of each clip's fused trace behind its features, or None if no feature clearly shows one."""
    r, evidence = _correlation(reduce(np.add, (_against(clip, trace[None]) for clip, trace in clips)))
    z = np.arctanh(0.98 * r) * np.sqrt(evidence)[:, None]
    # A tail bound over every feature and the few independent lags in the range.
    clear = np.abs(z).max(axis=1) ** 2 > 2 * np.log(3 * len(z) / FALSE_ALARMS)
    return _peak((z[clear] ** 2).sum(axis=0))


def from_calibration(clip: Ratings, lags_s: Mapping[str, float]) -> float | None:
    """What `lags_s` lack to be the raters' lags behind a known trace, or None if nobody followed it."""
    shortfalls = []
    for name, trace in zip(clip.raters, clip.values, strict=True):
        curve = np.abs(_correlation(_against(clip, trace[None]))[0][0])
        if name in lags_s and curve.max() > FOLLOWED and (lag_s := _peak(curve)) is not None:
            shortfalls.append(lag_s - lags_s[name])
    return float(np.median(shortfalls)) if shortfalls else None


def _against(clip: Ratings, trace: Array) -> Array:
    """(features, 3, lags): lagged products of the slopes of trace and feature, and of each with itself."""
    assert clip.stimulus is not None
    features = onto(clip.stimulus, clip)
    fused, seen = (Moves.of(Signal(values, rate_hz=clip.rate_hz)).thinned() for values in (trace, features))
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
    memory_s = ratio(dot(late, early) * (GRID_S[1] - GRID_S[0]), power**2)
    evidence = ratio(seconds[:, 0], np.maximum(memory_s, 1.0))
    return ratio(cross[:, _SEARCHED], power[:, None]).clip(-1, 1), evidence


def _peak(curve: Array) -> float | None:
    """A maximum at an end of the range is a slope, not a peak."""
    best = int(np.argmax(curve))
    return float(GRID_S[_SEARCHED][best]) if 0 < best < len(curve) - 1 else None
