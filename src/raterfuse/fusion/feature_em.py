"""Gupta et al.'s EM: the features predict the gold standard, and each rater is a causal average of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from raterfuse.errors import require
from raterfuse.fusion.em import EM, notes_on
from raterfuse.fusion.em.banded import JoinedClips
from raterfuse.fusion.em.gaussian import RaterFilter
from raterfuse.fusion.mean import weighted_mean
from raterfuse.fusion.method import Fit, Method, gold_of
from raterfuse.fusion.progress import counted
from raterfuse.fusion.simplex import on_simplex
from raterfuse.fusion.stimulus import centred, features_of, features_of_all, regress
from raterfuse.fusion.units import at_rate, back_on, rating_range
from raterfuse.ratings import Array, Corpus, Gold, Golds, Ratings
from raterfuse.timegrid import bridge

MAX_DELAY_S = 60.0
_LEAST_SIGMA = 1e-3  # of the ratings' range


@dataclass(frozen=True, kw_only=True)
class FeatureEM(Method):
    source = (
        "Gupta et al. (2018). Modeling multiple time series annotations as noisy distortions of the "
        "ground truth: An expectation-maximization approach."
    )

    w_d: float = EM.w_d  # seconds by which a rater may trail the gold standard
    max_rate_hz: float = 1.0  # the model's noise is white, which people's errors at higher rates are not
    max_iter: int = EM.max_iter
    tol: float = 1e-3  # stop once a round moves the gold standard by less than this share of its spread

    def validate(self) -> None:
        require(0 <= self.w_d <= MAX_DELAY_S, f"w_d is {self.w_d}; give 0 to {MAX_DELAY_S:g} seconds.")
        require(0 < self.max_rate_hz <= 10, f"max_rate_hz is {self.max_rate_hz}; give a rate up to 10.")
        require(self.max_iter >= 1, f"max_iter is {self.max_iter}; give 1 or more.")
        require(self.tol >= 0, f"tol is {self.tol}; give 0 or more.")

    @property
    def needs_stimulus(self) -> bool:
        return True

    def fit(self, corpus: Corpus) -> FeatureEMFit:
        rate_hz = min(self.max_rate_hz, *(clip.rate_hz for clip in corpus.values()))
        clips = {name: at_rate(clip, rate_hz) for name, clip in corpus.items() if clip.rated.any()}
        require(clips, "No clip has a rating, so there is nothing to fit.")
        width, span = int(self.w_d * rate_hz + 0.5) + 1, rating_range(clips.values())
        joined = _join(list(clips.values()), span, width)
        blocks = features_of_all(clips)
        means = _pooled_means(blocks)
        x = _design(blocks, means, width)
        gram = x @ x.T
        gold, spread = joined.start, max(joined.start[joined.inside].std(), _LEAST_SIGMA)
        raters = [RaterFilter(taps=(1 / width,) * width, sigma=spread)] * len(joined.tracks)
        doubt, moves = np.zeros(width), list[float]()
        for _ in counted(range(self.max_iter), "Fitting the raters", "round"):
            level = gold[joined.inside].mean()
            theta = regress(gram, x @ (gold[joined.inside] - level))
            predicted = level + theta @ x
            sigma, memory = _departure(joined, gold - _spread_on(joined, predicted), doubt)
            raters = _maximize(joined, gold if moves else _spread_on(joined, predicted), doubt, raters)
            previous, gold = gold, _expect(joined, predicted, sigma, memory, raters)
            doubt = _doubt(joined, sigma, memory, raters)
            moves.append(float(np.sqrt(np.mean((gold - previous)[joined.inside] ** 2)) / spread))
            if moves[-1] < self.tol:
                break
        return FeatureEMFit(
            raters={track.rater: rater for track, rater in zip(joined.tracks, raters, strict=True)},
            means=tuple(means.tolist()),
            theta=tuple(theta.tolist()),
            level=float(level),
            sigma=sigma,
            memory=memory,
            rate_hz=rate_hz,
            span=span,
            moves=tuple(moves),
        )


@dataclass(frozen=True, repr=False, kw_only=True)
class FeatureEMFit(Fit):
    """With `span` as 0 to 1, gold is ``level + theta' (features - means)`` plus an AR(1) process."""

    raters: dict[str, RaterFilter]
    means: tuple[float, ...]
    theta: tuple[float, ...]
    level: float
    sigma: float
    memory: float
    rate_hz: float
    span: tuple[float, float]
    moves: tuple[float, ...]

    @property
    def needs_stimulus(self) -> bool:
        return True

    def fuse(self, clip: Ratings) -> Gold:
        return self.fuse_all({"clip": clip})["clip"]

    def fuse_all(self, corpus: Corpus) -> Golds:
        if not corpus:
            return Golds()
        typical = RaterFilter.typical(self.raters.values())
        width, (low, high) = len(typical.taps), self.span
        clips = {name: at_rate(clip, self.rate_hz) for name, clip in corpus.items()}
        joined = _join(list(clips.values()), self.span, width)
        blocks = [features_of(clip, name, len(self.means)) for name, clip in clips.items()]
        predicted = self.level + np.array(self.theta) @ _design(blocks, np.array(self.means), width)
        raters = [self.raters.get(track.rater, typical) for track in joined.tracks]
        traces = joined.split(
            low + (high - low) * _expect(joined, predicted, self.sigma, self.memory, raters)
        )
        shift_s = float(np.array(typical.taps[::-1]) @ np.arange(width) / self.rate_hz)  # the mean delay
        return Golds(
            {
                name: gold_of(
                    clip,
                    back_on(clip, trace[width - 1 :], self.rate_hz),
                    shift_s=shift_s,
                    anchor="stimulus",
                    notes=notes_on(clip, self.raters, self.rate_hz),
                )
                for (name, clip), trace in zip(corpus.items(), traces, strict=True)
            }
        )

    def filters(self) -> dict[str, tuple[Array, Array]]:
        return {
            name: (np.arange(len(r.taps)) / self.rate_hz, np.array(r.taps[::-1]))
            for name, r in self.raters.items()
        }

    def curves(self) -> dict[str, tuple[float, ...]]:
        return {"move": self.moves}


