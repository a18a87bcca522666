"""PAGAN's logs of RankTrace, GTrace and BTrace. A row is a change, and a closing row marks the end."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from raterfuse.errors import require
from raterfuse.formats import time_column
from raterfuse.formats.account import Account
from raterfuse.formats.applying.layout import question
from raterfuse.formats.containers.table import Array, NoRows, Table
from raterfuse.formats.options import Options
from raterfuse.formats.traces import Trace, grouped
from raterfuse.formats.vocabulary import media_name

_TITLE = re.compile(r"(.*?)(?: - (\d+(?:\.\d+)?|NaN|Infinity|undefined))?", re.S)
_TOGETHER_S = 1.5  # finished traces of one video end within this, and browsers agree on its length as well
_OVERSTATED_S = 6.0  # the stated duration may exceed the last time by this


@dataclass(frozen=True)
class _Attempt:
    """One participant's pass through one video, in order of time."""

    title: str
    stated_s: float | None
    upload: str
    rater: str
    began: float
    times: Array
    values: Array

    @property
    def end_s(self) -> float:
        return float(self.times[-1])

    @property
    def is_closed(self) -> bool:
        """PAGAN closes a finished trace with 0, and a fork of it with the last value again."""
        last = self.times == self.times[-1]
        return bool(not last[0] and ((self.values[last] == 0).any() or self.values[-1] == self.values[-2]))


def recognizes(table: Table) -> bool:
    return all(map(table.find, ("OriginalName", "VideoTime", "Value")))


def with_titles_quoted(text: Any) -> Any:
    """PAGAN does not quote a title, though it may have commas."""
    if not text[:40].startswith(b"OriginalName,"):
        return text
    header, *lines = text[:].splitlines(keepends=True)
    others = header.count(b",")

    def quoted(line: bytes) -> bytes:
        if line.count(b",") <= others or re.match(rb'"[^"]*",', line):
            return line
        title, *rest = line.rsplit(b",", others)
        return b",".join([b'"%s"' % title.replace(b'"', b'""'), *rest])

    return b"".join([header, *map(quoted, lines)])


def read(table: Table, options: Options, account: Account) -> list[Trace]:
    attempts = list(_attempts(table, options, account))
    binary = _is_btrace(attempts)
    traces = []
    for clip, logs in _by_video(attempts, table, options).items():
        whole = _finished(logs)
        account.count("abandoned traces, which lack the end marker", len(logs) - len(whole))
        account.count("end markers", len(whole))
        left = (log for log in logs if not any(log is other for other in whole))
        account.name("Abandoned", *(f"{log.rater} in {clip}, at {log.end_s:.0f} s" for log in left))
        if not whole:
            account.name("Set aside, clips that nobody finished", clip)
            continue
        end_s, passes = float(np.median([log.end_s for log in whole])), Counter[str]()
        for log in sorted(whole, key=lambda log: log.began):
            passes[log.rater] += 1
            rater = log.rater if passes[log.rater] == 1 else f"{log.rater} ({passes[log.rater]})"
            if rater != log.rater:
                account.name("A further pass by the same participant counts as a rater of its own", rater)
            stamps, levels = log.times[log.times < log.end_s], log.values[log.times < log.end_s]
            last = np.append(np.diff(stamps) > 0, True)
            traces.append(
                Trace(
                    times=stamps[last],
                    values=(np.nancumsum(levels) if binary else levels)[last],
                    source=table.source,
                    labels={"clip": clip, "rater": rater},
                    tool="pagan",
                    events=True,
                    end_s=end_s,
                    clip_end_s=log.stated_s,
                )
            )
    as_they_are = (
        "data.format=long data.time_column=VideoTime data.time_unit=ms data.clip_column=OriginalName"
    )
    advice = f"`{as_they_are} data.rater_column=Participant data.value_column=Value data.rows=events`"
    if not traces:
        raise NoRows(
            f"{table.source}: no trace reaches its end marker. To read the rows as they are, give {advice}."
        )
    if binary:
        account.note("The log holds only +1 and -1, as BTrace's does, so each trace is their running sum.")
    return traces


