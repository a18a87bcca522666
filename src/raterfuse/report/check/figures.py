"""The figures on the page of `raterfuse check`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from raterfuse.checking.camps import enough_clips
from raterfuse.checking.checkup import Checkup
from raterfuse.checking.likeness import Likeness
from raterfuse.checking.traces import centred, mean_of_others
from raterfuse.colours import BAD, FAINT, GOOD, INK, MUTED, colour
from raterfuse.plotting import add_legend, plot_clip, shortened
from raterfuse.ratings import Array, Gold, Sampled
from raterfuse.report.page.document import Plot, number
from raterfuse.report.page.style import WIDTH
from raterfuse.timegrid import onto, thin

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_COLUMNS, _CARD_HEIGHT = 3, 1.6
_POINTS = 240  # of a trace in a small panel
_MOST_IN_MATRIX, _MOST_LABELS, _CAMP_CLIPS = 500, 40, 3


def statistics_plot(checkup: Checkup) -> Plot:
    def draw(figure: Figure) -> None:
        checkup.agreement.plot(figure.subplots())

    return Plot("statistics", "Each statistic against chance", draw, size=(WIDTH, 4.0))


def likeness_plot(checkup: Checkup) -> Plot:
    likeness = Likeness.of(enough_clips(checkup.corpus))
    place, camp = {name: row for row, name in enumerate(likeness.raters)}, checkup.camps.numbers()
    cards = checkup.cards.raters.nlargest(_MOST_IN_MATRIX, "clips")
    names = [
        name for name in cards.sort_values(["camp", "r"], ascending=[True, False])["rater"] if name in place
    ]
    r, evidence = likeness.by_rater(np.array([place[name] for name in names]))
    r = np.where(evidence > 0, r, np.nan)
    np.fill_diagonal(r, 1)

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        image = axes.imshow(r, cmap="RdBu", vmin=-1, vmax=1, interpolation="none")
        axes.set_facecolor(MUTED)
        figure.colorbar(image, label="correlation", shrink=0.8)
        labels = shortened(names, 16) if len(names) <= _MOST_LABELS else []
        axes.set_yticks(range(len(labels)), labels, size=7)
        blocks = {
            n: [row for row, name in enumerate(names) if camp.get(name) == n] for n in set(camp.values())
        }
        blocks = {n: rows for n, rows in blocks.items() if rows}
        axes.set_xticks([np.mean(rows) for rows in blocks.values()], [f"camp {n}" for n in blocks])
        for rows in blocks.values():
            corners = _box(rows[0] - 0.5, rows[-1] + 0.5, rows[0] - 0.5, rows[-1] + 0.5)
            axes.fill(*zip(*corners, strict=True), fill=False, edgecolor=INK, clip_on=False)

    caption = "The correlation of every two raters, sorted by camp. Grey pairs have no clip in common"
    return Plot("likeness", caption, draw, size=(0.75 * WIDTH, 4.2))


def camp_golds(checkup: Checkup, clip: str) -> dict[str, Gold]:
    """Each camp's own gold standard of a clip. It is empty if the raters form no camps."""
    panels = enumerate(checkup.panels if checkup.camps.members else (), 1)
    return {f"camp {n}": panel.fit.fuse(panel.given[clip]) for n, panel in panels if clip in panel.given}


def camps_plot(checkup: Checkup) -> Plot:
    clips = sorted(checkup.corpus, key=lambda name: -sum(name in panel.given for panel in checkup.panels))
    clips = clips[:_CAMP_CLIPS]

    def draw(figure: Figure) -> None:
        for axes, name in zip(figure.subplots(len(clips), squeeze=False)[:, 0], clips, strict=True):
            gold = thin(checkup.fit.fuse(checkup.corpus[name]), _COLUMNS * _POINTS)
            lines = {label: onto(trace, gold) for label, trace in camp_golds(checkup, name).items()}
            plot_clip(gold.times, gold=gold.values, lines=lines, title=name, ax=axes, legend=False)
        add_legend(figure)

    caption = "Each camp fused apart, and the gold standard of all raters together"
    return Plot("camps", caption, draw, size=(WIDTH, 0.3 + 1.7 * len(clips)))


