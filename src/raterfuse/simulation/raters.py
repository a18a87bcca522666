"""Simulated raters with known faults, for the demo, the tests and the benchmarks."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from raterfuse.ratings import Array, Ratings
from raterfuse.timegrid import advance

LIKERT = (1.0, 5.0)


@dataclass(frozen=True, kw_only=True)
class SimulatedRater:
    """Gives ``3 + bias + gain * (truth[t - lag_s] - 3) + noise + drift``, kept within 1 to 5."""

    lag_s: float = 0.0
    gain: float = 1.0
    bias: float = 0.0
    noise: float = 0.3  # standard deviation of errors that last a few seconds
    drift: float = 0.0  # standard deviation of errors that last about a minute
    likert: bool = True  # whole numbers only

    def rate(self, truth: Array, rate_hz: float, rng: np.random.Generator) -> Array:
        middle = np.mean(LIKERT)
        seen = middle + self.bias + self.gain * (advance(truth, -self.lag_s * rate_hz) - middle)
        seen += self.noise * wander(len(truth), 1.0 * rate_hz, rng)
        seen += self.drift * wander(len(truth), 20.0 * rate_hz, rng)
        return np.clip(np.rint(seen) if self.likert else seen, *LIKERT)


PANEL = {
    "sim1": SimulatedRater(lag_s=1.0, gain=1.0, bias=-0.5, noise=0.25, drift=0.1),
    "sim2": SimulatedRater(lag_s=2.0, gain=1.2, bias=0.2, noise=0.35, drift=0.2),
    "sim3": SimulatedRater(lag_s=3.0, gain=0.8, bias=0.4, noise=0.5, drift=0.2),
    "sim4": SimulatedRater(lag_s=4.0, gain=0.9, bias=-0.1, noise=0.7, drift=0.3),
}


def wander(samples: int, width: float, rng: np.random.Generator) -> Array:
    """Noise of unit variance, smoothed by a Gaussian whose standard deviation is `width` samples."""
    reach = int(np.ceil(4 * width))
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    return np.convolve(rng.standard_normal(samples + 2 * reach), kernel / np.linalg.norm(kernel), "valid")


def hidden_trace(samples: int, rate_hz: float, rng: np.random.Generator) -> Array:
    """A stress-like truth on 1 to 5: slow moods with quicker episodes on top."""
    moods, episodes = wander(samples, 12.0 * rate_hz, rng), wander(samples, 2.5 * rate_hz, rng)
    return np.clip(2.8 + 0.6 * moods + 0.6 * episodes, *LIKERT)


def rate_clip(
    truth: Array, rate_hz: float, rng: np.random.Generator, raters: Mapping[str, SimulatedRater] = PANEL
) -> Ratings:
    values = np.array([rater.rate(truth, rate_hz, rng) for rater in raters.values()])
    return Ratings(values, raters=tuple(raters), rate_hz=rate_hz, scale=LIKERT)


def simulate(
    clips: int,
    duration_s: float,
    *,
    rate_hz: float = 1.0,
    raters: Mapping[str, SimulatedRater] = PANEL,
    seed: int = 0,
) -> tuple[dict[str, Ratings], dict[str, Array]]:
    """A corpus and its truth. Where there are several clips, they last `duration_s` give or take half."""
    rng = np.random.default_rng(seed)
    lengths = duration_s * rate_hz * (rng.uniform(0.5, 1.5, clips) if clips > 1 else np.ones(1))
    truth = {f"clip{i + 1:02}": hidden_trace(max(1, round(n)), rate_hz, rng) for i, n in enumerate(lengths)}
    return {name: rate_clip(trace, rate_hz, rng, raters) for name, trace in truth.items()}, truth
