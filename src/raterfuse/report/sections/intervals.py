"""Which gold standards are better predicted than the mean, once participants count as the evidence."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from raterfuse.evaluation import significance
from raterfuse.evaluation.moments import SUMS, ccc_of_sums
from raterfuse.ratings import Array
from raterfuse.report.page.document import Block, Notice, Plot, Section, Table
from raterfuse.report.page.style import BAD, GOOD, INK, MUTED, WIDTH
from raterfuse.report.plots import charts
from raterfuse.report.runs import LoggedRun
from raterfuse.report.sections import quoted
from raterfuse.report.sections.compare import Comparison

_DRAWN_EM, _DRAWN = 8, 30
_FEW_PEOPLE = 10


def blocks(comparison: Comparison, evaluation: str) -> list[Block]:
    runs = comparison.runs
    if len(runs) < 2:
        return []
    reference = next((label for label, run in runs.items() if quoted.key(run) == "mean"), next(iter(runs)))
    table, people = against(reference, runs, evaluation)
    if table["lower"].isna().all():
        return [Notice("Intervals over participants need two or more of them in the test part.", "missing")]
    best = table.iloc[0]
    if len(table) > 1:
        text = (
            f"Against {reference}, the best of {len(table)} on the test clips is {verdict_of(best)}. "
            f"Intervals are over the {people} test participants, and hold for all methods together, so they "
            "allow for that choice."
        )
    else:
        text = f"Against {reference}, {verdict_of(best)}. The interval is over {people} test participants."
    honest = comparison.best(f"{evaluation}/validation_ccc")
    if honest and not comparison.badges and honest != best["method"]:
        own = table[table["method"] == honest]
        text += f" The validation clips would have chosen {verdict_of(own.iloc[0]) if len(own) else honest}."
    if people < _FEW_PEOPLE:
        remedy = "" if comparison.first.choice("split") == "kfold" else "; split=kfold tests everyone"
        text += f" With so few participants the intervals are rough{remedy}."

    is_em = table["method"].map(lambda label: runs[label].ours("em"))
    drawn = table[~is_em | (is_em.cumsum() <= _DRAWN_EM)].head(_DRAWN)
    caption = f"CCC less that of {reference}, with 95% intervals over participants"
    part = f"; {len(drawn)} of the {len(table)} methods" if len(drawn) < len(table) else ""
    shown = table.set_axis(["Method", "Difference", "Lower", "Upper", "Lower, alone", "Upper, alone"], axis=1)
    return [
        Notice(text, "finding"),
        Plot(
            f"{evaluation}-intervals",
            f"{caption}. Thick: for one method alone. Thin: for all together{part}",
            lambda figure: draw_intervals(figure, drawn),
            size=(WIDTH, 0.9 + 0.22 * len(drawn)),
        ),
        Section(
            "Every interval", [Table(f"{evaluation}-intervals-all", caption, table, shown=shown)], folded=True
        ),
    ]


def against(reference: str, runs: Mapping[str, LoggedRun], evaluation: str) -> tuple[pd.DataFrame, int]:
    """Each other method's CCC less that of `reference`, best first, and the number of participants."""
    others = [label for label in runs if label != reference]
    totals = [
        runs[label].need(evaluation, "moments").groupby(["participant", "seed"])[list(SUMS)].sum()
        for label in (reference, *others)
    ]
    index = pd.concat(totals).index.unique()
    people, seeds = (sorted(index.unique(level)) for level in (0, 1))
    everyone = pd.MultiIndex.from_product([people, seeds])
    shape = (len(people), len(seeds), len(SUMS))
    sums = np.stack([own.reindex(everyone, fill_value=0).to_numpy(float).reshape(shape) for own in totals], 1)

    def differences(total: Array) -> Array:
        ccc = ccc_of_sums(total)
        return ccc[..., 1:, :] - ccc[..., :1, :]

    found = significance.simultaneous(sums, differences)
    table = pd.DataFrame({"method": others, **found.columns()})
    return table.sort_values("difference", ascending=False, kind="stable"), len(people)


def verdict_of(row: pd.Series) -> str:
    verdict = "higher" if row["lower"] > 0 else "lower" if row["upper"] < 0 else "not shown to differ"
    return "{method}: {difference:+z.3f} ({lower:+z.3f} to {upper:+z.3f}), ".format(**row) + verdict


def draw_intervals(figure: Figure, table: pd.DataFrame) -> None:
    axes, rows = figure.subplots(), np.arange(len(table))
    inks = np.select([table["lower"] > 0, table["upper"] < 0], [GOOD, BAD], MUTED).tolist()
    axes.axvline(0, c=INK, lw=0.8)
    axes.hlines(rows, table["lower"], table["upper"], colors=inks, lw=1)
    axes.hlines(rows, table["lower_alone"], table["upper_alone"], colors=inks, lw=3)
    axes.scatter(table["difference"], rows, c="white", edgecolors=inks, s=22, zorder=3)
    axes.set_yticks(rows, table["method"].map(charts.short), fontsize=8)
    axes.set(xlabel="difference in CCC", ylim=(len(table) - 0.4, -0.6))