def cards_plot(checkup: Checkup, raters: pd.DataFrame, caption: str) -> Plot:
    rows = -(-len(raters) // _COLUMNS)
    traces = checkup.cards.traces
    traces = traces[(traces["rated_s"] > 0) & traces["rater"].isin(raters["rater"])].sort_values(
        "r", kind="stable"
    )
    typical = traces.groupby("rater")["clip"].agg(lambda clips: clips.iloc[len(clips) // 2])
    clip_labels = dict(zip(typical, shortened(typical, 30), strict=True))
    idle = checkup.cards.idle.groupby(["rater", "clip"]).indices
    stretches = checkup.cards.idle[["start_s", "end_s"]].to_numpy(dtype=float)

    def draw(figure: Figure) -> None:
        from matplotlib.collections import LineCollection, PolyCollection

        # One axes for all cards: an axes each would take seconds for a large panel.
        figure.set_layout_engine("none")
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, _COLUMNS), ylim=(rows, 0))
        axes.set_axis_off()
        frames, shades, others, own, inks = [], [], [], [], []
        for index, (card, label) in enumerate(
            zip(raters.itertuples(), shortened(raters["rater"], 18), strict=True)
        ):
            y, x = divmod(index, _COLUMNS)
            frames.append(_box(x + 0.015, x + 0.985, y + 0.03, y + 0.97))
            axes.text(x + 0.04, y + 0.14, label, weight="bold")
            axes.text(x + 0.96, y + 0.14, card.flags, color=BAD, weight="bold", ha="right")
            axes.text(x + 0.04, y + 0.83, _first_line(card), size=7.5)
            axes.text(x + 0.04, y + 0.93, _second_line(card), size=7.5)
            if card.rater not in typical:
                continue
            clip = checkup.corpus[name := typical[card.rater]]
            axes.text(x + 0.04, y + 0.23, f"clip: {clip_labels[name]}", size=7.5, color=MUTED)
            theirs, mine = _beside_the_others(checkup, card.rater, name)
            across = x + np.linspace(0.04, 0.96, len(mine))
            others.append(np.c_[across, y + 0.5 - 0.23 * theirs])
            own.append(np.c_[across, y + 0.5 - 0.23 * mine])
            inks.append(colour(card.rater))
            for span_s in stretches[idle.get((card.rater, name), [])]:
                start, end = x + 0.04 + 0.92 * (span_s - clip.start_s) / clip.duration_s
                shades.append(_box(start, end, y + 0.26, y + 0.74))
        edges = [BAD if flags else FAINT for flags in raters["flags"]]
        axes.add_collection(
            PolyCollection(frames, facecolors="none", edgecolors=edges, lw=0.8), autolim=False
        )
        axes.add_collection(PolyCollection(shades, facecolors="#fdebd9"), autolim=False)
        axes.add_collection(LineCollection(others, colors="#c3c8d0", lw=1.8), autolim=False)
        axes.add_collection(LineCollection(own, colors=inks, lw=1.0), autolim=False)

    return Plot("cards", caption, draw, size=(WIDTH, _CARD_HEIGHT * rows))


def _beside_the_others(checkup: Checkup, rater: str, name: str) -> Array:
    """The mean of the others and the rater's trace, the way up that they gave it, within -1 to 1."""
    panel = next(panel for panel in checkup.panels if rater in panel.fit.raters)
    clip = panel.corpus[name]
    moves, row = centred(clip.values), clip.raters.index(rater)
    own = np.where(panel.given[name].rated[row], np.nan_to_num(moves[row]), np.nan)  # a flat trace is 0
    pair = np.array([mean_of_others(moves)[row], -own if panel.fit.raters[rater].inverted else own])
    pair = thin(Sampled(pair, rate_hz=clip.rate_hz), _POINTS).values
    return pair / (np.fmax.reduce(np.abs(pair), None) or 1.0)


def reliability_plot(checkup: Checkup) -> Plot:
    curve, target = checkup.reliability, checkup.settings.target

    def draw(figure: Figure) -> None:
        axes, raters = figure.subplots(), curve["raters"]
        lower = curve["lower"].clip(lower=-1)
        axes.fill_between(raters, lower, curve["upper"], color=GOOD, alpha=0.18, lw=0, label="95% interval")
        axes.plot(raters, curve["reliability"], color=GOOD, label="predicted from ICC(3,1)")
        axes.plot(raters, curve["measured"], "o", color=INK, ms=3.5, label="measured between two panels")
        axes.axhline(target, color=BAD, lw=0.9, ls="--", label=f"target {target:g}")
        axes.axvline(checkup.least_reliable.counted.raters, color=MUTED, lw=0.9, ls=":", label="this panel")
        lowest = np.clip(curve[["reliability", "measured"]].min().min() - 0.05, -1, 0)
        axes.set(xlabel="raters", ylabel="reliability of their mean", ylim=(np.nan_to_num(lowest), 1.02))
        axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        figure.legend(loc="outside right center")

    return Plot("reliability", "Reliability against the number of raters", draw)


def _first_line(card: Any) -> str:
    lag = f"{number(card.lag_s, 1, '+')} s" if np.isfinite(card.lag_s) else number(None)
    gain, bias, noise = number(card.gain, 2), number(card.bias, 2, "+"), number(card.noise, 2)
    return f"lag {lag}, gain {gain}, bias {bias}, noise {noise}"


def _second_line(card: Any) -> str:
    idle, change = number(100 * card.idle_share, 0), number(card.reliability_change, 3, "+")
    return f"r {number(card.r, 2)}, idle {idle}%; if left out, reliability {change}"


def _box(left: float, right: float, top: float, bottom: float) -> list[tuple[float, float]]:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]
