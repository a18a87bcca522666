"""From traces to named traces. The one layout that fits is applied, and two are put to the user."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from raterfuse.errors import InputError, require
from raterfuse.formats import vocabulary
from raterfuse.formats.account import Account
from raterfuse.formats.applying import patterns
from raterfuse.formats.applying.layout import Layout, Name, apply, described, pasteable, question
from raterfuse.formats.containers.cells import folded, words
from raterfuse.formats.layout import proposal, strays
from raterfuse.formats.options import Options
from raterfuse.formats.traces import Trace

Named = tuple[list[Trace], dict[str, Any]]  # with the settings that give these names outright


def named(traces: Sequence[Trace], folder: str, options: Options, account: Account) -> Named:
    """The traces that are ratings, with clip, rater and dimension filled in."""
    summaries = {
        c for c in {t.column for t in traces} if vocabulary.is_statistic_alone(c) and not options.wants(c)
    }
    rated = {trace.source for trace in traces if trace.column not in summaries} or {t.source for t in traces}
    account.name(
        "Set aside, summaries that are no raters", *(t.path for t in traces if t.source not in rated)
    )
    found = []
    for group in _alike([trace for trace in traces if trace.source in rated]):
        extra = {} if options.value_column else _answered(strays.among_columns(group), group, options)
        found.append(_name_group(_without(extra, group, account), folder, options, account))
    return [trace for kept, _ in found for trace in kept], found[0][1] if len(found) == 1 else {}


def _alike(traces: Sequence[Trace]) -> list[list[Trace]]:
    """Files that are laid out alike. A wide file may have one rater left."""
    panel = {trace.column for trace in traces if trace.shares_rows}
    stated = cache(lambda *names: frozenset(filter(vocabulary.role_of, names)))
    groups = defaultdict(list)
    for trace in traces:
        wide = bool(panel) and (trace.column in panel or not vocabulary.is_rating(trace.column))
        groups[stated(*trace.labels), wide, bool(trace.tool)].append(trace)
    for (columns, wide, _), group in groups.items():
        if len(groups) > 1 and not (columns or wide) and len({trace.path for trace in group}) == 1:
            raise InputError(
                f"{group[0].source} is laid out unlike the other files, and does not say whose ratings "
                f"these are. Mend it, or leave it out with `{pasteable({'ignore': group[0].origin[-1:]})}`."
            )
    return list(groups.values())


def _name_group(traces: list[Trace], folder: str, options: Options, account: Account) -> Named:
    layout = _only_layout(traces, folder, options)
    ignored, kept, misfits = {folded(name): name for name in options.ignore}, [], set()
    for trace, name in zip(traces, apply(layout, traces, folder), strict=True):
        if name is None:
            misfits.add(trace.column)
        elif ignored and (met := ignored.keys() & map(folded, name)):
            account.met |= {("ignore", ignored[text]) for text in met}
        else:
            trace.clip, trace.rater, trace.dimension = name
            kept.append(trace)
    require(kept, f"{traces[0].source}: nothing is left to read. Check data.ignore and data.header.")
    verdicts = strays.versions(kept)
    if not (options.raters or (options.value_column and "rater" in patterns.roles_in(layout.header))):
        stated = bool(kept[0].tool) or any(map(vocabulary.role_of, layout.rater_column))
        verdicts |= strays.among_raters(kept, stated=stated, seen=layout.header == "{rater}")
    if layout.header == "{dimension}" and not options.value_column:
        verdicts |= strays.among_dimensions(kept)
    aside = _answered(verdicts, kept, options)
    if extra := misfits | {trace.column for trace in kept}.intersection(
        aside
    ):  # the rest may now look otherwise
        return _name_group(_without(extra, traces, account), folder, options, account)
    account.name("Set aside, summaries that are no raters", *aside)
    kept = [trace for trace in kept if trace.rater not in aside]
    settings = replace(layout, ignore=(*options.ignore, *aside)).settings(columns=not kept[0].tool)
    if not kept[0].tool:
        settings["value_column"] = list(dict.fromkeys(trace.column for trace in kept))
    return kept, settings


def _only_layout(traces: list[Trace], folder: str, options: Options) -> Layout:
    first, *others = proposal.layouts(traces, options)
    choices: dict[tuple[Name | None, ...], tuple[str, dict[str, Any]]] = {}
    for layout in (first, *others) if others else ():
        names = apply(layout, traces, folder)
        idle = layout.pattern == "*" and traces[0].path == traces[-1].path
        ignore = (*options.ignore, *layout.ignore) if layout.ignore else ()
        advice = replace(layout, pattern=None if idle else layout.pattern, ignore=ignore)
        choices.setdefault(tuple(names), (described(names), advice.settings(columns=not traces[0].tool)))
    if len(choices) > 1:
        raise question(f"{traces[0].source}: the ratings can be read in more than one way.", choices.values())
    if options.format == "long" and not first.rater_column:
        raise InputError(f"{traces[0].source} has no column of raters. Name it with data.rater_column.")
    return first


def _answered(verdicts: dict[str, strays.Verdict], traces: list[Trace], options: Options) -> list[str]:
    """The names to set aside. One that is in doubt is asked about, unless a setting has answered."""
    verdicts = {name: verdict for name, verdict in verdicts.items() if not options.wants(name)}
    for name in (name for name, verdict in verdicts.items() if verdict == "ask" and not options.raters):
        source = next(trace.source for trace in traces if name in (trace.column, trace.rater, trace.clip))
        alike = [
            other for other in verdicts if words(other)[-1:] == words(name)[-1:] and verdicts[other] == "ask"
        ]
        choices = {"it is no rating": ("ignore", options.ignore), "it is one": ("keep", options.keep)}
        raise question(
            f"{source}: {name!r} is unlike the other ratings in its name or its scale.",
            ((what, {setting: [*given, *alike]}) for what, (setting, given) in choices.items()),
        )
    return [name for name, verdict in verdicts.items() if verdict == "aside"]


def _without(columns: Collection[str], traces: list[Trace], account: Account) -> list[Trace]:
    if not columns:
        return traces
    account.name("Set aside, columns that are not ratings", *sorted(columns))
    rest = [trace for trace in traces if trace.column not in columns]
    lone = len({trace.column for trace in rest}) == 1
    return [replace(trace, shares_rows=False) for trace in rest] if lone else rest
