"""A Wiener filter: each frequency of the blend is kept as far as the raters agree on it.

Disagreement among raters measures the noise in their mean, so the filter needs no truth.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from raterfuse.fusion.consensus.blend import Blend
from raterfuse.fusion.consensus.constants import Constants
from raterfuse.fusion.consensus.moves import Moves, ratio
from raterfuse.fusion.progress import counted
from raterfuse.ratings import Array

OCTAVES = np.arange(-9, 5.1, 0.25)  # log2 of the frequency of each band, in hertz
_SHARP_ROUNDS = 12
_KERNEL_S = 15.0  # further away than this, the filter smears nothing of note
_BATCH_SAMPLES = 500_000  # raters are transformed together, as far as memory allows


@dataclass(frozen=True, kw_only=True)
class Denoiser:
    kept: tuple[float, ...]  # the gain in each band of `OCTAVES`
    crowding: float  # the mean `Blend.crowding` at which those gains were measured
    reliability: float  # the share of the blends' variance that is not noise

    @classmethod
    def learn(cls, blends: Sequence[Blend], constants: Constants) -> Denoiser:
        power, noise, count = reduce(np.add, map(_spectra, counted(blends, "Measuring noise", "clip")))
        unreliable = min(1.0, float(ratio(noise.sum(), power.sum(), float(noise.any()))))
        low_pass = 1 / (1 + (2 * np.pi * 2**OCTAVES * constants.low_pass_s * unreliable) ** 2)
        prior = (1 - (1 - constants.low_pass_gain) * unreliable) * low_pass
        width = max(constants.pooled_octaves * unreliable, 0.01)
        near = np.exp(-0.5 * ((OCTAVES[:, None] - OCTAVES) / width) ** 2)
        power, noise, count = near @ power, near @ noise, near @ count
        # The standard error of a measured gain is in proportion to the noise.
        belief = ratio(count, count + constants.low_pass_weight * unreliable**2)
        kept = prior + belief * ((1 - ratio(noise, power, unreliable)).clip(0, 1) - prior)
        return cls(
            kept=tuple(kept.tolist()),
            crowding=float(np.concatenate([blend.crowding for blend in blends]).mean()),
            reliability=1 - unreliable,
        )

    def apply(self, blend: Blend, *, keep_sharp: bool = True) -> Array:
        """The blend, filtered. Its sharpest moves go round the filter, which would flatten and smear them."""
        trace = blend.trace
        if not blend.weights.any():
            return trace
        kept = np.interp(_octaves(blend), OCTAVES, self.kept)
        kept = kept / (kept + (1 - kept) * blend.crowding.mean() / self.crowding)  # fewer raters, more noise
        smooth, gain = _filtered(trace, kept), kept.max()
        if not (keep_sharp and gain > 0):
            return smooth
        sharp = _sharp_part(gain * trace - smooth, kept / gain, blend.even)
        return smooth + sharp - _filtered(sharp, kept / gain) if sharp.any() else smooth


def _sharp_part(lost: Array, gains: Array, moves: Moves) -> Array:
    """The peaks that stand far out in `lost`, which is what a filter with these `gains` removed."""
    starts = np.arange(0, len(lost), max(1, int(moves.rate_hz / moves.constants.compare_hz)))
    sizes = np.diff(starts, append=len(lost))
    left = coarse = np.add.reduceat(lost, starts) / sizes
    limit = moves.constants.sharp_deviations**2 * np.mean(coarse**2)
    if not (coarse**2 > limit).any():
        return np.zeros(len(lost))
    # Setting a part aside makes the filter lose more at that place, so the part grows over the rounds.
    kernel = _kernel(gains[: len(coarse) + 1], round(_KERNEL_S * moves.rate_hz / sizes[0]))
    mirrored = np.pad(np.arange(len(coarse)), len(kernel) // 2, "symmetric")
    for _ in range(_SHARP_ROUNDS):
        sharp = left - limit * left / np.maximum(left * left, limit)
        left = coarse + np.convolve(sharp[mirrored], kernel, "valid")
    return np.interp(np.arange(len(lost)), starts + (sizes - 1) / 2, sharp)


def _kernel(gains: Array, reach: int) -> Array:
    """The filter with these `gains` in the time domain, as far as `reach` samples to each side."""
    half = np.fft.irfft(gains)[: min(reach + 1, len(gains) - 1)]
    return np.concatenate([half[:0:-1], half])


def _filtered(trace: Array, gains: Array) -> Array:
    return np.fft.irfft(_spectrum(trace) * gains)[: len(trace)]


def _spectra(blend: Blend) -> Array:
    """(3, bands): the power of the blend, that of the noise in it, and the number of coefficients."""
    crowding = blend.crowding
    # Scaled so that the squares add up to an unbiased estimate of the variance of the weighted mean.
    scale = np.sqrt(blend.shares * crowding / np.maximum(1 - crowding, 0.01))
    errors = (blend.even.values - blend.trace) * scale
    step = max(1, _BATCH_SAMPLES // len(blend.trace))
    noise = sum(_power(errors[row : row + step]).sum(axis=0) for row in range(0, len(errors), step))
    power = _power(blend.trace)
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


def _power(traces: Array) -> Array:
    spectrum = _spectrum(traces)
    return spectrum.real**2 + spectrum.imag**2


def _spectrum(trace: Array) -> Array:
    """Of the trace followed by its mirror image, so that its end does not wrap round to its start."""
    return np.fft.rfft(np.concatenate([trace, trace[..., ::-1]], axis=-1))  # type: ignore[return-value]


def _octaves(blend: Blend) -> Array:
    samples = blend.even.samples
    return np.log2(np.arange(samples + 1).clip(0.5) * blend.even.rate_hz / (2 * samples))
