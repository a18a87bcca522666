"""What a fusion method is: settings that `fit` a corpus, and a fit that can `fuse` any clip."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from raterfuse.errors import require
from raterfuse.fusion.progress import counted
from raterfuse.notebook import Shown
from raterfuse.ratings import Array, Corpus, Gold, Golds, Ratings
from raterfuse.settings import Settings

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


class Fit(Shown, ABC):
    """What was learned about the raters.

    A subclass is a frozen dataclass of numbers, text, arrays, tuples, dicts and further such dataclasses,
    so that it can be saved as JSON. It defines `fuse`; the other methods are optional.
    """

    @abstractmethod
    def fuse(self, clip: Ratings) -> Gold:
        """The gold standard of a clip, whether or not the fit has seen it."""

    def fuse_all(self, corpus: Corpus) -> Golds:
        """The gold standard of each clip."""
        return Golds((name, self.fuse(clip)) for name, clip in counted(corpus.items(), "Fusing", "clip"))

    def aligned(self, clip: Ratings) -> Ratings:
        """The ratings with each rater's lag and inversion undone; `clip` itself if the method undoes none."""
        return clip

    def filters(self) -> dict[str, tuple[Array, Array]]:
        """For each rater, lags in seconds and the weight of each, where the method learns them."""
        return {}

    def curves(self) -> dict[str, tuple[float, ...]]:
        """Values for each round of the fitting, such as its loss."""
        return {}

    @property
    def needs_stimulus(self) -> bool:
        """Whether each clip must come with its `Ratings.stimulus`."""
        return False

    def to_frame(self) -> pd.DataFrame:
        """A row for each rater, with what was learned about them. It is empty if nothing was."""
        import pandas as pd

        rows = list(self._rows())
        return pd.DataFrame(rows, columns=None if rows else ["rater"])

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each rater's weight against their lag, on `ax` or in a new figure."""
        from raterfuse.plotting import plot_filters

        filters = self.filters()
        require(filters, "This method learns no lags or filters to plot. Plot a gold standard instead.")
        return plot_filters(filters, ax=ax)

    def _rows(self) -> Iterable[Mapping[str, object]]:
        for name, (lags_s, weights) in self.filters().items():
            gain = weights.sum()  # a filter delays slow moves by its mean lag
            yield {"rater": name, "lag_s": lags_s @ weights / gain if gain else np.nan, "gain": gain}


@dataclass(frozen=True, kw_only=True)
class Method(Settings, ABC):
    """A way to fuse ratings. A subclass is a frozen dataclass whose fields are its settings."""

    @abstractmethod
    def fit(self, corpus: Corpus) -> Fit:
        """Learn about the raters from these clips."""

    @property
    def needs_stimulus(self) -> bool:
        """Whether each clip must come with its `Ratings.stimulus`."""
        return False

    @property
    def source(self) -> str:
        """The paper to cite for the method, if there is one."""
        return ""


@dataclass(frozen=True, kw_only=True)
class PerClip(Method, Fit):
    """A method that learns nothing across clips, and so is its own fit."""

    def fit(self, corpus: Corpus) -> Self:
        return self


def gold_of(clip: Ratings, values: Array, **details: Any) -> Gold:
    """A method's result as the gold standard of a clip.

    Args:
        clip: The ratings that were fused.
        values: One for each of its samples.
        **details: Further fields of `Gold`, such as `notes`.

    Returns:
        `values` on the clip's clock, within its scale, and NaN where nobody rated.

    Example:
        >>> gold_of(Ratings([[1, 5, np.nan]], rate_hz=1.0, scale=(1, 5)), np.array([2.0, 6.0, 3.0])).values
        array([ 2.,  5., nan])
    """
    values = np.where(clip.rated.any(axis=0), values, np.nan)
    if clip.scale is not None:
        values = values.clip(*clip.scale)
    unused = bool(clip.comparisons and clip.comparisons.count)
    return Gold(values, rate_hz=clip.rate_hz, start_s=clip.start_s, unused_comparisons=unused, **details)
