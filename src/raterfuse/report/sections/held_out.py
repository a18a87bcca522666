"""The held-out-rater test: which fusion best predicts raters whom it never saw."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from raterfuse.report.comparing import contests
from raterfuse.report.comparing.groups import RunGroup, comparisons, sections
from raterfuse.report.page.document import Block, Notice, PageTable, signed
from raterfuse.report.runs import LoggedRun
from raterfuse.report.sections import gaps

_TITLES = {"held_out": "Predicting a held-out rater", "split_half": "Predicting the other half of the panel"}
_HOW = (
    "Each method fuses some of the raters, and is scored by Pearson's r with the raw ratings of the rest, at "
    "the best shift. Shrinking cannot raise this score, and smoothing raises it only while it removes noise. "
    "It does not judge the lag that all raters share, the rating scale, or errors that all raters make."
)
_NO_SCORE = "No held-out rater moves in a clip that others rated, so there is no score."


def blocks(runs: Sequence[LoggedRun]) -> list[Block]:
    return [
        block
        for name, title in _TITLES.items()
        for block in sections(title, comparisons(runs, name), partial(_ranking, name))
    ]


def _ranking(evaluation: str, comparison: RunGroup) -> list[Block]:
    if not (contest := contests.of_held_out(comparison, evaluation)):
        return [Notice(_NO_SCORE, "missing")]
    mean, over = str(contest.mean), contest.over
    gains = contest.against(mean)
    table = contest.scores.rename_axis("method").reset_index(name="r").merge(gains, "left")
    columns = {"difference": "Gain on the mean", "lower": "Lower", "upper": "Upper"}
    shown = pd.DataFrame(
        {"Method": table["method"], "r": table["r"]}
        | {heading: table[column].map(signed) for column, heading in columns.items()}
    )
    note = f"95% intervals over {over}, for all rows together." if over else "Intervals need more clips."
    if evaluation == "split_half":
        stepped = {label: run.score("split_half/reliability") for label, run in comparison.runs.items()}
        table["reliability"] = shown["Reliability"] = table["method"].map(stepped)
        note += (
            " Reliability is between the halves' gold standards; smoothing inflates it, so it ranks nothing."
        )

    candidates = list({*comparison.runs, mean})
    finding, top = gaps.finding(contest, candidates, "r"), contest.scores.index[0]
    if contest.scores[top] > contest.scores[candidates].max() + 5e-4:
        finding += f" A {top.replace(':', ',', 1)}, scores higher than every method."
    found: list[Block] = [
        Notice(finding, "finding"),
        _HOW,
        PageTable(evaluation, _TITLES[evaluation], table, shown=shown, note=note),
    ]
    if over and len(methods := gains[gains["method"].isin(comparison.runs)]):
        found.append(gaps.plot(f"{evaluation}-gains", methods, "r", mean, over))
    return found
