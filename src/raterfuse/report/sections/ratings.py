"""The ratings before any fusion: the paper's Tables 2 and 4, and its Figures 1 and 3 to 5."""

from collections.abc import Sequence
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from raterfuse import plotting
from raterfuse.colours import BAD, FAINT, GOOD, INK, MUTED, SERIES
from raterfuse.evaluation.corpus import RATING_MEASURES
from raterfuse.messages import plural
from raterfuse.report.comparing import quoted
from raterfuse.report.comparing.contests import unit_of
from raterfuse.report.comparing.groups import differences, grouped, key_of, spelt
from raterfuse.report.page.document import (
    ABSENT,
    Block,
    Notice,
    PageTable,
    Plot,
    Section,
    number,
    p_value,
    spread,
)
from raterfuse.report.page.style import WIDTH
from raterfuse.report.plots.heatmap import MOST_LABELS, draw_heatmap
from raterfuse.report.runs import LoggedRun

_MOST_HISTOGRAMS = 12
_RULE = "The line between them is evaluation.corpus.threshold; the more raters, the higher it must be."


def blocks(runs: Sequence[LoggedRun]) -> list[Block]:
    groups = grouped((run for run in runs if run.has("corpus")), lambda run: key_of(_settings(run)))
    # A control's features say nothing of the voices, so a run with real ones goes before it.
    chosen = [max(reversed(group), key=lambda run: not run.is_control) for group in groups]
    settings = [_settings(run) for run in chosen]
    return [
        Section(
            f"The ratings ({spelt(own)})" if own else "The ratings",
            _fill(run),
            prefix=spelt(differences([settings[0], _settings(run)])[1]),
            subject=spelt(own),
            meaning=key_of(_settings(run)),
        )
        for run, own in zip(chosen, differences(settings), strict=True)
    ]


def _settings(run: LoggedRun) -> dict[str, float]:
    return run.settings("evaluation", "corpus")


def _fill(run: LoggedRun) -> list[Block]:
    clips = run.need("corpus", "clips")
    has_speakers = unit_of(clips) == "speaker"
    return [
        _overview(run, has_speakers),
        _availability(clips, has_speakers),
        _examples(run, clips.set_index("clip")["rho"]),
        _distributions(run),
        _agreement(run, clips),
        Notice(
            f"In {run.score('corpus/high_clips'):.0f} of {len(clips)} clips, two raters agree with a rho "
            f"above {_settings(run)['threshold']:g}. With each trace shifted at random, which leaves "
            f"nothing to agree on, {run.score('corpus/high_clips_by_chance'):.1f} clips do.",
            "finding",
        ),
        *_contrasts(run, has_speakers),
    ]


def _overview(run: LoggedRun, has_speakers: bool) -> PageTable:
    clips, people, raters, seconds, rho, high = (
        run.score(f"corpus/{name}")
        for name in ("clips", "participants", "raters", "duration_s", "rho", "high_clips")
    )
    counts = [f"{count:.0f}" for count in (people, clips, raters)]
    values = [
        *counts,
        _clock(seconds),
        _clock(seconds / clips),
        f"{clips / people:.1f}",
        number(rho),
        f"{high:.0f}",
    ]
    table = pd.DataFrame({"Factor": list(quoted.OVERVIEW), "Value": values})
    if quoted.on_verbio(run):
        table[quoted.HEAD] = list(quoted.OVERVIEW.values())
    note = "Durations are those of the ratings."
    if has_speakers:
        note += " A clip whose speaker is not known counts as its own."
    else:
        table = table[~table["Factor"].isin(["Speakers", "Clips for each speaker"])]
    note += " The paper also gives sex and age, which are not read." if quoted.on_verbio(run) else ""
    return PageTable("table-2", "Table 2. The corpus", table, note=note)


def _clock(seconds: float) -> str:
    """
    >>> _clock(90061.4)
    '25:01:01'
    """
    minutes, second = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"


