"""Camps: groups of raters who agree among themselves, but follow different signals.

A panel of one camp has one factor: the likeness of two raters is the product of their loadings, however
noisy or inverted they are. The panel is split in two along a second factor, and the split stands if each
side agrees beyond chance and the two sides' signals differ at every lag. Each side is then tried again.
"""

from __future__ import annotations

import json
import math
import re
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from raterfuse.checking.likeness import Index, Likeness
from raterfuse.fusion.consensus import inverted_raters
from raterfuse.ratings import Array, Corpus, Ratings
from raterfuse.timegrid import bridge, thin

SAME_SIGNAL = 0.7  # signals that correlate more than this share half of their variance, and are one
DISTINCT = 0.55  # of the likeness of two signals; real panels have mere differences of style above this
LEAST_LIKENESS = 0.2  # within a camp; many clips would make even a slight likeness significant
LEAST_LOADING = 0.2  # of a member, who must also have half the loading of the camp's better raters
LOG_MARGIN = 1.0  # this and DOUBT were set on simulated panels, so that one camp is seldom split
DOUBT = 0.7  # standard errors by which two signals must stay under SAME_SIGNAL
LAG_REACH_S = 8  # a group that is merely late by up to this much is no camp
MAX_RATERS = 1000  # those with the most clips are searched, as memory grows with the pairs
ENOUGH_CLIPS = 40  # for each rater; more would only take time
CROWD = 100  # a clip counts once more for each this many raters
_CLIPS_FOR_LAGS = 200
_ROUNDS = 15


@dataclass(frozen=True)
class Camps:
    members: tuple[tuple[str, ...], ...] = ()  # of each camp, largest first; empty if the panel is one camp

    def numbers(self) -> dict[str, int]:
        """Each member's camp, counted from 1."""
        return {name: number for number, camp in enumerate(self.members, 1) for name in camp}

    def notes(self, *, python: bool = False) -> list[str]:
        """Sentences that name the camps and say how to fuse each, on the command line or in `python`."""
        if not self.members:
            return []
        *larger, smallest = (str(len(camp)) for camp in self.members)
        sizes = f"{', '.join(larger)} and {smallest}"
        return [
            f"The raters form {len(self.members)} camps, of {sizes}, that follow different signals. "
            "One gold standard follows one camp or mixes them, so fuse each camp apart.",
            *(
                f"Camp {number}: fuse it with {_in_python(camp) if python else _as_override(camp)}"
                for number, camp in enumerate(self.members, 1)
            ),
        ]


def smallest_camp(raters: int) -> int:
    """A tenth of a large panel, and up to a fifth of a small one, where a few may be alike by accident.

    >>> [smallest_camp(raters) for raters in (4, 11, 30, 100)]
    [2, 3, 4, 10]
    """
    return math.ceil(max(2, min(raters / 5, 4), raters / 10))


class _Side(NamedTuple):
    rows: Index
    loadings: Array

    def members(self) -> _Side:
        sizes = np.abs(self.loadings)
        follows = sizes >= max(LEAST_LOADING, np.quantile(sizes, 0.75) / 2 if sizes.size else 0)
        return _Side(self.rows[follows], self.loadings[follows])


def find_camps(corpus: Corpus, likeness: Likeness | None = None) -> Camps:
    """The camps among the raters of `corpus`. Give its `likeness` if that is at hand."""
    likeness = likeness or Likeness.of(enough_clips(corpus))
    clips = np.bincount(likeness.rater[likeness.moving], minlength=len(likeness.raters))
    raters = np.sort(np.argsort(-clips, kind="stable")[: min(MAX_RATERS, np.count_nonzero(clips))])
    if len(raters) < 4:
        return Camps()
    search = _Search(corpus, [likeness.raters[row] for row in raters], *likeness.by_rater(raters))
    sides = search.divide(search.side(np.arange(len(raters))))
    camps = [tuple(sorted(search.names[row] for row in side.members().rows)) for side in sides]
    return Camps(tuple(sorted(camps, key=lambda camp: (-len(camp), camp))) if len(camps) > 1 else ())


