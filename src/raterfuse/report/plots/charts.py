"""Drawings that several parts of the report use."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from raterfuse.plotting import shortened
from raterfuse.report.page.document import number
from raterfuse.report.page.style import COLOURS, INK, MUTED, colour

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_LABELS = 12  # along one side of a heatmap, with a number in each square
_LONGEST_LABEL = 70


def palette(raters: Iterable[str]) -> dict[str, str]:
    """A colour for each rater. A large panel is all grey, since a colour each would tell nothing."""
    names = sorted(set(raters))
    return {name: colour(i) if len(names) <= len(COLOURS) else MUTED for i, name in enumerate(names)}


def legend(figure: Figure, colours: Mapping[str, str]) -> None:
    from matplotlib.lines import Line2D

    if 0 < len(colours) <= len(COLOURS):
        lines = [Line2D([], [], color=ink) for ink in colours.values()]
        figure.legend(lines, [short(name, 20) for name in colours], loc="outside lower center", ncols=9)


def short(label: object, most: int = _LONGEST_LABEL) -> str:
    """
    >>> short("abcdef", 4)
    'abc…'
    """
    text = str(label)
    return text if len(text) <= most else text[: most - 1] + "…"


def heatmap(axes: Axes, table: pd.DataFrame, limits: tuple[float, float], digits: int) -> Any:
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
