"""Which parts the report has, and in which order."""

from collections.abc import Callable, Sequence

from raterfuse.messages import plural
from raterfuse.report.page.document import Block, Notice, Section
from raterfuse.report.runs import LoggedRun
from raterfuse.report.sections import (
    affectrank,
    appendix,
    filters,
    held_out,
    paragraph,
    prediction,
    ratings,
    scores,
)
from raterfuse.report.sections.compare import by_data, differences, spelt

# Each is given the runs of one data set, and returns no block if none of them concerns it.
PARTS: tuple[Callable[[Sequence[LoggedRun]], list[Block]], ...] = (
    ratings.blocks,
    affectrank.blocks,
    prediction.blocks,
    scores.association,
    scores.truth,
    held_out.blocks,
    scores.own,
    filters.blocks,
    paragraph.blocks,
    appendix.every_run,
)
_SIMULATED = "No person gave these ratings. The results say nothing about real raters."


def outline(runs: Sequence[LoggedRun]) -> list[Block]:
    sets = by_data(runs)
    sections = [_data_set(title, own) for title, own in zip(_titles(sets), sets, strict=True)]
    opening = (
        f"{plural(len(runs), 'run')} on {plural(len(sets), 'data set')}. Runs share a table only where "
        "they differ in nothing but the fusion. Of runs with the same settings, the last counts."
    )
    return [opening, *sections, appendix.index(sections)]


def _titles(sets: Sequence[Sequence[LoggedRun]]) -> list[str]:
    """Each data set's name, and among sets of one name the settings that differ, or else their order."""
    firsts, titles = [runs[0] for runs in sets], []
    for first in firsts:
        kin = [other for other in firsts if other.dataset == first.dataset]
        marks, place = list(map(spelt, differences([run.group("data") for run in kin]))), kin.index(first)
        version = f"version {place + 1}" if marks.count(marks[place]) > 1 else ""
        mark = f"{marks[place]} {version}".strip()
        titles.append(f"{first.dataset} ({mark})" if mark else first.dataset)
    return titles


def _data_set(title: str, runs: Sequence[LoggedRun]) -> Section:
    blocks = [block for part in PARTS for block in part(runs)]
    if runs[0].facts.get("simulated"):
        return Section(title, [Notice(_SIMULATED), *blocks], badges=["simulated"], prefix=title)
    return Section(title, blocks, prefix=title)
