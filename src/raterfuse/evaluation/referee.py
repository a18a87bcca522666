"""Rank fusion methods without a truth: by how well they predict raters whom they never saw.

The target is always raw ratings and the score a correlation, so a method gains nothing by shrinking, and
gains by smoothing only while it removes more noise than signal. The target is late by an unknown amount,
so each is compared at its best shift: the score judges the shape, not the clock.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from raterfuse.dataset import Dataset
from raterfuse.errors import require
from raterfuse.evaluation.fitting import declared_test_clips
from raterfuse.evaluation.trial import Evaluation, Outcome, Trial
from raterfuse.fusion.mean import weighted_mean
from raterfuse.fusion.method import Method
from raterfuse.fusion.progress import counted
from raterfuse.fusion.smoothing import box
from raterfuse.metrics import is_flat, pearson
from raterfuse.ratings import Array, Corpus, Ratings, panel
from raterfuse.timegrid import bridge

SHIFTS_S = np.arange(-6, 6.1, 0.5)
SMOOTHED_S = 10.0
SCORES = ("r", "mean_r", "smoothed_r", "time_r")  # the method's, then those of the controls
_FEWEST_SAMPLES = 3

Traces = Mapping[str, Array]  # by clip


@dataclass(frozen=True)
class HeldOutRound:
    kept: Corpus
    gold: Traces
    targets: Mapping[str, Traces]  # what is to be predicted, by its name


@dataclass(frozen=True, kw_only=True)
class Referee(Evaluation):
    headline = chosen_by = "r"
    name: ClassVar[str]
    fewest_raters: ClassVar[int]

    def check(self, dataset: Dataset) -> None:
        most = max(int(clip.rated.any(axis=1).sum()) for clip in _without_test_clips(dataset).values())
        require(
            most >= self.fewest_raters,
            f"evaluation={self.name} needs a clip with {self.fewest_raters} raters or more, and "
            f"{dataset.name} has at most {most}. Add raters, or use evaluation=lstm with audio or features.",
        )

    @abstractmethod
    def rounds(self, trial: Trial) -> Iterator[HeldOutRound]: ...

    def evaluate(self, trial: Trial) -> Outcome:
        return self._outcome(trial, [row for one in self.rounds(trial) for row in _scores(one)])

    def _outcome(self, trial: Trial, rows: Sequence[tuple[object, ...]]) -> Outcome:
        import pandas as pd

        table = pd.DataFrame(rows, columns=["rater", "clip", *SCORES])
        table.insert(2, "participant", table["clip"].map(trial.dataset.participant))
        if table.empty:
            note = f"evaluation={self.name} found no clip in which a held-out rater moves while others rate."
            return Outcome(metrics={}, tables={"scores": table}, notes=(note,))
        metrics = {score: float(table[score].mean()) for score in SCORES}
        return Outcome(metrics=metrics | {"gain": metrics["r"] - metrics["mean_r"]}, tables={"scores": table})


@dataclass(frozen=True, kw_only=True)
class HeldOut(Referee):
    """Fit without a rater, and correlate the gold standard with that rater's own trace."""

    name = "held_out"
    fewest_raters = 3
    folds: int = 10  # a larger panel is left out in this many groups

    def validate(self) -> None:
        require(self.folds >= 2, f"folds is {self.folds}; give 2 or more.")

    def rounds(self, trial: Trial) -> Iterator[HeldOutRound]:
        corpus = _without_test_clips(trial.dataset)
        names = np.random.default_rng(trial.seed).permutation(panel(corpus)).tolist()
        groups = [set(names[first :: self.folds]) for first in range(min(self.folds, len(names)))]
        for group in counted(groups, "Leaving raters out", "fit"):
            targets: dict[str, dict[str, Array]] = {name: {} for name in sorted(group)}
            for clip, held in _only(corpus, group).items():
                for name, trace in zip(held.raters, held.values, strict=True):
                    targets[name][clip] = trace
            kept = _only(corpus, set(names) - group)
            yield HeldOutRound(kept, _fused(trial.method, kept), targets)


