"""A clip as the method sees it: each rater's moves about their own level, and when they were there."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from raterfuse.fusion.consensus.constants import Constants
from raterfuse.fusion.mean import weighted_mean
from raterfuse.fusion.smoothing import box
from raterfuse.ratings import Array, Sampled
from raterfuse.timegrid import advance_rows, bridge

ABSENT = 1e-9  # the presence of a rater in a gap: their bridged trace counts only if nobody else is there
_TINY = np.finfo(np.float64).tiny


@dataclass(frozen=True)
class Moves:
    """Both arrays are (raters, samples), without NaN."""

    values: Array  # gaps are bridged; a rater who never moves is all zeros
    presence: Array  # from 0 to 1
    complete: bool  # whether `presence` is 1 throughout
    rate_hz: float
    blur_s: float  # slopes are taken after a Gaussian blur of this standard deviation
    constants: Constants

    @classmethod
    def of(cls, clip: Sampled, constants: Constants) -> Moves:
        rated = ~np.isnan(clip.values)
        values, presence = clip.values.copy(), np.ones(rated.shape)
        for row in np.flatnonzero(~rated.all(axis=1)):
            values[row] = np.nan_to_num(bridge(values[row]))
            presence[row] = box(rated[row].astype(np.float64), constants.fade_s * clip.rate_hz)
        flat = np.ptp(values, axis=1) <= 1e-12 * np.abs(values).max(axis=1)
        values = np.where(flat[:, None], 0.0, centred(values, presence))
        return cls(values, presence, bool(rated.all()), clip.rate_hz, constants.slope_blur_s, constants)

    @property
    def samples(self) -> int:
        return self.values.shape[1]

    @cached_property
    def variance(self) -> Array:
        return mean_where(self.values**2, self.presence)

    @cached_property
    def slopes(self) -> Array:
        """The smoothed change into each sample."""
        steps = np.zeros_like(self.values)
        steps[:, 1:] = self.values[:, 1:] - self.values[:, :-1]
        return _blur(steps, self.blur_s * self.rate_hz)

    def seconds(self, presence: Array) -> Array:
        """How much evidence each row of `presence` is. One sample is never worth more than a second."""
        return presence.sum(axis=-1) / max(self.rate_hz, 1.0)

    def scaled(self, factors: Array) -> Moves:
        return replace(self, values=self.values * factors[:, None])

    def advanced(self, lags_s: Array) -> Moves:
        if not lags_s.any():
            return self
        shifts = lags_s * self.rate_hz
        presence = self.presence if self.complete else advance_rows(self.presence, shifts)
        return replace(self, values=centred(advance_rows(self.values, shifts), presence), presence=presence)

    def thinned(self) -> Moves:
        """At no more than twice `Constants.compare_hz`, by means over blocks of samples."""
        block = int(self.rate_hz / self.constants.compare_hz)
        if block < 2:
            return self
        starts = np.arange(0, self.samples, block)
        sizes = np.diff(starts, append=self.samples)
        values, presence = (np.add.reduceat(a, starts, axis=1) / sizes for a in (self.values, self.presence))
        return replace(self, values=values, presence=presence, rate_hz=self.rate_hz / block)

    def shares(self, weights: Array) -> Array:
        """Each rater's part in each sample. The columns sum to 1."""
        shares = (weights[:, None] + ABSENT) * (self.presence + ABSENT**2)
        return shares / shares.sum(axis=0)

    def others(self, weights: Array, *traces: Array) -> tuple[Array, ...]:
        """Where each rater has company; then, for each of `traces`, the weighted mean of that company."""
        # Without gaps one column stands for all samples, which halves the work.
        parts = weights[:, None] if self.complete else weights[:, None] * self.presence
        rest = parts.sum(axis=0) - parts
        company = rest > 1e-6 * weights.max()
        scale = company / np.where(company, rest, 1.0)
        weighted = (parts * trace for trace in traces)
        return self.presence * company, *((own.sum(axis=0) - own) * scale for own in weighted)

    def joined(self, weights: Array, start: Array, rounds: int = 10) -> Moves:
        """With each rater moved to the panel's level over the stretch that they rated.

        Someone who rated only the calm half of a clip is below the clip's level throughout. Stretches
        that no rater links keep the levels that they have in the trace `start`.
        """
        if self.complete:
            return self
        shares, shared = self.shares(weights), start
        for _ in range(rounds):
            values = self.values + mean_where(shared, self.presence)[:, None]
            shared = (shares * values).sum(axis=0)
        return replace(self, values=values - shared.mean())


def plain_moves(values: Array) -> Array:
    """The plain mean of a clip about its level, without gaps."""
    trace = np.nan_to_num(bridge(weighted_mean(values)))
    return trace - trace.mean()


def ratio(top: Any, bottom: Any, otherwise: float = 0.0) -> Array:
    """``top / bottom`` where `bottom` is positive. There is no epsilon, so no unit is too small."""
    positive = np.greater(bottom, 0)
    if positive.all():
        return np.divide(top, bottom)
    return np.where(positive, top / np.where(positive, bottom, 1.0), otherwise)


def dot(a: Array, b: Array) -> Array:
    """Sums of products along time."""
    return np.vecdot(a, b)


def mean_where(values: Array, presence: Array) -> Array:
    return dot(values, presence) / np.maximum(presence.sum(axis=-1), _TINY)


def centred(values: Array, presence: Array) -> Array:
    return values - mean_where(values, presence)[..., None]


@lru_cache(maxsize=16)
def _gaussian(width: float) -> Array:
    reach = int(3 * width + 0.5)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    return kernel / kernel.sum()


def _blur(values: Array, width: float) -> Array:
    kernel = _gaussian(width)
    reach = len(kernel) // 2
    # Rows are laid end to end with zeros between them, so that one convolution does them all.
    padded = np.zeros((len(values), values.shape[1] + 2 * reach))
    padded[:, : values.shape[1]] = values
    blurred = np.convolve(padded.ravel(), kernel)[reach : reach + padded.size]
    return blurred.reshape(padded.shape)[:, : values.shape[1]]
