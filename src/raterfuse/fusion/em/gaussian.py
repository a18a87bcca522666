"""The rater model, and the steps of EM under Gaussian noise (Eqs. 5 and 7 to 10 of the stress paper)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from raterfuse.fusion.em.tape import Tape, Track
from raterfuse.ratings import Array

_LEAST_SIGMA = 1e-4  # of the rating scale
_LEAST_SIGMA_SHARE = 0.5  # of the panel's, where sigma weights the raters
_RATINGS_PER_TAP = 2  # with fewer, a filter would only fit the noise


@dataclass(frozen=True, kw_only=True)
class Rater:
    """Gives ``sum_k taps[k] gold[t + k] + bias + noise`` on the scale 0 to 1, for k from -w_d to w_a."""

    taps: tuple[float, ...]
    bias: float = 0.0
    sigma: float = 1.0
    shape: float = 0.0  # of the skew-normal noise; `bias` and `sigma` are then its location and scale

    def errors(self, track: Track, seen: Array) -> Array:
        """Rating minus prediction, and 0 where not rated."""
        return (track.values - np.correlate(seen, self.taps) - self.bias) * track.rated


@dataclass(frozen=True, kw_only=True)
class Gaussian:
    weighted: bool

    def maximize(self, tape: Tape, gold: Array, raters: Sequence[Rater]) -> list[Rater]:
        """The filter is fitted under the previous bias, and the noise under the previous filter."""
        seen = [tape.seen(track, gold) for track in tape.tracks]
        errors = [rater.errors(*pair) for rater, *pair in zip(raters, tape.tracks, seen, strict=True)]
        residuals = [e[track.rated > 0] for e, track in zip(errors, tape.tracks, strict=True)]
        # Left free, one rater's sigma falls to zero and the gold standard becomes that rater.
        pooled = np.sqrt(np.average([r.var() for r in residuals], weights=[len(r) for r in residuals]))
        floor = max(_LEAST_SIGMA, _LEAST_SIGMA_SHARE * pooled * self.weighted)
        fitted = []
        for rater, track, view, error, residual in zip(
            raters, tape.tracks, seen, errors, residuals, strict=True
        ):
            taps = np.array(rater.taps)
            if track.count >= _RATINGS_PER_TAP * tape.width:
                taps += self._filter_step(rater, track, view, error)
            shift, sigma, shape = self._noise(residual, floor)
            fitted.append(Rater(taps=tuple(taps.tolist()), bias=rater.bias + shift, sigma=sigma, shape=shape))
        return fitted

    def expect(self, tape: Tape, gold: Array, raters: Sequence[Rater], *, final: bool = False) -> Array:
        """The best gold standard for these raters. Where that takes a search, it starts from `gold`."""
        pairs = list(zip(tape.tracks, raters, self._weights(raters), strict=True))
        return tape.solve(
            [np.array(rater.taps) for rater in raters],
            [weight * track.rated for track, _, weight in pairs],
            [track.values - rater.bias for track, rater, _ in pairs],
            steady=True,
        )

    def loss(self, tape: Tape, gold: Array, raters: Sequence[Rater]) -> float:
        """The negative log-likelihood of an average rating."""
        total = sum(
            track.count * np.log(np.sqrt(2 * np.pi) * rater.sigma)
            + self._misfit(rater, track, rater.errors(track, tape.seen(track, gold)))
            for track, rater in zip(tape.tracks, raters, strict=True)
        )
        return float(total / sum(track.count for track in tape.tracks))

    def mean_error(self, rater: Rater) -> float:
        return 0.0

    def _misfit(self, rater: Rater, track: Track, errors: Array) -> float:
        return float(errors @ errors / (2 * rater.sigma**2))

    def _filter_step(self, rater: Rater, track: Track, seen: Array, errors: Array) -> Array:
        # As a step, so that taps which the ratings leave open (under a flat trace) stay where they were.
        return np.linalg.pinv(track.gram(seen), rcond=1e-11, hermitian=True) @ np.correlate(seen, errors)

    def _noise(self, errors: Array, floor: float) -> tuple[float, float, float]:
        """Location, scale and shape."""
        return float(errors.mean()), float(max(errors.std(), floor)), 0.0

    def _weights(self, raters: Sequence[Rater]) -> Array:
        """Each rater's weight in the E-step. Their mean is 1."""
        precisions = np.array([rater.sigma**-2 if self.weighted else 1.0 for rater in raters])
        return precisions / precisions.mean()
