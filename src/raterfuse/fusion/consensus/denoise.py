"""A Wiener filter: each frequency of the blend is kept as far as the raters agree on it.

Disagreement among raters measures the noise in their mean, so the filter needs no truth. It draws a clip
towards the course that all clips share, such as the climb from where the slider starts.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from raterfuse.fusion.consensus.blend import Blend
from raterfuse.fusion.consensus.moves import STUDY_HZ, ratio
from raterfuse.fusion.progress import counted
from raterfuse.ratings import Array

OCTAVES = np.arange(-9, 5.1, 0.25)  # log2 of the frequency of each band, in hertz
WIDTH = 2.0  # octaves over which bands are pooled where raters do not agree at all; none where they do
PRIOR_S = 4.0  # the prior is a low-pass filter, with this time constant for raters who do not agree at all
PRIOR_GAIN = 0.5  # and this gain
PRIOR_WEIGHT = 300.0  # and the weight of this many Fourier coefficients in a band
PRIOR_CLIPS = 3.0  # the shared course starts from this many clips in which nothing happens


@dataclass(frozen=True, kw_only=True)
class Denoiser:
    kept: tuple[float, ...]  # the gain in each band of `OCTAVES`...
    crowding: float  # ...for a blend of one over this many raters
    reliability: float  # the share of the blends' variance that is not noise
    course: tuple[float, ...]  # what the clips have in common, from their first sample on
    course_hz: float

    @classmethod
    def learn(cls, blends: Sequence[Blend]) -> Denoiser:
        course_hz = min(STUDY_HZ, max(blend.even.rate_hz for blend in blends))
        course = _shared_course(blends, course_hz)
        each = (
            _spectra(b, _course_in(b, course, course_hz)) for b in counted(blends, "Measuring noise", "clip")
        )
        power, noise, count = reduce(np.add, each)
        unreliable = min(1.0, float(ratio(noise.sum(), power.sum(), float(noise.any()))))
        low_pass = 1 / (1 + (2 * np.pi * 2**OCTAVES * PRIOR_S * unreliable) ** 2)
        prior = (1 - (1 - PRIOR_GAIN) * unreliable) * low_pass
        near = np.exp(-0.5 * ((OCTAVES[:, None] - OCTAVES) / max(WIDTH * unreliable, 0.01)) ** 2)
        power, noise, count = near @ power, near @ noise, near @ count
        # The standard error of a measured gain is in proportion to the noise.
        belief = ratio(count, count + PRIOR_WEIGHT * unreliable**2)
        kept = prior + belief * ((1 - ratio(noise, power, unreliable)).clip(0, 1) - prior)
        return cls(
            kept=tuple(kept.tolist()),
            crowding=float(np.concatenate([blend.crowding for blend in blends]).mean()),
            reliability=1 - unreliable,
            course=tuple(course.tolist()),
            course_hz=course_hz,
        )

    def apply(self, blend: Blend) -> Array:
        if not blend.weights.any():
            return blend.trace
        course = _course_in(blend, np.array(self.course), self.course_hz)
        kept = np.interp(_octaves(blend), OCTAVES, self.kept)
        kept = kept / (kept + (1 - kept) * blend.crowding.mean() / self.crowding)  # fewer raters, more noise
        return np.fft.irfft(_spectrum(blend.trace - course) * kept)[: len(course)] + course


def _shared_course(blends: Sequence[Blend], rate_hz: float) -> Array:
    """The mean of the blends, scaled by how well it predicts a clip that was left out of it."""
    if len(blends) < 2:
        return np.zeros(0)
    traces = [
        _at(b.trace, b.even.rate_hz, rate_hz, b.even.samples * rate_hz / b.even.rate_hz) for b in blends
    ]
    lengths = sorted(map(len, traces))
    total, count = np.zeros((2, lengths[-1]))
    for trace in traces:
        total[: len(trace)] += trace
        count[: len(trace)] += 1
    product = square = 0.0
    for trace in traces:
        rest = (total[: len(trace)] - trace) / (count[: len(trace)] - 1 + PRIOR_CLIPS)
        rest -= rest.mean()
        product, square = product + float(rest @ trace), square + float(rest @ rest)
    slope = min(1.0, float(ratio(product, square)))
    return (slope * total / (count + PRIOR_CLIPS))[: lengths[-2] if slope > 0 else 0]


def _course_in(blend: Blend, course: Array, course_hz: float) -> Array:
    if not len(course):
        return np.zeros(blend.even.samples)
    trace = _at(course, course_hz, blend.even.rate_hz, blend.even.samples)
    return trace - trace.mean()


def _at(trace: Array, from_hz: float, to_hz: float, samples: float) -> Array:
    middles = (np.arange(max(1, round(samples))) + 0.5) / to_hz
    return np.interp(middles, (np.arange(len(trace)) + 0.5) / from_hz, trace)


def _spectra(blend: Blend, course: Array) -> Array:
    """(3, bands): the power of the blend, that of the noise in it, and the number of coefficients."""
    crowding = blend.crowding
    # Scaled so that the squares add up to an unbiased estimate of the variance of the weighted mean.
    scale = np.sqrt(blend.shares * crowding / np.maximum(1 - crowding, 0.01))
    noise = sum(np.abs(_spectrum(row)) ** 2 for row in (blend.even.values - blend.trace) * scale)
    power = np.abs(_spectrum(blend.trace - course)) ** 2
    per_hertz = 1 / (blend.even.samples * blend.even.rate_hz)
    place = np.interp(_octaves(blend)[1:-1], OCTAVES, np.arange(len(OCTAVES)))
    band = np.minimum(place.astype(np.intp), len(OCTAVES) - 2)
    upper = place - band
    return np.array(
        [
            np.bincount(band, part * (1 - upper), len(OCTAVES))
            + np.bincount(band + 1, part * upper, len(OCTAVES))
            for part in (power[1:-1] * per_hertz, np.asarray(noise)[1:-1] * per_hertz, 1.0)
        ]
    )


def _spectrum(trace: Array) -> Array:
    """Of the trace followed by its mirror image, so that its end does not wrap round to its start."""
    return np.fft.rfft(np.concatenate([trace, trace[::-1]]))  # type: ignore[return-value]


def _octaves(blend: Blend) -> Array:
    samples = blend.even.samples
    return np.log2(np.arange(samples + 1).clip(0.5) * blend.even.rate_hz / (2 * samples))
