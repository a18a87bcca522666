"""Gold standards against things outside the ratings: the paper's Tables 7 and 9, and users' own scores."""

from collections.abc import Mapping, Sequence
from functools import partial
from math import nan

import pandas as pd

from raterfuse.report.comparing import contests, quoted
from raterfuse.report.comparing.groups import RunGroup, comparisons, sections
from raterfuse.report.page.document import Block, Notice, PageTable, Section
from raterfuse.report.runs import LoggedRun
from raterfuse.report.sections import gaps, grid

_MOST_EM_ROWS = 6
_ASSOCIATIONS = {
    "association/self_report_r": ("r with the self-report", "a self-report for three clips or more"),
    "association/scl_r": ("Median r with skin conductance", "EDA for three windows of a clip or more"),
}


def association(runs: Sequence[LoggedRun]) -> list[Block]:
    return sections("Self-reports and skin conductance", comparisons(runs, "association"), _association)


def truth(runs: Sequence[LoggedRun]) -> list[Block]:
    return sections("The known truth", comparisons(runs, "truth"), _truth)


def own(runs: Sequence[LoggedRun]) -> list[Block]:
    """A plain table for each evaluation that the user wrote."""
    names = dict.fromkeys(name for run in runs for name in run.config["evaluation"] if run.is_users(name))
    return [
        block for name in names for block in sections(name, comparisons(runs, name), partial(_plain, name))
    ]


def _plain(evaluation: str, comparison: RunGroup) -> list[Block]:
    rows = [
        {"Method": label}
        | {key: value for key, value in run.metrics.items() if key.startswith(f"{evaluation}/")}
        for label, run in comparison.runs.items()
    ]
    return [PageTable(evaluation, f"The metrics of evaluation={evaluation}", pd.DataFrame(rows), digits=4)]


def _association(comparison: RunGroup) -> list[Block]:
    first = comparison.first
    missing: list[Block] = [
        Notice(f"Table 7 lacks a column: {heading}. It needs {needs}.", "missing")
        for metric, (heading, needs) in _ASSOCIATIONS.items()
        if not comparison.best(metric)
    ]
    if len(missing) == len(_ASSOCIATIONS):
        return [
            Notice("Table 7 needs self-reports or EDA, and these data have too little of either.", "missing")
        ]
    columns = {metric: heading for metric, (heading, _) in _ASSOCIATIONS.items()}
    note = (
        f"Pearson's r of the self-report and the mean gold standard, over "
        f"{first.score('association/self_report_clips'):.0f} clips. The median over "
        f"{first.score('association/scl_clips'):.0f} clips of r between skin conductance level and the gold "
        f"standard, in windows of {comparison.conditions['association.window_s']:g} s."
    )
    theirs = quoted.ASSOCIATION if quoted.on_verbio(first) else {}
    return [*_tables(comparison, "7", "Other signs of stress", columns, theirs, note), *missing]


def _truth(comparison: RunGroup) -> list[Block]:
    theirs, note = quoted.on_green(comparison.first), "Each figure is the mean over the clips."
    if theirs:
        note = "Ratings and truth are both means over 1 s, of the 10 Hz files."
        if fed := [label for label, run in comparison.runs.items() if quoted.saw_the_truth(run)]:
            note += f" The one feature of these data is the truth itself, and it is used by {', '.join(fed)}."
        note += " Triplet comparison needs answers to comparisons, which these files do not hold."
    columns = {"truth/mse": "MSE", "truth/r": "Pearson's r"}
    found = [
        *_tables(comparison, "9", "The gold standard against the truth", columns, theirs, note),
        *grid.heatmap(comparison, "truth-heatmap", "truth/r", "Pearson's r with the truth"),
    ]
    if len(comparison.runs) < 2:
        return found
    contest = contests.of_truth(comparison.runs)
    finding = gaps.finding(contest, comparison.runs, "r with the truth")
    if quoted.saw_the_truth(comparison.runs[leader := contest.scores.index[0]]):
        finding += f" Note that {leader} was given the truth, as a feature."
    intervals = gaps.blocks(contest, "truth-intervals", "r") if contest.over else []
    return [Notice(finding, "finding"), *found, *intervals]


def _tables(
    comparison: RunGroup,
    number: str,
    title: str,
    columns: Mapping[str, str],
    theirs: Mapping[quoted.Key, tuple[float, float]],
    note: str,
) -> list[Block]:
    """One row a method, ranked by the last column that has figures. A large grid of the EM is folded away."""
    runs = comparison.runs
    ranking = next((metric for metric in reversed(list(columns)) if comparison.best(metric)), "")
    table = pd.DataFrame(
        [[label, *map(run.score, columns)] for label, run in runs.items()],
        index=list(runs),
        columns=["Method", *columns.values()],
    )
    if any(run.facts.get("needs_stimulus") for run in runs.values()):
        table.insert(
            1, "Uses features", ["yes" if r.facts.get("needs_stimulus") else "no" for r in runs.values()]
        )
    if theirs:
        headings = [f"{quoted.HEAD}: {heading}" for heading in columns.values()]
        table[headings] = [theirs.get(quoted.key(run), (nan, nan)) for run in runs.values()]
        if quoted.COMPARED in theirs:
            table.loc[quoted.COMPARED, ["Method", *headings]] = [quoted.COMPARED, *theirs[quoted.COMPARED]]
    if ranking:
        table = table.sort_values(columns[ranking], ascending=False, kind="stable")

    em_labels = [label for label, run in runs.items() if run.ours("em")]
    name, caption = f"table-{number}", f"Table {number}. {title}"
    if len(em_labels) <= _MOST_EM_ROWS:
        return [PageTable(name, caption, table, digits=4, note=note)]
    best = comparison.best(ranking, lambda run: run.ours("em"))
    hidden = [c for c in em_labels if c != best and quoted.key(runs[c]) not in (quoted.CHOSEN, *theirs)]
    picked = (
        f" Of {len(em_labels)} settings of em, those of the paper are shown, and the best, which flatters it."
    )
    return [
        PageTable(name, caption, table.drop(hidden), digits=4, note=note + picked),
        Section(
            "Every setting", [PageTable(f"{name}-all", f"{title}, in full", table, digits=4)], folded=True
        ),
    ]
