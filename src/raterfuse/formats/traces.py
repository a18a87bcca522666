"""What every reader returns: one rater's rows of one clip, in order of time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from raterfuse.errors import InputError
from raterfuse.formats.account import Account
from raterfuse.formats.containers.table import Codes, Table
from raterfuse.ratings import Array

Rows: TypeAlias = slice | Codes


@dataclass(eq=False, kw_only=True, slots=True)
class Trace:
    times: Array  # seconds, rising; traces with the same times share the array
    values: Array
    source: str  # the file, for messages
    labels: dict[str, str] = field(default_factory=dict)  # by column, the names that its rows share
    column: str = ""  # the header above the values
    origin: tuple[str, ...] = ()  # the file's path below the folder that is read, and its sheet or keys
    path: str = ""  # the same as one text, without a date that says nothing
    title: str = ""  # the tool's own name for the trace, which may hold both clip and rater
    tool: str = ""
    clip: str = ""  # these three are empty until a layout has been applied
    rater: str = ""
    dimension: str = ""
    events: bool = False  # known to be a log of changes
    sampled: bool = False  # known to have a gap in each empty cell
    end_s: float | None = None  # where the file says when the trace ends
    clip_end_s: float | None = None  # where it says how long the clip is
    scale: tuple[float, float] | None = None
    shares_rows: bool = False  # a column of a wide table, whose empty cell may be another rater's event

    @property
    def last_rated_s(self) -> float:
        if self.end_s or not math.isnan(self.values[-1]) or self.events:
            return self.end_s or float(self.times[-1])
        return float(self.times[-1 - np.isnan(self.values[::-1]).argmin()])

    def copies(self, other: "Trace") -> bool:
        return np.array_equal(self.times, other.times) and np.allclose(
            self.values, other.values, 1e-9, 0, True
        )

    def contradicts(self, other: "Trace") -> bool:
        """Whether both cover some moment, so that they are neither copies nor pieces of one trace."""
        overlap = max(self.times[0], other.times[0]) < min(self.times[-1], other.times[-1])
        doubled = len(np.intersect1d(self.times, other.times)) > 0
        return bool((doubled or (overlap and self.source != other.source)) and not self.copies(other))


class Restart(InputError):
    """A trace's clock starts again, as if several were listed under one name."""


def combined(keys: Sequence[Codes], rows: int) -> Codes:
    """One code for each combination of `keys`."""
    sizes = [int(key.max()) + 1 for key in keys]
    smallest = np.min_scalar_type(-min(math.prod(sizes), 2**62) - 1)  # small integers sort fastest
    code: Codes = np.zeros(rows, smallest)
    for key, size in zip(keys, sizes, strict=True):
        if math.prod(sizes) > 2**62:
            code = np.unique(code, return_inverse=True)[1]
        code *= size
        code += key
    return code


def grouped(keys: Sequence[Codes], rows: int) -> list[tuple[int, Rows]]:
    """For each combination of `keys`, in their order, its first row and all its rows in file order."""
    if not keys:
        return [(0, slice(0, rows))]
    code = combined(keys, rows)
    changes = np.append(True, code[1:] != code[:-1])
    starts = np.flatnonzero(changes) if 2 * np.count_nonzero(changes) <= rows + 1 else None
    if starts is not None and len(np.unique(code[starts])) == len(starts):
        ends = np.append(starts[1:], rows)
        runs = np.column_stack([starts, ends])[np.argsort(code[starts])].tolist()
        return [(start, slice(start, end)) for start, end in runs]
    order = np.argsort(code, kind="stable")
    sizes = np.bincount(code) if code.itemsize <= 2 else np.unique(code, return_counts=True)[1]
    return [(int(part[0]), part) for part in np.split(order, sizes[sizes > 0].cumsum()[:-1])]


