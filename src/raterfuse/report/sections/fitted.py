"""What the methods did to the ratings: the shift in time, and the EM's filters (the paper's Figure 6)."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from raterfuse import plotting
from raterfuse.report.comparing import quoted
from raterfuse.report.page.document import Block, Notice, PageTable, Plot, Section
from raterfuse.report.runs import LoggedRun

SHIFT_SOURCES = {
    "panel": "an estimate from the raters' lags",
    "given": "set with fusion.anchor",
    "calibration": "measured on the calibration clip",
    "stimulus": "measured against the stimulus",
    "comparisons": "measured with the comparisons",
}
_WINDOWS = {"Delay only": (True, False), "Adjustment only": (False, True), "Both windows": (True, True)}


def blocks(runs: Sequence[LoggedRun]) -> list[Block]:
    return [*_shifts(runs), *_filters(runs)]


def _shifts(runs: Sequence[LoggedRun]) -> list[Block]:
    rows = [
        (
            run.method,
            shift["seconds"],
            SHIFT_SOURCES.get(shift["source"], shift["source"]),
            shift["clips"],
            _seen(run),
        )
        for run in runs
        for shift in run.facts.get("shifts", ())
    ]
    if not rows:
        return []
    table = pd.DataFrame(rows, columns=["Method", "Earlier by (s)", "Source", "Clips", "Fitted on"])
    table = table.astype({"Earlier by (s)": float}).drop_duplicates()
    note = (
        "Raters react late, so these methods move the gold standard earlier than the typical rater. "
        "fusion.anchor=SECONDS sets the shift, and 0 turns it off."
    )
    return [Section("The shift in time", [PageTable("shifts", "Each shift", table, digits=2, note=note)])]


def _filters(runs: Sequence[LoggedRun]) -> list[Block]:
    chosen = {}
    for title, wanted in _WINDOWS.items():
        if fitting := [run for run in runs if run.ours("em") and _windows(run) == wanted]:
            chosen[title] = max(reversed(fitting), key=_nearest_to_the_paper)
    if not chosen:
        return []
    tables = {title: run.need("fusion", "filters") for title, run in chosen.items()}

    def draw(figure: Figure) -> None:
        row = figure.subplots(1, len(tables), sharey=True, squeeze=False)[0]
        for axes, (title, table) in zip(row, tables.items(), strict=True):
            filters = {rater: (taps["lag_s"], taps["weight"]) for rater, taps in table.groupby("rater")}
            plotting.plot_filters(filters, title=title, ax=axes, legend=False)
            axes.locator_params("x", steps=[1, 2, 5], integer=True)
            axes.label_outer()
        plotting.add_legend(figure)

    sources = " ".join(f"{title}: {run.method}, fitted on {_seen(run)}." for title, run in chosen.items())
    found: list[Block] = [Plot("figure-6", "Figure 6. Each rater's filter", draw), sources]
    needs = {"Delay only": "fusion.w_a=0", "Adjustment only": "fusion.w_d=0"}
    if lacking := [f'"{title}" needs em with {need}' for title, need in needs.items() if title not in chosen]:
        found.append(Notice(f"Of the paper's two panels, {' and '.join(lacking)}.", "missing"))
    return [Section("The raters' filters", found)]


def _seen(run: LoggedRun) -> str:
    is_split = run.choice("split") != "kfold" and run.table("fusion", "split") is not None
    return "all but the test clips" if is_split else "every clip"


def _windows(run: LoggedRun) -> tuple[bool, bool]:
    return run.config["fusion"]["w_d"] > 0, run.config["fusion"]["w_a"] > 0


def _nearest_to_the_paper(run: LoggedRun) -> tuple[bool | float, ...]:
    settings = run.config["fusion"]
    kind = (settings["distribution"] == "gaussian", settings["initialization"] == "selective")
    return quoted.key(run) == quoted.CHOSEN, *kind, settings["w_d"] + settings["w_a"]
