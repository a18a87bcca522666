"""The features of what was rated, as the methods that use them need them."""

from collections.abc import Mapping

import numpy as np

from raterfuse.errors import InputError, require
from raterfuse.fusion.mean import weighted_mean
from raterfuse.ratings import Array, Ratings
from raterfuse.timegrid import onto

_RIDGE = 1e-3  # of a feature's variance: eGeMAPS has features that nearly repeat each other


def features_of(clip: Ratings, name: str, channels: int | None = None) -> Array:
    """(channels, samples) on the clock of `clip`, with NaN where nothing was measured."""
    if clip.stimulus is None:
        raise InputError(
            f"Clip {name!r} has no stimulus features, which this method needs. "
            "Give audio or features, or use a method that needs only ratings, such as consensus."
        )
    found = len(clip.stimulus.values)
    require(channels in (None, found), f"Clip {name!r} has {found} features, but others have {channels}.")
    return onto(clip.stimulus, clip)


def features_of_all(clips: Mapping[str, Ratings]) -> list[Array]:
    features: list[Array] = []
    for name, clip in clips.items():
        features.append(features_of(clip, name, len(features[0]) if features else None))
    measured = any(not np.isnan(block).all() for block in features)
    require(measured, "The stimulus features cover none of the rated time. Check that both start at 0 s.")
    return features


def centred(values: Array, means: Array | None = None) -> Array:
    """Each row less its mean, with 0 in the gaps and wherever only rounding is left."""
    moves = values - (weighted_mean(values.T) if means is None else means)[:, None]
    return np.where(np.abs(moves) > 1e-12 * np.abs(values), moves, 0.0)


def regress(gram: Array, moments: Array) -> Array:
    """Least-squares coefficients from ``X X'`` and ``X y``, whatever the features' units."""
    sizes = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1.0))
    correlations = gram / np.outer(sizes, sizes) + _RIDGE * np.eye(len(gram))
    return (np.linalg.solve(correlations, (moments.T / sizes).T).T / sizes).T
