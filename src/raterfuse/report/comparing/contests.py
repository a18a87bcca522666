"""Several methods' scores on the same clips, in a form from which intervals for their differences follow."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from raterfuse.evaluation import significance
from raterfuse.evaluation.moments import SUMS, ccc_of_sums
from raterfuse.evaluation.referee import SMOOTHED_S
from raterfuse.messages import plural
from raterfuse.ratings import Array
from raterfuse.report.comparing import quoted
from raterfuse.report.comparing.groups import RunGroup
from raterfuse.report.runs import LoggedRun

PLAIN_MEAN = "control: the plain mean"
CONTROLS = {
    "mean_r": PLAIN_MEAN,
    "smoothed_r": f"control: the mean, smoothed over {SMOOTHED_S:g} s",
    "time_r": "control: elapsed time alone",
}
_FEWEST_UNITS = 5  # speakers or clips; with fewer, intervals are over something that there is more of


@dataclass(frozen=True, kw_only=True)
class Contest:
    """`sums` adds up over its first axis, the units. `score` turns a total into (..., labels, seeds)."""

    labels: Sequence[str]
    sums: Array
    score: Callable[[Array], Array]
    unit: str  # such as "speaker"
    mean: str | None  # the label of the plain mean

    @property
    def over(self) -> str:
        """What the intervals are over, or "" if there can be none."""
        return plural(len(self.sums), self.unit) if len(self.sums) > 1 else ""

    @cached_property
    def scores(self) -> pd.Series:
        """By label, highest first. The plain mean wins a tie."""
        with np.errstate(invalid="ignore", divide="ignore"):
            scores = pd.Series(self.score(self.sums.sum(axis=0)).mean(axis=-1), self.labels)
        order = sorted(self.labels, key=lambda label: label != self.mean)
        return scores[order].sort_values(ascending=False, kind="stable", key=lambda values: values.round(9))

    def against(self, reference: str) -> pd.DataFrame:
        """Each other label's score less that of `reference`, with its intervals, highest first."""
        own = list(self.labels).index(reference)
        others = [index for index in range(len(self.labels)) if index != own]

        def differences(total: Array) -> Array:
            scores = self.score(total)
            return scores[..., others, :] - scores[..., [own], :]

        # Rounded, or two methods that give the same gold standard could differ "significantly" by 1e-17.
        table = pd.DataFrame(significance.simultaneous(self.sums, differences).columns()).round(9)
        table.insert(0, "method", [self.labels[index] for index in others])
        return table.sort_values("difference", ascending=False, kind="stable", ignore_index=True)


def unit_of(rows: pd.DataFrame) -> str:
    """What a table's column `participant` holds. Where no speakers are known, each clip counts as its own."""
    return "clip" if "clip" in rows and rows["participant"].equals(rows["clip"]) else "speaker"


def of_predictions(runs: Mapping[str, LoggedRun], evaluation: str) -> Contest:
    """CCC on the joined test clips, over their speakers."""
    tables = [run.need(evaluation, "moments") for run in runs.values()]
    totals = [table.groupby(["participant", "seed"])[list(SUMS)].sum() for table in tables]
    index = pd.concat(totals).index.unique()
    people, seeds = (sorted(index.unique(level)) for level in ("participant", "seed"))
    everyone = pd.MultiIndex.from_product([people, seeds])
    shape = (len(people), len(seeds), len(SUMS))
    sums = np.stack([own.reindex(everyone, fill_value=0).to_numpy(float).reshape(shape) for own in totals], 1)
    unit = f"test {unit_of(tables[0])}"
    return Contest(labels=list(runs), sums=sums, score=ccc_of_sums, unit=unit, mean=_plain_mean(runs))


def of_held_out(comparison: RunGroup, evaluation: str) -> Contest | None:
    """r with raters who were left out, for the methods and the controls. None if nothing was scored."""
    tables = {label: run.need(evaluation, "scores") for label, run in comparison.runs.items()}
    rows = next(iter(tables.values()))
    if rows.empty:
        return None
    mean = _plain_mean(comparison.runs) or PLAIN_MEAN
    controls = {
        label: rows[column] for column, label in CONTROLS.items() if label != PLAIN_MEAN or mean == label
    }
    scores = pd.DataFrame({label: table["r"] for label, table in tables.items()} | controls)
    if rows["participant"].nunique() >= _FEWEST_UNITS:
        return _of_means(scores, rows["participant"], unit_of(rows), mean)
    # Halves of the panel reuse the same ratings, so they all count as one unit, which gives no interval.
    return _of_means(scores, rows["rater"] if evaluation == "held_out" else [0] * len(rows), "rater", mean)


def of_truth(runs: Mapping[str, LoggedRun]) -> Contest:
    """The mean over clips of r with the truth: over speakers, clips or, with few clips, stretches of time."""
    tables = {label: run.need("truth", "clips").set_index("clip", drop=False) for label, run in runs.items()}
    scores, mean = pd.DataFrame({label: table["r"] for label, table in tables.items()}), _plain_mean(runs)
    rows = next(iter(tables.values())).reindex(scores.index)
    if "participant" in rows and rows["participant"].nunique() >= _FEWEST_UNITS:
        return _of_means(scores, rows["participant"], unit_of(rows), mean)
    blocks = [table for run in runs.values() if (table := run.table("truth", "blocks")) is not None]
    if len(scores) >= _FEWEST_UNITS or len(blocks) < len(runs):
        return _of_means(scores, scores.index, "clip", mean)

    totals = pd.concat([table.set_index(["clip", "block"])[list(SUMS)] for table in blocks], axis=1).fillna(0)
    by_method = totals.to_numpy(float).reshape(len(totals), len(runs), len(SUMS))
    in_clip = pd.get_dummies(totals.index.get_level_values("clip")).to_numpy(float)
    sums = np.einsum("uc,ums->ucms", in_clip, by_method)  # units, clips, methods, sums
    return Contest(labels=list(runs), sums=sums, score=_mean_r, unit="time span", mean=mean)


def _plain_mean(runs: Mapping[str, LoggedRun]) -> str | None:
    return next((label for label, run in runs.items() if quoted.key(run) == "mean"), None)


def _of_means(scores: pd.DataFrame, units: Sequence[object], unit: str, mean: str | None) -> Contest:
    """Each column's mean, without its gaps."""

    def score(total: Array) -> Array:
        added, count = np.moveaxis(total, -1, 0)
        return (added / count)[..., None]

    sums = significance.totals_by(np.asarray(units), np.stack([scores.fillna(0), scores.notna()], axis=-1))
    return Contest(labels=list(scores), sums=sums, score=score, unit=unit, mean=mean)


def _mean_r(total: Array) -> Array:
    """Pearson's r from (..., clips, methods, sums), averaged over the clips. A flat trace counts as 0."""
    n, x, y, xx, yy, xy = np.moveaxis(total, -1, 0)
    r = (n * xy - x * y) / np.sqrt((n * xx - x * x) * (n * yy - y * y))
    return np.where(np.isfinite(r), r, 0).mean(axis=-2)[..., None]
