"""The figures on the page of `raterfuse check`."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from raterfuse.agreement.summary import STATISTICS
from raterfuse.checking.checkup import Checkup
from raterfuse.fusion.mean import weighted_mean
from raterfuse.ratings import Array, Sampled
from raterfuse.report.page.document import Plot, number
from raterfuse.report.page.style import BAD, FAINT, GOOD, INK, MUTED, WIDTH
from raterfuse.report.plots.charts import legend, palette, short
from raterfuse.timegrid import thin

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_COLUMNS, _CARD_HEIGHT = 3, 1.45
_POINTS = 240  # of a trace in a small panel


def statistics_plot(checkup: Checkup) -> Plot:
    overall = {name: found for name, found in checkup.agreement.overall.items() if np.isfinite(found.value)}

    def draw(figure: Figure) -> None:
        axes, rows = figure.subplots(), np.arange(len(overall))
        value, lower, upper, chance = (
            np.array([getattr(found, part) for found in overall.values()]).clip(-1, 1)
            for part in ("value", "lower", "upper", "chance_95")
        )
        left = max(-1.0, np.nanmin([0, *value, *lower, *chance]) - 0.05)
        axes.barh(rows, chance - left, 0.72, left, color=FAINT, label="within reach of chance")
        axes.hlines(rows, lower, upper, color=GOOD, lw=2, label="95% interval")
        axes.plot(value, rows, "o", color=GOOD, ms=5, clip_on=False, label="value")
        axes.axvline(0, color=MUTED, lw=0.6)
        axes.set_yticks(rows, [STATISTICS[name] for name in overall])
        axes.set(xlim=(left, 1), ylim=(len(rows) - 0.4, -0.6))
        axes.tick_params(axis="y", length=0)
        figure.legend(loc="outside lower center", ncols=3)

    return Plot("statistics", "Each statistic against chance", draw, size=(WIDTH, 0.9 + 0.21 * len(overall)))


def cards_plot(checkup: Checkup, raters: pd.DataFrame, caption: str) -> Plot:
    rows = -(-len(raters) // _COLUMNS)
    compared = cache(lambda clip: checkup.comparer.compare(checkup.corpus[clip]))
    traces = checkup.cards.traces.sort_values("r", kind="stable")
    rated = traces[traces["rated_s"] > 0].groupby("rater")["clip"]
    typical = rated.agg(lambda clips: clips.iloc[len(clips) // 2])
    idle = checkup.cards.idle.groupby(["rater", "clip"]).indices
    stretches = checkup.cards.idle[["start_s", "end_s"]].to_numpy(dtype=float)

    def draw(figure: Figure) -> None:
        from matplotlib.collections import LineCollection, PolyCollection

        # One axes for all cards: an axes each would take seconds for a large panel.
        figure.set_layout_engine("none")
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, _COLUMNS), ylim=(rows, 0))
        axes.set_axis_off()
        frames, shades, others, own = [], [], list[Array](), list[Array]()
        inks = [BAD if flags else GOOD for flags in raters["flags"]]
        for index, card in enumerate(raters.itertuples()):
            y, x = divmod(index, _COLUMNS)
            frames.append(_box(x + 0.015, x + 0.985, y + 0.03, y + 0.97))
            axes.text(x + 0.04, y + 0.16, short(card.rater, 20), weight="bold")
            axes.text(x + 0.96, y + 0.16, card.flags, color=BAD, weight="bold", ha="right")
            axes.text(x + 0.04, y + 0.81, _first_line(card), size=7.5)
            axes.text(x + 0.04, y + 0.92, _second_line(card), size=7.5)
            if card.rater not in typical:
                own.append(np.empty((0, 2)))
                continue
            both = compared(name := typical[card.rater])
            row, clip = both.clip.raters.index(card.rater), both.clip
            pair = thin(
                Sampled(np.array([both.others[row], both.own[row]]), rate_hz=clip.rate_hz), _POINTS
            ).values
            pair = pair / (np.fmax.reduce(np.abs(pair), None) or 1.0)
            across = x + np.linspace(0.04, 0.96, pair.shape[1])
            for lines, trace in zip((others, own), pair, strict=True):
                lines.append(np.c_[across, y + 0.46 - 0.24 * trace])
            for span_s in stretches[idle.get((card.rater, name), [])]:
                start, end = x + 0.04 + 0.92 * (span_s - clip.start_s) / clip.duration_s
                shades.append(_box(start, end, y + 0.21, y + 0.71))
        edges = [BAD if flags else FAINT for flags in raters["flags"]]
        axes.add_collection(
            PolyCollection(frames, facecolors="none", edgecolors=edges, lw=0.8), autolim=False
        )
        axes.add_collection(PolyCollection(shades, facecolors="#fdebd9"), autolim=False)
        axes.add_collection(LineCollection(others, colors="#aab1bb", lw=1.6), autolim=False)
        axes.add_collection(LineCollection(own, colors=inks, lw=1.0), autolim=False)

    return Plot("cards", caption, draw, size=(WIDTH, _CARD_HEIGHT * rows))


def clips_plot(checkup: Checkup, clips: pd.DataFrame) -> Plot:
    columns = min(_COLUMNS, len(clips))
    rows = -(-len(clips) // columns)
    colours = palette(name for clip in clips["clip"] for name in checkup.corpus[clip].raters)

    def draw(figure: Figure) -> None:
        from matplotlib.collections import LineCollection

        for index, row in enumerate(clips.itertuples()):
            axes, clip = figure.add_subplot(rows, columns, index + 1), checkup.corpus[row.clip]
            thinned = thin(clip, _POINTS * _COLUMNS // columns)
            lines = [np.c_[thinned.times, trace] for trace in thinned.values]
            many = len(lines) > 10
            look: dict[str, Any] = {"alpha": 0.3, "lw": 0.5, "rasterized": True} if many else {"lw": 0.8}
            axes.add_collection(LineCollection(lines, colors=[colours[name] for name in clip.raters], **look))
            axes.plot(thinned.times, weighted_mean(thinned.values), color=INK)
            axes.set_title(f"{short(row.clip, 26)}: {number(row.reliability, 2)}")
            axes.locator_params(nbins=4)
            axes.set_xlabel("seconds" if index >= len(clips) - columns else "")
        legend(figure, colours)

    caption = "The least reliable clips, with the raters' mean in black and its reliability"
    return Plot("clips", caption, draw, size=(WIDTH, 0.7 + 1.8 * rows))


def reliability_plot(checkup: Checkup) -> Plot:
    curve, target = checkup.reliability, checkup.settings.target

    def draw(figure: Figure) -> None:
        axes, raters = figure.subplots(), curve["raters"]
        lower = curve["lower"].clip(lower=-1)
        axes.fill_between(raters, lower, curve["upper"], color=GOOD, alpha=0.18, lw=0, label="95% interval")
        axes.plot(raters, curve["reliability"], color=GOOD, label="predicted from ICC(3,1)")
        axes.plot(raters, curve["measured"], "o", color=INK, ms=3.5, label="measured between two panels")
        axes.axhline(target, color=BAD, lw=0.9, ls="--", label=f"target {target:g}")
        axes.axvline(checkup.agreement.raters, color=MUTED, lw=0.9, ls=":", label="this panel")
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
    return f"r {number(card.r, 2)}, idle {idle}%, reliability without {change}"


def _box(left: float, right: float, top: float, bottom: float) -> list[tuple[float, float]]:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]
