"""The blocks of the check page: the findings, and then the evidence for each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from raterfuse.agreement.draws.resampling import BLOCKS
from raterfuse.checking.assignment import FAVOURS_MAJORITY
from raterfuse.checking.checkup import Checkup
from raterfuse.checking.findings import findings
from raterfuse.checking.flags import FLAGS
from raterfuse.dataset import Dataset
from raterfuse.messages import plural
from raterfuse.report.check import figures
from raterfuse.report.check.tables import FEW_RATERS, raters_in_order, raters_shown, statistics_shown
from raterfuse.report.page.document import (
    Block,
    Bullets,
    Link,
    Notice,
    PageTable,
    Section,
    Viewer,
    clip_link,
    number,
)
from raterfuse.report.viewer import ClipView

_MOST_CARDS, _MOST_ROWS = 48, 25
_FILES = {
    "agreement": "each statistic, with its interval and chance level",
    "raters": "the cards, a row a rater",
    "clips": "every clip's advice and statistics",
    "next": "who should rate what next",
    "reliability": "reliability against the number of raters",
    "traces": "each rater on each clip",
    "idle": "every idle stretch",
}


def page(checkup: Checkup, dataset: Dataset) -> list[Block]:
    again = checkup.clips["rate_again"].any()
    return [
        *(Notice(found.text, "warning" if found.warns else "finding") for found in findings(checkup)),
        *([Section("Camps", list(_camps(checkup)))] if checkup.camps.members else []),
        Section("Raters", list(_raters(checkup))),
        Section("Clips to rate again" if again else "Clips", list(_clips(checkup, dataset))),
        *([Section("Who should rate what next", list(_next(checkup)))] if again else []),
        Section("How many raters", list(_reliability(checkup))),
        Section("Agreement statistics", list(_agreement(checkup))),
        Section(
            "Files", [Bullets([Link(f"{name}.csv: {what}", f"{name}.csv") for name, what in _FILES.items()])]
        ),
        Section("What was read", [Bullets(dataset.account)]),
    ]


def _camps(checkup: Checkup) -> Iterator[Block]:
    yield (
        "Each camp agrees within itself beyond chance, and the camps follow different signals. They may have "
        "read the instructions differently. Below, raters and clips are judged within each camp."
    )
    yield figures.likeness_plot(checkup)
    yield figures.camps_plot(checkup)


def _raters(checkup: Checkup) -> Iterator[Block]:
    raters = raters_in_order(checkup)
    flagged = int((raters["flags"] != "").sum())
    first = len(raters) if len(raters) <= FEW_RATERS else min(max(flagged, 3), _MOST_CARDS)
    yield (
        "A card shows the rater's trace, in their colour, over the mean of the others, in grey. Lags and "
        "gains are taken out, and idle stretches are shaded. The clip is one that is typical of the rater."
    )
    caption = (
        "Rater cards" if first == len(raters) else f"The {first} of {len(raters)} raters to look at first"
    )
    yield figures.cards_plot(checkup, raters[:first], caption)
    if len(rest := raters[first:_MOST_CARDS]):
        caption = f"Raters {first + 1} to {first + len(rest)} of {len(raters)}"
        yield Section(
            plural(len(rest), "more card"), [figures.cards_plot(checkup, rest, caption)], folded=True
        )
    yield Bullets([f"{flag.capitalize()}: {meaning}." for flag, meaning in FLAGS.items()])
    note = (
        "r is the correlation with the others' mean. Bias and noise are in the ratings' units. A larger lag "
        f"is later, and includes the {checkup.fit.shared_lag_s:.2g} s that all raters are taken to share. A "
        "positive change in the last column means that the rater's clips are more reliable without them."
    )
    table = PageTable(
        "raters", "Every rater", raters, shown=raters_shown(checkup), note=note, file="raters.csv"
    )
    many = len(raters) > _MOST_ROWS
    yield Section(f"All {len(raters)} raters as a table", [table], folded=True) if many else table
    if len(checkup.cards.idle):
        yield Section("Idle stretches", [_idle_table(checkup)], folded=True)


def _idle_table(checkup: Checkup) -> PageTable:
    idle, viewable = checkup.cards.idle, set(checkup.clips["clip"][:_MOST_ROWS])
    longest = idle.assign(length_s=idle["end_s"] - idle["start_s"]).nlargest(_MOST_ROWS, "length_s")
    clips = [
        clip_link(row.clip, row.rater, row.start_s) if row.clip in viewable else row.clip
        for row in longest.itertuples()
    ]
    shown = longest.assign(clip=clips).set_axis(["Rater", "Clip", "From (s)", "To (s)", "Length (s)"], axis=1)
    return PageTable(
        "idle", _first_of(len(idle), "idle stretches", "longest"), shown, digits=1, file="idle.csv"
    )


def _clips(checkup: Checkup, dataset: Dataset) -> Iterator[Block]:
    worst = checkup.clips[:_MOST_ROWS]
    shown = pd.DataFrame(
        {
            "Clip": [clip_link(name) for name in worst["clip"]],
            **({"Rate again": worst["rate_again"]} if worst["rate_again"].any() else {}),
            "Raters": worst["raters"],
            "Reliability": worst["reliability"],
            "More raters": [number(more, 0) for more in worst["more_raters"]],
            "Rho": worst["aligned_spearman"],
            "Chance, 95%": worst["aligned_chance_95"],
            "p": worst["aligned_p"],
        }
    )
    note = (
        "These figures are for the ratings as fusing uses them: lags taken out, inverted raters turned over "
        "and flat traces left out. Reliability is ICC(3,k), without weak raters. More raters is how many of "
        f"the same kind would lift it to {checkup.settings.target:g}."
    )
    caption = _first_of(len(checkup.clips), "clips", "most doubtful")
    yield PageTable("clips", caption, worst, shown=shown, note=note, file="clips.csv")
    yield Viewer(_views(checkup, dataset, worst))


def _views(checkup: Checkup, dataset: Dataset, clips: pd.DataFrame) -> Iterator[ClipView]:
    raters, stretches = checkup.cards.raters, checkup.cards.idle
    stretches = stretches[stretches["rater"].isin(raters["rater"][raters["idle"]])]
    for name, reason in zip(clips["clip"], clips["rate_again"], strict=True):
        clip, idle = checkup.corpus[name], defaultdict(list)
        for row in stretches[stretches["clip"] == name].itertuples():
            idle[row.rater].append((row.start_s, row.end_s))
        yield ClipView(
            name,
            clip,
            gold=checkup.fit.fuse(clip),
            aligned=checkup.fit.aligned(clip),
            idle=dict(idle),
            lines=figures.camp_golds(checkup, name),
            recording=dataset.recordings.get(name),
            label=dataset.dimension or "rating",
            note=f"Rate again: {reason}." if reason else "",
        )


def _next(checkup: Checkup) -> Iterator[Block]:
    pairs, raters = checkup.next_ratings, checkup.cards.raters
    yield (
        "These ratings would add most to the clips above. New raters come last, where the panel has nobody "
        "left to ask. Collect a few and check again, because the choice learns from each. "
        f"{FAVOURS_MAJORITY}"
    )
    shown = pairs[:_MOST_ROWS].set_axis(["Clip", "Rater"], axis=1)
    yield PageTable("next", _first_of(len(pairs), "next ratings", "most useful"), shown, file="next.csv")
    if len(spare := raters["rater"][raters["adds_nothing"]]):
        yield f"These raters add next to nothing, and are not asked again: {', '.join(spare)}."


def _reliability(checkup: Checkup) -> Iterator[Block]:
    if checkup.reliability["reliability"].isna().all():
        yield Notice("No two raters move within a clip, so there is no reliability to extend.", "missing")
        return
    whom = "the least reliable camp's raters" if checkup.camps.members else "raters like these"
    yield (
        f"The line is the Spearman-Brown prediction for the mean of {whom}, once they are aligned. The dots "
        "test it: each is the correlation between the means of two panels of that size that share nobody."
    )
    yield figures.reliability_plot(checkup)
    yield Link("reliability.csv", "reliability.csv")


def _agreement(checkup: Checkup) -> Iterator[Block]:
    agreement = checkup.agreement
    if checkup.settings.clips == "joined":
        scope = "The clips are joined end to end, so agreeing on a clip's overall level counts too."
    else:
        scope = "Each is computed within a clip, and averaged over the clips."
    rates = np.unique([clip.rate_hz for clip in checkup.corpus.values()])
    yield f"These statistics describe the ratings as given, with no lag or inversion taken out. {scope}"
    yield (
        f"Agreement depends on the rate, here {' and '.join(f'{rate:g}' for rate in rates)} Hz: a lower one "
        "averages noise and lags away. Report the rate with the figures, and compare studies at one "
        "data.rate_hz."
    )
    yield figures.statistics_plot(checkup)
    note = (
        "Chance is the median for unrelated raters with the same slow traces, start and drift; they exceed "
        "the next column one time in 20. Intervals come from resampling "
        f"{'whole clips' if agreement.over_clips else f'{BLOCKS} blocks of time'}. The forms with k, and "
        f"Cronbach's alpha, describe the mean of k = {agreement.raters:.3g} raters; the rest describe one "
        "rater. The nominal level suits only scales with few steps, and the ratio level needs ratings of 0 "
        "or more."
    )
    shown = statistics_shown(checkup)
    yield PageTable(
        "agreement", "Agreement", agreement.to_frame(), shown=shown, note=note, file="agreement.csv"
    )


def _first_of(count: int, things: str, best: str) -> str:
    """The caption of a table that shows at most `_MOST_ROWS` of `count` rows."""
    if count <= _MOST_ROWS:
        return f"All {things}, the {best} first"
    return f"The {_MOST_ROWS} {best} of {count:,} {things}; the CSV file has them all"
