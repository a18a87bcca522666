"""Features, physiology and known truths: Empatica E4 files, and tables with a column of times."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from raterfuse.errors import InputError, require
from raterfuse.formats import time_column, vocabulary
from raterfuse.formats.account import Account
from raterfuse.formats.applying.clock import on_one_clock
from raterfuse.formats.containers import time_headers
from raterfuse.formats.containers.arrays import read_npy
from raterfuse.formats.containers.files import bare, suffix_of
from raterfuse.formats.containers.table import Table
from raterfuse.formats.options import MAX_RATE_HZ, Options
from raterfuse.formats.traces import Trace, grouped, in_order
from raterfuse.ratings import Array, Signal

_UNIX_TIMES = (1e9, 4e9)
_NOT_CHANNELS = {
    "",
    "segment",
    "end",
    "class",
    "unnamed0",
    *time_headers.FRAME,
    *vocabulary.CLIP,
    *vocabulary.PERSON,
    "speaker",
}


class SignalOptions(Options):
    RATE, UNIT, NAME_THE_TIME = "data.signal_hz", "data.signal_time_unit", "Call it time"

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "SignalOptions":
        """From the settings of ``data=files``."""
        names = {
            "signal_hz": "source_hz",
            "signal_time_unit": "time_unit",
            "encoding": "encoding",
            "decimal": "decimal",
        }
        return cls(**{own: settings[name] for name, own in names.items() if name in settings})


def read_feature_file(path: Path, settings: Mapping[str, Any] | None = None) -> dict[str, Signal]:
    """The features in one file, by clip. `settings` are those of ``data=files``."""
    found = read_signals(path, SignalOptions.of(settings or {}), Account())
    return {clip or bare(path).name: signal for clip, signal in found.items()}


def read_signals(
    path: Path, options: Options, account: Account, rated_s: float | None = None
) -> dict[str, Signal]:
    """The signal of each clip that the file names, or one under the empty name.

    A bare matrix has a row for each frame, unless its other side is clearly nearer to the clip's `rated_s`.
    """
    if suffix_of(path) == ".npy":
        return {"": _matrix(path, options, rated_s)}
    table, *others = options.tables(path)
    require(table.sheet or not others, f"{path} holds several arrays. Save one for each clip, or a table.")
    return {"": _e4(table)} if _is_e4(table) else _timed(table, options, account)


def _matrix(path: Path, options: Options, rated_s: float | None) -> Signal:
    values = read_npy(path)
    require(
        values.dtype.kind in "biuf" and values.size and values.ndim > 0, f"{path} is no array of numbers."
    )
    values = (
        values.reshape(len(values), -1)
        if values.ndim == 1
        else values.squeeze()
        if values.ndim > 2
        else values
    )
    require(values.ndim == 2, f"{path} has the shape {values.shape}; save it as frames by features.")
    if not options.source_hz:
        raise InputError(f"{path} has no times. Give its frames a second as {options.RATE}.")
    down, across = (
        abs(np.log(side / options.source_hz / rated_s)) if rated_s else 0 for side in values.shape
    )
    return Signal(values if across < down - 0.1 else values.T, rate_hz=options.source_hz)


def _is_e4(table: Table) -> bool:
    if len(table.unnamed) < len(table.names) or len(table) < 3 or not table.is_numeric(table.names[0]):
        return False
    start, rate_hz = table.numbers(table.names[0])[:2]
    return bool(_UNIX_TIMES[0] < start < _UNIX_TIMES[1] and 0 < rate_hz <= MAX_RATE_HZ)


def _e4(table: Table) -> Signal:
    """Line 1 is the start as Unix time, and line 2 the rate. Time counts from that start."""
    columns = np.array([table.numbers(name) for name in table.names])
    values = columns[:, 2:]
    if values[0, 0] == 0:  # the device's first reading is no measurement
        values[:, 0] = np.nan
    return Signal(values, rate_hz=columns[0, 1], names=(table.path.stem,) if len(values) == 1 else ())


def _timed(table: Table, options: Options, account: Account) -> dict[str, Signal]:
    named = any(map(time_headers.time_rank, table.names)) or options.source_hz or table.unnamed
    require(named, f"{table.source} has no column of times. Add one, or give its rate as {options.RATE}.")
    time = time_column.find(table, options)
    clip = next(
        (
            name
            for name in table.names
            if vocabulary.noun(name) in vocabulary.CLIP | {""} and not table.is_numeric(name)
        ),
        None,
    )
    clip = table.find("clip") or clip
    codes, clips = table.labels(clip) if clip else (np.zeros(len(table), np.int32), [""])
    groups = grouped([codes], len(table))
    channels = [
        name
        for name in table.names
        if name != time and table.is_numeric(name) and vocabulary.noun(name) not in _NOT_CHANNELS
        if not (time_headers.time_rank(name) and len(name) < 12)
        and (name not in table.unnamed or time in (None, *table.unnamed))
    ]
    require(channels, f"{table.source} has no column of numbers beside its times.")
    values = np.array([table.numbers(name) for name in channels])
    if time:
        raw, stated = table.times(time)
        time_column.require_times(table, time, raw)
        times = time_column.in_seconds(
            table, time, raw, stated, [rows for _, rows in groups], options, account
        )
    signals = {}
    for first, rows in groups:
        block = values[:, rows]
        if time:
            own = _refined(table, times[rows], rows)
        else:
            own, block = time_column.of_rows(table, rows, block, options, account)
        own, block = in_order(table, rows, own, block, account)
        traces = [
            Trace(times=own, values=channel, source=table.source, rater=name)
            for name, channel in zip(channels, block, strict=True)
        ]
        _, clocked = next(on_one_clock(traces, replace(options, rate_hz=None), Account()))
        signals[clips[codes[first]] if len(groups) > 1 else ""] = Signal(
            clocked.values, names=clocked.raters, rate_hz=clocked.rate_hz, start_s=clocked.start_s
        )
    return signals


def _refined(table: Table, times: Array, rows: slice | np.ndarray) -> Array:
    """Where a frame counter stands beside whole seconds, the frames give the finer time."""
    frame = next((name for name in table.names if time_headers.time_rank(name) == 1), None)
    ticks = np.flatnonzero(np.diff(times) > 0) + 1
    if frame is None or not 2 <= len(ticks) < len(times) / 2:
        return times
    frames = table.numbers(frame)[rows]
    rate_hz = (frames[ticks[-1]] - frames[ticks[0]]) / (times[ticks[-1]] - times[ticks[0]])
    refined: Array = times[ticks[0]] + (frames - frames[ticks[0]]) / rate_hz
    return refined if rate_hz > 0 and np.isfinite(refined).all() else times
