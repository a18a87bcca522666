"""Which clips train, which stop the training, and which are tested. A speaker is never in two parts."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from raterfuse.agreement.pairwise import SELECTIVE_THRESHOLD, agreeing
from raterfuse.dataset import Dataset
from raterfuse.errors import InputError, require
from raterfuse.evaluation.speakers import require_known_speakers
from raterfuse.evaluation.trial import Split
from raterfuse.settings import Settings


@dataclass(frozen=True, kw_only=True)
class Splitter(Settings, ABC):
    @abstractmethod
    def split(self, dataset: Dataset) -> tuple[Split, ...]:
        """One split for each fold."""


@dataclass(frozen=True, kw_only=True)
class Whole(Splitter):
    """The raters are fitted on every clip, and nothing is held out."""

    def split(self, dataset: Dataset) -> tuple[Split, ...]:
        return (Split(train=tuple(dataset.corpus)),)


@dataclass(frozen=True, kw_only=True)
class ByParticipant(Splitter):
    """Subclasses choose who is tested. Those to validate on are then drawn from the rest.

    Where the speakers are not known, each clip counts as a speaker of its own.
    """

    validation_share: float = 0.2  # of the speakers who are not tested
    seed: int = 0

    def validate(self) -> None:
        require(0 < self.validation_share < 1, "split.validation_share must lie between 0 and 1.")
        require(self.seed >= 0, "split.seed must not be negative.")

    def _draw(self, people: Iterable[str]) -> list[str]:
        ordered = sorted(set(people))
        return [ordered[i] for i in np.random.default_rng(self.seed).permutation(len(ordered))]

    def _around(self, dataset: Dataset, tested: Collection[str], stopping: Collection[str] = ()) -> Split:
        require_known_speakers(dataset)
        rest = self._draw(_people(dataset) - set(tested))
        stopping = stopping or rest[: _count(self.validation_share, len(rest))]
        training = set(rest) - set(stopping)
        require(
            training and stopping and tested,
            f"This split leaves {len(training)} of the {len(_people(dataset))} {_noun(dataset)} to train on, "
            f"{len(stopping)} to validate on and {len(tested)} to test on. Each part needs one: "
            "add clips, or choose another split.",
        )
        train, validation, test = (
            tuple(clip for clip in dataset.corpus if dataset.participant(clip) in part)
            for part in (training, stopping, tested)
        )
        return Split(train=train, validation=validation, test=test)


@dataclass(frozen=True, kw_only=True)
class Holdout(ByParticipant):
    """A random share of the speakers is tested."""

    test_share: float = 0.25

    def validate(self) -> None:
        super().validate()
        require(0 < self.test_share < 1, "split.test_share must lie between 0 and 1.")

    def split(self, dataset: Dataset) -> tuple[Split, ...]:
        people = self._draw(_people(dataset))
        return (self._around(dataset, people[: _count(self.test_share, len(people))]),)


@dataclass(frozen=True, kw_only=True)
class KFold(ByParticipant):
    """Every speaker is tested once."""

    folds: int = 5

    def validate(self) -> None:
        super().validate()
        require(self.folds >= 2, f"split.folds is {self.folds}; give at least 2.")

    def split(self, dataset: Dataset) -> tuple[Split, ...]:
        people = self._draw(_people(dataset))
        require(self.folds <= len(people), f"split.folds is more than the {len(people)} {_noun(dataset)}.")
        return tuple(self._around(dataset, people[fold :: self.folds]) for fold in range(self.folds))


@dataclass(frozen=True, kw_only=True)
class ByAgreement(ByParticipant):
    """The stress paper's rule: a speaker trains if two raters agree on more than half of their clips."""

    threshold: float = SELECTIVE_THRESHOLD  # the Spearman rho above which two raters agree

    def split(self, dataset: Dataset) -> tuple[Split, ...]:
        lead = dict.fromkeys(_people(dataset), 0)
        for name, clip in dataset.corpus.items():
            lead[dataset.participant(name)] += 1 if agreeing(clip.values, self.threshold).any() else -1
        return (self._around(dataset, [person for person, votes in lead.items() if votes <= 0]),)


@dataclass(frozen=True, kw_only=True)
class Listed(ByParticipant):
    """The split that came with the data: a table of clips, or VerBIO's published list."""

    def split(self, dataset: Dataset) -> tuple[Split, ...]:
        parts: dict[str, str] = {}
        for clip in dataset.corpus:
            require(clip in dataset.split, f"The data list no split for clip {clip!r}; try split=holdout.")
            person, part = dataset.participant(clip), dataset.split[clip]
            if parts.setdefault(person, part) != part:
                raise InputError(
                    f"Speaker {person!r} is listed under both {parts[person]} and {part}. "
                    "Give each speaker one part, or use split=holdout."
                )
        tested, stopping = ([p for p in parts if parts[p] == part] for part in ("test", "validation"))
        return (self._around(dataset, tested, stopping),)


@dataclass(frozen=True, kw_only=True)
class ListedOrHoldout(Holdout):
    """The split that came with the data, if one did; otherwise a holdout."""

    def split(self, dataset: Dataset) -> tuple[Split, ...]:
        if dataset.split:
            return Listed(validation_share=self.validation_share, seed=self.seed).split(dataset)
        return super().split(dataset)


def _noun(dataset: Dataset) -> str:
    return "speakers" if dataset.participants else "clips"


def _people(dataset: Dataset) -> set[str]:
    return {dataset.participant(clip) for clip in dataset.corpus}


def _count(share: float, total: int) -> int:
    return max(1, min(round(share * total), total - 1))