@dataclass(frozen=True, kw_only=True)
class SplitHalf(Referee):
    """Fuse half of the raters, and correlate the result with the plain mean of the other half.

    `reliability` is the usual figure: the two halves' gold standards against each other, stepped up by
    Spearman and Brown's formula. It ranks nothing, because any two traces agree once they are smooth enough.
    """

    name = "split_half"
    fewest_raters = 4
    splits: int = 5

    def validate(self) -> None:
        require(self.splits >= 1, f"splits is {self.splits}; give 1 or more.")

    def rounds(self, trial: Trial) -> Iterator[HeldOutRound]:
        corpus = _without_test_clips(trial.dataset)
        for number, halves in enumerate(counted(self._halves(panel(corpus), trial.seed), "Halving", "split")):
            first, second = (_only(corpus, half) for half in halves)
            for side, kept, held in (("a", first, second), ("b", second, first)):
                target = {clip: weighted_mean(ratings.values) for clip, ratings in held.items()}
                yield HeldOutRound(kept, _fused(trial.method, kept), {f"half {number + 1}{side}": target})

    def evaluate(self, trial: Trial) -> Outcome:
        rounds, rows = self.rounds(trial), []
        between: list[float] = []
        for first, second in zip(rounds, rounds, strict=True):
            rows += _scores(first) + _scores(second)
            between += _at_best_shift(first.gold, second.gold, first.kept).values()
        outcome = self._outcome(trial, rows)
        if not between:
            return outcome
        r = max(0.0, float(np.mean(between)))
        return replace(outcome, metrics={**outcome.metrics, "reliability": 2 * r / (1 + r)})

    def _halves(self, names: Sequence[str], seed: int) -> list[tuple[set[str], set[str]]]:
        """Random splits, none twice: four raters can be halved in only three ways."""
        rng, found = np.random.default_rng(seed), {}
        for _ in range(20 * self.splits):
            half = set(rng.permutation(names)[: len(names) // 2].tolist())
            rest = set(names) - half
            found[frozenset(half if names[0] in half else rest)] = (half, rest)
        return list(found.values())[: self.splits]


def _without_test_clips(dataset: Dataset) -> Corpus:
    """Methods are chosen by this score, so it must not see the clips that the data set aside for testing."""
    test = set(declared_test_clips(dataset))
    require(
        len(test) < len(dataset.corpus),
        "The data list every clip as a test clip, which leaves none to score.",
    )
    return {name: clip for name, clip in dataset.corpus.items() if name not in test}


def _only(corpus: Corpus, names: set[str]) -> dict[str, Ratings]:
    """The corpus as it would be had only these of its raters come."""
    others = set(panel(corpus)) - names
    return {name: kept for name, clip in corpus.items() if (kept := _only_in(clip, names, others))}


def _only_in(clip: Ratings, names: set[str], others: set[str]) -> Ratings | None:
    present = [
        name for name, rated in zip(clip.raters, clip.rated, strict=True) if name in names and rated.any()
    ]
    if not present:
        return None
    return replace(
        clip.select(present),
        changes=clip.changes and _only_in(clip.changes, names, others),
        comparisons=clip.comparisons and clip.comparisons.without(others),
    )


def _fused(method: Method, corpus: Corpus) -> Traces:
    return {name: gold.values for name, gold in method.fit(corpus).fuse_all(corpus).items()} if corpus else {}


def _scores(one: HeldOutRound) -> list[tuple[object, ...]]:
    """A row for each target and clip: their names, and `SCORES`."""
    means = {name: weighted_mean(clip.values) for name, clip in one.kept.items()}
    smoothed = {name: box(trace, SMOOTHED_S * one.kept[name].rate_hz) for name, trace in means.items()}
    entries = (one.gold, means, smoothed, _from_time(means, one.kept))
    rows: list[tuple[object, ...]] = []
    for name, target in one.targets.items():
        # Every entry is judged on the same samples: those that the plain mean has.
        target = {
            clip: np.where(np.isnan(means[clip]), np.nan, t) for clip, t in target.items() if clip in means
        }
        scores = [_at_best_shift(entry, target, one.kept) for entry in entries]
        rows += [(name, clip, *(score[clip] for score in scores)) for clip in scores[0]]
    return rows


def _from_time(means: Traces, corpus: Corpus) -> Traces:
    """What elapsed time alone predicts: the mean course of the other clips, or else a straight line."""
    moves = {name: bridge(trace) - np.nanmean(trace) for name, trace in means.items()}
    times = {name: np.arange(clip.samples) / clip.rate_hz for name, clip in corpus.items()}
    if len(moves) == 1:
        return {name: times[name] * np.sign(pearson(times[name], trace)) for name, trace in moves.items()}
    grid = np.linspace(0, max((elapsed[-1] for elapsed in times.values()), default=0), 1000)
    total = sum(np.interp(grid, times[name], trace, right=0) for name, trace in moves.items())
    return {
        name: np.interp(times[name], grid, total - np.interp(grid, times[name], trace, right=0))
        for name, trace in moves.items()
    }


def _at_best_shift(entry: Traces, target: Traces, corpus: Corpus) -> dict[str, float]:
    """Each clip's r, at the one shift that is best over all clips. A flat target has nothing to predict."""
    by_shift = {}
    for clip, trace in target.items():
        known = ~np.isnan(trace)
        if clip in entry and known.sum() >= _FEWEST_SAMPLES and not is_flat(trace[known]):
            by_shift[clip] = _shifted_r(np.nan_to_num(bridge(entry[clip])), trace, corpus[clip].rate_hz)
    best = np.argmax(sum(by_shift.values()))
    return {clip: float(r[best]) for clip, r in by_shift.items()}


def _shifted_r(entry: Array, target: Array, rate_hz: float) -> Array:
    """`metrics.pearson` at each of `SHIFTS_S`, in one matrix product."""
    known = ~np.isnan(target)
    moved = np.interp(np.flatnonzero(known) + SHIFTS_S[:, None] * rate_hz, np.arange(len(entry)), entry)
    flat = np.ptp(moved, axis=1) <= 1e-12 * np.abs(entry).max()
    moved -= moved.mean(axis=1, keepdims=True)
    moves = target[known] - target[known].mean()
    return moved @ moves / np.where(flat, np.inf, np.linalg.norm(moved, axis=1) * np.linalg.norm(moves))