def in_order(table: Table, rows: Rows, times: Array, values: Array, account: Account) -> tuple[Array, Array]:
    """One trace's rows by rising time, with one row for each time. Time is the last axis of `values`."""
    if (times[1:] > times[:-1]).all():
        return times, values
    restarts = np.flatnonzero(times[1:] < times[:-1]) + 1
    few = len(restarts) <= len(times) / 8
    if (
        len(restarts) > 3 and not few
    ):  # shuffled rows; a stable sort is several times slower, and only ties need it
        order = np.argsort(times)
        if np.diff(ordered := times[order]).all():
            return ordered, values.take(order, axis=-1)
    elif len(restarts) <= 3 and (slip := _slip(times, restarts)) is not None:
        raise InputError(
            f"{_place(table, rows, slip)}: the time {times[slip]:g} s stands between {times[slip - 1]:g} s "
            f"and {times[slip + 1]:g} s. Correct it, or delete the row."
        )
    order = np.argsort(times, kind="stable")
    passes = np.split(times, restarts) if len(restarts) and few else []
    ordered, values = times[order], values[..., order]
    repeats = np.flatnonzero(ordered[1:] == ordered[:-1])
    earlier, later = (np.atleast_2d(values)[:, repeats + step] for step in (0, 1))
    differs = ((earlier != later) & ~np.isnan(earlier) & ~np.isnan(later)).any(axis=0)
    distinct = len(times) - len(repeats)
    # A logger may stamp two readings alike now and then. Two traces under one name do so all along.
    doubled = differs.sum() > max(1, distinct / 4) and (len(restarts) or _even(np.unique(times)))
    if differs.sum() >= 10 and len(restarts) <= 3:  # or one of the two is short
        doubled |= ordered[0] in times[restarts]
    rerun = sum(map(np.ptp, passes)) > 1.5 * np.ptp(times) and len(repeats) < len(times) / 10
    if doubled or (rerun and not _even(np.unique(times))):
        if len(restarts) and len(restarts) <= len(times) / 3:
            row = restarts[np.argmax(times[restarts] <= times[restarts].min() + 0.1 * np.ptp(times))]
            raise Restart(
                f"{_place(table, rows, row)}: the clock starts again at {times[row]:g} s, as if several "
                "clips, raters or passes were listed under one name."
            )
        place = _place(table, rows, order[repeats[differs.argmax()] + 1])
        coarse = " If the stamps are only too coarse, list them in data.ignore and give data.source_hz."
        raise InputError(
            f"{place}: this time already has another value, as if several clips or raters were listed under "
            "one name. Name their columns with data.clip_column and data.rater_column, or delete the extra "
            f"rows.{'' if len(restarts) else coarse}"
        )
    account.count("duplicate rows", len(repeats) - differs.sum())
    account.count("rows followed by another value for the same time", differs.sum())
    # The last filled cell of each time counts.
    filled = np.maximum.accumulate(np.where(np.isnan(values), -1, np.arange(len(times))), axis=-1)
    last = np.delete(np.arange(len(times)), repeats)
    chosen = np.where(filled[..., last] > np.append(-1, last[:-1]), filled[..., last], last)
    return ordered[last], np.take_along_axis(values, chosen, axis=-1)


def _place(table: Table, rows: Rows, index: int) -> str:
    return table.place(int(np.arange(len(table))[rows].take(index, mode="clip")))


def _slip(times: Array, restarts: Codes) -> int | None:
    """A row of an even clock that has a stray time, where the time that belongs there is nowhere else."""
    for row in {*restarts.tolist(), *(restarts - 1).tolist()} - {0, len(times) - 1}:
        step, middle = np.median(np.diff(times)), (times[row - 1] + times[row + 1]) / 2
        fits = len(times) >= 10 and abs(middle - times[row - 1] - step) < 0.05 * step
        if fits and np.abs(times - middle).min() > step / 2 and _even(np.delete(times, row)):
            return int(row)
    return None


def _even(times: Array) -> bool:
    steps = np.diff(times)
    return len(steps) == 0 or bool(np.mean(np.abs(steps / np.median(steps) - 1) < 0.1) > 0.9)
