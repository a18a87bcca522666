"""The rater model, and the steps of EM under Gaussian noise (Eqs. 5 and 7 to 10 of the stress paper)."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from raterfuse.fusion.em.banded import JoinedClips, Track
from raterfuse.ratings import Array

HALF_NORMAL_MEAN = np.sqrt(2 / np.pi)
_LEAST_SIGMA = 1e-4  # of the rating scale
_LEAST_SIGMA_SHARE = 0.5  # of the panel's, where sigma weights the raters
_RATINGS_PER_TAP = 2  # with fewer, a filter would only fit the noise


def skew_mean(shape: float) -> float:
    """The mean of a skew-normal variable of location 0 and scale 1."""
    return float(HALF_NORMAL_MEAN * shape / np.hypot(1, shape))


def skew_by_moments(z: Array) -> float:
    """The shape of the skew-normal distribution that is as skewed as the standardized values `z`."""
    skewness = np.clip(z * z @ z / len(z), -0.99, 0.99)  # none has a skewness past 0.9953
    odds = np.cbrt(2 * skewness / (4 - np.pi))
    delta = odds / np.hypot(1, odds) / HALF_NORMAL_MEAN
    return float(delta / np.sqrt(1 - delta**2))


@dataclass(frozen=True, kw_only=True)
class RaterFilter:
    """Gives ``sum_k taps[k] gold[t + k] + bias + noise`` on the scale 0 to 1, for k from -w_d to w_a."""

    taps: tuple[float, ...]
    bias: float = 0.0
    sigma: float = 1.0
    shape: float = 0.0  # of the skew-normal noise; `bias` and `sigma` are then its location and scale

    @classmethod
    def typical(cls, known: Collection[RaterFilter]) -> RaterFilter:
        """What stands in for a stranger: the average filter and offset, and the largest noise."""
        return cls(
            taps=tuple(np.mean([rater.taps for rater in known], axis=0).tolist()),
            bias=float(np.mean([rater.bias + rater.mean_error for rater in known])),
            sigma=max(rater.sigma for rater in known),
        )

    @property
    def mean_error(self) -> float:
        return self.sigma * skew_mean(self.shape)

    def errors(self, track: Track, seen: Array) -> Array:
        """Rating minus prediction, and 0 where not rated."""
        errors = np.correlate(seen, -np.array(self.taps))
        errors += track.values
        errors -= self.bias
        errors *= track.rated
        return errors


@dataclass(frozen=True, kw_only=True)
class Gaussian:
    weighted: bool

    def errors(self, joined: JoinedClips, gold: Array, raters: Sequence[RaterFilter]) -> list[Array]:
        return [
            r.errors(track, joined.seen(track, gold)) for r, track in zip(raters, joined.tracks, strict=True)
        ]

    def maximize(
        self, joined: JoinedClips, gold: Array, raters: Sequence[RaterFilter], errors: Sequence[Array]
    ) -> list[RaterFilter]:
        """The filter is fitted under the previous bias, and the noise under the previous filter."""
        counts = np.array([track.count for track in joined.tracks])
        means = np.array([error.sum() for error in errors]) / counts
        variances = np.maximum(np.array([error @ error for error in errors]) / counts - means**2, 0)
        # Left free, one rater's sigma falls to zero and the gold standard becomes that rater.
        pooled = np.sqrt(np.average(variances, weights=counts))
        floor = max(_LEAST_SIGMA, _LEAST_SIGMA_SHARE * pooled) if self.weighted else _LEAST_SIGMA
        fitted = []
        for rater, track, error, mean, variance in zip(
            raters, joined.tracks, errors, means, variances, strict=True
        ):
            shift, sigma, shape = self._noise(
                track, error, float(mean), float(max(variance**0.5, floor)), floor
            )
            noise = RaterFilter(taps=rater.taps, bias=shift, sigma=sigma, shape=shape)
            taps = np.array(rater.taps)
            if track.count >= _RATINGS_PER_TAP * joined.width:
                taps += self._filter_step(rater, noise, track, joined.seen(track, gold), error)
            fitted.append(replace(noise, taps=tuple(taps.tolist()), bias=rater.bias + shift))
        return fitted

    def expect(
        self, joined: JoinedClips, gold: Array, raters: Sequence[RaterFilter], *, final: bool = False
    ) -> Array:
        """The best gold standard for these raters. Where that takes a search, it starts from `gold`."""
        pairs = list(zip(joined.tracks, raters, self._weights(raters), strict=True))
        return joined.solve(
            [np.array(rater.taps) for rater in raters],
            [weight * track.rated if self.weighted else track.rated for track, _, weight in pairs],
            [track.values - rater.bias for track, rater, _ in pairs],
            steady=True,
        )

    def loss(self, joined: JoinedClips, raters: Sequence[RaterFilter], errors: Sequence[Array]) -> float:
        """The negative log-likelihood of an average rating."""
        total = sum(
            track.count * np.log(np.sqrt(2 * np.pi) * rater.sigma) + self._misfit(rater, track, error)
            for track, rater, error in zip(joined.tracks, raters, errors, strict=True)
        )
        return float(total / sum(track.count for track in joined.tracks))

    def _misfit(self, rater: RaterFilter, track: Track, errors: Array) -> float:
        return float(errors @ errors / (2 * rater.sigma**2))

    def _filter_step(
        self, rater: RaterFilter, noise: RaterFilter, track: Track, seen: Array, errors: Array
    ) -> Array:
        """The change of the taps. `noise` is the distribution that has just been fitted to `errors`."""
        return track.inverse_gram(seen) @ np.correlate(seen, errors)

    def _noise(
        self, track: Track, errors: Array, mean: float, spread: float, floor: float
    ) -> tuple[float, float, float]:
        """Location, scale and shape."""
        return mean, spread, 0.0

    def _weights(self, raters: Sequence[RaterFilter]) -> Array:
        """Each rater's weight in the E-step. Their mean is 1."""
        precisions = np.array([rater.sigma**-2 if self.weighted else 1.0 for rater in raters])
        return precisions / precisions.mean()
