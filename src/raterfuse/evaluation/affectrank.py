"""The analysis of Yannakakis and Martínez (2015): do raters agree more on ranks than on ratings?"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from raterfuse.agreement.differential import directions
from raterfuse.agreement.draws import estimate
from raterfuse.agreement.icc import cronbach_alpha
from raterfuse.agreement.krippendorff import LEVELS, krippendorff_alpha
from raterfuse.agreement.pair_alpha import alpha_matrix
from raterfuse.agreement.statistic import join
from raterfuse.agreement.windows import accumulated, marks, window_means
from raterfuse.dataset import Dataset
from raterfuse.errors import require
from raterfuse.evaluation.rank_tests import compare_conditions, compare_orders
from raterfuse.evaluation.trial import Evaluation, Outcome, Trial
from raterfuse.fusion.mean import weighted_mean
from raterfuse.ratings import Array, Ratings, panel

if TYPE_CHECKING:
    import pandas as pd

TREATMENTS: dict[str, Literal["nominal", "ordinal", "interval"]] = {
    "ratings": "interval",  # each window's mean
    "ranked": "ordinal",  # up or down from one window's mean to the next
    "affectrank": "ordinal",  # the change in the accumulated marks from one window to the next
    "nominal": "nominal",  # that change as one of AffectRank's eight directions
}
MOST_PAIRED = 300  # raters: beyond this, a table of all pairs is too long to be of use
EXAMPLE_SAMPLES = 2000

# For each clip, its raters and a value for each rater and window.
Windowed: TypeAlias = dict[str, tuple[tuple[str, ...], Array]]


@dataclass(frozen=True, kw_only=True)
class AffectRank(Evaluation):
    """Krippendorff's alpha of ratings, of ratings turned into ranks, and of AffectRank's marks."""

    headline = "ranked"

    window_s: float | tuple[float, ...] = (3.0, 5.0)
    margin: float = 0.005  # in the ratings' units: a smaller change between two windows is none
    unchanged: Literal["missing", "tie"] = "missing"  # a window without a change: no data point, or a 0

    @property
    def windows_s(self) -> list[float]:
        return sorted(set(np.atleast_1d(self.window_s).astype(float).tolist()))

    def validate(self) -> None:
        positive = all(0 < window < np.inf for window in self.windows_s)
        require(self.windows_s and positive, f"window_s is {self.window_s}; give positive seconds.")
        require(self.margin >= 0, f"margin is {self.margin:g}; give 0 or more.")

    def check(self, dataset: Dataset) -> None:
        clips = dataset.corpus.values()
        sample_s, longest_s = max(1 / clip.rate_hz for clip in clips), max(clip.duration_s for clip in clips)
        for window_s in self.windows_s:
            require(
                sample_s - 1e-9 <= window_s <= longest_s / 2,
                f"evaluation.affectrank.window_s is {window_s:g}. "
                f"It must be at least a sample ({sample_s:g} s) "
                f"and at most half of the longest clip ({longest_s:g} s).",
            )
        require(
            any(len(part.raters) > 1 for clip in clips for part in (clip, clip.changes or clip)),
            f"No clip of {dataset.name} has two raters, so there is no agreement to measure.",
        )

    def evaluate(self, trial: Trial) -> Outcome:
        return self.analyse(trial.dataset, trial.seed)

    def analyse(self, dataset: Dataset, seed: int = 0) -> Outcome:
        """Run the analysis of Yannakakis and Martínez (2015). It needs no gold standard.

        Args:
            dataset: The ratings, with AffectRank's marks in `Ratings.changes` where there are any.
            seed: For the intervals and chance levels.

        Returns:
            Each treatment's alpha as `metrics`, and the tables by clip and by pair of raters.

        Example:
            >>> clip = Ratings([[1, 2, 4, 3, 1, 2], [2, 3, 5, 4, 2, 3]], rate_hz=1.0)
            >>> AffectRank(window_s=1).analyse(Dataset(name="demo", corpus={"talk": clip})).metrics["ranked"]
            1.0
        """
        import pandas as pd

        self.check(dataset)
        rng = np.random.default_rng(seed)
        overall, clips, pairs, orders = [], [], [], []
        for window_s in self.windows_s:
            treated = self.treat(dataset, window_s)
            orders += [{"window_s": window_s, **row} for row in _orders(dataset, treated, window_s)]
            for treatment, by_clip in treated.items():
                key = {"treatment": treatment, "window_s": window_s}
                own = pd.DataFrame(key | row for row in _by_clip(by_clip, treatment))
                spread = {"clip_mean": own["alpha"].mean(), "clip_sd": own["alpha"].std()}
                overall.append(key | _overall(by_clip, treatment, rng) | spread)
                clips.append(own)
                pairs.append(_by_pair(by_clip, treatment).assign(**key))
        alpha, by_clips, by_pairs = pd.DataFrame(overall), pd.concat(clips), pd.concat(pairs)
        tests = pd.DataFrame([*compare_conditions(by_clips, by_pairs), *orders], columns=_TEST_COLUMNS)
        tables = {"alpha": alpha, "clips": by_clips, "pairs": by_pairs, "tests": tests}
        return Outcome(
            metrics=_metrics(alpha),
            tables=tables
            | {"counts": _counts(dataset), "example": self._example(dataset, by_clips, by_pairs)},
            notes=tuple(_notes(dataset, alpha)),
        )

    def treat(self, dataset: Dataset, window_s: float) -> dict[str, Windowed]:
        """Each treatment that the data allow."""
        treated: dict[str, Windowed] = {name: {} for name in TREATMENTS}
        for name, clip in dataset.corpus.items():
            if _has_traces(clip):
                means = window_means(clip, clip, window_s)
                ranks = directions(means, self.margin)
                treated["ratings"][name] = clip.raters, means
                treated["ranked"][name] = clip.raters, self._points(ranks, ranks)
            if clip.changes is not None:
                change = np.diff(accumulated(clip.changes, clip, window_s))
                direction = 3 * np.sign(change)
                if name in dataset.other_changes:
                    other = dataset.other_changes[name].select(clip.changes.raters)
                    direction += np.sign(np.diff(accumulated(other, clip, window_s)))
                treated["affectrank"][name] = clip.changes.raters, self._points(change, change)
                treated["nominal"][name] = clip.changes.raters, self._points(direction, change)
        return {name: by_clip for name, by_clip in treated.items() if by_clip}

    def _points(self, values: Array, change: Array) -> Array:
        return values if self.unchanged == "tie" else np.where(change == 0, np.nan, values)

    def _example(self, dataset: Dataset, clips: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
        """For Figure 4: a pair of raters of median agreement, on a clip of median agreement."""
        import pandas as pd

        window_s, rows = self.windows_s[0], []
        treated = self.treat(dataset, window_s)
        shown = "affectrank" if "affectrank" in treated else "ranked"
        clips, pairs = (
            table[(table["treatment"] == shown) & (table["window_s"] == window_s)] for table in (clips, pairs)
        )
        name = _median_row(clips)["clip"]
        clip, (raters, ranks) = dataset.corpus[name], treated[shown][name]
        pairs = pairs[pairs["rater"].isin(raters) & pairs["other"].isin(raters)]
        for rater in _median_row(pairs)[["rater", "other"]] if len(pairs) else raters[:2]:
            traced = clip if _has_traces(clip) and rater in clip.raters else clip.changes or clip
            step = -(-traced.samples // EXAMPLE_SAMPLES)
            kind = "rating" if traced is clip and _has_traces(clip) else "sum"
            trace = zip(traced.times[::step], traced.select([rater]).values[0, ::step], strict=True)
            rows += [(name, rater, kind, time, value) for time, value in trace]
            if clip.changes is not None:
                kind, times, moves = "mark", clip.changes.times, marks(clip.changes.select([rater]).values)[0]
            else:
                moves = np.nan_to_num(ranks[raters.index(rater)])
                kind, times = "rank", clip.start_s + window_s * np.arange(1, len(moves) + 1)
            rows += [(name, rater, kind, times[at], moves[at]) for at in np.flatnonzero(moves)]
        return pd.DataFrame(rows, columns=["clip", "rater", "kind", "time", "value"])


_TEST_COLUMNS = ["test", "compares", "window_s", "unit", "n", "statistic", "p", "difference"]


def _has_traces(clip: Ratings) -> bool:
    """A clip that has only AffectRank marks carries their running sums as its values."""
    return clip.changes is None or not np.array_equal(clip.values, clip.changes.values, equal_nan=True)


def _is_crowd(treated: Windowed) -> bool:
    return len({name for raters, _ in treated.values() for name in raters}) > MOST_PAIRED


def _sizes(values: Array) -> dict[str, int]:
    raters = (~np.isnan(values)).sum(axis=0)
    return {"windows": int((raters > 1).sum()), "points": int(raters[raters > 1].sum())}


def _overall(treated: Windowed, treatment: str, rng: np.random.Generator) -> dict[str, Any]:
    named = not _is_crowd(treated)
    # Alpha does not ask who gave a value, so a crowd's raters can share rows and keep the table small.
    values = join(
        [(raters if named else tuple(map(str, range(len(own)))), own) for raters, own in treated.values()]
    )[1]
    found = asdict(estimate(LEVELS[TREATMENTS[treatment]](values), rng))
    cronbach = cronbach_alpha(values) if treatment == "ratings" and named else np.nan
    return {
        "level": TREATMENTS[treatment],
        "alpha": found.pop("value"),
        **found,
        "cronbach": cronbach,
    } | _sizes(values)


def _by_clip(treated: Windowed, treatment: str) -> Iterator[dict[str, Any]]:
    for clip, (_, values) in treated.items():
        yield {"clip": clip, "alpha": krippendorff_alpha(values, TREATMENTS[treatment]), **_sizes(values)}


def _by_pair(treated: Windowed, treatment: str) -> pd.DataFrame:
    import pandas as pd

    if _is_crowd(treated):
        return pd.DataFrame(columns=["rater", "other", "alpha", "clip_sd", "windows"])
    names, values = join(list(treated.values()))
    names, values = tuple(sorted(names)), values[np.argsort(names)]
    place, level = {name: row for row, name in enumerate(names)}, TREATMENTS[treatment]
    clips, total, squares = np.zeros((3, len(names), len(names)))
    for raters, own in treated.values():
        alphas, rows = alpha_matrix(own, level), np.array([place[name] for name in raters])
        block = np.ix_(rows, rows)
        clips[block] += ~np.isnan(alphas)
        total[block] += np.nan_to_num(alphas)
        squares[block] += np.nan_to_num(alphas) ** 2
    count = np.where(clips > 1, clips, np.nan)
    variance = (squares - total**2 / count).clip(0) / (count - 1)
    rated = (~np.isnan(values)).astype(np.float64)
    shared = np.triu(rated @ rated.T, 1)
    pair = first, second = np.nonzero(shared)
    return pd.DataFrame(
        {
            "rater": np.take(names, first),
            "other": np.take(names, second),
            "alpha": alpha_matrix(values, level)[pair],
            "clip_sd": np.sqrt(variance[pair]),
            "windows": shared[pair].astype(int),
        }
    )


def _orders(dataset: Dataset, treated: Mapping[str, Windowed], window_s: float) -> Iterator[dict[str, Any]]:
    """The panel's mean change in each window, under each treatment, against each other and the truth."""
    changes = {
        treatment: {
            clip: weighted_mean(np.nan_to_num(values)) for clip, (_, values) in treated[treatment].items()
        }
        for treatment in ("ranked", "affectrank")
        if treatment in treated
    }
    changes["truth"] = {
        name: np.diff(window_means(dataset.truth[name], clip, window_s))[0]
        for name, clip in dataset.corpus.items()
        if name in dataset.truth
    }
    return compare_orders(changes)


