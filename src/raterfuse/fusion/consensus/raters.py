"""What is learned about each rater, and the passes over the corpus that learn it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from raterfuse.fusion.consensus import lags, trust
from raterfuse.fusion.consensus.moves import Moves, ratio
from raterfuse.fusion.progress import counted
from raterfuse.ratings import Array

LAG_ROUNDS = 2


@dataclass(frozen=True, kw_only=True)
class Rater:
    """A rater gives about ``level + bias + gain * (gold[t - lag_s] - level)``, give or take `noise`."""

    lag_s: float = 0.0  # behind the gold standard
    lag_error_s: float = 0.0  # its standard error, apart from the lag that all raters share
    gain: float = 1.0  # negative for an inverted rater, 0 for a flat one
    bias: float = 0.0  # in scale units
    noise: float = 0.0  # a standard deviation, in scale units
    agreement: float = 0.0  # correlation with the others, once the lag and any inversion are undone
    weight: float = 1.0  # their part in the gold standard, where an equal part is 1
    inverted: bool = False
    level_weight: float = 1.0  # their part in a clip's level, which is another skill than following its shape
    size: float = 1.0  # of their moves, signal and noise together, where the typical rater's is 1
    trust: float = 0.0  # Fisher's z of `agreement`, drawn towards the panel's


@dataclass(frozen=True)
class PanelMoves:
    """Every clip's moves, with the place of each of its raters in the whole panel."""

    clips: list[Moves]
    rows: list[NDArray[np.intp]]
    raters: int

    def pool(self, parts: Iterable[Array]) -> Array:
        """Sum each clip's figures by rater. The first axis of a part is the raters of its clip."""
        total = None
        for row, part in zip(counted(self.rows, "Comparing raters", "clip"), parts, strict=True):
            total = np.zeros((self.raters, *part.shape[1:])) if total is None else total
            total[row] += part
        assert total is not None
        return total

    def moments(self, moves: Iterable[Moves], weights: list[Array]) -> trust.Moments:
        return trust.Moments(*self.pool(map(np.column_stack, map(trust.moments, moves, weights))).T)

    def deal(self, values: Array) -> list[Array]:
        """Each clip's part of one figure for each rater."""
        return [values[row] for row in self.rows]


def learn(pooled: PanelMoves) -> tuple[list[Rater], float]:
    """Each rater's size, sign, lag behind the panel and trust; and the prior spread of the trust."""
    thin = [clip.thinned() for clip in pooled.clips]
    size = trust.size_of(pooled.pool(map(trust.sizes, pooled.clips)))
    moves = [
        clip.scaled(trust.evening(clip, part)) for clip, part in zip(thin, pooled.deal(size), strict=True)
    ]
    activity = [trust.activity(clip) for clip in moves]

    sums = pooled.moments(moves, activity)
    inverted = tried = trust.suspects(sums)
    if tried.any():
        sums = pooled.moments(_turned(pooled, moves, tried), activity)
        inverted = trust.inverted(sums, tried)
        moves = _turned(pooled, moves, inverted)
        if (inverted != tried).any():
            sums = pooled.moments(moves, activity)

    first = pooled.deal(trust.weight_of(trust.shrunk(sums)[0]))
    weights = [part * active for part, active in zip(first, activity, strict=True)]
    lag_s, lag_error_s = _lags(pooled, moves, weights)
    aligned = map(Moves.advanced, moves, pooled.deal(lag_s))
    sums = pooled.moments(aligned, weights)
    shrunk, spread = trust.shrunk(sums)
    agreement = np.tanh(trust.agreement(sums))
    columns = (column.tolist() for column in (lag_s, lag_error_s, agreement, inverted, size, shrunk))
    raters = [
        Rater(lag_s=late, lag_error_s=error, agreement=r, inverted=turned, size=large, trust=z)
        for late, error, r, turned, large, z in zip(*columns, strict=True)
    ]
    return raters, spread


def _turned(pooled: PanelMoves, moves: list[Moves], inverted: NDArray[np.bool_]) -> list[Moves]:
    return list(map(Moves.scaled, moves, pooled.deal(np.where(inverted, -1.0, 1.0))))


def _lags(pooled: PanelMoves, moves: list[Moves], weights: list[Array]) -> tuple[Array, Array]:
    """Each rater's lag behind the panel, and its standard error."""
    total = pooled.pool(weights)
    # All raters step at once, so each goes only the part of the way that the others will not come.
    step = 1 - ratio(total, pooled.pool(np.full(len(part), part.sum()) for part in weights))

    def measured(blur_s: float) -> tuple[Array, Array]:
        aligned = blurred = [replace(clip, blur_s=blur_s) for clip in moves]
        lag_s = np.zeros(pooled.raters)
        for _ in range(LAG_ROUNDS):
            lag_s += step * (lags.likeliest(pooled.pool(map(lags.timing, blurred, aligned, weights))) - lag_s)
            lag_s -= ratio(total @ lag_s, total.sum())
            aligned = list(map(Moves.advanced, blurred, pooled.deal(lag_s)))
        return lag_s, lags.error_s(pooled.pool(map(lags.slips, aligned, weights)))

    wide, fine = measured(lags.BLUR_S), measured(lags.FINE_BLUR_S)
    quick = lags.FINE_ADVANTAGE * np.median(fine[1]) < np.median(wide[1])
    lag_s, error_s = lags.credible(*(fine if quick else wide))
    return lag_s - ratio(total @ lag_s, total.sum()), error_s
