"""Which column holds the time, and in what unit."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa

from raterfuse.errors import InputError
from raterfuse.formats import vocabulary
from raterfuse.formats.account import Account
from raterfuse.formats.containers import time_headers
from raterfuse.formats.containers.cells import TIME_UNITS, key, words
from raterfuse.formats.containers.table import Table
from raterfuse.formats.options import Options
from raterfuse.formats.traces import Rows
from raterfuse.messages import some
from raterfuse.ratings import Array

MAX_HOURS = 24

_UNIT_NAMES = {1.0: "s", 1e-3: "ms", 60.0: "min"}
_BRIEF_S = 15  # a shorter trace at 60 Hz may be one at 1 Hz, timed in minutes
_UNIX_TIME = 1e8  # no clip is this long, in any unit


def with_minutes_joined(table: Table) -> Table:
    """A column of minutes and one of the seconds within them, as one column of seconds."""
    minutes, seconds = table.find("minute", "minutes", "min"), table.find("second", "seconds", "sec")
    if not (minutes and seconds and table.is_numeric(minutes) and table.is_numeric(seconds)):
        return table
    whole, within = table.numbers(minutes), table.numbers(seconds)
    if (whole % 1 > 0).any() or (within >= 60).any() or table.find("time"):
        return table
    columns = table.columns | {seconds: pa.array(60 * whole + within)}
    return replace(table, columns={name: column for name, column in columns.items() if name != minutes})


def by_own_clock(table: Table) -> list[Table]:
    """A table such as ``time_a,a,time_b,b`` as one for each rater. Any other stays whole."""
    names = table.names
    clocks = [n for n, name in enumerate(names[:-1]) if time_headers.time_rank(name) > 1]
    if len(clocks) < 2 or any(n + 1 in clocks for n in clocks):
        return [table]
    kinds = {
        frozenset(w for w in words(names[n]) if not w.isdigit()) - {*words(names[n + 1])} for n in clocks
    }
    if len(kinds) > 1 or not any(_contradicts(table, names[clocks[0]], names[n]) for n in clocks[1:]):
        return [table]
    parts = (names[: clocks[0]] + names[start:stop] for start, stop in pairwise([*clocks, len(names)]))
    return [replace(table, columns={name: table.columns[name] for name in part}) for part in parts]


def find(table: Table, options: Options) -> str | None:
    """The column of times. None means that the rows are samples at `options.source_hz`."""
    if options.time_column:
        return table.need(options.time_column)
    if len(table.names) == 1 and re.search("[,;].*[,;]|;", table.names[0]):
        raise InputError(
            f"{table.source}: each row lies in one cell, as {table.names[0][:40]!r} does. "
            "Use the file as it was exported, or split the cells with Text to Columns."
        )
    ignored = {table.find(name) for name in options.ignore}
    named = [name for name in table.names if time_headers.time_rank(name) and name not in ignored]
    if len(named) > 1:
        ordered = [name for name in named if not _wanders(table, name)]
        named = ordered or [name for name in named if _is_shuffled_clock(table, name)] or named
        named = [name for name in named if table.is_numeric(name) and not _is_unix(table, name)] or named
    elif named and _wanders(table, named[0]) and _is_smooth(table, named[0]):  # a rater who is called T
        named = [] if options.source_hz or any(_rises_evenly(table, name) for name in table.names) else named
    if named:
        best = max(map(time_headers.time_rank, named))
        first, *rivals = sorted((name for name in named if time_headers.time_rank(name) == best), key=len)
        for rival in rivals:
            if _contradicts(table, first, rival):
                raise InputError(
                    f"{table.source}: {first!r} and {rival!r} hold different times. If one is the time "
                    f"of all columns, {options.NAME_THE_TIME.lower()}; otherwise give each rater a file."
                )
        return first
    if options.source_hz:
        return None
    rising = [name for name in table.names if _rises_evenly(table, name)]
    if len(table.names) > max(len(table), 10):  # so few rows rise by chance
        rising = []
    if rising == ["column 1", "column 2"] and len(table) >= 20:
        counted, step = (np.diff(table.times(name)[0]) for name in rising)
        if (counted == 1).all() and step.min() > 0 and (step[0] % 1 or step[0] >= 10):
            return rising[1]  # after the row numbers
    if len(rising) == 1 or rising[:1] == ["column 1"]:
        return rising[0]
    raise InputError(
        f"{table.source}: none of its columns ({some(table.names, 6)}) is clearly the time. "
        f"{options.NAME_THE_TIME}, or give the samples a second as {options.RATE}. "
        "If it holds no ratings, leave it out with data.ignore."
    )


def of_rows(
    table: Table, rows: Rows, values: Array, options: Options, account: Account
) -> tuple[Array, Array]:
    """A trace's times and `values`, in a table that has no times. An empty row takes its time too."""
    lines = table.lines[rows]
    account.met.add(("source_hz", options.source_hz))
    if isinstance(rows, slice) and len(lines) > 1:
        step = np.diff(lines).min()  # 2 where line ends are doubled
        below_header = len(table.names) == 1 and not table.unnamed and step == 1 and table.unit == "line"
        index = (lines - (len(table.preamble) + 2 if below_header else lines[0])) // step
        if index[-1] >= len(lines):
            account.note("The table has no times, so its empty rows count as samples that nobody rated.")
            given, values = values, np.full((len(values), index[-1] + 1), np.nan)
            values[:, index] = given
    return np.arange(values.shape[1]) / (options.source_hz or 1.0), values


