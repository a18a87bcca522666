"""Drawing on matplotlib axes, from arrays and names. matplotlib is imported only once something is drawn."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from raterfuse.colours import INK, MUTED, SERIES, colour, dashes
from raterfuse.plotting.fonts import keep_readable

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.legend import Legend

GOLD, BAND = "gold standard", "90% band"
OTHER_LINES = (SERIES[5], SERIES[0], SERIES[2], SERIES[6])  # the colours of a truth and of predictions
_MOST_LEVELS = 11  # of a scale that counts as Likert
_FEW_RATERS = 12


def new_axes(size: tuple[float, float] = (9.0, 3.2)) -> Axes:
    """The axes of a new pyplot figure, which a notebook shows by itself. `size` is in inches."""
    import matplotlib.pyplot as plt

    axes = plt.figure(figsize=size, layout="constrained").subplots()
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def plot_clip(
    times: ArrayLike,
    *,
    ratings: ArrayLike | None = None,
    raters: Sequence[str] = (),
    gold: ArrayLike | None = None,
    lower: ArrayLike | None = None,
    upper: ArrayLike | None = None,
    lines: Mapping[str, ArrayLike] | None = None,
    scale: tuple[float, float] | None = None,
    title: str = "",
    ax: Axes | None = None,
    legend: bool = True,
) -> Axes:
    """Draw whichever are given of a clip's ratings (raters, samples), gold standard, band and other lines."""
    axes, times = ax or new_axes(), np.asarray(times)
    if ratings is not None:
        _plot_raters(axes, times, np.asarray(ratings, dtype=float), raters)
    if lower is not None and upper is not None:
        axes.fill_between(times, lower, upper, color=INK, alpha=0.18, lw=0, label=BAND, zorder=2.1)
    if gold is not None:
        axes.plot(times, gold, c=INK, lw=2, label=GOLD, zorder=2.2, **_lone_dots(gold))
    for index, (label, line) in enumerate((lines or {}).items()):
        axes.plot(times, line, "--", c=OTHER_LINES[index % len(OTHER_LINES)], lw=1.8, label=label, zorder=2.3)
    if scale:
        axes.update_datalim([(times[0], end) for end in scale])
    axes.margins(x=0)
    axes.set(xlabel="time (s)", ylabel="rating")
    return _finish(axes, title, legend, own_figure=ax is None)


def plot_filters(
    filters: Mapping[str, tuple[ArrayLike, ArrayLike]],
    *,
    title: str = "",
    ax: Axes | None = None,
    legend: bool = True,
) -> Axes:
    """Draw each rater's weights against their lags in seconds. A filter with one tap is a point."""
    axes = ax or new_axes((7.0, 3.4))
    axes.axhline(0, c=MUTED, lw=0.5)
    for (rater, (lags_s, weights)), pen in zip(filters.items(), _pens(list(filters)), strict=True):
        axes.plot(lags_s, weights, marker="o", ms=6 if np.size(lags_s) == 1 else 2.5, label=rater, **pen)
    axes.set(xlabel="lag (s); positive is late", ylabel="weight")
    return _finish(axes, title, legend, own_figure=ax is None)


def plot_by_rater(raters: Sequence[str], values: ArrayLike, label: str, *, ax: Axes | None = None) -> Axes:
    """Draw a bar for each rater, the first on top."""
    axes = ax or new_axes((6.0, 1.0 + 0.2 * len(raters)))
    axes.barh(range(len(raters)), values, color=[colour(rater) for rater in raters])
    axes.set_yticks(range(len(raters)), shortened(raters, 24), parse_math=False)
    axes.set(xlabel=label, ylim=(len(raters) - 0.4, -0.6))
    keep_readable(axes.yaxis)
    return axes


def add_legend(figure: Figure) -> None:
    """Name every labelled line of the figure once, below its panels. The figure grows to make room."""
    entries = _entries(figure.axes)
    if not entries:
        return
    labels, size = shortened(entries, 28), 8.5 if len(entries) <= _FEW_RATERS else 7
    width, height = figure.get_size_inches()

    look = {"fontsize": size, "frameon": False, "columnspacing": 1.2, "handlelength": 2.6}
    column_width = (5.5 + 0.6 * np.mean([*map(len, labels)])) * size / 72  # a first guess, in inches
    columns = int(np.clip(width / column_width, 1, len(entries)))
    while True:
        legend = figure.legend(entries.values(), labels, loc="outside lower center", ncols=columns, **look)
        _keep_as_text(legend)
        needed_width, needed_height = (pixels / figure.dpi for pixels in legend.get_window_extent().size)
        if needed_width < width or columns == 1:
            break
        legend.remove()
        columns = max(1, min(columns - 1, int(columns * width / needed_width)))
    figure.set_size_inches(width, height + needed_height)


