"""BORIS's tabular and aggregated events. The subject is the person observed, and the behaviour the level.

A point event holds until the subject's next one, and a state until its stop.
"""

import numpy as np

from raterfuse.formats import time_column, vocabulary
from raterfuse.formats.account import Account
from raterfuse.formats.containers import cells
from raterfuse.formats.containers.table import Table
from raterfuse.formats.options import Options
from raterfuse.formats.tools import states
from raterfuse.formats.traces import Trace, grouped

_KINDS = ("Behavior type", "Status")
_TIMES = ("Time", "Start (s)")
_MEDIA = ("Media file name", "Media file path", "Media file")


def recognizes(table: Table) -> bool:
    marked = table.find("Observation id", *_MEDIA)
    return bool(marked and table.find("Behavior") and table.find(*_KINDS) and table.find(*_TIMES))


def read(table: Table, options: Options, account: Account) -> list[Trace]:
    kinds = np.array([cells.key(text) for text in table.texts(table.need(*_KINDS))])
    if (points := kinds == "point").any() and not points.all():
        account.count("point events", points.sum())
        table, kinds = table.take(~points), kinds[~points]
    time = table.need(options.time_column or table.need(*_TIMES))
    times = table.times(time)[0]
    time_column.require_plausible(table, time, times)
    stop = None if points.all() else table.find("Stop (s)")
    lasts = table.times(stop)[0] - times if stop else np.full(len(table), np.nan)
    levels, dimensions = states.levels_and_dimensions(table, options, account)
    columns = {
        "title": table.find("Observation id"),
        "clip": table.find(*options.listed("clip_column") or _MEDIA),
        "rater": table.find(
            *options.listed("rater_column") or (n for n in table.names if vocabulary.role_of(n) == "rater")
        ),
        "observed subject": table.find("Subject"),
    }
    labels = {role: table.labels(name) for role, name in columns.items() if name}
    keys = [*(codes for codes, _ in labels.values()), np.unique(dimensions, return_inverse=True)[1]]
    length = table.find("Media duration (s)", "Total length")
    traces = []
    for first, group in grouped(keys, len(table)):
        rows = np.arange(len(table))[group]
        rows = rows[~np.isnan(levels[rows])]
        if not (kinds[rows] != "stop").any():
            continue
        named = {role: names[codes[first]] for role, (codes, names) in labels.items()} | {
            "dimension": str(dimensions[first])
        }
        title = named.pop("title", "")
        named["clip"] = vocabulary.media_name(named.get("clip", ""))
        rows = rows[np.argsort(times[rows], kind="stable")]
        stamps, values = states.held(table, rows, times, lasts, kinds != "stop", levels)
        length_s = cells.number(table.cell(length, first), None) if length else None
        traces.append(
            Trace(
                times=stamps,
                values=values,
                source=table.source,
                labels={role: text for role, text in named.items() if text},
                title=title,
                tool="boris",
                events=True,
                end_s=length_s if length_s and length_s > stamps[-1] else None,
                clip_end_s=length_s,
            )
        )
    return traces
