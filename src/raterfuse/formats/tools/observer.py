"""Event logs of Noldus Observer XT, in which each level of the scale is a state."""

import re

import numpy as np

from raterfuse.errors import InputError, require
from raterfuse.formats import time_column, vocabulary
from raterfuse.formats.account import Account
from raterfuse.formats.containers import cells
from raterfuse.formats.containers.table import Array, Codes, Table
from raterfuse.formats.options import Options
from raterfuse.formats.traces import Trace, grouped
from raterfuse.messages import some

_TIMES = (
    "Time_Relative_sf",
    "Relative Time (seconds)",
    "Time_Relative_s",
    "Time_Relative_hmsf",
    "Time_Relative_hms",
)
_DURATIONS = ("Duration_sf", "Duration (seconds)")
_BEHAVIOR = ("Behavior", "Behaviour")
_LEVEL = re.compile(r"(?:(?<![\w-])-)?\d+(?:[.,]\d+)?")
_ROUNDING_S = 0.002  # a state's stop and the next one's start may differ by this


def recognizes(table: Table) -> bool:
    return bool(table.find(*_TIMES) and table.find(*_BEHAVIOR) and table.find("Event_Type"))


def read(table: Table, options: Options, account: Account) -> list[Trace]:
    kinds = np.array([cells.key(text) for text in table.texts("Event_Type")])
    states = np.isin(kinds, ("statestart", "statestop"))
    account.count("point events and comments", (~states).sum())
    require(states.any(), f"{table.source} has no State start event. Code the levels as states.")
    table, starts = table.take(states), kinds[states] == "statestart"
    time = table.need(options.time_column or table.need(*_TIMES))
    times = table.times(time)[0]
    time_column.require_plausible(table, time, times)
    duration = table.find(*_DURATIONS)
    lasts = table.numbers(duration) if duration else np.full(len(table), np.nan)

    behavior, behaviors = table.labels(table.need(options.value_column or table.need(*_BEHAVIOR)))
    dimensions = np.array([vocabulary.dimension_in(text, vocabulary.AFFECT) or "" for text in behaviors])[
        behavior
    ]
    modifier = table.find("Modifier_1", "Modifier")
    modified = modifier and table.columns[modifier].null_count == 0
    if modifier and modified and not options.levels and not _LEVEL.search("".join(behaviors)):
        dimensions = np.array(behaviors)[behavior]  # the behaviour is the scale, and its modifier the level
        behavior, behaviors = table.labels(modifier)
    levels = np.array(_levels(table, behaviors, options, account))[behavior]
    columns = {
        "title": table.find("Observation", "Observation Name"),
        "clip": options.clip_column,
        "rater": options.rater_column
        or next((n for n in table.names if vocabulary.noun(n) in vocabulary.RATER), None),
        "subject": table.find("Subject"),
    }
    labels = {role: table.labels(table.need(name)) for role, name in columns.items() if name}
    keys = [*(codes for codes, _ in labels.values()), np.unique(dimensions, return_inverse=True)[1]]

    subjects = labels["subject"][1] if "subject" in labels else []
    several, traces = len(subjects) > 1 and options.clip_column != columns["subject"], []
    for first, group in grouped(keys, len(table)):
        rows = np.arange(len(table))[group]
        rows = rows[~np.isnan(levels[rows])]
        if not starts[rows].any():
            continue
        named = {role: names[codes[first]] for role, (codes, names) in labels.items()}
        stamps, values = _held(
            table, rows[np.argsort(times[rows], kind="stable")], times, lasts, starts, levels
        )
        traces.append(
            Trace(
                times=stamps,
                values=values,
                source=table.source,
                title=named.get("title", ""),
                clip=named.get("clip", ""),
                rater=named.get("rater", ""),
                dimension=" ".join(filter(None, (named["subject"] if several else "", dimensions[first]))),
                events=True,
            )
        )
    return traces


def _held(
    table: Table, rows: Codes, times: Array, lasts: Array, starts: np.ndarray, levels: Array
) -> tuple[np.ndarray, np.ndarray]:
    """A level from each start, and a gap from each stop that no start follows."""
    begun, stopped = rows[starts[rows]], rows[~starts[rows]]
    stops = {level: times[stopped[levels[stopped] == level]] for level in set(levels[begun])}
    events: dict[float, float] = {}
    for row, following in zip(begun, [*times[begun[1:]], np.inf], strict=True):
        later = stops[levels[row]][np.searchsorted(stops[levels[row]], times[row], side="right") :]
        stop = times[row] + lasts[row] if lasts[row] >= 0 else later[0] if len(later) else following
        if stop > following + 0.1 and following > times[row]:
            raise InputError(
                f"{table.place(row)}: this state lasts into the next, so the log holds more than one scale. "
                "List one scale's behaviours, lowest first, in data.levels."
            )
        events[times[row]] = levels[row]
        if stop < following - _ROUNDING_S:
            events[stop] = np.nan
    return np.array(list(events)), np.array(list(events.values()))


def _levels(table: Table, behaviors: list[str], options: Options, account: Account) -> list[float]:
    if options.levels:
        known = {cells.folded(level): float(number) for number, level in enumerate(options.levels, start=1)}
        account.name(
            "Set aside, behaviours not in data.levels",
            *(b for b in behaviors if cells.folded(b) not in known),
        )
        return [known.get(cells.folded(text), np.nan) for text in behaviors]
    found = [_LEVEL.findall(cells.tidy(text)) for text in behaviors]
    if unclear := [text for text, numbers in zip(behaviors, found, strict=True) if len(numbers) != 1]:
        raise InputError(
            f"{table.source}: the behaviours {some(unclear)} do not say their level. "
            "List the scale's behaviours, lowest first, as data.levels=[low,medium,high]."
        )
    return [float(numbers[0].replace(",", ".")) for numbers in found]
