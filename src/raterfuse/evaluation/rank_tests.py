"""The four tests for ranks that the AffectRank paper names: Wilcoxon, Kendall, Kruskal-Wallis, Friedman."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Mapping
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from raterfuse.metrics import paired
from raterfuse.ratings import Array

if TYPE_CHECKING:
    import pandas as pd

FEWEST_CLIPS = 5  # the paper's number; with fewer, the tests fall back on pairs of raters
_FEWEST_VALUES = 3


def compare_conditions(clips: pd.DataFrame, pairs: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Whether alpha differs between treatments and windows. Both tables have a row for each alpha."""
    from scipy import stats

    by_clip = clips["clip"].nunique() >= FEWEST_CLIPS
    table, unit, index = (
        (clips, "clips", ["clip"]) if by_clip else (pairs, "pairs of raters", ["rater", "other"])
    )
    conditions = list(dict.fromkeys(zip(table["window_s"], table["treatment"], strict=True)))
    alphas = table.pivot(index=index, columns=["window_s", "treatment"], values="alpha").dropna(
        axis=1, how="all"
    )
    conditions = [condition for condition in conditions if condition in alphas]
    for (window_s, first), (other_s, second) in combinations(conditions, 2):
        if window_s == other_s:
            a, b = paired(alphas[window_s, second], alphas[window_s, first])
            row = {"compares": f"{second} - {first}", "window_s": window_s, "unit": unit}
            difference = float(np.median(a - b)) if a.size else np.nan
            yield row | _test("Wilcoxon", stats.wilcoxon, a, b) | {"difference": difference}
    groups = alphas.dropna().to_numpy(dtype=float).T
    windows = ", ".join(dict.fromkeys(f"{window_s:g}" for window_s, _ in conditions))
    row = {"compares": f"all treatments at {windows} s", "unit": unit}
    if len(groups) > 1:
        yield row | _test("Kruskal-Wallis", stats.kruskal, *groups)
    if len(groups) > 2:
        yield row | _test("Friedman", stats.friedmanchisquare, *groups)


def compare_orders(changes: Mapping[str, Mapping[str, Array]]) -> Iterator[dict[str, Any]]:
    """Kendall's tau-b between every two sources of a change for each clip and window."""
    from scipy import stats

    for (first, a), (second, b) in combinations(changes.items(), 2):
        if clips := [clip for clip in a if clip in b]:
            x, y = paired(*(np.concatenate([side[clip] for clip in clips]) for side in (a, b)))
            yield {"compares": f"{first} with {second}", "unit": "windows"} | _test(
                "Kendall", stats.kendalltau, x, y
            )


def _test(name: str, test: Callable[..., Any], *groups: Array) -> dict[str, Any]:
    statistic, p = np.nan, np.nan
    if len(groups[0]) >= _FEWEST_VALUES:
        with warnings.catch_warnings(action="ignore"):  # a group with no spread gives NaN, as it should
            statistic, p = test(*groups)
    return {"test": name, "n": len(groups[0]), "statistic": float(statistic), "p": float(p)}
