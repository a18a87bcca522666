"""A plain table as traces, once it is known which of its columns hold times, names and ratings."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from raterfuse.errors import InputError
from raterfuse.formats import time_column, vocabulary
from raterfuse.formats.account import Account
from raterfuse.formats.containers import time_headers
from raterfuse.formats.containers.cells import folded, is_missing, key
from raterfuse.formats.containers.table import Array, Codes, Table
from raterfuse.formats.options import Options
from raterfuse.formats.traces import Trace, grouped, in_order

PASS = "pass"  # a column that any table can be given: 1 until a trace's clock starts again, then 2, and so on


@dataclass(frozen=True, kw_only=True)
class Columns:
    time: str | None  # None: the rows are samples at `Options.source_hz`
    end: str | None  # the end or the duration of each row, beside a start
    keys: tuple[str, ...]  # together they tell the traces' rows apart
    labels: tuple[str, ...]  # the others that have one value all through a trace
    values: tuple[str, ...]


def to_traces(
    table: Table, columns: Columns, raw: tuple[Array, bool], options: Options, account: Account
) -> list[Trace]:
    """`raw` is what `Table.times` gives for the column of times."""
    names = {name: filled_labels(table, name) for name in (*columns.keys, *columns.labels)}
    for name in columns.keys:
        if table.labels(name)[1][0] == "":
            _require_filled(table, name, names[name], account)
    groups = grouped([names[name][0] for name in columns.keys], len(table))
    numbers = [_numbers(table, name, options) for name in columns.values]
    values = numbers[0][None] if len(numbers) == 1 else np.array(numbers)
    summed = all(vocabulary.noun(name) in vocabulary.CHANGE for name in columns.values) and _are_steps(values)
    times = None
    if columns.time:
        if summed and options.time_unit == "auto" and not time_headers.time_unit(columns.time):
            options = replace(options, time_unit="s")  # marks are too far apart to show their unit
        times = time_column.in_seconds(
            table, columns.time, *raw, [rows for _, rows in groups], options, account
        )
    lengths = _lengths(table, columns.end, raw[0], times)
    labels = _labels_at([first for first, _ in groups], names, table, account)

    # Traces with the same times share them. Bytes are the quickest to compare.
    traces, shared, stamps, source = [], np.empty(0), b"", table.source
    wide = len(values) > 1
    for (_, rows), own_labels in zip(groups, labels, strict=True):
        block = values[:, rows] if isinstance(rows, slice) else values.take(rows, axis=1)
        if times is None:
            own, block = time_column.of_rows(table, rows, block, options, account)
        else:
            own = times[rows]
        spans = lengths is not None and not _are_samples(own, lengths[rows])
        closed = summed and own.max() > own.min() and not block[:, own.argmax()].any()  # by a change of 0
        if summed:
            own, block = running_sums(own, block)
        elif spans and lengths is not None:
            own, block = _with_gaps(own, block, lengths[rows])
        if own.tobytes() != stamps:
            own, block = in_order(table, rows, own, block, account)
            if own.tobytes() != stamps:
                shared, stamps = own, own.tobytes()
        in_turns = wide and _in_turns(shared, block)
        for row, name in enumerate(columns.values):
            trace = Trace(times=shared, values=block[row], source=source, labels=own_labels, column=name)
            trace.events, trace.shares_rows, trace.sampled = summed or spans, wide, in_turns
            trace.end_s = float(shared[-1]) if closed else None
            traces.append(trace)
    return traces


def filled_labels(table: Table, name: str) -> tuple[Codes, list[str]]:
    """As `Table.labels`. A merged cell, or a name typed once above its rows, also names the rows below it."""
    codes, names = table.labels(name)
    filled = codes > 0
    if names[0] != "" or not filled[0] or (filled[1:] & (codes[1:] == codes[:-1])).any():
        return codes, names
    return codes[np.maximum.accumulate(np.where(filled, np.arange(len(codes)), 0))], names


def with_passes(table: Table, keys: list[str], times: Array) -> Table:
    passes = np.zeros(len(table), np.int64)
    for _, rows in grouped([filled_labels(table, name)[0] for name in keys], len(table)):
        falls = np.diff(times[rows]) < -0.1 * np.ptp(times[rows])
        passes[rows] = np.append(1, 1 + falls.cumsum())
    return replace(table, columns=table.columns | {PASS: pa.array(passes)})


def running_sums(times: Array, steps: Array) -> tuple[Array, Array]:
    order = np.argsort(times, kind="stable")
    last = np.append(np.diff(times[order]) > 0, True)
    return times[order][last], np.nancumsum(steps[:, order], axis=1)[:, last]


def _labels_at(
    rows: list[int], columns: dict[str, tuple[Codes, list[str]]], table: Table, account: Account
) -> list[dict[str, str]]:
    """The names that each of `rows` has. A column goes by the first spelling that any file gave it."""
    texts = {name: [text] * len(rows) for name, text in table.details.items()}
    texts |= {
        name: [names[code] for code in codes[rows].tolist()] for name, (codes, names) in columns.items()
    }
    labels: list[dict[str, str]] = [{} for _ in rows]
    for name, cells in texts.items():
        title = account.titles.setdefault(key(name) or name, name)
        for own, cell in zip(labels, cells, strict=True):
            own[title] = cell
    return labels


def _require_filled(table: Table, name: str, labels: tuple[Codes, list[str]], account: Account) -> None:
    if not (codes := labels[0]).all():
        raise InputError(
            f"{table.place(int(codes.argmin()))}: column {name!r} is empty. "
            "Fill it in, or delete a row that is no rating, such as a total."
        )
    account.name("Empty cells took the name above them, in column", name)


def _in_turns(times: Array, block: Array) -> bool:
    """Whether every tick of an even clock is rated, but by no one rater: the empty cells are then gaps."""
    if not np.isnan(block[:, :8]).any():
        return False
    rated = ~np.isnan(block)
    even = len(times) > 2 and np.ptp(np.diff(times)) < 0.1 * (times[1] - times[0])
    return bool(even and rated.any(axis=0).mean() > 0.95 and rated.mean(axis=1).max() < 0.7)


def _lengths(table: Table, end: str | None, raw: Array, times: Array | None) -> Array | None:
    """How long each row lasts, in seconds, where a column gives its end or its duration."""
    if end is None or times is None:
        return None
    given = table.times(end)[0]
    time_column.require_times(table, end, given)
    row = int(raw.argmax())
    lasts = "duration" in key(end)
    unit = (lasts and time_headers.time_unit(end)) or (times[row] / raw[row] if raw[row] else 1.0)
    lengths: Array = (given if lasts else given - raw) * unit
    pauses = (raw[1:] - given[:-1])[raw[1:] > raw[:-1]]
    if not lasts and len(pauses) >= 5 and (pauses == 1).all():  # 0 to 4, 5 to 9: an end is the last one rated
        lengths += unit
    time_column.require_plausible(table, end, times + lengths)
    return lengths


def _are_samples(times: Array, lengths: Array) -> bool:
    """Whether intervals are all equally long and leave next to no gaps, so that their starts say it all."""
    gaps = np.diff(np.sort(times)) > lengths[0] + 1e-6
    return bool(np.ptp(lengths) <= 1e-6 and (not lengths[0] or 10 * gaps.sum() <= len(gaps) > 0))


def _with_gaps(times: Array, values: Array, lengths: Array) -> tuple[Array, Array]:
    """Rows that last for a while, in order, with an empty row wherever none follows at once."""
    order = np.argsort(times, kind="stable")
    times, ends = times[order], (times + lengths)[order]
    before = np.flatnonzero((ends < np.append(times[1:], np.inf) - 1e-6) & (ends > times)) + 1
    return np.insert(times, before, ends[before - 1]), np.insert(values[:, order], before, np.nan, axis=1)


def _numbers(table: Table, name: str, options: Options) -> Array:
    if table.is_numeric(name) or (not options.levels and table.is_nearly_numeric(name)):
        return table.numbers(name)
    codes, names = table.labels(name)
    levels = {folded(level): number for number, level in enumerate(options.levels, start=1)}
    for code, text in enumerate(names):
        if folded(text) not in levels and not is_missing(text):
            place = table.place(int((codes == code).argmax()))
            raise InputError(
                f"{place}: {text[:40]!r} in column {name!r} is no number, and is not in data.levels. "
                "List the scale's words there, lowest first."
            )
    return np.array([levels.get(folded(text), np.nan) for text in names], float)[codes]


def _are_steps(values: Array) -> bool:
    return bool(np.isin(np.nan_to_num(values), (-1, 0, 1)).all())
