"""Which way time runs in a table or a matrix, and which of a record's matrices are the ratings."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from raterfuse.formats import vocabulary
from raterfuse.formats.account import Account
from raterfuse.formats.applying.layout import question
from raterfuse.formats.containers import time_headers
from raterfuse.formats.containers.table import Array, Table, plain
from raterfuse.formats.layout import content
from raterfuse.formats.options import Options

_FEWEST = 8  # samples in a row


def upright(table: Table, options: Options, account: Account) -> Table:
    """`table` with time running down its rows."""
    told = options.time_runs != "auto"
    if not told and len(table.names) < _FEWEST and (not table.matrix or len(table) >= 4 * len(table.names)):
        account.settle("time_runs", None)
        return table
    headless = len(table.unnamed) == len(table.names)
    numbers, unit = ({}, None) if headless else time_headers.times_in(table.names)
    samples = [name for name in (table.names if headless else numbers) if table.is_numeric(name)]
    timed = any(
        time_headers.time_rank(n) > 1 and table.is_numeric(n) for n in table.names if n not in numbers
    )
    if not told and (timed or options.time_column or (len(samples) < _FEWEST and not table.matrix)):
        account.settle("time_runs", None)
        return table
    samples = samples or [name for name in table.names if table.is_numeric(name)]
    matrix = np.array([table.numbers(name) for name in samples]).T
    turned = table.matrix == "turned"
    across = (options.time_runs == "across") != turned if told else bool(unit) or _runs_across(table, matrix)
    account.settle("time_runs", "across" if across != turned else "down")
    if not across:
        return table
    account.note("Time runs across, so a row is one trace; data.time_runs changes this.")
    ids = [name for name in table.names if name not in samples]
    times = (
        np.array(list(numbers.values()))
        if len(numbers) == len(samples)
        else np.arange(len(samples), dtype=float)
    )
    if headless and not ids and len(matrix) > 1 and (np.diff(matrix[0]) > 0).all():  # a first row of times
        table, times, matrix = table.take(np.arange(len(table)) > 0), matrix[0], matrix[1:]
    elif headless and len(matrix) > 2 and (np.diff(matrix[:, 0]) == 1).all():  # a column of numbered raters
        ids, times, matrix = [*ids, samples[0]], times[:-1], matrix[:, 1:]
    return _long(table, ids, times, unit, matrix)


def of_ratings(tables: list[Table], account: Account) -> list[Table]:
    """Of the matrices in one record, leave out rescaled copies, and all beside one called "ratings"."""
    kept: list[Table] = []
    for table in sorted(
        tables, key=lambda table: not (table.inside and vocabulary.is_value(table.inside[-1]))
    ):
        siblings = [o for o in kept[-99:] if (o.inside[:-1], o.details) == (table.inside[:-1], table.details)]
        named = (other for other in siblings if other.inside and vocabulary.is_value(other.inside[-1]))
        unlike = not vocabulary.is_rating(table.inside[-1]) and any(named) if table.inside else False
        if len(table.names) > 2 and (unlike or any(_rescales(table, other) for other in siblings)):
            account.name("Set aside, copies and other arrays", "/".join(table.inside[-1:]))
        else:
            kept.append(table)
    return kept


def _rescales(table: Table, other: Table) -> bool:
    if (table.names, len(table)) != (other.names, len(other)):
        return False
    names = [name for name in table.names if table.is_numeric(name)]
    return content.agreement((table.numbers(name), other.numbers(name)) for name in names).r > 0.999


def _runs_across(table: Table, matrix: Array) -> bool:
    rows, columns = matrix.shape
    if min(rows, columns) < 10 and max(rows, columns) >= 4 * min(rows, columns):
        return columns > rows
    down, across = content.roughness(matrix[:2000]), content.roughness(matrix[:2000].T)
    if min(down, across) < 0.8 * max(down, across):
        return across < down
    if not table.matrix and rows >= columns and all(map(table.is_numeric, table.names)):
        return False
    shape = (columns, rows) if table.matrix == "turned" else (rows, columns)
    raise question(
        f"{table.source}: its values do not show which way time runs.",
        [
            (f"{shape[1]} traces of {shape[0]} samples", {"time_runs": "down"}),
            (f"{shape[0]} traces of {shape[1]} samples", {"time_runs": "across"}),
        ],
    )


def _long(table: Table, ids: list[str], times: Array, unit: float | None, matrix: Array) -> Table:
    """A row for each cell, up to the last one that is filled in its row."""
    lengths = matrix.shape[1] - (~np.isnan(matrix[:, ::-1])).argmax(axis=1)
    row, sample = np.nonzero(np.arange(matrix.shape[1]) < lengths[:, None])
    named = {name: plain(table.columns[name]) for name in ids}
    if len(set(zip(*(column.to_pylist() for column in named.values()), strict=True))) < len(matrix):
        named["row number"] = pa.array([f"row {number + 1}" for number in range(len(matrix))])
    counted = not unit and times[0] in (0, 1) and (np.diff(times) == 1).all()
    clock = (
        {"sample": times - times[0]} if counted else {"time (s)" if unit else "time": times * (unit or 1.0)}
    )
    columns = {name: column.take(row) for name, column in named.items()}
    columns |= {name: pa.array(stamps[sample] * 1.0) for name, stamps in clock.items()}
    columns["value"] = pa.array(matrix[row, sample], from_pandas=True)
    return replace(table, columns=columns, lines=table.lines[row], unnamed=frozenset(), matrix=None)