def require_times(table: Table, name: str, raw: Array) -> None:
    if (absent := np.isnan(raw)).any():
        raise InputError(
            f"{table.place(int(absent.argmax()))}: column {name!r} has no time. Fill it in, "
            "or delete the row."
        )


def in_seconds(
    table: Table,
    name: str,
    raw: Array,
    stated: bool,
    traces: Sequence[Rows],
    options: Options,
    account: Account,
) -> Array:
    """The times `raw` of column `name` in seconds. `stated` is whether its cells gave their own unit."""
    probes = [np.unique(raw[rows]) for rows in traces[:: len(traces) // 20 + 1]]
    steps = np.concatenate([np.diff(probe) for probe in probes])
    step = float(np.median(steps)) if len(steps) else 0.0
    longest = max(probes, key=len)
    joined = not stated and _like_joined_minutes(longest)
    minutes = options.time_unit == "auto" and not stated and (joined or _like_minutes(longest))
    if stated:
        raw, unit = _past_midnight(raw), _clock_unit(table, name, raw, step, options)
    elif options.time_unit == "mm:ss" or (minutes and _shape(name) == "mm:ss"):  # typed as 1.30 or 130
        raw = raw / 100 if joined else raw
        raw, unit = np.trunc(raw) * 60 + (raw % 1 * 100).round(6), 1.0
    elif minutes:
        sign = "ends in 60 to 99, as if 130" if joined else "has a fraction over .59, as if 1.30"
        raise InputError(
            f"{table.source}: no time in {name!r} {sign} meant 1:30. "
            f"If so give `{options.UNIT}=mm:ss`, and if not `{options.UNIT}=s` or `{options.UNIT}=min`."
        )
    elif options.time_unit == "auto" and 1e12 < probes[0][0] < 4e12:  # Unix time, as browsers count it
        unit = TIME_UNITS["ms"]
    else:
        unit = _unit(table, name, step, step * max(map(len, probes)), options, account)
    counted = options.source_hz and abs(unit * options.source_hz - 1) < 1e-9 and options.time_unit != "s"
    account.settle("time_unit", None if stated or minutes else "frames" if counted else _UNIT_NAMES.get(unit))
    if counted or abs(step * unit * (options.source_hz or 0) - 1) < 0.02:
        account.met.add(("source_hz", options.source_hz))
    times = raw
    if unit != 1 or options.time_zero == "first":
        times = raw * unit if unit >= 1 else raw / round(1 / unit, 9)  # 300 / 1000 is nearer to 0.3
    if options.time_zero == "first":
        for rows in traces:
            times[rows] = (times[rows] - times[rows].min()).round(6)
    elif min(probe[0] for probe in probes) * unit > 3600:
        account.note(
            "Times start over an hour into the clip. If they are times of day, give data.time_zero=first."
        )
    require_plausible(table, name, times)
    return times


def require_plausible(table: Table, name: str, times: Array) -> None:
    """Refuse a missing time, and one that would stretch the clock far past the ratings."""
    require_times(table, name, times)
    row = int(max(times.argmax(), times.argmin(), key=lambda index: abs(times[index])))
    far = abs(times[row])
    if far > max(MAX_HOURS * 3600, len(times)):  # a file with a row for every second is no slip
        raise InputError(
            f"{table.place(row)}: the time {table.cell(name, row)} is past the limit of {MAX_HOURS} hours. "
            "Correct it, name its unit with data.time_unit, or for times of day give data.time_zero=first."
        )
    if far > 600 and len(times) >= 20 and np.count_nonzero(np.abs(times) > far / 20) == 1:
        raise InputError(
            f"{table.place(row)}: the time {table.cell(name, row)} is over 20 times any other. "
            "Correct it, or delete the row."
        )


def _unit(table: Table, name: str, step: float, span: float, options: Options, account: Account) -> float:
    counts_frames = (time_headers.time_rank(name) == 1 and not options.time_column) or "frames" in words(name)
    if options.time_unit == "frames" or (counts_frames and options.time_unit == "auto"):
        if not options.source_hz:
            raise InputError(
                f"{table.source}: {name!r} counts frames or samples. Give their rate as {options.RATE}."
            )
        return 1 / options.source_hz
    if options.time_unit != "auto":
        return TIME_UNITS[options.time_unit]
    if unit := time_headers.time_unit(name) or time_headers.time_unit(table.units.get(name, "")):
        return unit
    if abs(step * 60 - 1) < 0.03 and 2 < span < _BRIEF_S:
        raise InputError(
            f"{table.source}: column {name!r} advances by 1/60 and spans only {span:.3g}, so it could be "
            f"minutes. Give `{options.UNIT}=min` or `{options.UNIT}=s`."
        )
    # Nobody rates 200 times a second or once in 100 s, and no clip lasts under a second or for hours on end.
    muse = step >= 10 and (options.format == "muse" or (name == "timestamp" and "1" in table.names))
    if not muse and (step <= 5 or (step < 100 and span < 1000)):
        return 1.0
    if muse or (step >= 100 and span >= 1500) or span > 4 * 3600:
        account.name("Read as milliseconds (data.time_unit changes this)", name)
        return TIME_UNITS["ms"]
    raise InputError(
        f"{table.source}: column {name!r} advances by {step:g}, which could be seconds or milliseconds. "
        f"Give `{options.UNIT}=s` or `{options.UNIT}=ms`."
    )


def _clock_unit(table: Table, name: str, raw: Array, step: float, options: Options) -> float:
    """Excel takes a typed 01:30 for half past one, and saves it as 01:30:00."""
    colons, shape = table.cell(name, int(raw.argmax())).count(":"), _shape(name)
    if options.time_unit == "auto" and colons == 1 and shape == "hh:mm":
        return 60.0
    if colons < 2 or not step:
        return 1.0
    last = np.unique(raw % 60)
    frames = len(last) >= 10 and last[-1] < 30 and np.ptp(raw) > 120
    if options.time_unit == "auto" and (frames or last.tolist() == [0, 50]):
        raise InputError(
            f"{table.source}: the times in {name!r} seem to end in frames or hundredths, not seconds. "
            f"Write them as mm:ss.ff, or if they are h:mm:ss give {options.UNIT}=s."
        )
    if last.any():
        return 1.0
    if options.time_unit == "auto" and shape:
        return 1 / 60 if shape == "mm:ss" else 1.0
    if options.time_unit == "auto":
        raise InputError(
            f"{table.source}: the times in {name!r} are all whole minutes, as when a spreadsheet has taken "
            f"mm:ss for hours and minutes. If so give {options.UNIT}=mm:ss, and if not {options.UNIT}=s."
        )
    return 1 / 60 if options.time_unit == "mm:ss" else 1.0


def _shape(name: str) -> str | None:
    """How a header says that its times are written."""
    shapes = {"hmmss": "h:mm:ss", "hmm": "hh:mm", "mmss": "mm:ss", "minsec": "mm:ss"}
    return next((shape for ending, shape in shapes.items() if key(name).endswith(ending)), None)


def _past_midnight(times: Array) -> Array:
    """Times of day that run from the evening into the night, counted on past 24:00."""
    hours = times / 3600
    wraps = hours.min() < 4 and 20 < hours.max() < 24 and not ((hours > 4) & (hours < 20)).any()
    return np.where(hours < 12, times + 86400, times) if wraps and np.sum(hours > 20) > 1 else times


def _contradicts(table: Table, first: str, rival: str) -> bool:
    """Whether a second column of times is another rater's own, as "time.1" is beside "time"."""
    if key(first) in time_headers.TIME and (not words(rival)[-1].isdigit() or _wanders(table, rival)):
        return False
    if time_headers.time_unit(rival) != time_headers.time_unit(first) or not table.is_numeric(rival):
        return False
    ours, theirs = table.times(first)[0], table.times(rival)[0]
    return bool((np.abs(ours - theirs) > 1e-9).any())


def _like_minutes(times: Array) -> bool:
    if not (times % 1).any():
        return False
    hundredths = (times % 1 * 100).round(6)
    kinds = np.unique(hundredths)
    if times[-1] < 1.2 or kinds[-1] >= 60 or (kinds % 1).any():
        return False
    return len(kinds) >= 15 or (len(kinds) >= 3 and np.ptp(np.diff(np.trunc(times) * 60 + hundredths)) < 1e-6)


def _like_joined_minutes(times: Array) -> bool:
    """Whether uneven whole numbers become even once 130 is read as 1:30."""
    if len(times) < 5 or (times % 1).any() or (times % 100 >= 60).any():
        return False
    return bool(np.ptp(np.diff(times)) and not np.ptp(np.diff(times // 100 * 60 + times % 100)))


def _wanders(table: Table, name: str) -> bool:
    """Whether a column goes down as well as up, as ratings do."""
    if not table.is_numeric(name):
        return True
    values = table.first_numbers(name, 5000)
    rises, falls = np.count_nonzero(values[1:] > values[:-1]), np.count_nonzero(values[1:] < values[:-1])
    return bool(4 * min(rises, falls) > max(rises, falls) and rises + falls > 2)


def _is_shuffled_clock(table: Table, name: str) -> bool:
    """Whether a column's values lie on an even grid, and nearly all occur equally often."""
    ticks, counts = np.unique(table.first_numbers(name, None), return_counts=True)
    if len(ticks) < 3 or np.isnan(ticks[-1]):
        return False
    even = np.isclose(steps := np.diff(ticks), np.median(steps), rtol=0.05)
    return bool(even.mean() > 0.9 and np.mean(np.diff(counts) == 0) > 0.8)


def _is_smooth(table: Table, name: str) -> bool:
    """Whether neighbouring rows are alike, which shuffled times are not."""
    values = table.first_numbers(name, 5000)
    values = values[~np.isnan(values)]
    return len(values) >= 20 and bool(np.abs(np.diff(values)).mean() < 0.8 * values.std())


def _is_unix(table: Table, name: str) -> bool:
    first = table.cell(name, 0).partition(".")[0]
    return first.isdigit() and float(first) > _UNIX_TIME


def _rises_evenly(table: Table, name: str) -> bool:
    """Whether a column with no telling name behaves as a clock does, and is no mere row number."""
    if not table.is_numeric(name) or vocabulary.noun(name) in vocabulary.BOOKKEEPING | vocabulary.CLIP:
        return False
    times = table.times(name)[0]
    steps = np.diff(times)
    steps = steps[steps != 0]  # a long table may list every rater for one time
    if len(steps) < 2 or times[0] > 2 * np.median(steps):
        return False
    # A rater who climbs a Likert scale also rises evenly, but dwells on each level for another time.
    dwells = np.diff(np.flatnonzero(np.diff(times, prepend=np.nan, append=np.nan)))
    if np.mean(np.diff(dwells) == 0) < 0.75:
        return False
    headless = len(table.unnamed) == len(table.names) > 1
    if name in table.unnamed and (steps == 1).all() and not headless:
        return False
    if headless and name == "column 1" and (steps > 0).all():
        return True
    usual = np.median(steps)
    return bool(usual > 0 and np.mean(np.abs(steps - usual) < 0.1 * usual) >= 0.75)
