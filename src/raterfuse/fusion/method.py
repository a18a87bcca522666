"""What a fusion method is: settings that `fit` a corpus, and a fit that can `fuse` any clip."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from raterfuse.fusion.progress import counted
from raterfuse.ratings import Array, Corpus, Gold, Ratings
from raterfuse.settings import Settings


class Fit(ABC):
    """What was learned about the raters.

    A fit is a frozen dataclass of numbers, text, tuples, dicts and further such dataclasses, with no
    arrays: that is how it is saved as JSON and opened again.
    """

    @abstractmethod
    def fuse(self, clip: Ratings) -> Gold:
        """The gold standard of a clip, whether or not the fit has seen it."""

    def fuse_all(self, corpus: Corpus) -> dict[str, Gold]:
        return {name: self.fuse(clip) for name, clip in counted(corpus.items(), "Fusing", "clip")}

    def filters(self) -> dict[str, tuple[Array, Array]]:
        """For each rater, lags in seconds and the weight of each, where the method learns them."""
        return {}

    def curves(self) -> dict[str, tuple[float, ...]]:
        """Values for each round of the fitting, such as its loss."""
        return {}


@dataclass(frozen=True, kw_only=True)
class Method(Settings, ABC):
    @abstractmethod
    def fit(self, corpus: Corpus) -> Fit: ...

    @property
    def needs_stimulus(self) -> bool:
        """Whether each clip must come with its `Ratings.stimulus`."""
        return False


@dataclass(frozen=True, kw_only=True)
class PerClip(Method, Fit):
    """A method that learns nothing across clips, and so is its own fit."""

    def fit(self, corpus: Corpus) -> Self:
        return self


def gold_of(clip: Ratings, values: Array, **details: Any) -> Gold:
    """`values` as the gold standard of `clip`: on its clock, within its scale, NaN where nobody rated."""
    values = np.where(clip.rated.any(axis=0), values, np.nan)
    if clip.scale is not None:
        values = values.clip(*clip.scale)
    return Gold(values, rate_hz=clip.rate_hz, start_s=clip.start_s, **details)
