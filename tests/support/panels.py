"""Simulated panels whose right verdict is known. Each array is (raters, samples) at 1 Hz."""

import numpy as np

import raterfuse as rf
from raterfuse.simulation.raters import wander
from raterfuse.timegrid import advance


def as_corpus(panels):
    return {f"clip{i}": rf.Ratings(values, rate_hz=1.0) for i, values in enumerate(panels)}


def wandering(rng, raters, samples, width_s):
    return np.array([wander(samples, width_s, rng) for _ in range(raters)]).reshape(raters, samples)


def likert_panel(rng, shared, width_s=8, samples=238):
    """Four raters, who see one trace with the weight `shared`, and each their own beside it."""
    traces = shared * wander(samples, width_s, rng) + 0.7 * wandering(rng, 4, samples, width_s)
    return np.rint(3 + traces).clip(1, 5)


def random_walks(rng):
    return rng.normal(size=(4, 238)).cumsum(axis=1)


def from_level_one(rng, shared=0.0):
    """Raters who take 5 to 15 s to leave the level at which a Likert tool starts."""
    return np.where(np.arange(120) < rng.integers(5, 16, (4, 1)), 1, likert_panel(rng, shared, 5, 120))


def drifting(rng):
    """Independent raters who all creep upwards, on a clip of any length."""
    samples = rng.integers(80, 240)
    return np.linspace(0, 2, samples) + wandering(rng, 4, samples, 5)


def camp_panel(rng, sizes, clips=1, random=0, samples=240):
    """Camps of these sizes, named a0, a1, b0 and so on, with lags up to 2 s. `random` raters start with x."""
    camps = np.repeat(np.arange(len(sizes)), sizes)
    names = [
        f"{letter}{i}"
        for letter, size in (*zip("abcd", sizes, strict=False), ("x", random))
        for i in range(size)
    ]
    lags, corpus = rng.uniform(0, 2, len(camps)), {}
    for index in range(clips):
        signals = wandering(rng, len(sizes), samples, 6)
        seen = np.array([advance(signals[camp], -lag) for camp, lag in zip(camps, lags, strict=True)])
        values = [*(seen + 0.6 * wandering(rng, len(camps), samples, 3)), *wandering(rng, random, samples, 6)]
        corpus[f"clip{index}"] = rf.Ratings(values, raters=names, rate_hz=1.0)
    return corpus
