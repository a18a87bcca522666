"""Intervals from a block bootstrap. Neighbouring samples are alike, so runs of them stay together."""

import numpy as np

from raterfuse.agreement.statistic import Statistic, batches
from raterfuse.ratings import Array

BLOCKS = 8  # few and long, so that a block outlasts the raters' memory


def resampled(statistic: Statistic, weights: Array) -> Array:
    """Errors of the statistic, as (names, draws), from `block_weights`. NaN if the clip is too short."""
    (raters, samples), (draws, count) = statistic.traces.shape, weights.shape
    if samples < BLOCKS:
        return np.full((len(statistic.names), draws), np.nan)
    edges = np.arange(count + 1) * samples // count
    spans = map(slice, edges[:-1], edges[1:])
    blocks = [statistic.sums(statistic.traces[:, span], span) for span in spans]
    sums = [np.array(part, dtype=np.float64) for part in zip(*blocks, strict=True)]
    results = [
        statistic.of(tuple(np.tensordot(weights[batch], part, 1) for part in sums))
        for batch in batches(draws, raters * raters)
    ]
    whole = statistic.of(tuple(part.sum(axis=0) for part in sums))
    return _widened(np.concatenate(results, axis=1) - whole[:, None], count)


def resampled_mean(values: Array, draws: int, rng: np.random.Generator) -> Array:
    """Errors of the mean of independent `values`, such as one for each clip."""
    return _widened(
        block_weights(len(values), draws, rng) @ values / len(values) - values.mean(), len(values)
    )


def quantile(draws: Array, share: float) -> float:
    """A quantile of the draws that are defined.

    >>> quantile(np.array([0.0, 4.0, np.nan]), 0.25)
    1.0
    """
    # Not np.nanquantile, which takes ten times as long, and is wanted three times for each clip.
    ordered = np.sort(draws[np.isfinite(draws)])
    if not ordered.size:
        return np.nan
    return float(np.interp(share * (len(ordered) - 1), np.arange(len(ordered)), ordered))


def p_value(value: float, by_chance: Array) -> float:
    """The share of draws that reach `value`, which counts as one of them.

    >>> p_value(0.9, np.array([0.1, 0.2, 0.3]))
    0.25
    """
    return (
        np.nan if np.isnan(value) else float(1 + (~(by_chance < value - 1e-9)).sum()) / (1 + len(by_chance))
    )


def block_weights(blocks: int, draws: int, rng: np.random.Generator) -> Array:
    """(draws, blocks): how often each resample holds each block."""
    return rng.multinomial(blocks, np.full(blocks, 1 / blocks), draws).astype(np.float64)


def _widened(errors: Array, blocks: int) -> Array:
    """A bootstrap of few blocks is too narrow. This widens it as Student's t widens the normal interval."""
    from scipy.special import ndtri, stdtrit

    return errors * np.sqrt(blocks / (blocks - 1)) * stdtrit(blocks - 1, 0.975) / ndtri(0.975)
