"""The results of a check in sentences, the most important first."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from raterfuse.agreement.reliability import raters_needed
from raterfuse.checking.advice import Verdict
from raterfuse.checking.flags import FLAGS
from raterfuse.messages import plural, some

if TYPE_CHECKING:
    from raterfuse.checking.checkup import Checkup

_NAMED = 8
_NOTABLE_RHO = 0.05  # between clips


class Finding(NamedTuple):
    text: str
    warns: bool = False


def findings(checkup: Checkup, *, python: bool = False) -> Iterator[Finding]:
    """With `python`, advice is worded for that and not for the command line."""
    yield from (Finding(note, warns=True) for note in checkup.camps.notes(python=python))
    for number, verdict in enumerate(checkup.verdicts, 1):
        who = f"The raters of camp {number}" if checkup.camps.members else "The raters"
        yield from _agreement(who, verdict, checkup.settings.target)

    raters, clips = checkup.cards.raters, checkup.clips
    for flag in FLAGS:
        if len(names := raters["rater"][raters[flag]]):
            text = f"{flag.capitalize()}, {len(names)} of {len(raters)} raters: {some(names, _NAMED)}."
            yield Finding(f"{text} Fusing turns them over." if flag == "inverted" else text, warns=True)
    if not raters["flags"].any():
        yield Finding("No rater is flagged.")
    if len(again := clips["clip"][clips["rate_again"] != ""]):
        counts = f"{len(again)} of {plural(len(clips), 'clip')}"
        yield Finding(f"Rate again, {counts}, worst first: {some(again, _NAMED)}.", warns=True)
    else:
        yield Finding("No clip needs rating again.")
    yield Finding(f"Gold standard: {checkup.fit.shift_note}")


def _agreement(who: str, verdict: Verdict, target: float) -> Iterator[Finding]:
    rho, counted = verdict.rho, verdict.counted
    if np.isnan(rho.value):
        yield Finding(f"{who} do not agree beyond chance: no two of them move in the same clip.", warns=True)
        return
    text = (
        f"{who} {'agree' if rho.beyond_chance else 'do not agree'} beyond chance: once they are aligned, "
        f"Spearman's rho is {rho.value:z.2f}, where unrelated raters reach {rho.chance_95:z.2f} one time in "
        f"20 (p = {rho.p:.3f})."
    )
    single, mean = counted.overall["icc_3_1"].value, counted.overall["icc_3_k"].value
    if rho.beyond_chance and single > 0:
        fewer = ", without the weak ones," if counted.raters < verdict.everyone.raters else ""
        text += (
            f" The mean of {counted.raters:.0f} raters{fewer} has a reliability of {mean:.2f}. "
            f"The target of {target:g} takes {plural(int(raters_needed(single, target)), 'rater')}."
        )
    yield Finding(text, warns=not (rho.beyond_chance and mean >= target))
    if (between := verdict.everyone.between_clips) > max(_NOTABLE_RHO, rho.value / 3):
        yield Finding(
            f"Traces of different clips have a rho of {between:.2f}, as with a common start, a drift, or "
            "clips that all take one course. That much counts as chance.",
            warns=True,
        )
