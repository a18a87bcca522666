"""A sweep over the EM's windows: as the paper's Table 6, and as a heatmap."""

from math import ceil, nan

import pandas as pd
from matplotlib.figure import Figure

from raterfuse.report.comparing import quoted
from raterfuse.report.comparing.groups import RunGroup, spelt
from raterfuse.report.page.document import Block, PageTable, Plot, spread
from raterfuse.report.page.style import WIDTH
from raterfuse.report.plots.heatmap import MOST_LABELS, draw_heatmap

_ROW = ["other_settings", "distribution", "w_d", "w_a"]


def table(comparison: RunGroup, evaluation: str, name: str, caption: str, quoting: bool) -> list[Block]:
    grid = _grid(comparison, ccc_mean=f"{evaluation}/ccc_mean", ccc_sd=f"{evaluation}/ccc_sd")
    if grid.empty:
        return []
    best = grid["ccc_mean"] == grid["ccc_mean"].max()
    texts = {
        "CCC, {} start": [spread(*pair, 4) for pair in zip(grid["ccc_mean"], grid["ccc_sd"], strict=True)]
    }
    if quoting:
        theirs = [quoted.CCC.get(quoted.key(comparison.runs[label]), (nan, nan)) for label in grid["method"]]
        texts[quoted.HEAD + ", {} start"] = quoted.add_ccc(grid, theirs)
    shown = pd.concat(
        [
            grid.assign(text=column)
            .pivot_table(index=_ROW, columns="initialization", values="text", aggfunc="last")
            .rename(columns=heading.format)
            for heading, column in texts.items()
        ],
        axis=1,
    )
    bold = [shown.index.get_loc(row) for row in grid[best].set_index(_ROW).index[:1]]
    shown = shown.reset_index().rename(columns={"other_settings": "Other settings", "distribution": "Noise"})
    shown[["w_d", "w_a"]] = shown[["w_d", "w_a"]].map("{:g}".format)
    if not grid["other_settings"].any():
        del shown["Other settings"]
    note = quoted.with_caveat("w_d and w_a are in seconds. The row in bold holds the highest value.", quoting)
    return [PageTable(name, caption, grid, shown=shown, bold=bold, note=note)]


def heatmap(comparison: RunGroup, name: str, metric: str, what: str) -> list[Block]:
    """Draws the largest set of runs that differ only in the paper's four settings."""
    grid = _grid(comparison, value=metric).dropna(subset="value")
    if grid.empty:
        return []
    others = grid["other_settings"].mode()[0]
    grid = grid[grid["other_settings"] == others]
    panels = grid.groupby(["distribution", "initialization"])
    if panels.size().max() < 3:
        return []
    columns = min(len(panels), 4 if grid["w_a"].nunique() <= 4 else 2)
    rows = ceil(len(panels) / columns)

    def draw(figure: Figure) -> None:
        for index, ((noise, start), own) in enumerate(panels):
            axes = figure.add_subplot(rows, columns, index + 1)
            values = own.pivot_table(index="w_d", columns="w_a", values="value", aggfunc="last")
            values = values.reindex(index=sorted(set(grid["w_d"])), columns=sorted(set(grid["w_a"])))
            image = draw_heatmap(axes, values, (grid["value"].min(), grid["value"].max()), 3)
            axes.set(
                title=f"{noise}, {start} start", xlabel="w_a (s)", ylabel="" if index % columns else "w_d (s)"
            )
        figure.colorbar(image, ax=figure.axes, aspect=30)

    caption = f"{what} over the EM's delay and adjustment windows" + (f", with {others}" if others else "")
    height = rows * (1.2 + 0.35 * min(grid["w_d"].nunique(), MOST_LABELS))
    return [Plot(name, caption, draw, size=(WIDTH if columns > 1 else WIDTH / 2, height))]


def _grid(comparison: RunGroup, **metrics: str) -> pd.DataFrame:
    rows = [
        [label, spelt(run.changed(*quoted.GRID))]
        + [run.config["fusion"][name] for name in quoted.GRID]
        + [run.score(metric) for metric in metrics.values()]
        for label, run in comparison.runs.items()
        if run.ours("em")
    ]
    return pd.DataFrame(rows, columns=["method", "other_settings", *quoted.GRID, *metrics])