def _counts(dataset: Dataset) -> pd.DataFrame:
    """The paper's Table I. A diagonal mark moves both dimensions, and counts once."""
    import pandas as pd

    rows = []
    for name, clip in dataset.corpus.items():
        counts = {"samples": (clip.raters, clip.rated)} if _has_traces(clip) else {}
        if clip.changes is not None:
            both = clip.changes, dataset.other_changes.get(name, clip.changes).select(clip.changes.raters)
            counts["marks"] = clip.changes.raters, np.abs([marks(part.values) for part in both]).max(axis=0)
        for kind, (raters, each) in counts.items():
            rows += [(name, rater, kind, int(n)) for rater, n in zip(raters, each.sum(axis=1), strict=True)]
    return pd.DataFrame(rows, columns=["clip", "rater", "kind", "count"])


def _median_row(table: pd.DataFrame) -> pd.Series:
    return table.sort_values("alpha", kind="stable").iloc[table["alpha"].count() // 2]


def _metrics(alpha: pd.DataFrame) -> dict[str, float]:
    """The mean over the windows under each treatment's name, so that a sweep has one column for it."""
    metrics = alpha.groupby("treatment", sort=False)["alpha"].mean().to_dict() | {
        "cronbach": alpha["cronbach"].mean()
    }
    for row in alpha.itertuples():
        window = np.format_float_positional(row.window_s, trim="-")
        metrics |= {f"{row.treatment}_{window}s": row.alpha, f"{row.treatment}_{window}s_sd": row.clip_sd}
        metrics |= {f"cronbach_{window}s": row.cronbach} if row.treatment == "ratings" else {}
    return {name: float(value) for name, value in metrics.items() if np.isfinite(value)}


def _notes(dataset: Dataset, alpha: pd.DataFrame) -> Iterator[str]:
    for window_s, own in alpha.groupby("window_s"):
        found = ", ".join(f"{row.treatment} {row.alpha:.3f}" for row in own.itertuples())
        yield f"Krippendorff's alpha in {window_s:g} s windows: {found}."
    if "affectrank" not in set(alpha["treatment"]):
        yield "The data have no AffectRank marks, so ratings are compared only with their own ranks."
    if "ratings" not in set(alpha["treatment"]):
        yield "The data have only AffectRank marks, so there are no ratings to compare them with."
    if len(panel(dataset.corpus)) > MOST_PAIRED:
        yield f"With more than {MOST_PAIRED} raters, there is no alpha for pairs, nor Cronbach's."
