"""The steps of EM under skew-normal noise.

A rating with the error ``e`` costs ``log s + e^2 / (2 s^2) - log(2 Phi(shape e / s))``. That is convex in
the gold standard and in the taps, so Newton's method replaces the paper's gradient descent.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import erfcx, log_ndtr

from raterfuse.fusion.em.banded import JoinedClips, Track
from raterfuse.fusion.em.gaussian import HALF_NORMAL_MEAN, Gaussian, RaterFilter, skew_by_moments, skew_mean
from raterfuse.ratings import Array

MAX_SHAPE = 20.0  # the likelihood of a one-sided sample rises for ever with the shape
_BINS = 512  # three numbers are fitted to the errors, and a fine histogram holds all that they need
_FINAL_STEPS, _FINAL_TOLERANCE = 50, 1e-7


@dataclass(frozen=True, kw_only=True)
class SkewNormal(Gaussian):
    shape: float | None  # None: fitted for each rater

    def expect(
        self, joined: JoinedClips, gold: Array, raters: Sequence[RaterFilter], *, final: bool = False
    ) -> Array:
        """Newton's method. While fitting, one step a round is enough, since the next round goes on."""
        panel = list(zip(joined.tracks, raters, self._weights(raters), strict=True))
        taps = [np.array(rater.taps) for rater in raters]

        def cost(trace: Array) -> float:
            total = joined.pull @ (trace - joined.start) ** 2 / 2
            for track, rater, weight in panel:
                errors = rater.errors(track, joined.seen(track, trace))
                total += weight * rater.sigma**2 * self._misfit(rater, track, errors)
            return float(total)

        for _ in range(_FINAL_STEPS if final else 1):
            weights, targets, bends = [], [], []
            for track, rater, weight in panel:
                errors = rater.errors(track, joined.seen(track, gold))
                slope, curvature = _derivatives(rater, errors)
                weights.append(weight * curvature * track.rated)
                targets.append(track.values - rater.bias - errors + slope / curvature)
                bends.append((slope, curvature))
            step = joined.solve(taps, weights, targets, steady=False) - gold
            rise = (joined.pull * step) @ (gold - joined.start + step / 2) + sum(
                weight * _most_rise(rater, *bend, -np.correlate(joined.seen(track, step), tap) * track.rated)
                for (track, rater, weight), bend, tap in zip(panel, bends, taps, strict=True)
            )
            step = step if rise <= 0 else _descent(cost, gold, step)
            gold = gold + step
            if np.abs(step).max() < _FINAL_TOLERANCE:
                break
        return gold

    def _misfit(self, rater: RaterFilter, track: Track, errors: Array) -> float:
        skew = (log_ndtr(errors * (rater.shape / rater.sigma)) + np.log(2)) @ track.rated
        return super()._misfit(rater, track, errors) - float(skew)

    def _filter_step(
        self, rater: RaterFilter, noise: RaterFilter, track: Track, seen: Array, errors: Array
    ) -> Array:
        inverse, centred = track.inverse_gram(seen), (errors - noise.bias) * track.rated
        # Over many ratings the curvature averages out, so its mean stands in for each rating's own.
        slope, curvature = _derivatives(noise, centred)
        step = inverse @ np.correlate(seen, slope * track.rated) * track.count / (curvature @ track.rated)

        def cost(step: Array) -> float:
            return self._misfit(noise, track, centred - np.correlate(seen, step) * track.rated)

        if _most_rise(noise, slope, curvature, -np.correlate(seen, step) * track.rated) > 0:
            step = _descent(cost, np.zeros(len(step)), step)
        # The paper's filter is fitted under the previous bias, and so takes up the errors' offset too.
        # That part stays linear: inside the skewed cost it would make the rounds oscillate for ever.
        offset = noise.bias + noise.mean_error - rater.mean_error
        return step + offset * inverse @ np.correlate(seen, track.rated)

    def _noise(
        self, track: Track, errors: Array, mean: float, spread: float, floor: float
    ) -> tuple[float, float, float]:
        z = (errors[track.rated > 0] - mean) / spread
        bins = ((z - z.min()) * (_BINS / max(np.ptp(z), 1e-9))).astype(np.intp)
        counts = np.bincount(bins)
        points, shares = np.bincount(bins, z)[counts > 0] / counts[counts > 0], counts[counts > 0] / len(z)
        variance = z.var()

        def cost(parameters: Array) -> tuple[float, Array]:
            location, log_scale, shape = parameters
            scale = np.exp(log_scale)
            u, square = (points - location) / scale, (variance + location**2) / scale**2
            ratio = shares * _mills(shape * u)
            gradient = [location / scale**2 + shape * ratio.sum() / scale, 1 - square + shape * ratio @ u]
            return log_scale + square / 2 - shares @ log_ndtr(shape * u), np.array([*gradient, -ratio @ u])

        # From the moments: a shape of 0 is a stationary point, which no search would leave.
        shape = (
            float(np.clip(skew_by_moments(z), -MAX_SHAPE, MAX_SHAPE)) if self.shape is None else self.shape
        )
        scale = 1 / np.sqrt(1 - skew_mean(shape) ** 2)
        shapes = (-MAX_SHAPE, MAX_SHAPE) if self.shape is None else (shape, shape)
        location, log_scale, shape = minimize(
            cost,
            [-scale * skew_mean(shape), np.log(scale), shape],
            jac=True,
            method="L-BFGS-B",
            bounds=[(-10, 10), (np.log(floor / spread), 3), shapes],
            options={"ftol": 1e-12, "gtol": 1e-7},
        ).x
        return float(mean + spread * location), float(spread * np.exp(log_scale)), float(shape)


def _derivatives(rater: RaterFilter, errors: Array) -> tuple[Array, Array]:
    """The first and second derivative of a rating's cost by its error, both times sigma squared."""
    x = errors * (rater.shape / rater.sigma)
    ratio = _mills(x)
    return errors - rater.shape * rater.sigma * ratio, 1 + rater.shape**2 * (ratio * (x + ratio)).clip(0, 1)


def _most_rise(rater: RaterFilter, slope: Array, curvature: Array, change: Array) -> float:
    """A bound on what a `change` of the errors adds to the cost. It mostly spares a costly line search.

    It is Taylor's series, given that the third derivative of ``log Phi`` stays below 0.3.
    """
    squares = change * change
    remainder = 0.3 / 6 * abs(rater.shape) ** 3 / rater.sigma * (squares @ np.abs(change))
    return float(slope @ change + curvature @ squares / 2 + remainder)


def _mills(x: Array) -> Array:
    """``phi(x) / Phi(x)``, without underflow in either tail."""
    return HALF_NORMAL_MEAN / erfcx(-x / np.sqrt(2))


def _descent(cost: Callable[[Array], float], start: Array, step: Array) -> Array:
    """`step`, halved until it does not raise the cost."""
    before = cost(start)
    for _ in range(30):
        if cost(start + step) <= before + 1e-12 * abs(before):
            return step
        step = step / 2
    return np.zeros_like(step)