def _availability(clips: pd.DataFrame, has_speakers: bool) -> Plot:
    def draw(figure: Figure) -> None:
        lengths = figure.add_subplot(1, 2 if has_speakers else 1, 1)
        lengths.hist(clips["duration_s"] / 60, bins="sqrt", edgecolor="white")
        lengths.set(title="Length of the clips", xlabel="minutes", ylabel="clips")
        lengths.locator_params("y", integer=True)
        if has_speakers:
            counts, people = figure.add_subplot(1, 2, 2), clips["participant"].value_counts().value_counts()
            counts.bar(people.index, people, edgecolor="white")
            counts.set(title="Clips for each speaker", xlabel="clips", ylabel="speakers")
            counts.set_xlim(0, people.index.max() + 1)
            counts.locator_params(integer=True)

    return Plot(
        "figure-1", "Figure 1. What was rated", draw, size=(WIDTH if has_speakers else WIDTH / 2, 2.5)
    )


def _examples(run: LoggedRun, rho: pd.Series) -> Plot:
    clips = {
        clip: rows.pivot(index="rater", columns="time", values="value")
        for clip, rows in run.need("corpus", "examples").groupby("clip", sort=False)
    }

    def draw(figure: Figure) -> None:
        panels = figure.subplots(len(clips), squeeze=False).flat
        for axes, name, (clip, traces) in zip(
            panels, plotting.shortened(clips, 70), clips.items(), strict=True
        ):
            title, raters = f"{name}: rho = {rho[clip]:z.3f}", list(traces.index)
            plotting.plot_clip(
                traces.columns, ratings=traces, raters=raters, title=title, ax=axes, legend=False
            )
        plotting.add_legend(figure)

    caption = "Figure 3. " + (
        "The clips of the highest and the lowest agreement" if len(clips) > 1 else "The ratings"
    )
    if any(plotting.level_offsets(traces.to_numpy()) is not None for traces in clips.values()):
        caption += ", with the traces moved slightly apart"
    if quoted.on_verbio(run):
        caption += "".join(
            f". {clip} has a rho of {number(rho.get(clip))} here and of {value} in the paper (quoted)"
            for clip, value in quoted.EXAMPLES.items()
        )
    return Plot("figure-3", caption, draw, size=(WIDTH, 0.3 + 2.0 * len(clips)))


def _distributions(run: LoggedRun) -> Plot:
    levels, shapes = run.need("corpus", "levels"), run.need("corpus", "shapes")
    shown = shapes.head(_MOST_HISTOGRAMS)
    levels = levels[levels["rater"].isin(shown["rater"])]
    columns = min(len(shown), 4)
    rows = ceil(len(shown) / columns)

    def draw(figure: Figure) -> None:
        x = np.linspace(levels["low"].min(), levels["high"].max(), 200)
        grid = figure.subplots(rows, columns, sharey=True, squeeze=False)
        names = plotting.shortened(shown["rater"], 16)
        for axes, name, (_, fit) in zip(grid.flat, names, shown.iterrows(), strict=False):
            own = levels[levels["rater"] == fit["rater"]]
            width = (own["high"] - own["low"]).iloc[0]
            axes.bar(own["low"], own["share"], width, align="edge", color=FAINT, edgecolor="white")
            if fit["sd"] > 0:
                axes.plot(x, width * stats.norm.pdf(x, fit["mean"], fit["sd"]), c=SERIES[0], label="Gaussian")
                skewed = stats.skewnorm.pdf(x, fit["shape"], fit["location"], fit["scale"])
                axes.plot(x, width * skewed, c=SERIES[1], label="skew-normal")
            axes.set(title=f"{name}: shape {fit['shape']:z.1f}", xlabel="rating")
        for axes in grid.flat[len(shown) :]:
            axes.remove()
        grid[0, 0].set(ylabel="share of samples", ylim=(0, min(1, 1.3 * levels["share"].max())))
        plotting.add_legend(figure)

    which = f"the first {len(shown)} of {len(shapes)} raters" if len(shown) < len(shapes) else "each rater"
    caption = f"Figure 4. The ratings of {which}, with distributions fitted by their moments"
    return Plot("figure-4", caption, draw, size=(WIDTH, 0.4 + 1.8 * rows))


