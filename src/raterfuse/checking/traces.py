"""Traces in one unit, so that a rater with a large gain does not speak for the others."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from raterfuse.fusion.mean import weighted_mean
from raterfuse.ratings import Array, Corpus, Ratings


def is_flat(clip: Ratings) -> NDArray[np.bool_]:
    """Who rated the clip, but never moved."""
    return np.fmin.reduce(clip.values, axis=1) == np.fmax.reduce(clip.values, axis=1)


def centred(values: Array) -> Array:
    """Each row less its mean. A flat row is exactly 0."""
    values = values - np.fmin.reduce(values, axis=1, keepdims=True)
    return values - weighted_mean(values.T)[:, None]


def in_one_unit(corpus: Corpus) -> Iterator[Array]:
    """Each clip's values, in standard deviations that the rater would have on a usual clip. Flat is NaN.

    A rater's gain is measured against the others on the same clips, since some clips move more than others.
    """
    own, typical = defaultdict[str, float](float), defaultdict[str, float](float)
    variances = []
    for clip in corpus.values():
        counts = clip.rated.sum(axis=1)
        squares = np.nansum(centred(clip.values) ** 2, axis=1)
        if np.count_nonzero(squares) > 1:
            variances.append(np.mean(squares[squares > 0] / counts[squares > 0]))
            for name, total, count in zip(clip.raters, squares.tolist(), counts.tolist(), strict=True):
                own[name] += total
                typical[name] += count * variances[-1]
    usual = np.mean(variances) if variances else 1.0
    for clip in corpus.values():
        sizes = np.array([own[name] / typical[name] if own[name] else 1.0 for name in clip.raters])
        yield clip.values / np.where(is_flat(clip), np.nan, np.sqrt(usual * sizes))[:, None]


def mean_of_others(moves: Array) -> Array:
    """For each rater and sample, the mean of everyone else; NaN where there is nobody."""
    counted, known = ~np.isnan(moves), np.nan_to_num(moves)
    rest = counted.sum(axis=0) - counted
    return (known.sum(axis=0) - known) / np.where(rest > 0, rest, np.nan)
