"""A table of numbers as coloured squares."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from raterfuse.colours import INK
from raterfuse.plotting import shortened
from raterfuse.report.page.document import number

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

MOST_LABELS = 12  # along one side of a heatmap, with a number in each square


def draw_heatmap(axes: Axes, table: pd.DataFrame, limits: tuple[float, float], digits: int) -> Any:
    """Draw `table` with its first row on top. Returns the image, for a colour bar."""
    from matplotlib.colors import LinearSegmentedColormap

    # The palest shade is not white, which stands for no value.
    blues = LinearSegmentedColormap.from_list("blues", ["#e3eef8", "#5ba3d0", "#08306b"])
    values = table.to_numpy(dtype=float)
    low, high = limits[0], max(limits[1], limits[0] + 1e-9)
    image = axes.pcolormesh(values, cmap=blues, vmin=low, vmax=high, rasterized=values.size > 400)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    for axis, names in ((axes.xaxis, table.columns), (axes.yaxis, table.index)):
        step = math.ceil(len(names) / MOST_LABELS)
        texts = shortened([f"{name:g}" if isinstance(name, float) else name for name in names], 12)
        axis.set_ticks(np.arange(len(names))[::step] + 0.5, texts[::step])
    if sum(len(name) + 1 for name in shortened(table.columns, 12)) > 30:
        axes.tick_params(axis="x", labelrotation=90)
    if max(values.shape) <= MOST_LABELS:
        for row, column in np.argwhere(~np.isnan(values)):
            value = float(values[row, column])
            ink = "white" if value > low + 0.55 * (high - low) else INK
            axes.text(column + 0.5, row + 0.5, number(value, digits), ha="center", va="center", c=ink, size=8)
    return image
