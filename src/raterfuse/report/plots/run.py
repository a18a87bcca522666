"""The pictures in each run's folder: the viewer over all clips, and PNG files for the MLflow dashboard."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from raterfuse import plotting
from raterfuse.dataset import Dataset
from raterfuse.ratings import Array, Gold, Sampled
from raterfuse.report.page.document import Viewer, write_page
from raterfuse.report.page.style import WIDTH, Draw, render
from raterfuse.report.viewer import ClipView, on_one_clock

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_CLIPS = 3  # in a PNG, spread over those with a prediction, or else over all
_POINTS = 1000  # about one for each pixel
_MOST_HZ = 2.0  # in the viewer, since every run of a sweep holds the ratings again


def write_run_plots(
    folder: Path,
    name: str,
    dataset: Dataset,
    gold: Mapping[str, Gold],
    filters: Mapping[str, tuple[Array, Array]],
    *,
    predictions: Mapping[str, Mapping[str, Sampled]] | None = None,
    home: Path | None = None,
) -> None:
    """Write ``plots/`` into a run's folder, which will be moved to `home` if that is given.

    `predictions` holds the predicted clips under each label. The runs of a sweep share one copy of plotly,
    beside their folders.
    """
    title = f"{name} on {dataset.name}" + (" (simulated raters)" if dataset.simulated else "")
    home, plots, predictions = home or folder, folder / "plots", predictions or {}
    lines = {"truth": dataset.truth, **predictions}
    views = {
        clip: ClipView(
            clip,
            dataset.corpus[clip],
            gold=gold[clip],
            lines={label: traces[clip] for label, traces in lines.items() if clip in traces},
            recording=dataset.recordings.get(clip),
        )
        for clip in gold
    }
    predicted = [clip for clip in views if any(clip in traces for traces in predictions.values())]
    ordered = [views[clip] for clip in dict.fromkeys([*predicted, *views])]
    viewer = Viewer(ordered, library_folder=home.parent, most_hz=_MOST_HZ)
    opening = ["The clips with a prediction come first."] if 0 < len(predicted) < len(views) else []
    write_page(plots / "index.html", title, [*opening, viewer], exports=False, home=home / "plots")

    def save(file: str, draw: Draw, size: tuple[float, float]) -> None:
        (plots / file).write_bytes(render(draw, size, ["png"])["png"])

    names = predicted or list(views)
    chosen = [views[names[i]] for i in np.unique(np.linspace(0, len(names) - 1, _CLIPS).astype(int))]

    def draw_clips(figure: Figure) -> None:
        for axes, view in zip(figure.subplots(len(chosen), squeeze=False).flat, chosen, strict=True):
            _draw_clip(axes, view)
        for axes in figure.axes[:-1]:
            axes.set_xlabel("")
        figure.suptitle(title)
        plotting.add_legend(figure)

    def draw_filters(figure: Figure) -> None:
        plotting.plot_filters(filters, title=title, ax=figure.subplots(), legend=False)
        plotting.add_legend(figure)

    save("raters_and_gold.png", draw_clips, (WIDTH, 0.8 + 1.7 * len(chosen)))
    if filters:
        save("filters.png", draw_filters, (6.5, 3.2))


def _draw_clip(axes: Axes, view: ClipView) -> None:
    clock, layers = on_one_clock(view, _POINTS)
    gold, *others = layers["lines"]
    lower, upper = layers.get("band", (None, None))
    plotting.plot_clip(
        clock.times,
        ratings=clock.values,
        raters=view.ratings.raters,
        gold=gold,
        lower=lower,
        upper=upper,
        lines=dict(zip(view.lines, others, strict=True)),
        title=view.name,
        ax=axes,
        legend=False,
    )
