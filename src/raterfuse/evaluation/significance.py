"""Whether a difference is more than noise: the stress paper's tests, and intervals over people.

The paper's tests treat seeds or clips as independent. Neither is: clips share a speaker, and every
seed is tested on the same speakers. `clustered_p` and `simultaneous` count each person once.
A test that has too few values, or no spread, gives NaN.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from raterfuse.metrics import is_flat
from raterfuse.ratings import Array

CONFIDENCE = 0.95
_ROTATIONS = 20_000


@dataclass(frozen=True)
class Significance:
    statistic: float
    df: tuple[int, ...]
    p: float


@dataclass(frozen=True)
class Intervals:
    """Differences, each with a margin that holds for it alone and one that holds for all at once."""

    difference: Array
    alone: Array
    together: Array

    def columns(self) -> dict[str, Array]:
        found = {"difference": self.difference}
        for suffix, margin in (("", self.together), ("_alone", self.alone)):
            found |= {f"lower{suffix}": self.difference - margin, f"upper{suffix}": self.difference + margin}
        return found


def t_test(first: ArrayLike, second: ArrayLike) -> Significance:
    """Student's two-sided test for independent samples. NaN values are left out."""
    from scipy import stats

    a, b = _known(first), _known(second)
    df = (max(len(a) + len(b) - 2, 0),)
    if not _testable([a, b]):
        return Significance(np.nan, df, np.nan)
    spread = np.sqrt((len(a) * a.var() + len(b) * b.var()) / df[0])
    result = stats.ttest_ind_from_stats(a.mean(), spread, len(a), b.mean(), spread, len(b))
    return Significance(float(result.statistic), df, float(result.pvalue))


def anova(groups: Sequence[ArrayLike]) -> Significance:
    """One-way analysis of variance."""
    from scipy import stats

    samples = [_known(group) for group in groups]
    df = (len(samples) - 1, sum(map(len, samples)) - len(samples))
    if not _testable(samples):
        return Significance(np.nan, df, np.nan)
    result = stats.f_oneway(*samples)
    return Significance(float(result.statistic), df, float(result.pvalue))


def tukey(groups: Sequence[ArrayLike]) -> dict[tuple[int, int], tuple[float, float, float]]:
    """Tukey's HSD. For groups i < j: the mean of i less that of j, its margin, and the adjusted p."""
    from scipy import stats

    samples = [_known(group) for group in groups]
    if not _testable(samples):
        return {}
    # Not stats.tukey_hsd, which integrates the studentized range for all k * k pairs, at 20 ms each.
    df = sum(map(len, samples)) - len(samples)
    variance = sum(len(sample) * sample.var() for sample in samples) / df
    studentized = stats.studentized_range(len(samples), df)
    critical = studentized.ppf(CONFIDENCE)
    pairs = {}
    for i, j in combinations(range(len(samples)), 2):
        gap = samples[i].mean() - samples[j].mean()
        error = np.sqrt(variance / 2 * (1 / len(samples[i]) + 1 / len(samples[j])))
        pairs[i, j] = (float(gap), float(critical * error), float(studentized.sf(abs(gap) / error)))
    return pairs


def bonferroni(p: ArrayLike) -> Array:
    """Each p times the number of tests that could be made, and at most 1.

    >>> bonferroni([0.01, 0.6, float("nan")])
    array([0.02, 1.  ,  nan])
    """
    values = np.asarray(p, dtype=np.float64)
    return np.minimum(values * np.count_nonzero(~np.isnan(values)), 1)


def clustered_p(values: Array, in_first: ArrayLike, people: ArrayLike) -> float:
    """The p of the difference between two groups' means, where one person may give several values.

    The standard error is the jackknife's over people, which keeps its level with few of them.
    """
    from scipy import stats

    known = ~np.isnan(values)
    groups = np.asarray(in_first, dtype=bool)[known, None] == [True, False]
    sums = np.hstack([groups * values[known, None], groups])
    gap, error, df = jackknife(
        totals_by(np.asarray(people)[known], sums), lambda s: s[..., 0] / s[..., 2] - s[..., 1] / s[..., 3]
    )
    return float(2 * stats.t.sf(abs(gap) / spread, df)) if (spread := np.linalg.norm(error)) > 0 else np.nan


def totals_by(people: ArrayLike, sums: Array) -> Array:
    """Add up the rows of each person, in the order of their names."""
    names, person = np.unique(np.asarray(people), return_inverse=True)
    totals = np.zeros((len(names), *sums.shape[1:]))
    np.add.at(totals, person, sums)
    return totals


def jackknife(sums: Array, statistic: Callable[[Array], Array]) -> tuple[Array, Array, int]:
    """A statistic of sums over people (the first axis), each person's part in its error, and the df.

    The parts' root sum of squares is the standard error. `statistic` must broadcast over a first axis.
    """
    people, total = len(sums), sums.sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        without, whole = statistic(total - sums), statistic(total)
    if people < 2:
        return whole, np.full((1, *np.shape(whole)), np.nan), 0
    return whole, (without.mean(axis=0) - without) * np.sqrt((people - 1) / people), people - 1


def simultaneous(sums: Array, differences: Callable[[Array], Array]) -> Intervals:
    """95% intervals over people for many differences, so that the best may be picked afterwards.

    `sums` is (people, ...), and `differences` turns their total into (..., comparisons, seeds). The
    estimate is the mean over seeds, whose own noise is added to the error.
    """
    from scipy import stats

    estimate, parts, df = jackknife(sums, lambda total: differences(total).mean(axis=-1))
    if not df:
        return Intervals(estimate, parts[0], parts[0])
    by_seed = differences(sums.sum(axis=0))
    seeds = by_seed.shape[-1]
    error = np.sqrt((parts**2).sum(axis=0) + (by_seed.var(axis=-1, ddof=1) / seeds if seeds > 1 else 0))
    alone = float(stats.t.ppf((1 + CONFIDENCE) / 2, df))
    return Intervals(estimate, alone * error, max(alone, _largest_t(parts)) * error)


def _largest_t(parts: Array) -> float:
    """The critical value of the largest |t| among the columns, which keeps their correlation.

    Gaussian errors look the same after any rotation among people, so a t statistic is a function of the
    cosine between its column and a random direction. For one column this is Student's t exactly.
    """
    lengths = np.linalg.norm(parts, axis=0)
    columns = parts[:, lengths > 0] / lengths[lengths > 0]
    if columns.shape[1] < 2:
        return 0.0
    rng = np.random.default_rng(0)
    cosines = []
    for _ in range(_ROTATIONS // 1000):  # in blocks, to bound the memory
        directions = rng.standard_normal((1000, len(parts)))
        cosines.append(np.abs(directions @ columns).max(axis=1) / np.linalg.norm(directions, axis=1))
    cosine = np.quantile(np.concatenate(cosines), CONFIDENCE)
    return float(cosine * np.sqrt((len(parts) - 1) / (1 - cosine**2)))


def _known(values: ArrayLike) -> Array:
    array = np.asarray(values, dtype=np.float64)
    return array[~np.isnan(array)]


def _testable(samples: Sequence[Array]) -> bool:
    return len(samples) > 1 and all(map(len, samples)) and not all(map(is_flat, samples))
