"""From gold standards to a table of segments with classes, and how far those depend on who rated."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from raterfuse.errors import require
from raterfuse.fusion.method import Fit
from raterfuse.fusion.progress import counted
from raterfuse.messages import some
from raterfuse.ratings import Array, Corpus, Gold, Ratings
from raterfuse.segments import classes
from raterfuse.segments.classes import Labels
from raterfuse.segments.cutting import cut_at_changes, cut_evenly, describe
from raterfuse.settings import Settings
from raterfuse.threads import one_thread

if TYPE_CHECKING:
    import pandas as pd

MOST_DRAWS = 1000


@dataclass(frozen=True, kw_only=True)
class Segments:
    table: pd.DataFrame  # a row a segment: clip, start, end, class, stability, and its description
    classes: pd.DataFrame  # a row a class, from the training clips alone
    stability: float  # the adjusted Rand index with the classes from half of the raters; NaN without halves

    @property
    def stability_note(self) -> str:
        if np.isnan(self.stability):
            return "The stability of the classes was not measured."
        return (
            "Classes from a random half of the raters match these with an adjusted Rand index of "
            f"{self.stability:.2f} (1 is the same classes, 0 is chance)."
        )


@dataclass(frozen=True, kw_only=True)
class Segmenting(Settings):
    """The settings ``segments.*`` of ``raterfuse fuse``."""

    file: Path | None = None  # a table of clip, start and end; without it or `every_s`, cut at changes
    every_s: float | None = None
    shortest_s: float = 5.0
    step: float = 0.5  # that parts two shortest segments, in standard deviations of the training gold
    classes: int | None = None  # None: 3 to 6, by the silhouette
    draws: int = 20  # random halves of the raters
    seed: int = 0

    def validate(self) -> None:
        for name in ("every_s", "shortest_s", "step"):
            value = getattr(self, name)
            require(value is None or value > 0, f"segments.{name} is {value}; give a positive number.")
        at_changes = (self.shortest_s, self.step) != (Segmenting.shortest_s, Segmenting.step)
        require(
            sum(map(bool, (self.file, self.every_s, at_changes))) <= 1,
            "Cut in one way: by segments.file, by segments.every_s, or at changes (shortest_s and step).",
        )
        most = classes.MOST_CLASSES
        require(self.classes is None or 2 <= self.classes <= most, f"segments.classes must be 2 to {most}.")
        require(0 <= self.draws <= MOST_DRAWS, f"segments.draws must be 0 to {MOST_DRAWS}.")
        require(0 <= self.seed < 2**32, "segments.seed must be 0 to 4294967295.")

    @property
    def in_words(self) -> str:
        """Where the cuts are made."""
        if self.file:
            return "at given times"
        if self.every_s:
            return f"every {self.every_s:g} s"
        return f"where the gold standard changes (shortest_s={self.shortest_s:g}, step={self.step:g})"

    def run(
        self,
        corpus: Corpus,
        fit: Fit,
        golds: Mapping[str, Gold],
        training: Collection[str],
        bounds: Mapping[str, Array] | None = None,
    ) -> Segments:
        """Cut `golds`, at `bounds` if they are given, and learn classes from the `training` clips."""
        import pandas as pd
        import sklearn.cluster  # noqa: F401  (loaded now, so that the limit on threads reaches it)

        bounds = self._cut(golds, training) if bounds is None else _checked(bounds, golds)
        described = {clip: describe(golds[clip], cuts) for clip, cuts in bounds.items()}
        clips = np.repeat(np.array(list(bounds), object), [len(cuts) for cuts in bounds.values()])
        chosen = set(training)
        trains = np.array([clip in chosen for clip in clips], bool)
        features = classes.features_of(described.values())
        with one_thread():
            centres = classes.fit_centres(features[trains], self.classes, self.seed)
            again = self._labels_of_halves(corpus, fit, bounds, trains, centres)
        labels = classes.classify(features, centres)
        again[:, [len(corpus[clip].raters) < 2 for clip in clips]] = classes.NO_CLASS
        with np.errstate(invalid="ignore"):
            counted_in = again != classes.NO_CLASS
            kept = ((again == labels) & counted_in).sum(axis=0) / counted_in.sum(axis=0)
        start, end = np.vstack(list(bounds.values())).round(9).T
        table = pd.DataFrame(
            {"clip": clips, "start": start, "end": end, "class": labels + 1, "stability": kept}
        )
        columns = zip(*described.values(), strict=True)
        table[list(next(iter(described.values()))._fields)] = np.column_stack(
            list(map(np.concatenate, columns))
        )
        by_class = table[trains & (labels != classes.NO_CLASS)].groupby("class")
        overview = by_class[["mean", "sd", "change", "stability"]].mean()
        overview.insert(0, "segments", by_class.size())
        return Segments(
            table=table[labels != classes.NO_CLASS].reset_index(drop=True),
            classes=overview.reset_index(),
            stability=_mean_rand_index(labels[trains], again[:, trains]),
        )

    def _cut(self, golds: Mapping[str, Gold], training: Collection[str]) -> dict[str, Array]:
        if self.every_s:
            sample_s = max(1 / gold.rate_hz for gold in golds.values())
            require(
                self.every_s >= sample_s, f"segments.every_s is under one sample, which lasts {sample_s:g} s."
            )
            return {clip: cut_evenly(gold, self.every_s) for clip, gold in golds.items()}
        values = np.concatenate([golds[clip].values for clip in training])
        values = values[~np.isnan(values)]
        require(
            len(values) and np.ptp(values),
            "The training clips' gold standard is flat, so it has no segments.",
        )
        step = self.step * values.std()
        return {
            clip: cut_at_changes(gold, self.shortest_s, step)
            for clip, gold in counted(golds.items(), "Cutting", "clip")
        }

    def _labels_of_halves(
        self, corpus: Corpus, fit: Fit, bounds: Mapping[str, Array], trains: NDArray[np.bool_], centres: Array
    ) -> Labels:
        """(draws, segments): the classes that are learned anew from the gold standard of half of the raters.

        Half of a panel strays from the whole about as far as the whole strays from an unlimited panel.
        """
        labels = np.full((self.draws, len(trains)), classes.NO_CLASS)
        for draw in counted(range(self.draws), "Resampling raters", "draw"):
            halves = {clip: _half(corpus[clip], f"{self.seed} {draw}") for clip in bounds}
            features = classes.features_of(describe(fit.fuse(halves[c]), cuts) for c, cuts in bounds.items())
            own = centres
            if classes.distinct(features[trains]) >= len(centres):
                own = classes.matched(classes.fit_centres(features[trains], len(centres), self.seed), centres)
            labels[draw] = classes.classify(features, own)
        return labels


def _half(clip: Ratings, draw: str) -> Ratings:
    """Half of the raters. Within a `draw`, the same people come first in every clip."""
    order = sorted(clip.raters, key=lambda name: hashlib.sha256(f"{draw} {name!a}".encode()).digest())
    return clip.select(order[: max(1, len(order) // 2)])


def _mean_rand_index(labels: Labels, again: Labels) -> float:
    from sklearn.metrics import adjusted_rand_score

    pairs = [(labels[both], row[both]) for row in again if (both := row != classes.NO_CLASS).sum() > 1]
    return float(np.mean([adjusted_rand_score(*pair) for pair in pairs])) if pairs else np.nan


def _checked(bounds: Mapping[str, Array], golds: Mapping[str, Gold]) -> dict[str, Array]:
    require(bounds, "The table of segments is empty.")
    if "" in bounds:  # the table names no clip
        require(len(golds) == 1, "The table of segments needs a column `clip`, as there are several clips.")
        bounds = dict.fromkeys(golds, bounds[""])
    strangers = [clip for clip in bounds if clip not in golds]
    require(not strangers, f"The segments name {some(strangers)}, but the clips are {some(golds)}.")
    for clip, cuts in bounds.items():
        first_s, last_s = golds[clip].start_s, golds[clip].start_s + golds[clip].duration_s
        for start, end in cuts:
            require(
                start < end and start < last_s and end > first_s,
                f"The segment from {start:g} to {end:g} s holds nothing of {clip!r}, which runs from "
                f"{first_s:g} to {last_s:g} s. Give each segment's start and end in seconds.",
            )
    return {clip: np.asarray(bounds[clip], float) for clip in golds if clip in bounds}