def _join(clips: Sequence[Ratings], span: tuple[float, float], width: int) -> JoinedClips:
    """Each clip begins with an unrated stretch, so that the first ratings have a past to average."""
    low, high = span
    padded = [
        np.pad((c.values - low) / (high - low), [(0, 0), (width - 1, 0)], constant_values=np.nan)
        for c in clips
    ]
    units = [Ratings(v, raters=c.raters, rate_hz=c.rate_hz) for v, c in zip(padded, clips, strict=True)]
    return JoinedClips(
        units, [np.nan_to_num(bridge(weighted_mean(values))) for values in padded], width - 1, 0, 1
    )


def _pooled_means(blocks: Sequence[Array]) -> Array:
    counts = sum((~np.isnan(block)).sum(axis=1) for block in blocks)
    return sum(np.nansum(block, axis=1) for block in blocks) / np.maximum(counts, 1)


def _design(blocks: Sequence[Array], means: Array, width: int) -> Array:
    """The centred features of all clips end to end, each held over its clip's unrated stretch."""
    x, first = np.empty((len(means), sum(block.shape[1] + width - 1 for block in blocks))), 0
    for block in blocks:
        moves = centred(block, means)[:, np.arange(1 - width, block.shape[1]).clip(0)]
        x[:, first : (first := first + moves.shape[1])] = moves
    return x


def _spread_on(joined: JoinedClips, inside: Array) -> Array:
    whole = np.zeros(len(joined.start))
    whole[joined.inside] = inside
    return whole


def _departure(joined: JoinedClips, errors: Array, doubt: Array) -> tuple[float, float]:
    """The innovations' sigma and the coefficient of the AR(1) process that the features leave unexplained.

    Gupta et al. take it to be white. Under weak features the filters alone must then explain why ratings
    are smooth, and undoing such wide filters leaves mostly noise.
    """
    variance = errors @ errors / joined.inside.sum() + doubt[0] + _LEAST_SIGMA**2
    memory = (
        0.0 if joined.width == 1 else (errors[1:] @ errors[:-1] / joined.inside.sum() + doubt[1]) / variance
    )
    return float(np.sqrt(variance * (1 - memory**2))), float(memory)


def _expect(
    joined: JoinedClips, predicted: Array, sigma: float, memory: float, raters: Sequence[RaterFilter]
) -> Array:
    pairs = list(zip(joined.tracks, raters, strict=True))
    return joined.solve(
        [np.array(rater.taps) for rater in raters],
        [track.rated * (sigma / rater.sigma) ** 2 for track, rater in pairs],
        [track.values - rater.bias for track, rater in pairs],
        steady=True,
        prior=(_spread_on(joined, predicted), memory),
    )


def _doubt(joined: JoinedClips, sigma: float, memory: float, raters: Sequence[RaterFilter]) -> Array:
    """The gold standard's posterior autocovariance, as it is far from any edge.

    Without it a sigma falls to zero, and the result is the features' prediction or a single rater.
    """
    size, rated_samples = 64 * joined.width, joined.inside.sum() - len(joined.firsts) * (joined.width - 1)
    precision = np.abs(np.fft.rfft([1, -memory], size) / sigma) ** 2 + sum(
        track.count / rated_samples * np.abs(np.fft.rfft(rater.taps, size) / rater.sigma) ** 2
        for track, rater in zip(joined.tracks, raters, strict=True)
    )
    return np.fft.irfft(1 / precision, size)[: joined.width]


def _maximize(
    joined: JoinedClips, gold: Array, doubt: Array, raters: Sequence[RaterFilter]
) -> list[RaterFilter]:
    index = np.arange(joined.width)
    covariance = doubt[np.abs(index - index[:, None])]
    fitted = []
    for track, rater in zip(joined.tracks, raters, strict=True):
        seen, taps = joined.seen(track, gold), np.array(rater.taps)
        moment = np.correlate(seen, rater.errors(track, seen)) - track.count * covariance @ taps
        taps = on_simplex(track.gram(seen) + track.count * covariance, moment, taps)
        rater = RaterFilter(taps=tuple(taps.tolist()))
        errors = rater.errors(track, seen)[track.rated > 0]
        sigma = max(np.sqrt(errors.var() + taps @ covariance @ taps), _LEAST_SIGMA)
        fitted.append(replace(rater, bias=float(errors.mean()), sigma=float(sigma)))
    # The biases average to zero, which keeps the gold standard on the panel's level.
    shared = np.average([rater.bias for rater in fitted], weights=[track.count for track in joined.tracks])
    return [replace(rater, bias=float(rater.bias - shared)) for rater in fitted]


METHOD = FeatureEM
