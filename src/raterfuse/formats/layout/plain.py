"""Wide tables, long tables and a rater's own file. RECOLA's and MuSe's are wide tables."""

from dataclasses import replace

import numpy as np

from raterfuse.errors import InputError
from raterfuse.formats import time_column
from raterfuse.formats import vocabulary as said
from raterfuse.formats.account import Account
from raterfuse.formats.containers import time_headers
from raterfuse.formats.containers.cells import folded, is_missing, key
from raterfuse.formats.containers.table import Codes, Table
from raterfuse.formats.layout import margins, non_raters, rating_columns
from raterfuse.formats.layout.roles import Layout, find_layout
from raterfuse.formats.options import Options
from raterfuse.formats.traces import Trace, grouped, in_order
from raterfuse.ratings import Array


def read(table: Table, options: Options, account: Account) -> list[Trace]:
    table = margins.without_margins(table, account, top=not options.source_hz)
    table = time_column.with_minutes_joined(table)
    time = time_column.find(table, options)
    raw, stated = table.times(time) if time else (np.arange(len(table), dtype=float), False)
    if time and (untimed := np.isnan(raw)).any():
        table = margins.without_untimed(table, time, untimed, account)
        raw, stated = table.times(time)
        time_column.require_times(table, time, raw)
    layout = find_layout(table, time, raw, options, account)
    labels = {name: _labels(table, name, account) for name in layout.keys}
    groups = grouped([codes for codes, _ in labels.values()], len(table))
    times = (
        time_column.in_seconds(table, time, raw, stated, [rows for _, rows in groups], options, account)
        if time
        else None
    )
    lengths = _lengths(table, layout.until, raw, times)
    layout.values, values = _ratings(table, layout, options, account)
    summed = [said.noun(name) in said.CHANGE for name in layout.values] == [True] and _are_steps(values)
    roles = rating_columns.roles(layout, options, table.source)
    wide = len(roles) > 1 and bool(roles[0].rater)
    if wide and len(groups) == 1 and [key(name) for name in layout.clip] != ["clip"]:
        # The file's own name is the clip's, since the recording is likely to share it.
        account.name("Set aside, columns that are not ratings", *layout.clip)
        layout.clip = []

    firsts = [first for first, _ in groups]
    clips, raters, dimensions = (
        _names_at(firsts, [labels[name] for name in names if name])
        for names in (layout.clip, [layout.rater], [layout.dimension])
    )
    # Traces with the same times share them. Bytes are the quickest to compare.
    traces, shared, stamps, source = [], np.empty(0), b"", table.source
    for (_, rows), clip, rater, dimension in zip(groups, clips, raters, dimensions, strict=True):
        block = values[:, rows] if isinstance(rows, slice) else values.take(rows, axis=1)
        own, block = (
            time_column.of_rows(table, rows, block, options, account)
            if times is None
            else (times[rows], block)
        )
        spans = lengths is not None and np.ptp(lengths[rows]) > 1e-6  # equal ones are plain samples
        if summed:
            own, block = _running_sums(own, block)
        elif spans and lengths is not None:
            own, block = _with_gaps(own, block, lengths[rows])
        if own.tobytes() != stamps:
            own, block = in_order(table, rows, own, block, account)
            if own.tobytes() != stamps:
                shared, stamps = own, own.tobytes()
        for name, role, trace in zip(layout.values, roles, block, strict=True):
            traces.append(
                Trace(
                    times=shared,
                    values=trace,
                    source=source,
                    clip=clip or role.clip,
                    rater=rater or role.rater,
                    dimension=dimension or role.dimension,
                    column=name,
                    events=summed or bool(spans),
                    shares_rows=len(roles) > 1,
                )
            )
    return list(map(_trimmed, traces)) if roles[0].clip else traces


