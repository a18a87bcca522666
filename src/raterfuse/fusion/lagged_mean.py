"""Mariooryad and Busso's method: move each rater by the lag that ties them best to the stimulus."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from raterfuse.errors import require
from raterfuse.fusion.mean import weighted_mean
from raterfuse.fusion.method import Fit, Method, gold_of
from raterfuse.fusion.stimulus import centred, features_of_all, regress
from raterfuse.fusion.units import advance_ratings, at_rate
from raterfuse.ratings import Array, Corpus, Gold, Ratings
from raterfuse.timegrid import bridge

MAX_LAG_S = 60.0
_SEARCH_HZ = 4.0  # the peak is then placed between the lags that were tried


@dataclass(frozen=True, kw_only=True)
class LaggedMean(Method):
    source = (
        "Mariooryad and Busso (2015). Correcting time-continuous emotional labels by modeling the "
        "reaction lag of evaluators."
    )

    max_lag_s: float = 10.0

    def validate(self) -> None:
        require(0 <= self.max_lag_s <= MAX_LAG_S, f"max_lag_s is {self.max_lag_s}; give 0 to {MAX_LAG_S:g}.")

    @property
    def needs_stimulus(self) -> bool:
        return True

    def fit(self, corpus: Corpus) -> LaggedMeanFit:
        rate_hz = min(_SEARCH_HZ, *(clip.rate_hz for clip in corpus.values()))
        clips = {name: at_rate(clip, rate_hz) for name, clip in corpus.items()}
        reach = int(self.max_lag_s * rate_hz)
        terms: dict[str, list[Array]] = defaultdict(lambda: [np.zeros(())] * 3)
        for clip, features in zip(clips.values(), features_of_all(clips), strict=True):
            x, measured = centred(features), ~np.isnan(features).all(axis=0)
            whole = x @ x.T
            for rater, trace, rated in zip(clip.raters, clip.values, clip.rated, strict=True):
                if not (used := rated & measured).any():
                    continue
                later = sliding_window_view(np.pad(bridge(trace), (0, reach), "edge"), clip.samples)
                y = centred(later[:, used])
                own = x if (used == measured).all() else centred(features[:, used])
                gram, own = (whole, x[:, used]) if own is x else (own @ own.T, own)
                new = (gram, own @ y.T, np.vecdot(y, y))
                terms[rater] = [total + term for total, term in zip(terms[rater], new, strict=True)]
        lags = {rater: _peak(_explained(*sums)) / rate_hz for rater, sums in terms.items() if sums[2].any()}
        return LaggedMeanFit(lags_s=dict(sorted(lags.items())))


@dataclass(frozen=True, repr=False, kw_only=True)
class LaggedMeanFit(Fit):
    lags_s: dict[str, float]

    def aligned(self, clip: Ratings) -> Ratings:
        typical = self._typical_lag_s()
        lags_s = np.array([self.lags_s.get(name, typical) for name in clip.raters])
        return replace(clip, values=advance_ratings(clip, lags_s))

    def fuse(self, clip: Ratings) -> Gold:
        typical = self._typical_lag_s()
        notes = tuple(
            f"Rater {name!r} never moved in the training clips, and is given the median lag, {typical:.1f} s."
            for name, rated in zip(clip.raters, clip.rated, strict=True)
            if name not in self.lags_s and rated.any()
        )
        mean = weighted_mean(self.aligned(clip).values)
        return gold_of(clip, mean, shift_s=typical, anchor="stimulus", notes=notes)

    def _typical_lag_s(self) -> float:
        return float(np.median(list(self.lags_s.values()) or [0.0]))

    def filters(self) -> dict[str, tuple[Array, Array]]:
        return {name: (np.array([lag_s]), np.ones(1)) for name, lag_s in self.lags_s.items()}


def _explained(gram: Array, moments: Array, energies: Array) -> Array:
    """R squared at each lag. For Gaussian variables the mutual information is ``-log(1 - R^2) / 2``."""
    return np.vecdot(moments.T, regress(gram, moments).T) / np.where(energies > 0, energies, np.inf)


def _peak(curve: Array) -> float:
    """Where the parabola through the highest value and its neighbours is highest."""
    top = int(np.argmax(curve.round(12)))
    if top in (0, len(curve) - 1):
        return float(top)
    before, at, after = curve[top - 1 : top + 2]
    return float(top + (after - before) / (2 * (2 * at - before - after)))


METHOD = LaggedMean
