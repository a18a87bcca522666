"""What `raterfuse check` says: its findings in words, its tables as they are shown, and its page."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from raterfuse.agreement.reliability import raters_needed
from raterfuse.agreement.resampling import BLOCKS
from raterfuse.agreement.summary import STATISTICS
from raterfuse.checking.cards import FLAGS
from raterfuse.checking.checkup import Checkup
from raterfuse.messages import plural, some
from raterfuse.report.check import figures
from raterfuse.report.page.document import ABSENT, Block, Bullets, Notice, Section, Table, number

FEW_RATERS = 12  # up to this many, every card is shown at once
_MOST_CARDS, _MOST_ROWS, _DRAWN_CLIPS, _NAMED = 120, 25, 6, 8
_SHARED_LAG = {
    "panel": "a guess, so trust only the differences",
    "stimulus": "measured from the stimulus",
    "calibration": "measured from the calibration clip",
}
_RATER_COLUMNS = {
    "rater": "Rater",
    "flags": "Flags",
    "clips": "Clips",
    "r": "r",
    "lag_s": "Lag (s)",
    "gain": "Gain",
    "bias": "Bias",
    "noise": "Noise",
    "idle_share": "Idle",
    "spearman_change": "Rho without",
    "reliability_change": "Reliability without",
}


def findings(checkup: Checkup) -> Iterator[Notice]:
    """The answers, most important first."""
    agreement, target = checkup.agreement, checkup.settings.target
    rho, single, mean = (agreement.overall[name] for name in ("spearman", "icc_3_1", "icc_3_k"))
    verdict = "agree beyond chance" if rho.beyond_chance else "do not agree beyond chance"
    yield Notice(
        f"The raters {verdict}: Spearman's rho is {number(rho.value, 2)}, where unrelated raters reach "
        f"{number(rho.chance_95, 2)} one time in 20 (p = {number(rho.p)}).",
        "finding" if rho.beyond_chance else "warning",
    )
    if rho.beyond_chance and single.value > 0:
        needed = raters_needed(single.value, target)
        yield Notice(
            f"The mean of {agreement.raters:.0f} raters has a reliability of {number(mean.value, 2)}. "
            f"The target of {target:g} takes {plural(int(needed), 'rater')}.",
            "finding" if mean.value >= target else "warning",
        )
    raters, clips = checkup.cards.raters, checkup.clips
    for flag in FLAGS:
        if len(names := raters["rater"][raters[flag]]):
            yield Notice(f"{flag.capitalize()}, {len(names)} of {len(raters)} raters: {some(names, _NAMED)}.")
    if not raters["flags"].any():
        yield Notice("No rater is flagged.", "finding")
    if len(again := clips["clip"][clips["rate_again"] != ""]):
        yield Notice(
            f"Rate again, {len(again)} of {plural(len(clips), 'clip')}, worst first: {some(again, _NAMED)}."
        )
    else:
        yield Notice("No clip needs rating again.", "finding")


def interval(lower: float, upper: float) -> str:
    return ABSENT if np.isnan(lower) else f"{number(lower)} to {number(upper)}"


def statistics_shown(checkup: Checkup) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Statistic": STATISTICS[name],
            "Value": number(found.value),
            "95% interval": interval(found.lower, found.upper),
            "Chance": number(found.chance),
            "Chance, 95%": number(found.chance_95),
            "p": number(found.p),
        }
        for name, found in checkup.agreement.overall.items()
    )


def raters_shown(raters: pd.DataFrame) -> pd.DataFrame:
    digits = dict.fromkeys(("r", "gain", "noise"), (2, "")) | dict.fromkeys(("lag_s", "bias"), (2, "+"))
    digits |= dict.fromkeys(("spearman_change", "reliability_change"), (3, "+"))
    texts = {name: [number(value, *form) for value in raters[name]] for name, form in digits.items()}
    idle = [ABSENT if np.isnan(share) else f"{share:.0%}" for share in raters["idle_share"]]
    return raters.assign(**texts, idle_share=idle)[list(_RATER_COLUMNS)].rename(columns=_RATER_COLUMNS)


def by_concern(raters: pd.DataFrame) -> pd.DataFrame:
    """Flagged raters first, by flag; within a group, those who follow the others least."""
    return raters.sort_values([*FLAGS, "r"], ascending=[False] * len(FLAGS) + [True], kind="stable")


def page(checkup: Checkup, account: Sequence[str]) -> list[Block]:
    return [
        *findings(checkup),
        Section("Agreement", list(_agreement(checkup))),
        Section("Raters", list(_raters(checkup))),
        Section("Clips to rate again", list(_clips(checkup))),
        Section("How many raters", list(_reliability(checkup))),
        Section("What was read", [Bullets(account)]),
    ]


def _agreement(checkup: Checkup) -> Iterator[Block]:
    agreement = checkup.agreement
    if checkup.settings.clips == "joined":
        scope = "The clips are joined end to end, so agreeing on a clip's overall level counts too."
    else:
        scope = "Each statistic is computed within a clip, and averaged over the clips."
    resampled = "whole clips" if agreement.over_clips else f"{BLOCKS} blocks of time"
    yield (
        f"{scope} Slow traces agree by chance, so each value stands beside what these same traces give "
        f"when each is rotated in time by a random amount. Intervals come from resampling {resampled}."
    )
    yield figures.statistics_plot(checkup)
    note = (
        "Chance is the median over the rotations, and 5% of them exceed the next column. The forms with k, "
        f"and Cronbach's alpha, describe the mean of k = {agreement.raters:.3g} raters; the rest describe "
        "one rater. The nominal level suits only scales with few steps, and the ratio level has no value "
        "if a rating is negative."
    )
    yield Table(
        "agreement", "Agreement", checkup.tables["agreement"], shown=statistics_shown(checkup), note=note
    )


def _raters(checkup: Checkup) -> Iterator[Block]:
    raters = checkup.cards.raters
    ordered = raters if len(raters) <= FEW_RATERS else by_concern(raters)
    first = len(raters) if len(raters) <= FEW_RATERS else min(max(sum(raters["flags"] != ""), 3), _MOST_CARDS)
    yield (
        "A card shows the rater's trace (in colour) on a clip typical of them, over the mean of the others "
        "(grey), with lags and gains taken out. Idle stretches are shaded."
    )
    yield figures.cards_plot(
        checkup, ordered[:first], "Rater cards" if first == len(raters) else "The raters to look at first"
    )
    if len(rest := ordered[first:_MOST_CARDS]):
        yield Section(
            plural(len(rest), "more card"),
            [figures.cards_plot(checkup, rest, "Rater cards")],
            folded=True,
        )
    note = (
        "r is the correlation with the others' mean. Bias and noise are in the ratings' units. "
        f"A larger lag is later; the part that all raters share is {_SHARED_LAG[checkup.anchor]}. "
        "The last two columns give the change on the rater's clips if they are left out: "
        "a positive number means that the panel does better without them."
    )
    table = Table("raters", "Every rater", ordered, shown=raters_shown(ordered), note=note)
    yield (
        table
        if len(raters) <= _MOST_ROWS
        else Section(f"All {len(raters)} raters as a table", [table], folded=True)
    )
    if len(idle := checkup.cards.idle):
        longest = idle.assign(length_s=idle["end_s"] - idle["start_s"]).nlargest(_MOST_ROWS, "length_s")
        shown = longest.set_axis(["Rater", "Clip", "From (s)", "To (s)", "Length (s)"], axis=1)
        table = Table(
            "idle", "The longest idle stretches", shown, digits=1, note=f"idle.csv lists all {len(idle)}."
        )
        yield Section("Idle stretches", [table], folded=True)
    yield Bullets([f"{flag.capitalize()}: {meaning}." for flag, meaning in FLAGS.items()])


def _clips(checkup: Checkup) -> Iterator[Block]:
    worst = checkup.clips[:_MOST_ROWS]
    yield figures.clips_plot(checkup, worst[:_DRAWN_CLIPS])
    shown = pd.DataFrame(
        {
            "Clip": worst["clip"],
            "Rate again": worst["rate_again"],
            "Raters": worst["raters"],
            "Reliability": worst["reliability"],
            "More raters": [number(more, 0) for more in worst["more_raters"]],
            "Rho": worst["spearman"],
            "Chance, 95%": worst["spearman_chance_95"],
            "p": worst["spearman_p"],
        }
    )
    note = (
        "Reliability is ICC(3,k). More raters is how many of the same kind would lift it to "
        f"{checkup.settings.target:g}. clips.csv has every statistic for every clip."
    )
    yield Table("clips", "Clips, the most doubtful first", worst, shown=shown, note=note)


def _reliability(checkup: Checkup) -> Iterator[Block]:
    if np.isnan(checkup.agreement.overall["icc_3_1"].value):
        yield Notice("Nobody moves within a clip, so there is no reliability to extend.", "missing")
        return
    yield (
        "The line is the Spearman-Brown prediction for the plain mean of raters like these. "
        "The dots test it: "
        "each is the correlation between the means of two panels of that size that share nobody."
    )
    yield figures.reliability_plot(checkup)