def _agreement(run: LoggedRun, clips: pd.DataFrame) -> Plot:
    curve, threshold = run.need("corpus", "thresholds"), _settings(run)["threshold"]
    pairs = run.need("corpus", "pairs").pivot(index="rater", columns="other", values="clips")

    def draw(figure: Figure) -> None:
        spreads, counts, raters = figure.subplots(1, 3, width_ratios=(1, 1.1, 1.1))
        spreads.hist(clips["rho"].dropna(), bins=np.linspace(-1, 1, 41), edgecolor="white", lw=0.3)
        spreads.axvline(clips["rho"].mean(), c=INK, lw=0.8)
        spreads.set(title=f"(a) Mean rho {clips['rho'].mean():z.3f}", xlabel="a clip's rho", ylabel="clips")
        spreads.set_xlim(min(-0.2, clips["rho"].min() - 0.05), 1)
        counts.plot("threshold", "high", "o-", data=curve, c=GOOD, ms=3, label="some pair agrees")
        counts.plot("threshold", "low", "o-", data=curve, c=BAD, ms=3, label="none does")
        counts.plot("threshold", "high_by_chance", "--", data=curve, c=MUTED, label="some, by chance")
        counts.set(title="(b) Clips by threshold", xlabel="threshold on a pair's rho")
        counts.set_ylim(-0.03 * len(clips), 1.45 * len(clips))
        counts.legend(loc="upper right", fontsize=8, labelspacing=0.2)
        for axes in (spreads, counts):
            axes.locator_params("y", integer=True)
        image = draw_heatmap(raters, pairs, (0, pairs.max(axis=None)), 0)
        raters.set_title(f"(c) Clips with rho > {threshold:g}")
        if len(pairs) > MOST_LABELS:
            figure.colorbar(image)

    caption = "Figure 5. Agreement. On the diagonal of (c): clips in which the rater agrees with anyone"
    return Plot("figure-5", caption, draw)


def _contrasts(run: LoggedRun, has_speakers: bool) -> list[Block]:
    table = run.need("corpus", "contrasts")
    high, low = table.iloc[0][["high_clips", "low_clips"]]
    if not (high and low):
        lacking = f"Table 4 needs clips of both high and low agreement; here {high} and {low}. {_RULE}"
        return [Notice(lacking, "missing")]

    def both(mean: float, sd: float) -> str:
        return spread(mean, sd, 1 if abs(mean) >= 100 else 3 if abs(mean) >= 0.1 else 4)

    shown = pd.DataFrame(
        {
            "Measure": row.measure,
            "High": both(row.high_mean, row.high_sd),
            "Low": both(row.low_mean, row.low_sd),
            "t-test": ABSENT if np.isnan(row.t) else f"t({row.df}) = {row.t:z.2f}",
            "p": p_value(row.p),
            "p, Bonferroni": p_value(row.p_bonferroni),
            "p over speakers, Bonferroni": p_value(row.participant_p_bonferroni),
        }
        for row in table.itertuples()
    )
    if quoted.on_verbio(run):
        theirs = [quoted.CONTRASTS[measure] for measure in table["measure"]]
        table["paper_quoted_t"] = [t for *_, t in theirs]
        shown[f"{quoted.HEAD}: high, low, t"] = [f"{a[0]:g}, {b[0]:g}, {t:.2f}" for a, b, t in theirs]
    note = (
        f"Mean and standard deviation over clips. Bonferroni's correction is for {table['p'].count()} tests."
    )
    if has_speakers:
        note += " The t-test takes clips to be independent; the last p allows for a speaker being in several."
    else:
        del shown["p over speakers, Bonferroni"], table["participant_p_bonferroni"]
        table = table.drop(columns="participant_p", errors="ignore")
    caption = f"Table 4. High agreement ({plural(int(high), 'clip')}) against low ({low})"
    found: list[Block] = [PageTable("table-4", caption, table, shown=shown, note=note)]
    if len(table) == len(RATING_MEASURES):
        found.append(Notice("The acoustic rows of Table 4 need audio, or eGeMAPS features.", "missing"))
    return found
