"""The pictures that go with each run: raters against the gold standard, and the raters' filters."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from raterfuse.dataset import Dataset
from raterfuse.ratings import Array, Gold, Sampled, panel
from raterfuse.report.page.style import COLOURS, INK, MUTED, WIDTH, colour, render
from raterfuse.timegrid import thin

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_CLIPS = 3  # spread over the corpus; `raterfuse fuse` draws them all
_POINTS = 1500  # about one for each pixel


def job_plots(
    name: str, dataset: Dataset, gold: Mapping[str, Gold], filters: Mapping[str, tuple[Array, Array]]
) -> dict[str, bytes]:
    """File names, and PNG images."""
    title = f"{name} on {dataset.name}" + (" (simulated raters)" if dataset.simulated else "")
    everyone = panel(dataset.corpus)
    # A large panel is drawn in grey: a colour for each would tell nothing.
    colours = {rater: colour(i) for i, rater in enumerate(everyone)} if len(everyone) <= len(COLOURS) else {}
    names = list(gold)
    clips = [names[i] for i in np.unique(np.linspace(0, len(names) - 1, _CLIPS).astype(int))]

    def draw_traces(figure: Figure) -> None:
        entries: dict[str, Artist] = {}
        for axes, clip in zip(figure.subplots(len(clips), squeeze=False)[:, 0], clips, strict=True):
            entries |= _draw_clip(axes, dataset, clip, gold[clip], colours)
        axes.set_xlabel("time (s)")
        figure.suptitle(title)
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=min(len(entries), 6))

    def draw_filters(figure: Figure) -> None:
        axes = figure.subplots()
        lines = {
            rater: axes.plot(*filters[rater], "o-", ms=3, c=colours.get(rater, MUTED))[0] for rater in filters
        }
        axes.set(title=title, xlabel="lag (s); positive is late", ylabel="weight")
        if colours:
            axes.legend(lines.values(), lines)

    images = {"raters_and_gold.png": render(draw_traces, (WIDTH, 1.2 + 1.7 * len(clips)), ["png"])["png"]}
    if filters:
        images["filters.png"] = render(draw_filters, (6.5, 3.2), ["png"])["png"]
    return images


def _draw_clip(
    axes: Axes, dataset: Dataset, clip: str, gold: Gold, colours: Mapping[str, str]
) -> dict[str, Artist]:
    """Returns the legend's entries."""
    entries: dict[str, Artist] = {}
    ratings = dataset.corpus[clip]
    shown = thin(ratings, _POINTS)
    for rater, trace in zip(ratings.raters, shown.values, strict=True):
        (line,) = axes.plot(
            shown.times, trace, lw=0.7, alpha=0.6 if colours else 0.3, c=colours.get(rater, MUTED)
        )
        entries[rater if colours else "raters"] = line
    if gold.lower is not None and gold.upper is not None:
        band = thin(
            Sampled(np.array([gold.lower, gold.upper]), rate_hz=gold.rate_hz, start_s=gold.start_s), _POINTS
        )
        entries["90% band"] = axes.fill_between(band.times, *band.values, color=INK, alpha=0.15, lw=0)
    if clip in dataset.truth:
        truth = thin(dataset.truth[clip], _POINTS)
        (entries["truth"],) = axes.plot(truth.times, truth.values[0], c=COLOURS[5], ls="--")
    fused = thin(gold, _POINTS)
    (entries["gold standard"],) = axes.plot(fused.times, fused.values, c=INK, lw=1.8)
    axes.set(title=clip, ylabel="rating")
    axes.margins(x=0)
    return entries
