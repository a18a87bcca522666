"""Triplet embedding (Booth et al.; Mundnich et al.): only which moments are nearer to which is believed."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from raterfuse.errors import require
from raterfuse.fusion.comparisons.answers import margins
from raterfuse.fusion.mean import weighted_mean
from raterfuse.fusion.method import PerClip, gold_of
from raterfuse.fusion.units import at_rate, back_on, like
from raterfuse.metrics import is_flat
from raterfuse.ratings import Array, Comparisons, Gold, Ratings
from raterfuse.timegrid import bridge

_MOST_HZ = 4.0
_SOFTNESS = 0.25  # a margin, in standard deviations, that is taken to win about three votes in four
_PULL = 0.5  # towards the mean: votes alone fix neither a lone extreme nor a moment that few rated
_ROUNDS = 12
_MOST_TRIPLETS = 5_000_000  # of one clip: about 0.5 GB


@dataclass(frozen=True, kw_only=True)
class Triplet(PerClip):
    """Embeds the raters' majority votes in one dimension, then any `Ratings.comparisons` on top of them."""

    source = "Booth, Mundnich and Narayanan (2018). Fusing annotations with majority vote triplet embeddings."

    triplets: int = 100  # drawn for each distinct moment
    seed: int = 0

    def validate(self) -> None:
        require(1 <= self.triplets <= 1000, f"triplets is {self.triplets}; give 1 to 1000.")
        require(self.seed >= 0, f"seed is {self.seed}; give 0 or more.")

    def fuse(self, clip: Ratings) -> Gold:
        gold = self._voted(clip)
        if clip.comparisons is None or not clip.comparisons.count:
            return gold
        from raterfuse.fusion.comparisons.correct import correct_levels

        if is_flat(gold.values[~np.isnan(gold.values)]):
            return _compared(clip, gold, clip.comparisons)
        return correct_levels(gold, clip.comparisons, clip.scale)

    def _voted(self, clip: Ratings) -> Gold:
        slow = at_rate(clip, min(clip.rate_hz, _MOST_HZ))
        rated = slow.rated.any(axis=0)
        # Rows in the order of their names, and equal moments as one point: a held level stays level.
        values = slow.values[np.argsort(slow.raters)][:, rated]
        _, first, point = np.unique(
            np.nan_to_num(values, nan=np.inf), axis=1, return_index=True, return_inverse=True
        )
        mean = weighted_mean(values)
        if len(first) < 3 or is_flat(mean):
            return gold_of(clip, weighted_mean(clip.values))
        rng = np.random.default_rng(self.seed)
        # Shuffled copies of all points, so that each is in equally many triplets.
        copies = max(1, min(self.triplets, _MOST_TRIPLETS // len(first)))
        drawn = rng.permuted(np.tile(np.arange(len(first)), (3, copies, 1)), axis=2).reshape(3, -1)
        places = _embed(_majority(values[:, first], drawn), (mean[first] - mean.mean()) / mean.std())
        trace = np.full(slow.samples, np.nan)
        trace[rated] = like(places[point], mean)
        return gold_of(clip, back_on(clip, bridge(trace), slow.rate_hz))


def _majority(points: Array, drawn: NDArray[np.intp]) -> NDArray[np.intp]:
    """Rows of reference, nearer and farther, for the triplets on which the raters' votes are not tied."""
    votes = np.zeros(drawn.shape[1], dtype=np.intp)
    tie = 1e-9 * (np.nanmax(points) - np.nanmin(points))
    for trace in points:
        reference, one, other = trace[drawn]
        margin = np.abs(other - reference) - np.abs(one - reference)
        votes += (margin > tie).view(np.int8) - (margin < -tie).view(np.int8)
    return np.where(votes > 0, drawn, drawn[[0, 2, 1]])[:, votes != 0]


def _embed(triplets: NDArray[np.intp], start: Array) -> Array:
    """Places on a line that minimize the logistic loss of the margins, by Newton's method on each place."""
    places, rows = start, triplets.ravel()
    for _ in range(_ROUNDS):
        reference, nearer, farther = (places / (2 * _SOFTNESS)).astype(np.float32).take(triplets)
        margin, near, far = margins(reference, nearer, farther)
        bend = np.tanh(margin)
        slopes = np.stack([-near - far, near, far])
        pulls = np.bincount(rows, (slopes * (1 - bend)).ravel(), len(start)) / (2 * _SOFTNESS)
        curvature = np.bincount(rows, (slopes**2 * (1 - bend**2)).ravel(), len(start)) / (2 * _SOFTNESS) ** 2
        places = places + (0.7 * (pulls - _PULL * (places - start)) / (curvature + _PULL)).clip(
            -_SOFTNESS, _SOFTNESS
        )
        places = like(places, start)  # left free, the places would spread for ever
    return places


def _compared(clip: Ratings, gold: Gold, answers: Comparisons) -> Gold:
    from raterfuse.fusion.comparisons.correct import embed

    shape = embed(gold, answers)
    low, high = clip.scale or (0.0, 1.0)
    note = (
        f"The trace rests on {answers.count} comparisons alone, which cannot tell high from low: "
        f"it may be upside down. It is stretched from {low:g} to {high:g}."
    )
    values = low + (high - low) * (shape - shape.min()) / (np.ptp(shape) or 1.0)
    return replace(gold, values=values, unused_comparisons=False, notes=(note,))


METHOD = Triplet
