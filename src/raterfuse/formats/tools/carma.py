"""CARMA's and DARMA's files: one rater, details above the table, and times that end each bin."""

from pathlib import PureWindowsPath

import numpy as np

from raterfuse.errors import require
from raterfuse.formats import time_column
from raterfuse.formats.account import Account
from raterfuse.formats.containers import cells
from raterfuse.formats.containers.table import Table
from raterfuse.formats.options import Options
from raterfuse.formats.traces import Trace, grouped, in_order
from raterfuse.formats.vocabulary import SCALE, media_name

_SCALE_DETAILS = ("minimumvalue", "midpointvalue", "maximumvalue", "numberofsteps", "magnitude")
_NAMES = ("filename", "multimediafile", "annotationfile", "lowerlabel", "upperlabel", "xlabel", "ylabel")


def recognizes(table: Table) -> bool:
    if not table.find("Second"):
        return False
    details = _details(table, 0).keys()
    return bool({"multimediafile", "numberofsteps"} & details or {"mediafile", "magnitude"} <= details)


def read(table: Table, options: Options, account: Account) -> list[Trace]:
    time = table.need("Second")
    all_ends = table.numbers(time)
    time_column.require_plausible(table, time, all_ends)
    extras = ("button", "b", *_NAMES, *_SCALE_DETAILS)
    axes = [name for name in table.names if name != time and cells.key(name) not in extras]
    require(axes, f"{table.source} has no column of ratings beside {time!r}. Export it again.")
    all_values = np.array([table.numbers(name) for name in axes])
    account.note("CARMA and DARMA stamp the end of each bin; times here are its start.")
    combined = [
        table.labels(name)[0] for name in map(table.find, _NAMES[:3]) if name
    ]  # in the review's export
    traces = []
    for first, rows in grouped(combined, len(table)):
        details = _details(table, first)
        ends, values = in_order(table, rows, all_ends[rows], all_values[:, rows], account)
        starts = ends - (np.median(np.diff(ends)) if len(ends) > 1 else ends[0])
        labels = {
            "clip": media_name(
                next((details[name] for name in ("mediafile", *_NAMES[:2]) if name in details), "")
            ),
            SCALE: " to ".join(filter(None, map(details.get, ("lowerlabel", "upperlabel")))).lower(),
        }
        is_mean = "mediafile" in details or (details.get("numberofsteps") == "" and not labels[SCALE])
        for name, trace in zip(axes, values, strict=True):
            axis = details.get(f"{cells.key(name)}label", name) if len(axes) > 1 else ""
            traces.append(
                Trace(
                    times=starts,
                    values=trace,
                    source=table.source,
                    labels={label: text for label, text in (labels | {"dimension": axis}).items() if text},
                    column="mean" if is_mean else "",
                    title=PureWindowsPath(details.get("annotationfile", "")).stem,
                    tool="carma",
                    clip_end_s=cells.clock_time(details.get("duration", "")),
                    scale=_scale(details),
                )
            )
    return traces


def _details(table: Table, row: int) -> dict[str, str]:
    above = {
        cells.key(line[0]): cells.label(line[1] if len(line) > 1 else "") for line in table.preamble if line
    }
    for line in table.preamble:
        if line and (name := cells.key(line[0])) in ("multimediafile", "mediafile"):  # commas are not quoted
            whole = (cells.label(", ".join(line[1:end])) for end in range(2, len(line) + 1))
            above[name] = next((text for text in whole if media_name(text) != text), above[name])
            above["duration"] = next((cell.strip() for cell in line[2:] if ":" in cell), "")
    # Early versions of CARMA, and the combined export, repeat the details in columns.
    named = (name for name in table.names if cells.key(name) in (*_NAMES, *_SCALE_DETAILS))
    return above | {cells.key(name): table.cell(name, row) for name in named}


def _scale(details: dict[str, str]) -> tuple[float, float] | None:
    low, high, reach = (
        cells.number(cells.tidy(details.get(name, "")), None)
        for name in ("minimumvalue", "maximumvalue", "magnitude")
    )
    if reach:
        return -abs(reach), abs(reach)
    return None if low is None or high is None or low == high else (min(low, high), max(low, high))