def _ratings(table: Table, layout: Layout, options: Options, account: Account) -> tuple[list[str], Array]:
    """The columns of ratings and their values, less those that turn out to be no raters."""
    names, columns = layout.values, [_values(table, name, options) for name in layout.values]
    if len(columns) == 1:
        return names, columns[0][None]
    values = np.array(columns)
    extra = (
        set() if layout.rater else non_raters.by_content(names, values) - {*map(table.find, options.raters)}
    )
    if len(extra) in (0, len(names)):
        return names, values
    account.name("Set aside, columns that are not ratings", *(name for name in names if name in extra))
    return [name for name in names if name not in extra], values[[name not in extra for name in names]]


def _names_at(rows: list[int], columns: list[tuple[Codes, list[str]]]) -> list[str]:
    """The name that `columns` give to each of `rows`, together."""
    parts = [[names[code] for code in codes[rows].tolist()] for codes, names in columns]
    return list(map("_".join, zip(*parts, strict=True))) or [""] * len(rows)


def _trimmed(trace: Trace) -> Trace:
    """A clip's column ends at its last rating, since the rows below belong to longer clips."""
    end = len(trace.values) - int(np.isnan(trace.values[::-1]).argmin())
    return replace(trace, times=trace.times[:end], values=trace.values[:end])


def _lengths(table: Table, until: str | None, raw: Array, times: Array | None) -> Array | None:
    """How long each row lasts, in seconds, where a column gives its end or its duration."""
    if until is None or times is None:
        return None
    given = table.times(until)[0]
    time_column.require_times(table, until, given)
    row = int(raw.argmax())
    lasts = "duration" in key(until)
    unit = (lasts and time_headers.time_unit(until)) or (times[row] / raw[row] if raw[row] else 1.0)
    lengths: Array = (given if lasts else given - raw) * unit
    pauses = (raw[1:] - given[:-1])[raw[1:] > raw[:-1]]
    if not lasts and len(pauses) >= 5 and (pauses == 1).all():  # 0 to 4, 5 to 9: an end is the last one rated
        lengths += unit
    time_column.require_plausible(table, until, times + lengths)
    return lengths


def _with_gaps(times: Array, values: Array, lengths: Array) -> tuple[Array, Array]:
    """Rows that last for a while, in order, with an empty row wherever none follows at once."""
    order = np.argsort(times, kind="stable")
    times, ends = times[order], (times + lengths)[order]
    before = np.flatnonzero((ends < np.append(times[1:], np.inf) - 1e-6) & (ends > times)) + 1
    return np.insert(times, before, ends[before - 1]), np.insert(values[:, order], before, np.nan, axis=1)


def _running_sums(times: Array, steps: Array) -> tuple[Array, Array]:
    order = np.argsort(times, kind="stable")
    last = np.append(np.diff(times[order]) > 0, True)
    return times[order][last], np.nancumsum(steps[:, order], axis=1)[:, last]


def _labels(table: Table, name: str, account: Account) -> tuple[Codes, list[str]]:
    codes, names = table.labels(name)
    if names[0] != "":
        return codes, names
    # A merged cell, or a name typed once above its rows, leaves the rows below it empty.
    filled = codes > 0
    if not filled[0] or (filled[1:] & (codes[1:] == codes[:-1])).any():
        place = table.place(int(filled.argmin()))
        raise InputError(
            f"{place}: column {name!r} is empty. Fill it in, or delete a row that is no rating, "
            "such as a total."
        )
    account.name("Empty cells took the name above them, in column", name)
    return codes[np.maximum.accumulate(np.where(filled, np.arange(len(codes)), 0))], names


def _values(table: Table, name: str, options: Options) -> Array:
    if table.is_numeric(name) or not options.levels:
        return table.numbers(name)
    codes, names = table.labels(name)
    levels = {folded(level): number for number, level in enumerate(options.levels, start=1)}
    for code, text in enumerate(names):
        if folded(text) not in levels and not is_missing(text):
            place = table.place(int((codes == code).argmax()))
            raise InputError(
                f"{place}: {text!r} in column {name!r} is not in data.levels. Correct one of them."
            )
    return np.array([levels.get(folded(text), np.nan) for text in names])[codes]


def _are_steps(values: Array) -> bool:
    return bool(np.isin(np.nan_to_num(values), (-1, 0, 1)).all())
