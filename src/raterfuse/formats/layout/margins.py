"""Rows at the edges of a table of ratings that hold none: labels, remarks and summaries."""

import re
from collections.abc import Iterable

import numpy as np

from raterfuse.formats import vocabulary as said
from raterfuse.formats.account import Account
from raterfuse.formats.containers.cells import is_missing, is_numeric, key
from raterfuse.formats.containers.table import Table, is_text

_MOST = 30  # rows of a margin
_RELIABILITIES = {"icc", "alpha", "cronbachalpha", "cronbachsalpha"}
_STATISTICS = {"m", "sd", "se", "sem", "var", "n", "count", "sum", "min", "max", *_RELIABILITIES}


def without_margins(table: Table, account: Account, *, top: bool) -> Table:
    """Drop remarks and summaries below the data and, with `top`, text such as Qualtrics' labels above it."""
    if not any(map(is_text, table.columns.values())):
        return table
    rows = range(len(table))
    above, below = (
        _margin(table, rows[: _MOST if top else 0], summaries=False),
        _margin(table, rows[::-1][:_MOST]),
    )
    if not above + below or _MOST in (len(above), len(below)) or len(above + below) >= len(table):
        return table
    account.name(
        "Set aside, rows that are no ratings", *(_filled(table, row)[0][1][:30] for row in above + below)
    )
    keep = np.ones(len(table), bool)
    keep[above + below] = False
    return table.take(keep)


def without_untimed(table: Table, time: str, untimed: np.ndarray, account: Account) -> Table:
    """Drop rows that have neither a time nor a number, such as a remark between the others."""
    rows = table.take(untimed)
    bare = untimed.copy()
    for name in table.names:
        if name != time and table.is_numeric(name):
            bare[untimed] &= [is_missing(text) for text in rows.texts(name)]
    if bare.all():
        return table
    account.count("rows with no time and no rating", bare.sum())
    return table.take(~bare)


def _margin(table: Table, rows: Iterable[int], *, summaries: bool = True) -> list[int]:
    found = []
    for row in rows:
        filled = _filled(table, row)
        if not filled:
            break
        name, label = filled[0]
        remark = not any(is_numeric(text) or re.match(r"[-+]?\d\S*($|\s\d)", text) for _, text in filled)
        # In a column of names, "Max" is a rater, and "mean" has a row for every time.
        summary = (said.is_summary(label) or key(label) in _STATISTICS) and table.is_numeric(name)
        total = key(label) in ("total", "grandtotal", "mean", "average") and len(filled) < len(table.names)
        if not (remark or (summaries and (summary or total))):
            break
        found.append(row)
    return sorted(found)


def _filled(table: Table, row: int) -> list[tuple[str, str]]:
    return [(name, text) for name in table.names if not is_missing(text := table.cell(name, row))]
