"""Choosing pairs one after another, each time counting on the ratings that the earlier choices will bring."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from raterfuse.checking.assignment.dissent import TRIAL_SIZE, Dissent
from raterfuse.checking.assignment.effects import PAIR_SD, RATER_SD, TRACE_SD, Effects, signal_to_noise
from raterfuse.checking.likeness import Index, Likeness
from raterfuse.ratings import Array, Corpus

Pair: TypeAlias = tuple[str, str]  # a clip and a rater

FIRST_RATINGS = 3  # of every clip: with fewer, nobody can tell which rater is behind a disagreement
OPTIMISM = 1.0  # standard errors that are added to a rater's effect, so that unknown raters get tried


class Choices:
    """The clips and raters that are on offer, with what is known of them."""

    def __init__(
        self,
        clips: Sequence[str],
        raters: Sequence[str],
        likeness: Likeness,
        camp: Index,
        effects: Effects,
        dissent: Dissent,
    ) -> None:
        self.clips, self.raters = list(dict.fromkeys(clips)), list(dict.fromkeys(raters))
        self._clip_row, self._rater_row = _rows(self.clips), _rows(self.raters)
        where, who = _find(self.clips, likeness.clips), _find(self.raters, likeness.raters)
        self.effect, self.camp = _take(effects.rater, who), _take(camp, who)
        self.precision = _take(effects.precision, who, RATER_SD**-2)
        self.dissents, self.untried = _take(dissent.dissents, who), _take(dissent.untried, who)
        self.ease, self.signal = effects.usual + _take(effects.clip, where), _take(effects.signal, where)
        self.dissenters = _take(dissent.on_clip, where)
        self.free = np.ones((len(self.clips), len(self.raters)), dtype=bool)
        self.ratings = np.zeros(len(self.clips))

    def note_rated(self, corpus: Corpus) -> None:
        for name in self._clip_row.keys() & corpus.keys():
            row, raters = self._clip_row[name], corpus[name].raters
            self.ratings[row] = len(raters)
            self.free[row, [self._rater_row[rater] for rater in raters if rater in self._rater_row]] = False

    def note_pending(self, pending: Iterable[Pair]) -> None:
        for name, rater in pending:
            if name in self._clip_row and self.free[row := self._clip_row[name], self._rater_row[rater]]:
                self._book(row, self._rater_row[rater])

    def choose(self, on_call: NDArray[np.bool_], target: float | None) -> Pair | None:
        """Book the most useful pair with a rater who is `on_call`, if any is left."""
        gain, rater = self._best_offers(on_call, target)
        possible = np.isfinite(gain)
        untried = np.flatnonzero(self.untried & on_call)
        if (starting := possible & (self.ratings < FIRST_RATINGS)).any():
            clip = int(starting.argmax())
        elif (trials := self.free[:, untried].any(axis=1) & (self.dissenters < TRIAL_SIZE)).any():
            clip = int(np.where(trials, self.dissenters, -1).argmax())
            rater[clip] = untried[self.free[clip, untried].argmax()]
        elif possible.any():
            clip = int(gain.argmax())
        else:
            return None
        self._book(clip, rater[clip])
        return self.clips[clip], self.raters[rater[clip]]

    def _best_offers(self, on_call: NDArray[np.bool_], target: float | None) -> tuple[Array, Index]:
        """For each clip, the most that one more rater adds to its correlation with the truth, and who."""
        hope = self.effect + OPTIMISM / np.sqrt(self.precision)
        ranked = np.argsort(-hope, kind="stable")
        gain, rater = np.full(len(self.clips), -np.inf), np.zeros(len(self.clips), dtype=np.intp)
        for camp in np.unique(self.camp[on_call]):
            members = ranked[(on_call & (self.camp == camp))[ranked]]
            free = self.free[:, members]
            best, now = members[free.argmax(axis=1)], self.signal[:, camp]
            then = now + signal_to_noise(self.ease[:, camp] + 2 * hope[best])
            offer = np.sqrt(reliability(then)) - np.sqrt(reliability(now))
            wanted = (reliability(now) < (target or 1)) | (self.ratings < FIRST_RATINGS)
            better = free.any(axis=1) & wanted & (offer > gain)
            gain[better], rater[better] = offer[better], best[better]
        return gain, rater

    def _book(self, clip: int, rater: int) -> None:
        camp = self.camp[rater]
        self.free[clip, rater] = self.untried[rater] = False
        self.ratings[clip] += 1
        self.dissenters[clip] += self.dissents[rater]
        self.signal[clip, camp] += signal_to_noise(self.ease[clip, camp] + 2 * self.effect[rater])
        self.precision[rater] += 1 / (TRACE_SD**2 + PAIR_SD**2)


def reliability(signal: Array) -> Array:
    """From a ratio of signal to noise."""
    return signal / (1 + signal)


def _rows(names: Sequence[str]) -> dict[str, int]:
    return {name: row for row, name in enumerate(names)}


def _find(names: Sequence[str], known: Sequence[str]) -> Index:
    """The row of each name among the `known`. A newcomer gets the row after the last."""
    rows = _rows(known)
    return np.array([rows.get(name, len(known)) for name in names], dtype=np.intp)


def _take(known: NDArray[Any], rows: Index, newcomer: float = 0) -> NDArray[Any]:
    return np.concatenate([known, np.full((1, *known.shape[1:]), newcomer, dtype=known.dtype)])[rows]
