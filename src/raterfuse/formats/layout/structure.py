"""Which columns of a plain table hold names, which may hold ratings, and which hold neither."""

from itertools import pairwise

import numpy as np

from raterfuse.errors import InputError
from raterfuse.formats import vocabulary
from raterfuse.formats.account import Account
from raterfuse.formats.applying.columns import Columns
from raterfuse.formats.containers import time_headers
from raterfuse.formats.containers.cells import folded, key, words
from raterfuse.formats.containers.table import Array, Table
from raterfuse.formats.layout.keys import Rows
from raterfuse.formats.options import Options
from raterfuse.messages import some

_ENOUGH = 20  # rows, in which no rater counts by chance


def propose(table: Table, time: str | None, times: Array, options: Options, account: Account) -> Columns:
    named_keys = options.columns_in(table, "clip_column", "rater_column", "dimension_column", account=account)
    given = {name: options.column_roles.get(key(name), "") for name in named_keys}
    chosen = options.columns_in(table, "value_column", account=account)
    if options.value_column and not chosen:
        table.need(options.listed("value_column")[0])
    taken = {time, *given, *chosen, *map(table.find, options.ignore)}
    end = _end_column(table, time, times, [name for name in table.names if name not in taken])
    free = [name for name in table.names if name not in taken and name != end]
    levels = set(map(folded, options.levels))
    worded = (name for name in free if levels and levels & {*map(folded, table.labels(name)[1])})
    numeric = list(dict.fromkeys((*filter(table.is_numeric, free), *worded)))
    long = bool(chosen) or any(map(vocabulary.is_rating, numeric))

    rows = Rows(table, time, times, table.times(end)[0] if end and "duration" not in key(end) else None)
    keys = [*given, *rows.keys(given, free, numeric, long=long)]
    rest = [name for name in free if name not in keys]
    rated_by = any(vocabulary.role_of(name) == "rater" for name in keys)
    labels = [  # a steady number is an idle rater, unless its header or the table's shape says otherwise
        name
        for name in rest
        if name not in numeric or long or rated_by or vocabulary.is_key(name)
        if not (vocabulary.is_rating(name) or options.wants(name)) and rows.is_steady(name, keys)
    ]
    numeric = [name for name in numeric if name in rest]
    values = [name for name in numeric if name not in labels] or numeric[-1:]
    values = [n for n in values if options.wants(n) or not _is_bookkeeping(n, values, rows, keys)] or values[
        -1:
    ]
    values = chosen or _narrowed(values, options, rated_by=rated_by)
    if not (chosen or options.raters or (values and (long or rated_by))):  # these cells will be refused
        spoilt = (name for name in rest if name not in numeric and table.is_nearly_numeric(name))
        values += [name for name in spoilt if name not in labels and not vocabulary.is_bookkeeping(name)]
    if not values:
        raise InputError(
            f"{table.source} has no column of numbers beside {some(table.names)}. If ratings are words, give "
            "data.value_column and data.levels; if it holds none, leave it out with data.ignore."
        )
    account.name("Set aside, columns that are not ratings", *(n for n in rest if n not in (*labels, *values)))
    labels = [name for name in labels if name not in values]
    return Columns(time=time, end=end, keys=tuple(keys), labels=tuple(labels), values=tuple(values))


def _end_column(table: Table, time: str | None, times: Array, free: list[str]) -> str | None:
    for name in free if time and time_headers.START & {*words(time)} else ():
        named = vocabulary.UNTIL & {*words(name)} and table.is_numeric(name)
        if named and np.mean(table.times(name)[0] >= (0 if "duration" in key(name) else times)) > 0.9:
            return name
    return None


def _is_bookkeeping(name: str, values: list[str], rows: Rows, keys: list[str]) -> bool:
    """Whether a column of numbers is a note, another clock or a counter."""
    table = rows.table
    if (name in table.unnamed and len(table.unnamed) < len(table.names)) or table.holds_stamps(name):
        return True
    if len(values) == 1 or not table.is_numeric(name):
        return False
    if time_headers.time_rank(name):
        steps = rows.steps(table.times(name)[0], keys)
        if len(steps) and np.mean(steps >= 0) > 0.99 and np.count_nonzero(steps) >= min(10, len(steps)):
            return True
    first = [after - before for before, after in pairwise(table.first_numbers(name, _ENOUGH).tolist())]
    even = len(table) >= _ENOUGH and first[0] > 0 and all(abs(step - first[0]) < 1e-6 for step in first)
    if not even or (first[0] % 1 and name != "column 1"):
        return False
    others = (np.diff(table.first_numbers(other, _ENOUGH)) for other in values if other != name)
    on_a_ramp = all(np.mean(steps > 0) > 0.6 for steps in others)  # which the whole panel follows
    return bool(not on_a_ramp and np.mean(np.abs(np.diff(table.numbers(name)) - first[0]) < 1e-6) > 0.9)


def _narrowed(values: list[str], options: Options, *, rated_by: bool) -> list[str]:
    """Two cases need no look at the content: a rater's value among many measures, and a gold standard."""
    if rated_by and len(values) > 5 and sum(map(vocabulary.is_value, values)) == 1:
        return [name for name in values if vocabulary.is_value(name) or options.wants(name)]
    centres = [name for name in values if key(name) not in vocabulary.SPREAD]
    return centres if len(centres) == 1 and vocabulary.is_summary(centres[0]) else values
