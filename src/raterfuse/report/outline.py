"""Which parts the report has, and in which order."""

from collections.abc import Callable, Sequence

from raterfuse.messages import plural
from raterfuse.report.comparing.groups import by_data, data_key, differences, spelt
from raterfuse.report.page.document import Block, Notice, Section
from raterfuse.report.page.exports import slug, tag
from raterfuse.report.runs import LoggedRun
from raterfuse.report.sections import (
    affectrank,
    answer,
    appendix,
    fitted,
    held_out,
    paragraph,
    prediction,
    ratings,
    scores,
)

# Each is given the runs of one data set, and returns no block if none of them concerns it.
PARTS: tuple[Callable[[Sequence[LoggedRun]], list[Block]], ...] = (
    answer.blocks,
    scores.truth,
    held_out.blocks,
    ratings.blocks,
    affectrank.blocks,
    prediction.blocks,
    scores.association,
    scores.own,
    fitted.blocks,
    paragraph.blocks,
    appendix.every_run,
)
_CURRENT = ", current"
_SIMULATED = "No person gave these ratings. The results say nothing about real raters."


def outline(runs: Sequence[LoggedRun]) -> list[Block]:
    """The data set that ran last comes first."""
    sets = sorted(by_data(runs), key=lambda own: -runs.index(own[-1]))
    oldest_first = [own[0] for own in by_data(runs)]
    sections = [_data_set(own, oldest_first, [other[0] for other in sets]) for own in sets]
    extent = (
        f"{plural(len(runs), 'run')} on {plural(len(sets), 'data set')}. Runs share a table only where "
        "they differ in nothing but the fusion. Of runs with the same settings, the last counts."
    )
    return [*sections, appendix.index(sections, extent)]


def _data_set(
    runs: Sequence[LoggedRun], oldest_first: list[LoggedRun], latest_first: list[LoggedRun]
) -> Section:
    """The two lists hold the first run of every data set."""
    first = runs[0]
    title, name = _title(first, oldest_first, latest_first), _name(first)
    # The oldest data of a name keep it for their files, whatever comes later.
    owner = next(other for other in oldest_first if slug(_name(other)) == slug(name))
    warnings = [Notice(_SIMULATED)] if first.facts.get("simulated") else []
    return Section(
        title,
        [*warnings, *(block for part in PARTS for block in part(runs))],
        badges=["simulated"] if warnings else [],
        prefix=name if owner is first else f"{name} {tag(data_key(first))}",
        subject=title.replace(_CURRENT, ""),
        meaning=data_key(first),
    )


def _name(run: LoggedRun) -> str:
    dimension = run.facts.get("dimension") or ""
    return run.dataset if dimension in run.dataset else f"{run.dataset} {dimension}"


def _title(first: LoggedRun, oldest_first: list[LoggedRun], latest_first: list[LoggedRun]) -> str:
    """The data set's name, and among sets of one name the settings that differ, or else their order."""
    kin = [other for other in oldest_first if _name(other) == _name(first)]
    marks = dict(zip(kin, map(spelt, differences([run.group("data") for run in kin])), strict=True))
    versions = [other for other in kin if marks[other] == marks[first]]
    mark = marks[first]
    if len(versions) > 1:
        is_current = min(versions, key=latest_first.index) is first
        mark = f"{mark} version {versions.index(first) + 1}{_CURRENT if is_current else ''}".strip()
    return f"{_name(first)} ({mark})" if mark else _name(first)
