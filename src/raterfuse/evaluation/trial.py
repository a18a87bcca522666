"""What an evaluation is given, and what it gives back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from raterfuse.dataset import Dataset
from raterfuse.fusion.method import Method
from raterfuse.ratings import Gold, Signal
from raterfuse.settings import Settings

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, kw_only=True)
class Split:
    """Clip names. No speaker is in two parts."""

    train: tuple[str, ...]
    validation: tuple[str, ...] = ()
    test: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Fold:
    split: Split
    gold: Mapping[str, Gold]  # of every clip, from raters fitted without the test clips


@dataclass(frozen=True, kw_only=True)
class Trial:
    """One fusion method applied to one data set."""

    dataset: Dataset  # with the chosen `features` filled in, if anything needs them
    method: Method
    gold: Mapping[str, Gold]
    folds: tuple[Fold, ...]  # one, unless the split is k-fold
    feature_recipe: Mapping[str, Any] = field(default_factory=dict)  # from `Features.recipe`
    seed: int = 0
    cache: Path | None = None  # a folder for `raterfuse.storage.cache`


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """Keys are lower-case ASCII and never hold a user's text; names of clips and raters go in tables.

    The evaluation ``truth`` with the metric ``r`` and the table ``clips`` is stored as ``truth/r`` in
    ``metrics.json`` and as ``tables/truth/clips.csv``.
    """

    metrics: Mapping[str, float]
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    curves: Mapping[str, Sequence[float]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # for the user, such as which input was missing
    predictions: Mapping[str, Signal] = field(default_factory=dict)  # of the test clips, on the rating scale
    files: Mapping[str, bytes] = field(default_factory=dict)  # a trained model, by path in the run's folder


@dataclass(frozen=True, kw_only=True)
class Evaluation(Settings, ABC):
    """A way to score a gold standard. Subclass it as a frozen dataclass: each field is then a setting.

    `evaluate` takes a `Trial` and returns an `Outcome`.

    Example:
        >>> class CountClips(Evaluation):
        ...     def evaluate(self, trial):
        ...         return Outcome(metrics={"clips": len(trial.gold)})
    """

    headline: ClassVar[str | None] = None  # the metric that is reported; higher is better
    chosen_by: ClassVar[str | None] = None  # the metric that ranks methods, where `headline` is a test score
    needs_split: ClassVar[bool] = False
    needs_features: ClassVar[bool] = False

    def uses_features(self, dataset: Dataset) -> bool:
        """Whether to extract features for this data set. Override it where they are optional."""
        return self.needs_features

    def check(self, dataset: Dataset) -> None:
        """Raise `InputError`, before any job starts, if `dataset` cannot be evaluated in this way."""

    @abstractmethod
    def evaluate(self, trial: Trial) -> Outcome: ...
