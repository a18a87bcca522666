"""CARMA's and DARMA's files: one rater, details above the table, and times that end each bin."""

import numpy as np

from raterfuse.errors import require
from raterfuse.formats import time_column
from raterfuse.formats.account import Account
from raterfuse.formats.containers import cells
from raterfuse.formats.containers.table import Table
from raterfuse.formats.options import Options
from raterfuse.formats.traces import Trace, in_order
from raterfuse.formats.vocabulary import media_name

_SCALE_DETAILS = ("minimumvalue", "midpointvalue", "maximumvalue", "numberofsteps")
_DETAILS = ("filename", "lowerlabel", "upperlabel", *_SCALE_DETAILS)


def recognizes(table: Table) -> bool:
    return bool({"multimediafile", "numberofsteps"} & {*_details(table)}) and table.find("Second") is not None


def read(table: Table, options: Options, account: Account) -> list[Trace]:
    details, time = _details(table), table.need("Second")
    ends = table.numbers(time)
    time_column.require_plausible(table, time, ends)
    axes = [name for name in table.names if name != time and cells.key(name) not in ("button", *_DETAILS)]
    require(axes, f"{table.source} has no column of ratings beside {time!r}. Export it again.")
    ends, values = in_order(
        table, slice(None), ends, np.array([table.numbers(name) for name in axes]), account
    )
    starts = ends - (np.median(np.diff(ends)) if len(ends) > 1 else ends[0])
    account.note("CARMA and DARMA stamp the end of each bin; times here are its start.")
    clip = media_name(details.get("multimediafile") or details.get("filename", ""))
    return [
        Trace(
            times=starts,
            values=trace,
            source=table.source,
            clip=clip,
            dimension=name if len(axes) > 1 else "",
            scale=_scale(details),
        )
        for name, trace in zip(axes, values, strict=True)
    ]


def _details(table: Table) -> dict[str, str]:
    above = {cells.key(row[0]): cells.label(row[1]) for row in table.preamble if len(row) > 1}
    for row in table.preamble:
        if row and cells.key(row[0]) == "multimediafile":  # a comma in the name is not quoted
            whole = (cells.label(", ".join(row[1:end])) for end in range(2, len(row) + 1))
            above["multimediafile"] = next(
                (n for n in whole if media_name(n) != n), above.get("multimediafile", "")
            )
    # Early versions of CARMA repeat the details in columns.
    return above or {
        cells.key(name): table.cell(name, 0) for name in table.names if cells.key(name) in _DETAILS
    }


def _scale(details: dict[str, str]) -> tuple[float, float] | None:
    low, high, reach = (
        cells.number(cells.tidy(details.get(name, "")), None)
        for name in ("minimumvalue", "maximumvalue", "magnitude")
    )
    if reach:
        return -abs(reach), abs(reach)
    return None if low is None or high is None or low == high else (min(low, high), max(low, high))
