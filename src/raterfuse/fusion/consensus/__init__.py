"""The default method: raters are timed, scaled and weighted against each other, then averaged."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from raterfuse.fusion.mean import weighted_mean
from raterfuse.fusion.method import Fit, Method, gold_of
from raterfuse.metrics import pearson
from raterfuse.ratings import Array, Corpus, Gold, Ratings, panel
from raterfuse.timegrid import advance


@dataclass(frozen=True, kw_only=True)
class Rater:
    """A rater gives about ``level + bias + gain * (gold[t - lag_s] - level)``, give or take `noise`."""

    lag_s: float = 0.0  # behind the gold standard
    gain: float = 1.0  # negative for an inverted rater, 0 for a flat one
    bias: float = 0.0  # in scale units
    noise: float = 0.0  # a standard deviation, in scale units
    agreement: float = 0.0  # Pearson's r with the others, after the lag and any inversion are undone
    weight: float = 1.0  # 1 is the panel's average
    inverted: bool = False


@dataclass(frozen=True, kw_only=True)
class ConsensusFit(Fit):
    raters: dict[str, Rater]
    anchor: str = "panel"

    def fuse(self, clip: Ratings) -> Gold:
        raters = [self.raters.get(name, Rater()) for name in clip.raters]
        signs = np.array([[-1.0 if rater.inverted else 1.0] for rater in raters])
        moves = _centred(clip.values) * signs
        aligned = np.array([advance(m, r.lag_s * clip.rate_hz) for m, r in zip(moves, raters, strict=True)])
        plain = weighted_mean(clip.values)
        values = weighted_mean(aligned, np.array([r.weight for r in raters])) + weighted_mean(plain[:, None])
        gold = gold_of(clip, np.where(np.isnan(values), plain, values)).values
        reach = 1.645 * np.sqrt(np.mean([r.noise**2 for r in raters]) / len(raters))
        return gold_of(clip, gold, lower=gold - reach, upper=gold + reach, anchor=self.anchor)


@dataclass(frozen=True, kw_only=True)
class Consensus(Method):
    anchor: Literal["auto", "panel", "stimulus", "calibration"] = "auto"
    calibration: Ratings | None = None

    @property
    def needs_stimulus(self) -> bool:
        return self.anchor == "stimulus"

    def fit(self, corpus: Corpus) -> ConsensusFit:
        return ConsensusFit(raters={name: _rater(name, corpus) for name in panel(corpus)})


def _centred(values: Array) -> Array:
    return values - weighted_mean(values.T)[:, None]


def _rater(name: str, corpus: Corpus) -> Rater:
    clips = [clip for clip in corpus.values() if name in clip.raters and len(clip.raters) > 1]
    if not clips:
        return Rater()
    rows = [clip.raters.index(name) for clip in clips]
    own = [_centred(c.values)[row] for c, row in zip(clips, rows, strict=True)]
    rest = np.concatenate(
        [weighted_mean(np.delete(_centred(c.values), row, 0)) for c, row in zip(clips, rows, strict=True)]
    )
    lags = np.arange(-3, 3.1, 0.5)
    moved = [
        np.concatenate([advance(t, s * c.rate_hz) for t, c in zip(own, clips, strict=True)]) for s in lags
    ]
    curve = np.nan_to_num([pearson(trace, rest) for trace in moved])
    sign = -1 if curve[len(lags) // 2] < -0.3 else 1
    best = int(np.argmax(sign * curve - 0.01 * lags**2))
    r, trace = float(np.clip(sign * curve[best], 0, 0.95)), np.nan_to_num(moved[best])
    gaps = np.concatenate(
        [c.values[row] - weighted_mean(c.values) for c, row in zip(clips, rows, strict=True)]
    )
    return Rater(
        lag_s=float(lags[best]),
        gain=float(sign * r * trace.std() / (np.nan_to_num(rest).std() or 1.0)),
        bias=float(np.nan_to_num(gaps).mean()),
        noise=float(trace.std() * np.sqrt(1 - r**2)),
        agreement=r,
        weight=0.5 + r,
        inverted=sign < 0,
    )


METHOD = Consensus
