"""Event logs of Noldus Observer XT, in which each level of the scale is a state."""

import numpy as np

from raterfuse.errors import require
from raterfuse.formats import time_column, vocabulary
from raterfuse.formats.account import Account
from raterfuse.formats.containers import cells
from raterfuse.formats.containers.table import Table
from raterfuse.formats.options import Options
from raterfuse.formats.tools import states
from raterfuse.formats.traces import Trace, grouped

_TIMES = (
    "Time_Relative_sf",
    "Relative Time (seconds)",
    *(f"Time_Relative_{u}" for u in ("s", "hmsf", "hms")),
)


def recognizes(table: Table) -> bool:
    return bool(table.find("Event_Type") and table.find(*_TIMES) and table.find("Behavior", "Behaviour"))


def read(table: Table, options: Options, account: Account) -> list[Trace]:
    kinds = np.array([cells.key(text) for text in table.texts("Event_Type")])
    is_state = np.isin(kinds, ("statestart", "statestop"))
    account.count("point events and comments", (~is_state).sum())
    require(is_state.any(), f"{table.source} has no State start event. Code the levels as states.")
    table, starts = table.take(is_state), kinds[is_state] == "statestart"
    time = table.need(options.time_column or table.need(*_TIMES))
    times = table.times(time)[0]
    time_column.require_plausible(table, time, times)
    duration = table.find("Duration_sf", "Duration (seconds)")
    lasts = table.numbers(duration) if duration else np.full(len(table), np.nan)
    levels, dimensions = states.levels_and_dimensions(table, options, account)
    columns = {
        "title": table.find("Observation", "Observation Name"),
        "clip": table.find(*options.listed("clip_column")),
        "rater": table.find(
            *options.listed("rater_column") or (n for n in table.names if vocabulary.role_of(n) == "rater")
        ),
        "subject": table.find("Subject"),
    }
    if columns["subject"] in (None, columns["clip"]) or len(table.labels(table.need("Subject"))[1]) < 2:
        del columns["subject"]
    labels = {role: table.labels(name) for role, name in columns.items() if name}
    keys = [*(codes for codes, _ in labels.values()), np.unique(dimensions, return_inverse=True)[1]]
    traces = []
    for first, group in grouped(keys, len(table)):
        rows = np.arange(len(table))[group]
        rows = rows[~np.isnan(levels[rows])]
        if not starts[rows].any():
            continue
        named = {role: names[codes[first]] for role, (codes, names) in labels.items()}
        title = named.pop("title", "")
        named["dimension"] = " ".join(filter(None, (named.pop("subject", ""), dimensions[first])))
        stamps, values = states.held(
            table, rows[np.argsort(times[rows], kind="stable")], times, lasts, starts, levels
        )
        own = {role: text for role, text in named.items() if text}
        traces.append(
            Trace(
                times=stamps,
                values=values,
                source=table.source,
                labels=own,
                title=title,
                tool="observer",
                events=True,
            )
        )
    return traces
