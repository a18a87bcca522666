"""Classes of segments by k-means. A segment is a row of features; one with NaN gets no class."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from raterfuse.errors import require
from raterfuse.ratings import Array
from raterfuse.segments.cutting import Description

NO_CLASS = -1
MOST_CLASSES = 50

_TRIED = range(3, 7)  # two classes nearly always have the best silhouette, and say only "low or high"
_SILHOUETTE_SEGMENTS = 2000  # its cost grows with the square

Labels = NDArray[np.intp]


def features_of(descriptions: Iterable[Description]) -> Array:
    """Level, spread and trend. All are in the scale's units, so none is rescaled and no noise is blown up."""
    return np.vstack([np.column_stack([each.mean, each.sd, each.change]) for each in descriptions])


def distinct(features: Array) -> int:
    """The most classes that these segments can fill."""
    return len(np.unique(_rated(features).round(9), axis=0))


def fit_centres(features: Array, classes: int | None, seed: int) -> Array:
    """The centre of each class, lowest level first. With no number of `classes`, the silhouette chooses."""
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    features, most = _rated(features), distinct(features)
    require(
        most >= (classes or 2),
        f"The training clips have {most} different segments, too few for {classes or 2} classes. "
        "Cut more finely with segments.every_s=SECONDS, or lower segments.classes.",
    )
    counts = [classes] if classes else [n for n in _TRIED if n <= most and n < len(features)] or [2]
    models = [KMeans(count, n_init=10, random_state=seed).fit(features) for count in counts]
    if len(models) > 1:
        size = min(len(features), _SILHOUETTE_SEGMENTS)
        models.sort(key=lambda m: -silhouette_score(features, m.labels_, sample_size=size, random_state=seed))
    centres = models[0].cluster_centers_
    return centres[np.argsort(centres[:, 0])]


def classify(features: Array, centres: Array) -> Labels:
    """The nearest centre of each segment."""
    distances = np.linalg.norm(features[:, None] - centres, axis=2)
    return np.where(np.isnan(features[:, 0]), NO_CLASS, distances.argmin(axis=1))


def matched(centres: Array, to: Array) -> Array:
    """`centres` in the order that puts each nearest to its counterpart in `to`."""
    from scipy.optimize import linear_sum_assignment

    _, order = linear_sum_assignment(((to[:, None] - centres) ** 2).sum(axis=2))
    return centres[order]


def _rated(features: Array) -> Array:
    return features[~np.isnan(features[:, 0])]
