"""The picture of a set of agreement statistics."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from raterfuse.agreement.draws import Estimate
from raterfuse.colours import FAINT, GOOD, MUTED
from raterfuse.plotting import new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_estimates(estimates: Mapping[str, Estimate], ax: Axes | None = None) -> Axes:
    """A row for each label: the value and its interval, over the range that chance reaches."""
    shown = {label: found for label, found in estimates.items() if np.isfinite(found.value)}
    axes, rows = ax or new_axes((7, 0.9 + 0.22 * len(shown))), np.arange(len(shown))
    value, lower, upper, chance = (
        np.array([getattr(found, part) for found in shown.values()]).clip(-1, 1)
        for part in ("value", "lower", "upper", "chance_95")
    )
    left = max(-1.0, np.nanmin([0, *value, *lower, *chance]) - 0.05)
    axes.barh(rows, chance - left, 0.72, left, color=FAINT, label="within reach of chance")
    axes.hlines(rows, lower, upper, color=GOOD, lw=2, label="95% interval")
    axes.plot(value, rows, "o", color=GOOD, ms=5, clip_on=False, label="value")
    axes.axvline(0, color=MUTED, lw=0.6)
    axes.set_yticks(rows, list(shown))
    axes.set(xlim=(left, 1), ylim=(len(rows) - 0.4, -0.6))
    axes.tick_params(axis="y", length=0)
    axes.figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return axes
