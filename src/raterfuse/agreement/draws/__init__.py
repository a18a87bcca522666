"""From a statistic to its random draws, and from those to an interval and a chance level."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from raterfuse.agreement.draws.chance import rotated
from raterfuse.agreement.draws.resampling import (
    BLOCKS,
    block_weights,
    p_value,
    quantile,
    resampled,
    resampled_mean,
)
from raterfuse.agreement.icc import spearman_brown
from raterfuse.agreement.statistic import Statistic
from raterfuse.notebook import Shown
from raterfuse.ratings import Array

Kind: TypeAlias = Callable[[Array], Statistic]

DRAWS = 199
SIGNIFICANCE = 0.05
FEW_STRETCHES = 20
GROUP = 50  # a larger panel's draws pair raters only within groups this large, so that time stays linear


@dataclass(frozen=True, repr=False, kw_only=True)
class Estimate(Shown):
    """A statistic with its 95% interval, and what unrelated raters with the same habits would reach."""

    value: float = np.nan
    lower: float = np.nan
    upper: float = np.nan
    chance: float = np.nan  # the median for unrelated raters
    chance_95: float = np.nan  # they exceed this one time in 20
    p: float = np.nan

    @property
    def beyond_chance(self) -> bool:
        return self.p <= SIGNIFICANCE

    def of_the_mean(self, raters: float) -> Estimate:
        """From the reliability of one rater to that of the mean of several."""
        parts = ("value", "lower", "upper", "chance", "chance_95")
        return replace(self, **{part: float(spearman_brown(getattr(self, part), raters)) for part in parts})

    def for_slow_traces(self, stretches: float, raters: float) -> Estimate:
        """A correlation's estimate, with an interval that allows for traces with few independent `stretches`.

        Blocks of such traces resemble each other, so the bootstrap is too narrow. The interval then also
        covers that of an ICC on so many independent samples (Shrout and Fleiss 1979).
        """
        from scipy.special import fdtri

        if not (stretches < FEW_STRETCHES and -1 / (raters - 1) < self.value < 1):
            return self
        f = (1 + (raters - 1) * self.value) / (1 - self.value)
        f /= fdtri(stretches, (raters - 1) * stretches, [1 - SIGNIFICANCE / 2, SIGNIFICANCE / 2])
        lower, upper = ((f - 1) / (f + raters - 1)).tolist()
        return replace(self, lower=min(self.lower, lower), upper=max(self.upper, upper))

    def _headline(self) -> str:
        return (
            f"{self.value:.3f} (95% interval {self.lower:.3f} to {self.upper:.3f}; "
            f"chance reaches {self.chance_95:.3f}, p = {self.p:.3f})"
        )


@dataclass(frozen=True)
class Draws:
    value: float
    errors: Array  # of resamples
    by_chance: Array

    def estimate(self) -> Estimate:
        # Symmetric, because agreement in a short clip runs low, and percentiles would lean the same way.
        reach = quantile(np.abs(self.errors), 1 - SIGNIFICANCE)
        return Estimate(
            value=self.value,
            lower=max(self.value - reach, min(self.value, -1.0)),
            upper=min(self.value + reach, 1.0),
            chance=min(quantile(self.by_chance, 0.5), 1.0),
            chance_95=min(quantile(self.by_chance, 1 - SIGNIFICANCE), 1.0),
            p=p_value(self.value, self.by_chance),
        )

    def at_least(self, by_chance: Array) -> Draws:
        """With each quantile of the chance level raised to that of `by_chance`, where that is higher."""
        return replace(self, by_chance=np.fmax(np.sort(self.by_chance), np.sort(by_chance)))

    def raised_like(self, before: Draws, after: Draws) -> Draws:
        """With the chance level raised by as many standard deviations as from `before` to `after`."""
        spread = np.std(before.by_chance)
        extra = (after.by_chance - np.sort(before.by_chance)) / spread if spread > 1e-9 else 0.0
        return replace(
            self, by_chance=np.sort(self.by_chance) + np.nan_to_num(extra * np.std(self.by_chance))
        )


def estimate(statistic: Statistic, rng: np.random.Generator) -> Estimate:
    """The first of the statistic's values, for one panel of changes, which have no opening and no drift."""
    if not np.isfinite(value := statistic.values()[0]):
        return Estimate()
    no_opening = np.zeros((statistic.rows[-1] + 1, len(statistic.columns)), dtype=bool)
    errors = resampled(statistic, block_weights(BLOCKS, DRAWS, rng))
    return Draws(float(value), errors[0], rotated(statistic, no_opening, DRAWS, rng)[0]).estimate()


def draw(
    whole: Statistic,
    kind: Kind,
    ratings: Array,
    opening: NDArray[np.bool_],
    *,
    rotations: int,
    weights: Array | None,
    rng: np.random.Generator,
) -> dict[str, Draws]:
    """Draws for each value of `whole`, which is ``kind(ratings)``. Without `weights`, no resamples."""
    values = whole.values()
    if not np.isfinite(values).any():
        return {}
    groups = _groups(whole, kind, ratings)
    # The draws are moved by the groups' departure from the whole, so that p compares like with like.
    offset = np.zeros(len(values))
    if len(groups) > 1:
        offset = values - np.mean([part.values() for part, _ in groups], axis=0)
    by_chance = np.mean([rotated(part, opening[rows], rotations, rng) for part, rows in groups], axis=0)
    errors = np.empty((len(values), 0))
    if weights is not None:
        errors = np.mean([resampled(part, weights) for part, _ in groups], axis=0)
    return {
        name: Draws(float(values[row]), errors[row], by_chance[row] + offset[row])
        for row, name in enumerate(whole.names)
        if np.isfinite(values[row])
    }


def _groups(whole: Statistic, kind: Kind, ratings: Array) -> list[tuple[Statistic, NDArray[np.intp]]]:
    """The statistic for groups of at most `GROUP` raters, each with its rows of `ratings`."""
    count, groups = math.ceil(len(whole.rows) / GROUP), []
    if count > 1:
        groups = [
            (kind(ratings[rows]), rows) for rows in (whole.rows[first::count] for first in range(count))
        ]
    defined = [(part, rows) for part, rows in groups if np.isfinite(part.values()).all()]
    return defined or [(whole, np.arange(len(ratings)))]


def mean_of(clips: Sequence[Draws], over_clips: bool, draws: int, rng: np.random.Generator) -> Draws:
    """Draws of the mean over clips. With `over_clips`, its errors come from resampling whole clips."""
    if len(clips) == 1 and len(clips[0].by_chance) == draws:
        return clips[0]
    values = np.array([clip.value for clip in clips])
    if over_clips and len(clips) > 1:
        errors = resampled_mean(values, draws, rng)
    else:
        errors = np.mean([clip.errors for clip in clips], axis=0)
    rotations = np.array([clip.by_chance for clip in clips])
    count = rotations.shape[1]
    by_chance = rng.permuted(rotations[:, np.arange(draws) % count], axis=1).mean(axis=0)
    # The centre of few rotations is itself uncertain, and their spread about it is too small.
    centre = by_chance.mean()
    return Draws(
        float(values.mean()), errors, centre + (by_chance - centre) * np.sqrt((count + 1) / (count - 1))
    )
