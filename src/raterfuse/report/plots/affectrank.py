"""The AffectRank paper's Figures 4 to 6."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from raterfuse.colours import INK, MUTED, SERIES, colour
from raterfuse.plotting import shortened
from raterfuse.report.page.document import Plot
from raterfuse.report.page.style import WIDTH

LABELS = {
    "ratings": "Ratings",
    "ranked": "Ranked ratings",
    "affectrank": "AffectRank",
    "nominal": "AffectRank as classes",
}
_BAR = ["alpha", "clip_sd"]
_MOST_BARS = 10  # pairs that get bars of their own; more are shown as a distribution


def example_plot(example: pd.DataFrame) -> Plot:
    def draw(figure: Figure) -> None:
        raters = example.groupby("rater", sort=False)
        panels = figure.subplots(max(len(raters), 1), sharex=True, sharey=True, squeeze=False)[:, 0]
        titles = shortened(example["rater"].unique(), 70)
        for axes, title, (rater, own) in zip(panels, titles, raters, strict=False):
            is_trace = own["kind"].isin(["rating", "sum"])
            trace, arrows = own[is_trace], own[~is_trace]
            axes.plot(trace["time"], trace["value"], color=colour(rater))
            for marker, height, side in (("^", 0.95, arrows["value"] > 0), ("v", 0.05, arrows["value"] < 0)):
                times = arrows["time"][side]
                axes.plot(
                    times, [height] * len(times), marker, c=INK, ms=4, transform=axes.get_xaxis_transform()
                )
            axes.margins(x=0.01, y=0.2)
            axes.set(title=title, ylabel="rating" if "rating" in set(own["kind"]) else "sum of marks")
        panels[-1].set_xlabel(f"seconds of {shortened(example['clip'][:1], 70)[0]}")

    arrows = "AffectRank marks" if "mark" in set(example["kind"]) else "ratings turned into ranks"
    caption = (
        f"AffectRank Figure 4. Two raters of median agreement: their traces (lines) and {arrows} (arrows)"
    )
    return Plot("ranks-figure-4", caption, draw, size=(WIDTH, 3.6))


def alpha_plot(
    number: int, title: str, alpha: pd.DataFrame, pairs: pd.DataFrame, shown: Sequence[str]
) -> Plot:
    windows = alpha["window_s"].unique()
    couples = pairs[["rater", "other"]].drop_duplicates()
    few = len(couples) <= _MOST_BARS

    def draw(figure: Figure) -> None:
        panels = figure.subplots(*((len(windows), 1) if few else (1, 1)), sharey=True, squeeze=False)[:, 0]
        width = min(0.8 / len(shown), 0.3)
        for index, treatment in enumerate(shown):
            offset = width * (index - (len(shown) - 1) / 2)
            for place, window_s in enumerate(windows):
                total, each = (
                    t[(t["treatment"] == treatment) & (t["window_s"] == window_s)] for t in (alpha, pairs)
                )
                if few:
                    rows = np.vstack([couples.merge(each, "left")[_BAR], total[_BAR]]).astype(float)
                    _bars(panels[place], np.arange(len(rows)) + offset, rows, width, treatment)
                else:
                    _bars(panels[0], np.array([place + offset]), total[_BAR].to_numpy(), width, treatment)
                    _middle_half(panels[0], place + offset + width / 4, each["alpha"].dropna(), width)
        everyone = pd.unique(couples.to_numpy().ravel())
        short = dict(zip(everyone, shortened(everyone, 10), strict=True))
        names = [f"{short[rater]}\n{short[other]}" for rater, other in couples.itertuples(index=False)]
        spans = [f"{window_s:g} s windows" for window_s in windows]
        for axes, span in zip(panels, spans, strict=False):
            labels = [*names, "all raters"] if few else spans
            axes.set_xticks(range(len(labels)), labels, fontsize=7.5 if len(labels) > 7 else 9)
            axes.set(title=span if few else "", ylabel="Krippendorff's alpha")
            axes.axhline(0, color=MUTED, lw=0.6)
            axes.set_xlim(-0.6, len(labels) - 0.4)
        handles = [Patch(color=_colour(treatment), label=LABELS[treatment]) for treatment in shown]
        figure.legend(handles=handles, loc="outside lower center", ncols=len(shown))

    name, caption = f"ranks-figure-{number}", f"AffectRank Figure {number}. {title}"
    if alpha["clip_sd"].count():
        caption += ". Whiskers are the standard deviation over clips"
    if few:
        return Plot(name, caption, draw, size=(WIDTH, 0.5 + 2.0 * len(windows)))
    caption += ". A white box holds the middle half of the pairs of raters"
    return Plot(name, caption, draw, size=(min(WIDTH, 2.0 + 1.6 * len(windows)), 2.8))


def _colour(treatment: str) -> str:
    return SERIES[list(LABELS).index(treatment)]


def _bars(axes: Axes, places: np.ndarray, rows: np.ndarray, width: float, treatment: str) -> None:
    alpha, sd = rows.T
    axes.bar(places, alpha, 0.92 * width, color=_colour(treatment))
    axes.vlines(places, alpha - sd, alpha + sd, color=INK, lw=0.9)


def _middle_half(axes: Axes, place: float, alphas: pd.Series, width: float) -> None:
    if len(alphas):
        low, high = alphas.quantile([0.25, 0.75])
        axes.bar(place, high - low, width / 8, low, facecolor="white", edgecolor=INK, lw=0.8)
