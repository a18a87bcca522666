"""The gaps between methods with their intervals: in words, as a figure and as a table."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from raterfuse.colours import BAD, GOOD, INK, MUTED
from raterfuse.plotting import shortened
from raterfuse.report.comparing.contests import PLAIN_MEAN, Contest
from raterfuse.report.page.document import Block, PageTable, Plot, Section, signed
from raterfuse.report.page.style import WIDTH

_DRAWN_EM, _DRAWN = 8, 30
_HEADINGS = {
    "method": "Method",
    "difference": "Difference",
    "lower": "Lower",
    "upper": "Upper",
    "lower_alone": "Lower, alone",
    "upper_alone": "Upper, alone",
}


def spoken(label: str) -> str:
    return "the plain mean" if label in ("mean", PLAIN_MEAN) else label


def verdict(gap: pd.Series) -> str:
    """One row of `Contest.against`, in words."""
    if np.isnan(gap["lower"]):
        return f"{signed(gap['difference'])}, with no interval"
    word = "higher" if gap["lower"] > 0 else "lower" if gap["upper"] < 0 else "not shown to differ"
    return f"{signed(gap['difference'])} ({signed(gap['lower'])} to {signed(gap['upper'])}), {word}"


def finding(contest: Contest, candidates: Collection[str], measure: str) -> str:
    """Who leads among `candidates`, and by how much against the plain mean and against the runner-up."""
    ranked = [label for label in contest.scores.index if label in candidates]
    leader = ranked[0]
    text = f"The highest {measure} is {contest.scores[leader]:.3f}, for {spoken(leader)}."
    if contest.mean not in (None, leader):
        gap = contest.against(str(contest.mean)).set_index("method").loc[leader]
        text += f" Against the plain mean that is {verdict(gap)}."
    if len(ranked) > 1 and ranked[1] != contest.mean:
        gap = contest.against(ranked[1]).set_index("method").loc[leader]
        alone = pd.Series(
            {"difference": gap["difference"], "lower": gap["lower_alone"], "upper": gap["upper_alone"]}
        )
        text += f" Against the runner-up, {ranked[1]}, it is {verdict(alone)}."
    return text + (f" The 95% intervals are over {contest.over}." if contest.over else "")


def plot(name: str, gaps: pd.DataFrame, measure: str, reference: str, over: str) -> Plot:
    is_em = gaps["method"].str.match("em( |$)")
    drawn = gaps[~is_em | (is_em.cumsum() <= _DRAWN_EM)].head(_DRAWN)

    def draw(figure: Figure) -> None:
        axes, rows = figure.subplots(), np.arange(len(drawn))
        inks = np.select([drawn["lower"] > 0, drawn["upper"] < 0], [GOOD, BAD], MUTED).tolist()
        axes.axvline(0, c=INK, lw=0.8)
        axes.hlines(rows, drawn["lower"], drawn["upper"], colors=inks, lw=1)
        axes.hlines(rows, drawn["lower_alone"], drawn["upper_alone"], colors=inks, lw=3)
        axes.scatter(drawn["difference"], rows, c="white", edgecolors=inks, s=22, zorder=3)
        axes.set_yticks(rows, shortened(drawn["method"], 70), fontsize=8)
        axes.set(xlabel=f"difference in {measure}", ylim=(len(drawn) - 0.4, -0.6))

    caption = f"{_caption(measure, reference, over)}. Thick: for one method alone. Thin: for all together"
    if len(drawn) < len(gaps):
        caption += f"; {len(drawn)} of the {len(gaps)} methods"
    return Plot(name, caption, draw, size=(WIDTH, 0.9 + 0.22 * len(drawn)))


def _table(name: str, gaps: pd.DataFrame, measure: str, reference: str, over: str) -> PageTable:
    shown = gaps.assign(**{column: gaps[column].map(signed) for column in gaps if column != "method"})
    return PageTable(name, _caption(measure, reference, over), gaps, shown=shown.rename(columns=_HEADINGS))


def _caption(measure: str, reference: str, over: str) -> str:
    return f"Each method's {measure} less that of {spoken(reference)}, with 95% intervals over {over}"


def blocks(contest: Contest, stem: str, measure: str) -> list[Block]:
    """The figure and the table of every method against the plain mean, or else against the first."""
    reference = contest.mean or contest.labels[0]
    content = contest.against(reference), measure, reference, contest.over
    listed = Section("Every interval", [_table(f"{stem}-all", *content)], folded=True)
    return [plot(stem, *content), listed]
