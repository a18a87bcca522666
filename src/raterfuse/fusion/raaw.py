"""Rater-aligned annotation weighting: generalized canonical time warping, then MuSe's EWE.

A warp takes the share of the clip that has passed, from 0 to 1, to the share at which a rater is read.
"""

from dataclasses import dataclass, replace

import numpy as np

from raterfuse.errors import require
from raterfuse.fusion.ewe import EWE
from raterfuse.fusion.mean import WeightedMean, weighted_mean
from raterfuse.fusion.simplex import on_simplex
from raterfuse.fusion.units import at_rate, moves
from raterfuse.ratings import Array, Ratings
from raterfuse.timegrid import bridge

_EXPONENTS = np.logspace(-0.5, 0.5, 5)
_CENTERS = np.linspace(-1, 1, 5)
_UNIFORM = 2  # the curve whose exponent is 1
_MOST_SAMPLES = 1024  # that ten smooth curves are fitted on; more would only add noise to the slopes
_STEP_SIZES = (1.0, 0.5, 0.25, 0.1)


@dataclass(frozen=True, kw_only=True)
class RAAW(WeightedMean):
    source = (
        "Stappen et al. (2021). MuSe-Toolbox: The multimodal sentiment analysis continuous annotation "
        "fusion and discrete class transformation toolbox."
    )

    max_iter: int = 10

    def validate(self) -> None:
        require(self.max_iter >= 1, f"max_iter is {self.max_iter}; give 1 or more.")

    def weights(self, values: Array) -> Array:
        return EWE(definition="muse").weights(values)

    def aligned(self, clip: Ratings) -> Ratings:
        """The raters' traces, warped onto the clock of the median rater."""
        coarse = at_rate(clip, min(clip.rate_hz, _MOST_SAMPLES / clip.duration_s)).values
        moving = moves(coarse)
        if moving.sum() < 2:
            return clip
        index = np.arange(clip.samples)
        warps = self._mixes(coarse[moving]) @ _curves(clip.samples) * index[-1]
        # A warp that all raters share costs nothing, and would take the result off the clip's clock.
        clock = np.append(np.median(warps, axis=0), clip.samples)
        values = clip.values.copy()
        for row, warp in zip(np.flatnonzero(moving), warps, strict=True):
            values[row] = np.interp(
                np.interp(index, clock, np.append(warp, clip.samples)), index, values[row]
            )
        # A warp can move a gap onto a moment that only this rater covered.
        return replace(clip, values=np.where(np.isnan(values).all(axis=0), clip.values, values))

    def _mixes(self, values: Array) -> Array:
        """Each rater's share of each curve. The shares are 0 or more, and sum to 1 at most."""
        traces = np.array([bridge(trace) for trace in values - weighted_mean(values.T)[:, None]])
        # Level, slope and presence, which are read together at each warped time.
        layers = np.stack([traces, np.gradient(traces, axis=1), ~np.isnan(values)])
        curves = _curves(values.shape[1]) * (values.shape[1] - 1)
        mixes = np.zeros((len(values), len(curves)))
        mixes[:, _UNIFORM] = 1
        for _ in range(self.max_iter):
            units, slopes = _read(layers, mixes @ curves)
            # In one dimension, multi-set CCA is the first eigenvector of the raters' correlations.
            gains = np.linalg.eigh(units @ units.T)[1][:, -1:]
            target = (gains * units).mean(axis=0)
            steps = _gauss_newton(gains * slopes, target - gains * units, curves, mixes) - mixes
            best, start = gains[:, 0] * (units @ target), mixes
            for size in _STEP_SIZES:
                match = gains[:, 0] * (_read(layers, (start + size * steps) @ curves)[0] @ target)
                better = match > best + 1e-9 / len(values)
                best, mixes = (
                    np.where(better, match, best),
                    np.where(better[:, None], start + size * steps, mixes),
                )
            if np.array_equal(start, mixes):
                break
        return mixes


def _curves(samples: int) -> Array:
    """Five powers and five tanh curves, each rising from 0 to 1."""
    share = np.linspace(0, 1, samples)
    bends = np.tanh(6 * share - 3 - _CENTERS[:, None])
    bends -= bends[:, :1].copy()
    return np.vstack([share ** _EXPONENTS[:, None], bends / bends[:, -1:]])


def _read(layers: Array, warps: Array) -> tuple[Array, Array]:
    """The warped traces, centred and of length 1, and their slopes in the same units. A gap is 0."""
    _, raters, samples = layers.shape
    below = np.minimum(warps.astype(np.intp), samples - 2)
    flat, where = layers.reshape(len(layers), -1), below + samples * np.arange(raters)[:, None]
    low, high = flat.take(where, axis=1), flat.take(where + 1, axis=1)
    levels, slopes, present = low + (warps - below) * (high - low)
    means = np.vecdot(levels, present) / np.maximum(present.sum(axis=1), 1e-9)
    units = (levels - means[:, None]) * present
    lengths = np.linalg.norm(units, axis=1, keepdims=True)
    lengths[lengths <= 1e-9 * np.abs(layers[0]).max(axis=1, keepdims=True)] = np.inf
    return units / lengths, slopes * present / lengths


def _gauss_newton(slopes: Array, errors: Array, curves: Array, mixes: Array) -> Array:
    """For each rater, the mix within the constraints that best removes `errors` to first order."""
    result = mixes.copy()
    for row, (slope, error, mix) in enumerate(zip(slopes, errors, mixes, strict=True)):
        jacobian = np.vstack([curves * slope, np.zeros(len(slope))])  # the last share is the unused one
        start = np.append(mix, 1 - mix.sum())
        result[row] = on_simplex(jacobian @ jacobian.T, jacobian @ error, start)[:-1]
    return result


METHOD = RAAW
