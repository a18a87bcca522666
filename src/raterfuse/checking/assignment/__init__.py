"""Who should rate which clip next, from the ratings so far."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from raterfuse.checking.assignment.dissent import Dissent, find_dissent
from raterfuse.checking.assignment.effects import Effects, fit_effects
from raterfuse.checking.assignment.plan import FIRST_RATINGS, Choices, Pair, reliability
from raterfuse.checking.camps import Camps, find_camps
from raterfuse.checking.likeness import Index, Likeness
from raterfuse.errors import require
from raterfuse.ratings import Corpus, as_corpus

FAVOURS_MAJORITY = (
    "The choice favours raters who agree with the majority, who may be wrong. "
    "A camp of raters who agree among themselves keeps its place on the clips."
)


def assign(
    corpus: Corpus,
    *,
    clips: Sequence[str],
    raters: Sequence[str],
    count: int = 1,
    pending: Iterable[Pair] = (),
    target: float | None = None,
) -> list[Pair]:
    """Choose who rates what next, so that each rating adds most to the gold standard.

    Clips get three ratings each, in the order given, so plan for at least that many. Further ratings go
    where they raise the reliability most. The choice favours raters who agree with the majority, but keeps
    every camp that the ratings show. Ask for a few pairs at a time: it learns from each answer.

    Args:
        corpus: The ratings so far. It may be empty, and may hold other clips and raters too.
        clips: The names of the clips that may be rated.
        raters: The names of the raters who can be asked.
        count: How many pairs to choose.
        pending: Pairs of (clip, rater) that are handed out but not yet rated.
        target: A reliability at which a clip needs no more ratings.

    Returns:
        Pairs of (clip, rater), most useful first. There are fewer than `count` only if every other pair is
        rated or pending, or its clip has reached `target`.

    Example:
        >>> assign({}, clips=["intro", "chase"], raters=["ana", "ben", "cy", "di"], count=4)
        [('intro', 'ana'), ('intro', 'ben'), ('intro', 'cy'), ('chase', 'di')]
    """
    forecast = Forecast.of({} if isinstance(corpus, Mapping) and not corpus else as_corpus(corpus))
    return forecast.next_pairs(clips=clips, raters=raters, count=count, pending=pending, target=target)


@dataclass(frozen=True, eq=False, kw_only=True)
class Forecast:
    """What the ratings so far say about the raters and the clips."""

    corpus: Corpus
    likeness: Likeness
    camps: Camps
    camp: Index  # of each rater, from 0; a rater in no camp is compared with the largest
    effects: Effects
    dissent: Dissent

    @classmethod
    def of(cls, corpus: Corpus, camps: Camps | None = None) -> Forecast:
        likeness = Likeness.of(corpus)
        camps = camps or find_camps(corpus, likeness)
        numbers = camps.numbers()
        camp = np.array([numbers.get(name, 1) - 1 for name in likeness.raters], dtype=np.intp)
        effects, dissent = fit_effects(likeness, camp), find_dissent(likeness, camp)
        return cls(corpus=corpus, likeness=likeness, camps=camps, camp=camp, effects=effects, dissent=dissent)

    @cached_property
    def reliability(self) -> dict[str, float]:
        """Of the weighted mean of each clip's ratings; with camps, of the camp that is worst off."""
        return dict(
            zip(self.likeness.clips, reliability(self.effects.signal.min(axis=1)).tolist(), strict=True)
        )

    def finished(self, target: float) -> set[str]:
        """The clips that have their first ratings and have reached `target`."""
        reached = (name for name, value in self.reliability.items() if value >= target)
        return {name for name in reached if len(self.corpus[name].raters) >= FIRST_RATINGS}

    @cached_property
    def adds_nothing(self) -> frozenset[str]:
        """Raters who clearly follow nobody, either way up, and are in no camp."""
        useless = (self.likeness.raters[row] for row in np.flatnonzero(self.dissent.adds_nothing))
        return frozenset(useless).difference(*self.camps.members)

    def next_pairs(
        self,
        *,
        clips: Sequence[str],
        raters: Sequence[str],
        count: int = 1,
        pending: Iterable[Pair] = (),
        target: float | None = None,
    ) -> list[Pair]:
        """As `assign`."""
        clips, raters = _names(clips, "clips"), _names(raters, "raters")
        pending = [(str(clip), str(rater)) for clip, rater in pending]
        require(isinstance(count, int | np.integer) and count >= 0, f"count is {count!r}; give 0 or more.")
        require(target is None or 0 < target < 1, f"target is {target}; give a reliability between 0 and 1.")
        everyone = [*raters, *(rater for _, rater in pending)]
        plan = Choices(clips, everyone, self.likeness, self.camp, self.effects, self.dissent)
        plan.note_rated(self.corpus)
        plan.note_pending(pending)
        on_call = np.arange(len(plan.raters)) < len(set(raters))
        chosen: list[Pair] = []
        while len(chosen) < count and (pair := plan.choose(on_call, target)):
            chosen.append(pair)
        return chosen


def _names(given: Iterable[str], what: str) -> list[str]:
    """As text, like the names in a corpus: otherwise rater 7 would be asked to repeat the work of "7"."""
    require(not isinstance(given, str), f"{what} is the text {given!r}; give a list of names.")
    return list(map(str, given))
