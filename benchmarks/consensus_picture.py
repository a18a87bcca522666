"""Draws docs/consensus.png: ``RATERFUSE_DATA=... python -m benchmarks.consensus_picture``."""

import sys
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

import raterfuse as rf
from benchmarks.harness import real_data
from raterfuse.colours import GOOD, INK, MUTED, SERIES
from raterfuse.dataset import Dataset
from raterfuse.datasets import green
from raterfuse.metrics import pearson
from raterfuse.report.page import style

PICTURE = Path(__file__).parents[1] / "docs/consensus.png"
CREDIT = "Ratings: green task A by Booth, Mundnich and Narayanan (MIT licence)."
SHOWN_S = (12, 92)


def draw(data: Dataset, figure: Figure) -> None:
    ((name, clip),) = data.corpus.items()
    truth, axes = data.truth[name].values[0], figure.subplots()
    mean, gold = (rf.fuse(data.corpus, method)[name] for method in ("mean", "consensus"))
    raters = axes.plot(clip.times, clip.values.T, c=MUTED, lw=0.6, alpha=0.4)
    raters[0].set_label(f"{len(raters)} raters")
    axes.plot(clip.times, truth, c=INK, lw=1.4, ls=(0, (4, 2)), label="truth, kept hidden", zorder=3)
    axes.plot(
        clip.times,
        mean.values,
        c=SERIES[1],
        lw=2,
        label=f"mean, r = {pearson(mean.values, truth):.2f}",
    )
    label = f"consensus, r = {pearson(gold.values, truth):.2f}"
    axes.plot(clip.times, gold.values, c=GOOD, lw=2.2, label=label)
    axes.fill_between(
        clip.times,
        gold.lower,
        gold.upper,
        color=GOOD,
        alpha=0.18,
        lw=0,
        label="90% band for an unlimited panel",
    )
    axes.set(
        xlim=SHOWN_S,
        ylim=(-0.02, 1.02),
        xlabel="seconds",
        ylabel="how green the screen is",
        yticks=(0, 0.5, 1),
    )
    figure.legend(loc="outside upper center", ncols=5, columnspacing=1.5)
    credit = f"{CREDIT} r is over all {clip.duration_s:.0f} s."
    figure.supxlabel(credit, x=0.995, ha="right", fontsize=7.5, color=MUTED)


def main() -> None:
    root = real_data() or sys.exit("Set RATERFUSE_DATA to the folder that holds green/.")
    data = green.load(root=root / "green", task="A", rate_hz=10.0)
    PICTURE.write_bytes(style.render(partial(draw, data), (style.WIDTH, 3.3), ["png"])["png"])


if __name__ == "__main__":
    main()
