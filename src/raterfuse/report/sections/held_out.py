"""The held-out-rater test: which fusion best predicts raters whom it never saw."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from raterfuse.evaluation import significance
from raterfuse.evaluation.referee import SMOOTHED_S
from raterfuse.messages import plural
from raterfuse.report.page.document import Block, Notice, Plot, Table
from raterfuse.report.page.style import WIDTH
from raterfuse.report.runs import LoggedRun
from raterfuse.report.sections.compare import Comparison, comparisons, sections
from raterfuse.report.sections.intervals import draw_intervals, verdict_of

_TITLES = {"held_out": "Predicting a held-out rater", "split_half": "Predicting the other half of the panel"}
_PLAIN = "control: the plain mean"
_CONTROLS = {
    "mean_r": _PLAIN,
    "smoothed_r": f"control: the mean, smoothed over {SMOOTHED_S:g} s",
    "time_r": "control: elapsed time alone",
}
_FEWEST_PARTICIPANTS = 5
_DRAWN = 20
_HOW = (
    "Each method fuses some of the raters, and is scored by Pearson's r with the raw ratings of the rest, at "
    "the best shift. Shrinking cannot raise this score, and smoothing raises it only while it removes noise. "
    "It does not judge the lag that all raters share, the rating scale, or errors that all raters make."
)


def blocks(runs: Sequence[LoggedRun]) -> list[Block]:
    return [
        block
        for name, title in _TITLES.items()
        for block in sections(title, comparisons(runs, name), partial(_ranking, name))
    ]


def _ranking(evaluation: str, comparison: Comparison) -> list[Block]:
    own = {label: run.need(evaluation, "scores") for label, run in comparison.runs.items()}
    first = next(iter(own.values()))
    if first.empty:
        return [
            Notice("No held-out rater moves in a clip that others rated, so there is no score.", "missing")
        ]
    scores = pd.DataFrame(
        {label: table["r"] for label, table in own.items()}
        | {label: first[c] for c, label in _CONTROLS.items()}
    )
    table = pd.DataFrame({"method": scores.columns, "r": scores.mean().to_numpy()})
    gains, over = _gains(scores.sub(scores[_PLAIN], axis=0), first, evaluation)
    table = pd.concat([table, gains], axis=1).sort_values("r", ascending=False, kind="stable")
    shown = table.iloc[:, :5].set_axis(["Method", "r", "Gain on the mean", "Lower", "Upper"], axis=1)
    note = f"95% intervals over {over}, for all rows together." if over else "Intervals need more clips."
    if evaluation == "split_half":
        stepped = {label: run.score("split_half/reliability") for label, run in comparison.runs.items()}
        table["reliability"] = shown["Reliability"] = table["method"].map(stepped)
        note += (
            " Reliability is between the halves' gold standards; smoothing inflates it, so it ranks nothing."
        )

    methods = table[table["method"].isin(own)]
    result: list[Block] = [
        _HOW,
        Notice(_finding(methods.iloc[0], table.iloc[0], len(methods)), "finding"),
        Table(evaluation, _TITLES[evaluation], table, shown=shown, note=note),
    ]
    if over:
        drawn = methods.head(_DRAWN)
        draw = partial(_draw_gains, drawn)
        caption = (
            f"The gain on the plain mean, over {over}. Thick: for one method alone. Thin: for all together"
        )
        result.append(Plot(f"{evaluation}-gains", caption, draw, size=(WIDTH, 0.9 + 0.22 * len(drawn))))
    return result


def _gains(gains: pd.DataFrame, rows: pd.DataFrame, evaluation: str) -> tuple[pd.DataFrame, str]:
    """Intervals over participants, or over the held-out raters where there are too few of those."""
    unit = "participant" if rows["participant"].nunique() >= _FEWEST_PARTICIPANTS else "rater"
    # Splits reuse the same ratings, so all of them count as one unit, which gives no interval.
    people = rows[unit] if unit == "participant" or evaluation == "held_out" else np.zeros(len(rows))
    sums = significance.totals_by(people, np.column_stack([gains, np.ones(len(gains))]))
    found = significance.simultaneous(sums, lambda total: (total[..., :-1] / total[..., -1:])[..., None])
    noun = "clip" if unit == "participant" and rows["participant"].equals(rows["clip"]) else unit
    return pd.DataFrame(found.columns()), plural(len(sums), noun) if len(sums) > 1 else ""


def _draw_gains(table: pd.DataFrame, figure: Figure) -> None:
    draw_intervals(figure, table)
    figure.axes[0].set_xlabel("gain in r on the plain mean")


def _finding(best: pd.Series, top: pd.Series, methods: int) -> str:
    text = f"Of {plural(methods, 'method')}, the best is {best['method']}, with r {best['r']:.3f}."
    if not np.isnan(best["lower"]):
        text += f" Against the plain mean, {verdict_of(best)}."
    if top["r"] > best["r"] + 5e-4:
        text += f" A {top['method'].replace(':', ',', 1)}, does better than every method."
    return text