def _attempts(table: Table, options: Options, account: Account) -> Iterator[_Attempt]:
    time = table.need("VideoTime")
    times, values = table.numbers(time) / 1000, table.numbers("Value")
    time_column.require_plausible(table, time, times)
    logged = table.numbers("Timestamp") if table.find("Timestamp") else np.zeros(len(table))
    title_of, titles = table.labels(table.need("OriginalName"))
    parsed = [_name_and_duration(title) for title in titles]
    name_of = np.unique([name for name, _ in parsed], return_inverse=True)[1][title_of]
    upload_of, uploads = table.labels(table.need("DatabaseName", "OriginalName"))
    rater_of, raters = table.labels(table.need(*options.listed("rater_column") or ["Participant"]))
    session_of = table.labels(table.need("SessionID", "Participant"))[0]
    for first, group in grouped([name_of, upload_of, rater_of, session_of], len(table)):
        rows = np.arange(len(table))[group]
        distinct = np.unique(
            np.column_stack([logged[rows], times[rows], values[rows]]), axis=0, return_index=True
        )[1]
        account.count("duplicate rows", len(rows) - len(distinct))
        rows = rows[np.sort(distinct)]
        rows = rows[np.lexsort((times[rows], logged[rows]))]
        # A reload keeps the session, and starts the video again.
        reloads = (
            np.flatnonzero(
                (np.diff(times[rows]) < -_TOGETHER_S / 3) & (times[rows][1:] < times[rows][:-1] / 2)
            )
            + 1
        )
        for part in np.split(rows, reloads):
            part = part[np.argsort(times[part], kind="stable")]
            stated = [parsed[code][1] for code in np.unique(title_of[part]) if parsed[code][1]]
            yield _Attempt(
                title=parsed[title_of[first]][0],
                stated_s=min(stated, default=None),
                upload=uploads[upload_of[first]],
                rater=raters[rater_of[first]] or "anonymous",
                began=logged[part].min(),
                times=times[part],
                values=values[part],
            )


def _name_and_duration(title: str) -> tuple[str, float]:
    """PAGAN appends the duration to a video's name, and browsers differ about it. It is 0 where unknown."""
    name, duration = found.groups() if (found := _TITLE.fullmatch(title)) else (title, None)
    return media_name(html.unescape(name)), float(duration) if duration and duration[0].isdigit() else 0.0


def _by_video(attempts: list[_Attempt], table: Table, options: Options) -> dict[str, list[_Attempt]]:
    """Uploads of one name are one video if they are equally long, and two if they are not."""
    uploads: dict[tuple[str, str], list[_Attempt]] = defaultdict(list)
    for attempt in attempts:
        uploads[attempt.title, attempt.upload].append(attempt)
    told = [table.need(name) for name in options.listed("clip_column")]
    if told and told != [table.find("OriginalName")]:
        require(
            table.find("DatabaseName") in told, "For PAGAN, data.clip_column is OriginalName or DatabaseName."
        )
        return {f"{title}_{upload}": logs for (title, upload), logs in uploads.items()}
    videos: dict[str, dict[float, list[_Attempt]]] = defaultdict(dict)
    for (title, _), logs in sorted(uploads.items(), key=lambda item: -_length_s(item[1])):
        length_s, lengths = _length_s(logs), videos[title]
        same = (known for known in lengths if known - length_s <= _TOGETHER_S or not _is_sure(logs))
        lengths.setdefault(next(same, length_s), []).extend(logs)
    clips = {
        f"{title} ({length_s:.0f} s)" if len(lengths) > 1 else title: logs
        for title, lengths in videos.items()
        for length_s, logs in lengths.items()
    }
    for clip, logs in clips.items() if not told else ():
        seen = Counter(rater for rater, _ in {(log.rater, log.upload) for log in _finished(logs)})
        if 2 * sum(count > 1 for count in seen.values()) > len(seen):
            raise question(
                f"{table.source}: the same participants rated several uploads called {clip!r}.",
                [
                    ("they are different videos", {"clip_column": "DatabaseName"}),
                    ("they are one video", {"clip_column": "OriginalName"}),
                ],
            )
    return clips


def _length_s(logs: list[_Attempt]) -> float:
    stated = [log.stated_s for log in logs if log.stated_s]
    return float(np.median(stated)) if stated else max(log.end_s for log in logs)


def _is_sure(logs: list[_Attempt]) -> bool:
    """Whether an upload's length is known. Without a stated one, all its traces may have been abandoned."""
    finished = _finished(logs)
    return any(log.stated_s for log in logs) or len(finished) > 1 or any(log.end_s > 5 for log in finished)


def _finished(logs: list[_Attempt]) -> list[_Attempt]:
    """The attempts that are closed where the video ends. The others show where that is."""
    closed = [log for log in logs if log.is_closed]
    ends = np.array([log.end_s for log in closed])
    if not closed:
        return []
    length_s, end_s = _length_s(logs), float(np.median(ends[ends >= ends.max() - _OVERSTATED_S]))
    end_s = min(length_s, float(ends[ends >= end_s].min()))
    whole = [log for log in closed if log.end_s >= end_s - _TOGETHER_S]
    shortfall = min(_OVERSTATED_S, _TOGETHER_S + 0.1 * length_s)
    return whole if end_s >= length_s - shortfall or (len(whole) > 1 and end_s > length_s / 2) else []


def _is_btrace(attempts: list[_Attempt]) -> bool:
    """A level cannot pass from -1 to 1 without 0, nor change to itself."""
    presses = [log.values[1:-1] for log in attempts]
    return any(len(log) > 1 for log in presses) and all((np.abs(log) == 1).all() for log in presses)
