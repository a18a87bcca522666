"""Numbers that stand beside ratings and are none: summaries, counters and bookkeeping."""

import re
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from raterfuse.formats import vocabulary as said
from raterfuse.formats.account import Account
from raterfuse.formats.containers import time_headers
from raterfuse.formats.containers.cells import folded, key, words
from raterfuse.formats.containers.table import Table
from raterfuse.formats.options import Options
from raterfuse.formats.traces import Trace
from raterfuse.ratings import Array

_BESIDE_A_MEAN = {"sd", "var", "sem", "se", "ci", "n", "sum"}  # and otherwise someone's initials
_SD, _VARIANCE = partial(np.nanstd, ddof=1), partial(np.nanvar, ddof=1)
_SHORT: dict[str, tuple[Callable[..., Any], ...]] = {  # raters, unless they hold what they stand for
    "m": (np.nanmean,),
    "mw": (np.nanmean,),
    "media": (np.nanmean,),
    "all": (np.nanmean,),
    "mdn": (np.nanmedian,),
    "se": (lambda panel, axis: _SD(panel, axis) / np.sqrt(len(panel)),),
    "sd": (_SD, np.nanstd),
    "var": (_VARIANCE, np.nanvar),
    "min": (np.nanmin,),
    "max": (np.nanmax,),
    "sum": (np.nansum,),
    "n": (lambda panel, axis: np.isfinite(panel).sum(axis),),
}
_LONGEST_LIKERT = 11
_ENOUGH = 20  # rows, in which no rater follows a formula by chance


def by_name(table: Table, numeric: Sequence[str]) -> set[str]:
    """The columns whose header or kind of cell says that they hold no ratings."""
    averaged = any(map(said.is_summary, numeric))
    headed = len(table.unnamed) < len(table.names)

    def is_extra(name: str) -> bool:
        if key(name) in _BESIDE_A_MEAN:
            return averaged
        if key(name) == "gt":  # ground truth, unless the panel goes by initials
            return not any(re.fullmatch("[A-Za-z]{2,3}", other) for other in numeric if other != name)
        if not words(name):  # a rater called "#"
            return False
        if key(name) == "x" and (np.diff(table.numbers(name)) == 1).all():  # R's row names
            return True
        if time_headers.time_rank(name) and (
            len(key(name)) > 2 or (np.diff(table.times(name)[0]) >= 0).all()
        ):
            return True
        unnamed = headed and name in table.unnamed
        return unnamed or said.is_summary(name) or said.is_bookkeeping(name) or table.holds_stamps(name)

    return set(filter(is_extra, numeric))


def by_content(names: Sequence[str], values: Array) -> set[str]:
    """The columns of a wide table that count its rows, label it, or are computed from the other columns."""
    if values.shape[1] < _ENOUGH:
        return set()
    steps = np.diff(values[:, :_ENOUGH])
    even = (steps == steps[:, :1]).all(axis=1) & (steps[:, 0] >= 0) & (steps[:, 0] % 1 == 0)
    found = set()
    if even.any() and not even.all():
        low, high = (extreme.reduce(values[~even], axis=None) for extreme in (np.fmin, np.fmax))
        # A year or a frame rate is far above the ratings, and above any idle rater of a short scale.
        beyond = max(high + 3 * (high - low), 3 * abs(low), 3 * abs(high), _LONGEST_LIKERT)
        others_climb = (np.mean(np.diff(values[~even]) > 0, axis=1) > 0.6).any()
        for row in np.flatnonzero(even).tolist():
            step = steps[row, 0]
            far = high > low and np.fmax.reduce(values[row]) > beyond
            if (far or (step and not others_climb)) and np.mean(np.diff(values[row]) == step) > 0.9:
                found.add(names[row])
    if short := [name for name in names if key(name) in _SHORT]:
        sample = dict(zip(names, values[:, :: values.shape[1] // 200 + 1], strict=True))
        panels = [[n for n in names if n not in found and n not in out] for out in (short, ())]
        for name in short:
            others = ([sample[n] for n in panel if n != name] for panel in panels)
            if any(len(rows) > 1 and _summarises(name, sample[name], np.array(rows)) for rows in others):
                found.add(name)
    return found


def without_summaries(
    traces: Sequence[Trace], name: Callable[[Trace], str], options: Options, account: Account
) -> list[Trace]:
    """Drop a mean or a gold standard that lies among raters, as rows, a file or a sheet of its own."""
    names, wanted = set(map(name, traces)), set(map(folded, options.raters))
    extra = {text for text in names if said.is_summary(text) and folded(text) not in wanted}
    others = {"index", "unnamed0", *(_BESIDE_A_MEAN if extra else ())}  # row numbers that were melted too
    extra |= {text for text in names if key(text) in others and folded(text) not in wanted}
    if not extra or extra == names:
        return list(traces)
    account.name("Set aside, summaries that are no raters", *sorted(extra))
    return [trace for trace in traces if name(trace) not in extra]


def _summarises(name: str, column: Array, panel: Array) -> bool:
    rated = ~np.isnan(column)
    column, panel = column[rated], panel[:, rated]
    if len(column) < _ENOUGH or np.mean(np.fmax.reduce(panel) > np.fmin.reduce(panel)) < 0.25:
        return False  # raters who agree this well equal their own summaries
    places = next((n for n in (1, 2) if np.allclose(column, column.round(n), 0, 1e-9)), 3)
    rounding = min(0.51 / 10**places, np.abs(column).max() / 50)
    with warnings.catch_warnings(action="ignore"):  # of rows that nobody rated
        own = (np.nanmax(column - panel, axis=1) - np.nanmin(column - panel, axis=1) > 2 * rounding).all()
        errors = (np.abs(column - summary(panel, axis=0)) for summary in _SHORT[key(name)])
        return bool(own) and any(not (error > rounding).any() for error in errors)
