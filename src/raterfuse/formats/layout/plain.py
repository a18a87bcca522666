"""One plain table to traces: its orientation, its margins, its column of times, and its other columns."""

from dataclasses import replace

import numpy as np

from raterfuse.formats import time_column, vocabulary
from raterfuse.formats.account import Account
from raterfuse.formats.applying.columns import PASS, Columns, to_traces, with_passes
from raterfuse.formats.applying.layout import question
from raterfuse.formats.containers.cells import key, number
from raterfuse.formats.containers.table import Table
from raterfuse.formats.containers.time_headers import time_rank
from raterfuse.formats.layout import margins, orientation, structure
from raterfuse.formats.options import Options
from raterfuse.formats.traces import Restart, Trace

_RATES = ("fs", "sf", "sr", "hz", "fps", "ratehz", "samplerate", "samplingrate", "samplingfrequency")


def read(table: Table, options: Options, account: Account) -> list[Trace]:
    table = orientation.upright(table, options, account)
    table = margins.without_margins(table, account, top=not options.source_hz)
    first, *others = [table] if options.time_column else time_column.by_own_clock(table)
    if not others:
        return _of_one_clock(first, options, account)
    traces = [trace for part in (first, *others) for trace in _of_one_clock(part, options, account)]
    return [replace(trace, shares_rows=True) for trace in traces]


def _of_one_clock(table: Table, options: Options, account: Account) -> list[Trace]:
    table = time_column.with_minutes_joined(table)
    stated_hz = next(
        (number(text, None) for name, text in table.details.items() if key(name) in _RATES), None
    )
    if stated_hz and not options.source_hz and not any(time_rank(name) > 1 for name in table.names):
        options = replace(options, source_hz=stated_hz)
    time = time_column.find(table, options)
    raw = table.times(time) if time else (np.arange(len(table), dtype=float), False)
    if time and (untimed := np.isnan(raw[0])).any():
        table = margins.without_untimed(table, time, untimed, account)
        raw = table.times(time)
        time_column.require_times(table, time, raw[0])
    if PASS in options.column_roles and not table.find(PASS):
        keys = structure.propose(table, time, raw[0], options, Account()).keys
        table = with_passes(table, list(keys), raw[0])
    columns = structure.propose(table, time, raw[0], options, account)
    account.settle("time_column", time)
    try:
        return to_traces(table, columns, raw, options, account)
    except Restart as restart:
        raise question(
            f"{restart} If a column tells them apart, name it as data.clip_column or data.rater_column.",
            _meanings_of_a_pass(columns, options),
        ) from None


def _meanings_of_a_pass(columns: Columns, options: Options) -> list[tuple[str, dict[str, object]]]:
    choices = []
    for role in ("clip", "rater", "dimension"):
        stated = [name for name in (*columns.keys, *columns.labels) if vocabulary.role_of(name) == role]
        settings: dict[str, object] = {
            f"{role}_column": [*(options.listed(f"{role}_column") or stated), PASS]
        }
        if role == "rater" and len(columns.values) > 1 and not any(map(vocabulary.is_rating, columns.values)):
            settings["header"] = "{rater}"
        choices.append((f"each pass is another {role}", settings))
    return choices