def shortened(names: Iterable[object], most: int) -> list[str]:
    """Labels of about `most` characters, which differ wherever the names do.

    >>> shortened(["annotator_of_the_lab_1", "annotator_of_the_lab_2", "bo"], 10)
    ['anno…lab_1', 'anno…lab_2', 'bo']
    """
    texts = [str(name) for name in names]
    head, tail = (most - 1) // 2, most // 2
    labels = {text: text if len(text) <= most else f"{text[:head]}…{text[-tail:]}" for text in texts}
    for label in [label for label, count in Counter(labels.values()).items() if count > 1]:
        alike = [text for text in labels if labels[text] == label]
        start = next(i for i, letters in enumerate(zip_longest(*alike)) if len(set(letters)) > 1)
        middles = {text: f"{text[:head]}…{text[start : start + tail]}…" for text in alike}
        labels |= middles if len(set(middles.values())) == len(alike) else {text: text for text in alike}
    return [labels[text] for text in texts]


def level_offsets(ratings: np.ndarray) -> np.ndarray | None:
    """How far to move each rater, so that those on one level of a Likert scale do not hide each other.

    None if the ratings are not on a few levels. Averaging onto a clock puts some samples between two levels,
    so only values that are held count.

    >>> level_offsets(np.array([[1, 1, 1.4, 2, 2], [2, 2, 2, 4, 4]]))
    array([-0.0225,  0.0225])
    """
    held = ratings[:, 1:][ratings[:, 1:] == ratings[:, :-1]]
    if not len(held) or 2 * len(held) < np.count_nonzero(~np.isnan(ratings[:, 1:])):
        return None
    levels, counts = np.unique(held, return_counts=True)
    levels = levels[counts >= 0.002 * len(held)]
    if not 0 < len(levels) <= _MOST_LEVELS:
        return None
    step, raters = np.diff(levels).min() if len(levels) > 1 else 1.0, len(ratings)
    return (np.arange(raters) - (raters - 1) / 2) * step * min(0.045, 0.4 / raters)


def _plot_raters(axes: Axes, times: np.ndarray, ratings: np.ndarray, raters: Sequence[str]) -> None:
    offsets = level_offsets(ratings)
    traces, style = (ratings, "default") if offsets is None else (ratings + offsets[:, None], "steps-post")
    for rater, trace, pen in zip(raters, traces, _pens(raters), strict=True):
        axes.plot(times, trace, label=rater, drawstyle=style, **pen, **_lone_dots(trace))


def _pens(raters: Sequence[str]) -> list[dict[str, Any]]:
    weight = {"lw": 1.1, "alpha": 0.9} if len(raters) <= _FEW_RATERS else {"lw": 0.7, "alpha": 0.7}
    return [
        {"c": colour(rater), "ls": (0, dash) if dash else "-", **weight}
        for rater, dash in zip(raters, dashes(raters), strict=True)
    ]


def _lone_dots(trace: ArrayLike) -> dict[str, Any]:
    """Markers for samples between two gaps, which a line does not show."""
    known = np.pad(~np.isnan(trace), 1)
    lone = known[1:-1] & ~known[:-2] & ~known[2:]
    return {"marker": ".", "ms": 4, "markevery": lone} if lone.any() else {}


def _entries(panels: Iterable[Axes]) -> dict[str, Artist]:
    """Labelled artists by label. matplotlib's own list would leave out a rater whose name starts with "_"."""
    drawn = [artist for axes in panels for artist in (*axes.lines, *axes.collections)]
    named = {str(artist.get_label()): artist for artist in drawn}
    ordered = sorted(named, key=lambda label: -named[label].get_zorder())  # the gold standard before raters
    return {label: named[label] for label in ordered if not label.startswith(("_child", "_nolegend"))}


def _finish(axes: Axes, title: str, legend: bool, *, own_figure: bool) -> Axes:
    if title:
        keep_readable(axes.set_title(shortened([title], 90)[0], loc="left", parse_math=False))
    if legend and own_figure:
        add_legend(axes.figure)  # type: ignore[arg-type]
    elif legend and (entries := _entries([axes])):
        columns = math.ceil(len(entries) / _FEW_RATERS)
        _keep_as_text(axes.legend(entries.values(), shortened(entries, 20), fontsize=7, ncols=columns))
    return axes


def _keep_as_text(legend: Legend) -> None:
    for text in legend.get_texts():
        text.set_parse_math(False)  # a rater called "$x$" stays "$x$"
    keep_readable(legend)