@dataclass(frozen=True, eq=False)
class _Search:
    corpus: Corpus
    names: Sequence[str]
    r: Array  # (raters, raters), with a diagonal of 0
    evidence: Array

    def divide(self, whole: _Side) -> list[_Side]:
        """`whole` as its camps, or alone."""
        if len(whole.rows) < 4:
            return [whole]
        one, other = self._two_sides(whole)
        if self._are_camps(one.members(), other.members(), whole):
            return self.divide(one) + self.divide(other)
        return self._opposite_sides(whole) or [whole]

    def side(self, rows: Index) -> _Side:
        return _Side(rows, _one_factor(*self._among(rows, rows)))

    def _among(self, rows: Index, columns: Index) -> tuple[Array, Array]:
        return self.r[rows][:, columns], self.evidence[rows][:, columns]

    def _following(self, rows: Index, side: _Side) -> Array:
        """The loadings of `rows` on the signal of `side`."""
        r, evidence = self._among(rows, side.rows)
        return (r * evidence) @ side.loadings / (evidence @ side.loadings**2 + 1)

    def _two_sides(self, whole: _Side) -> tuple[_Side, _Side]:
        r, evidence = self._among(whole.rows, whole.rows)
        second = _one_factor(r - np.outer(whole.loadings, whole.loadings), evidence)
        # Varimax, which for two factors is one angle: it turns the axes onto the two groups.
        plane = whole.loadings + 1j * second
        plane *= np.exp(-0.25j * np.angle(np.sum((plane**2 - np.mean(plane**2)) ** 2)))
        in_one = np.abs(plane.real) >= np.abs(plane.imag)
        one, other = (
            _Side(whole.rows[in_one], plane.real[in_one]),
            _Side(whole.rows[~in_one], plane.imag[~in_one]),
        )
        in_one = np.abs(self._following(whole.rows, one)) >= np.abs(self._following(whole.rows, other))
        return self.side(whole.rows[in_one]), self.side(whole.rows[~in_one])

    def _are_camps(self, one: _Side, other: _Side, whole: _Side) -> bool:
        if min(len(one.rows), len(other.rows)) < smallest_camp(len(self.names)):
            return False
        r, evidence = self._among(one.rows, other.rows)
        expected = np.outer(one.loadings, other.loadings)
        if (known := np.sum(evidence * expected**2)) < 1:
            return False  # the sides have no clip in common
        between = np.sum(evidence * expected * r) / known
        return bool(
            abs(between) < min(DISTINCT, SAME_SIGNAL - DOUBT / np.sqrt(evidence[evidence > 0].mean()))
            and self._beyond_chance(one, whole, self._following(whole.rows, other))
            and self._beyond_chance(other, whole, self._following(whole.rows, one))
            and np.abs(self._lagged_correlations(one, other)).max() < SAME_SIGNAL
        )

    def _opposite_sides(self, whole: _Side) -> list[_Side]:
        """Two groups that mirror each other are camps where consensus cannot tell which to turn over."""
        rows, loadings = whole.members()
        sides = [_Side(rows[half], loadings[half]) for half in (loadings > 0, loadings < 0)]
        if min(len(side.rows) for side in sides) < max(2, len(rows) / 3):
            return []
        if not all(self._beyond_chance(side, whole, np.zeros(len(whole.rows))) for side in sides):
            return []
        if self._lagged_correlations(*sides).min() <= -SAME_SIGNAL:
            return []  # one side is so late that its changes fall against the other's
        turned = inverted_raters(self.corpus)
        return [] if any(turned >= {self.names[row] for row in side.rows} for side in sides) else sides

    def _beyond_chance(self, side: _Side, whole: _Side, explained: Array) -> bool:
        """Whether `side` agrees more than the best group that could be picked from unrelated raters.

        `explained` is each rater's loading on the other side's signal, which is taken out first. The log
        likelihood ratio of the agreement that is left must exceed the log of the number of possible groups.
        """
        r, evidence = self._among(side.rows, side.rows)
        if not evidence.any():
            return False
        own, signs = explained[whole.rows.searchsorted(side.rows)].clip(-0.95, 0.95), np.sign(side.loadings)
        left = signs / np.sqrt(1 - own**2)
        partial = np.average((r - np.outer(own, own)) * np.outer(left, left), weights=evidence).clip(0, 0.95)
        # Minus the log determinant of an equicorrelation matrix, for each rater and their partners.
        partners = np.count_nonzero(evidence) / len(signs)
        surprise = -partners * np.log1p(-partial) - np.log1p(partners * partial)
        log_ratio = evidence.sum() / 2 * surprise / (partners * (partners + 1))
        groups = math.comb(len(whole.rows), len(signs)) * 2 ** (len(signs) - 1)  # any member may be inverted
        return bool(partial >= LEAST_LIKENESS and log_ratio > math.log(groups) + LOG_MARGIN)

    def _lagged_correlations(self, one: _Side, other: _Side) -> Array:
        """The correlation of two sides' signals at each lag, corrected for the raters' noise."""
        signs = [self._signs(one), self._signs(other)]
        # Only clips with both sides: one side might otherwise just have had the easier clips.
        shared = (clip for clip in self.corpus.values() if all(side.keys() & clip.raters for side in signs))
        between, between_pairs = np.zeros(2 * LAG_REACH_S + 1), 0
        within, within_pairs = np.zeros(2), np.zeros(2)
        for clip in islice(shared, _CLIPS_FOR_LAGS):
            a, b = traces = [_standard_traces(clip, side) for side in signs]
            between += np.correlate(np.pad(a.sum(axis=0), LAG_REACH_S), b.sum(axis=0))
            between_pairs += len(a) * b.size
            within += [np.sum(side.sum(axis=0) ** 2) - side.size for side in traces]
            within_pairs += [side.size * (len(side) - 1) for side in traces]
        if not (between_pairs and within_pairs.all() and within.min() > 0):
            return np.full(1, -np.inf)  # fails both tests, as a side without a signal is no camp
        return between / between_pairs / np.sqrt(np.prod(within / within_pairs))

    def _signs(self, side: _Side) -> dict[str, float]:
        return dict(zip((self.names[row] for row in side.rows), np.sign(side.loadings), strict=True))


