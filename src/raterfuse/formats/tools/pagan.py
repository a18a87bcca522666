"""PAGAN's logs of RankTrace, GTrace and BTrace. A row is a change, and a closing row marks the end."""

import html
import re
from collections import Counter, defaultdict

import numpy as np

from raterfuse.errors import require
from raterfuse.formats import time_column
from raterfuse.formats.account import Account
from raterfuse.formats.containers.table import Codes, Table
from raterfuse.formats.options import Options
from raterfuse.formats.traces import Trace, grouped
from raterfuse.formats.vocabulary import media_name

_TITLE = re.compile(r"(.*?)(?: - (\d+(?:\.\d+)?|NaN|Infinity|undefined))?", re.S)
_EARLY_S = 1.5  # the stated duration may be rounded up, and the player may stop short of it


def recognizes(table: Table) -> bool:
    return all(map(table.find, ("OriginalName", "VideoTime", "Value")))


def read(table: Table, options: Options, account: Account) -> list[Trace]:
    time = table.need("VideoTime")
    times, values = table.numbers(time) / 1000, table.numbers("Value")
    time_column.require_plausible(table, time, times)
    logged = table.numbers("Timestamp") if table.find("Timestamp") else np.zeros(len(table))
    clip_of, clips, durations = _stimuli(table)
    rater_of, raters = table.labels(table.need(options.rater_column or "Participant"))
    session_of = table.labels(table.need("SessionID", "Participant"))[0]

    sessions = defaultdict(list)
    for first, group in grouped([clip_of, rater_of, session_of], len(table)):
        rows = np.column_stack([times[group], logged[group], values[group]])
        distinct = np.sort(np.unique(rows, axis=0, return_index=True)[1])
        account.count("duplicate rows", len(rows) - len(distinct))
        rows = rows[distinct]
        by_time = np.lexsort((logged[group][distinct], times[group][distinct]))
        sessions[clips[clip_of[first]]].append((raters[rater_of[first]], rows[by_time]))

    traces = []
    binary = _is_btrace([rows[:, 2] for logs in sessions.values() for _, rows in logs])
    for clip, logs in sessions.items():
        stated_s = durations.get(clip) or max(rows[-1, 0] for _, rows in logs)
        whole = [(who, rows) for who, rows in logs if _is_closed(rows, stated_s)]
        account.count("abandoned traces, which lack the end marker", len(logs) - len(whole))
        account.count("end markers", len(whole))
        if not whole:
            account.name("Set aside, clips that nobody finished", clip)
            continue
        end_s, passes = float(np.median([rows[-1, 0] for _, rows in whole])), Counter[str]()
        for who, rows in sorted(whole, key=lambda log: log[1][0, 1]):
            passes[who] += 1
            stamps, _, levels = rows[rows[:, 0] < rows[-1, 0]].T
            last = np.append(np.diff(stamps) > 0, True)
            rater = who or "anonymous"
            if passes[who] > 1:
                rater += f" ({passes[who]})"
                account.name("A further pass by the same participant counts as a rater of its own", rater)
            levels = np.nancumsum(levels) if binary else levels
            traces.append(
                Trace(
                    times=stamps[last],
                    values=levels[last],
                    source=table.source,
                    clip=clip,
                    rater=rater,
                    events=True,
                    end_s=end_s,
                )
            )
    require(
        traces,
        f"{table.source}: no trace reaches its end marker. To read the rows as they are, "
        "give data.format=long.",
    )
    if binary:
        account.note("The log holds only +1 and -1, as BTrace's does, so each trace is their running sum.")
    return traces


def _stimuli(table: Table) -> tuple[Codes, list[str], dict[str, float]]:
    """Each row's stimulus. PAGAN appends the duration to its name, and browsers differ about that."""
    codes, titles = table.labels(table.need("OriginalName"))
    names, stated = [], defaultdict(list)
    for title in titles:
        name, duration = found.groups() if (found := _TITLE.fullmatch(title)) else (title, None)
        names.append(media_name(html.unescape(name)))
        if duration and duration[0].isdigit():
            stated[names[-1]].append(float(duration))
    clips, clip_of = np.unique(names, return_inverse=True)
    return clip_of[codes], clips.tolist(), {name: min(found) for name, found in stated.items()}


def _is_closed(rows: np.ndarray, duration_s: float) -> bool:
    end_s = rows[-1, 0]
    return bool(
        end_s > rows[0, 0] and end_s >= duration_s - _EARLY_S and (rows[rows[:, 0] == end_s, 2] == 0).any()
    )


def _is_btrace(logs: list[np.ndarray]) -> bool:
    """A level cannot pass from -1 to 1 without 0, nor change to itself."""
    presses = [log[1:-1] for log in logs]
    return any(len(log) > 1 for log in presses) and all((np.abs(log) == 1).all() for log in presses)
