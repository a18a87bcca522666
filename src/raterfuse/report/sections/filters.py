"""The raters' filters under the paper's EM: its Figure 6."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from raterfuse.report.page.document import Block, Notice, Plot, Section
from raterfuse.report.page.style import MUTED
from raterfuse.report.plots import charts
from raterfuse.report.runs import LoggedRun
from raterfuse.report.sections import quoted

_WINDOWS = {"Delay only": (True, False), "Adjustment only": (False, True), "Both windows": (True, True)}


def blocks(runs: Sequence[LoggedRun]) -> list[Block]:
    chosen = {}
    for title, wanted in _WINDOWS.items():
        if fitting := [run for run in runs if run.ours("em") and _windows(run) == wanted]:
            chosen[title] = max(reversed(fitting), key=_nearest_to_the_paper)
    if not chosen:
        return []
    tables = {title: run.need("fusion", "filters") for title, run in chosen.items()}
    colours = charts.palette(rater for table in tables.values() for rater in table["rater"])

    def draw(figure: Figure) -> None:
        row = figure.subplots(1, len(tables), sharey=True, squeeze=False)[0]
        for axes, (title, table) in zip(row, tables.items(), strict=True):
            axes.axhline(0, c=MUTED, lw=0.5)
            for rater, taps in table.groupby("rater"):
                axes.plot(taps["lag_s"], taps["weight"], "o-", ms=2.5, lw=1, c=colours[rater])
            axes.locator_params("x", steps=[1, 2, 5], integer=True)
            axes.set(title=title, xlabel="lag (s); positive is late")
        row[0].set_ylabel("weight")
        charts.legend(figure, colours)

    sources = " ".join(f"{title}: {run.method}, fitted on {_seen(run)}." for title, run in chosen.items())
    found: list[Block] = [Plot("figure-6", "Figure 6. Each rater's filter", draw), sources]
    needs = {"Delay only": "fusion.w_a=0", "Adjustment only": "fusion.w_d=0"}
    if lacking := [f'"{title}" needs em with {need}' for title, need in needs.items() if title not in chosen]:
        found.append(Notice(f"Of the paper's two panels, {' and '.join(lacking)}.", "missing"))
    return [Section("The raters' filters", found)]


def _seen(run: LoggedRun) -> str:
    return "every clip" if run.choice("split") in ("none", "kfold") else "all but the test clips"


def _windows(run: LoggedRun) -> tuple[bool, bool]:
    return run.config["fusion"]["w_d"] > 0, run.config["fusion"]["w_a"] > 0


def _nearest_to_the_paper(run: LoggedRun) -> tuple[bool | float, ...]:
    settings = run.config["fusion"]
    kind = (settings["distribution"] == "gaussian", settings["initialization"] == "selective")
    return quoted.key(run) == quoted.CHOSEN, *kind, settings["w_d"] + settings["w_a"]
