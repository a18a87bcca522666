"""The raters' filters under the paper's EM: its Figure 6."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from raterfuse.report import charts, quoted
from raterfuse.report.compare import spelt
from raterfuse.report.page import Block, Notice, Plot, Section
from raterfuse.report.runs import LoggedRun
from raterfuse.report.style import MUTED

if TYPE_CHECKING:
    from matplotlib.figure import Figure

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
            axes.set(title=title, xlabel="lag (s); positive is late")
        row[0].set_ylabel("weight")
        charts.legend(figure, colours)

    sources = "; ".join(
        f"{title.lower()}: {run.method}, {spelt({'split': run.choice('split')})}"
        for title, run in chosen.items()
    )
    found: list[Block] = [
        Plot("figure-6", "Figure 6. Each rater's filter", draw),
        f"The runs shown are {sources}.",
    ]
    if lacking := [title.lower() for title in list(_WINDOWS)[:2] if title not in chosen]:
        remedy = "which need em with fusion.w_a=0 and with fusion.w_d=0"
        found.append(
            Notice(f"Missing from the paper's two panels, {remedy}: {', '.join(lacking)}.", "missing")
        )
    return [Section("The raters' filters", found)]


def _windows(run: LoggedRun) -> tuple[bool, bool]:
    return run.config["fusion"]["w_d"] > 0, run.config["fusion"]["w_a"] > 0


def _nearest_to_the_paper(run: LoggedRun) -> tuple[bool | float, ...]:
    settings = run.config["fusion"]
    kind = (settings["distribution"] == "gaussian", settings["initialization"] == "selective")
    return quoted.key(run) == quoted.CHOSEN, *kind, settings["w_d"] + settings["w_a"]
