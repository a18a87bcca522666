"""What is learned about each rater, and the passes over the corpus that learn it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from raterfuse.fusion.consensus import lags, trust
from raterfuse.fusion.consensus.constants import Constants
from raterfuse.fusion.consensus.moves import Moves, ratio
from raterfuse.fusion.progress import counted
from raterfuse.ratings import Array, Corpus, panel

_LAG_ROUNDS = 2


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


def column(raters: Sequence[Rater], name: str) -> Array:
    """One field of each rater."""
    return np.array([getattr(rater, name) for rater in raters], dtype=np.float64)


def signs(raters: Sequence[Rater]) -> Array:
    """-1 for an inverted rater, and else 1."""
    return np.array([-1.0 if rater.inverted else 1.0 for rater in raters])


class PanelMoves:
    """Every clip's moves, with the place of each of its raters in the whole panel."""

    def __init__(self, corpus: Corpus, constants: Constants) -> None:
        self.constants, self.names = constants, panel(corpus)
        place = {name: row for row, name in enumerate(self.names)}
        self.rows = [np.array([place[name] for name in clip.raters]) for clip in corpus.values()]
        self.clips = [Moves.of(clip, constants) for clip in corpus.values()]
        self.size = trust.size_of(self.pool(map(trust.sizes, self.clips)), constants)
        # What raters are compared on: few samples, moves of a common size, and a weight for being active.
        thin = zip(map(Moves.thinned, self.clips), self.deal(self.size), strict=True)
        self.even = [clip.scaled(trust.evening(clip, size)) for clip, size in thin]
        self.activity = [trust.activity(clip) for clip in self.even]

    def pool(self, parts: Iterable[Array]) -> Array:
        """Sum each clip's figures by rater. The first axis of a part is the raters of its clip."""
        total = None
        for row, part in zip(counted(self.rows, "Comparing raters", "clip"), parts, strict=True):
            total = np.zeros((len(self.names), *part.shape[1:])) if total is None else total
            total[row] += part
        assert total is not None
        return total

    def deal(self, values: Array) -> list[Array]:
        """Each clip's part of one figure for each rater."""
        return [values[row] for row in self.rows]

    def moments(self, moves: Iterable[Moves], weights: list[Array]) -> trust.Moments:
        return trust.Moments(*self.pool(np.array(sums).T for sums in map(trust.moments, moves, weights)).T)

    def turned(self, inverted: NDArray[np.bool_]) -> list[Moves]:
        """`even`, with these raters upside down."""
        if not inverted.any():
            return self.even
        return list(map(Moves.scaled, self.even, self.deal(np.where(inverted, -1.0, 1.0))))


def find_inverted(panel: PanelMoves) -> tuple[NDArray[np.bool_], trust.Moments]:
    """Who moves against the others, and the panel's moments once they have been turned over."""
    sums = panel.moments(panel.even, panel.activity)
    tried = trust.suspects(sums, panel.constants)
    if not tried.any():
        return tried, sums
    moves = panel.turned(tried)
    sums = panel.moments(moves, panel.activity)
    chance = trust.Chance(*panel.pool(map(trust.chance_variances, moves, panel.activity)).T)
    inverted = trust.inverted(sums, chance, tried, panel.constants)
    if (inverted != tried).any():
        sums = panel.moments(panel.turned(inverted), panel.activity)
    return inverted, sums


def learn(panel: PanelMoves) -> tuple[list[Rater], float]:
    """Each rater's size, sign, lag behind the panel and trust; and the prior spread of the trust."""
    constants = panel.constants
    inverted, sums = find_inverted(panel)
    moves = panel.turned(inverted)
    first = panel.deal(trust.weight_of(trust.shrunk(sums, constants)[0], constants))
    weights = [part * active for part, active in zip(first, panel.activity, strict=True)]
    lag_s, lag_error_s = _lags(panel, moves, weights)
    sums = panel.moments(map(Moves.advanced, moves, panel.deal(lag_s)), weights)
    shrunk, spread = trust.shrunk(sums, constants)
    agreement = np.tanh(trust.agreement(sums, constants))
    columns = (column.tolist() for column in (lag_s, lag_error_s, agreement, inverted, panel.size, shrunk))
    raters = [
        Rater(lag_s=late, lag_error_s=error, agreement=r, inverted=turned, size=large, trust=z)
        for late, error, r, turned, large, z in zip(*columns, strict=True)
    ]
    return raters, spread


def _lags(panel: PanelMoves, moves: list[Moves], weights: list[Array]) -> tuple[Array, Array]:
    """Each rater's lag behind the typical rater, and its standard error."""
    constants, total = panel.constants, panel.pool(weights)
    # All raters step at once, so each goes only the part of the way that the others will not come.
    step = 1 - ratio(total, panel.pool(np.full(len(part), part.sum()) for part in weights))

    def measured(blur_s: float) -> tuple[Array, Array]:
        aligned = blurred = [replace(clip, blur_s=blur_s) for clip in moves]
        lag_s = np.zeros(len(total))
        for _ in range(_LAG_ROUNDS):
            timing = panel.pool(map(lags.timing, blurred, aligned, weights))
            lag_s += step * (lags.likeliest(timing, constants) - lag_s)
            lag_s -= ratio(total @ lag_s, total.sum())
            aligned = list(map(Moves.advanced, blurred, panel.deal(lag_s)))
        return lag_s, lags.error_s(panel.pool(map(lags.slips, aligned, weights)), constants)

    lag_s, error_s = measured(constants.lag_blur_s)
    if np.median(error_s) > lags.STEP_S:
        fine_lag_s, fine_error_s = measured(constants.fine_blur_s)
        if constants.fine_advantage * np.median(fine_error_s) < np.median(error_s):
            lag_s, error_s = fine_lag_s, fine_error_s
    lag_s, error_s = lags.credible(lag_s, error_s, constants)
    timed = error_s > 0  # the median, so that one late rater does not take the result with them
    return np.where(timed, lag_s - np.median(lag_s[timed]), 0.0) if timed.any() else lag_s, error_s