def _standard_traces(clip: Ratings, signs: dict[str, float]) -> Array:
    """The moving traces of the raters in `signs`, at up to 1 Hz, with mean 0, variance 1 and those signs."""
    values = thin(clip, math.ceil(clip.duration_s)).values
    traces = [
        signs[name] * bridge(row) for name, row in zip(clip.raters, values, strict=True) if name in signs
    ]
    moving = [(trace - trace.mean()) / trace.std() for trace in traces if np.ptp(trace) > 0]
    return np.reshape(moving, (-1, values.shape[1]))


def _one_factor(r: Array, evidence: Array) -> Array:
    """The loadings whose products fit `r` best, by least squares weighted with `evidence`."""
    if not len(r):
        return np.zeros(0)
    products = r * evidence
    seed = np.vecdot(products, r.clip(0)).argmax()
    loadings = np.where(evidence[seed] > 0, r[seed], 0.0)
    loadings[seed] = 0.7
    for _ in range(_ROUNDS):
        # Half a step, because all raters move at once. The 1 keeps a rater without evidence at 0.
        loadings = (loadings + (products @ loadings / (evidence @ loadings**2 + 1)).clip(-1, 1)) / 2
    return loadings


def enough_clips(corpus: Corpus) -> Corpus:
    """Clips from all over the corpus, until each rater has `ENOUGH_CLIPS` or has no more."""
    names, seen, chosen = sorted(corpus), Counter[str](), {}
    for index in np.random.default_rng(0).permutation(len(names)):
        clip = corpus[names[index]]
        if any(seen[rater] < ENOUGH_CLIPS for rater in clip.raters):
            seen.update(dict.fromkeys(clip.raters, 1 + len(clip.raters) // CROWD))
            chosen[names[index]] = clip
    return chosen


def _as_override(camp: Sequence[str]) -> str:
    plain = re.compile(r"[A-Za-z]+_?\d+")  # a word alone may be read as true or null
    names = (name if plain.fullmatch(name) else json.dumps(name, ensure_ascii=False) for name in camp)
    return shlex.quote(f"data.raters=[{','.join(names)}]")


def _in_python(camp: Sequence[str]) -> str:
    return f"rf.fuse(rf.read(path, raters={list(camp)}))"
