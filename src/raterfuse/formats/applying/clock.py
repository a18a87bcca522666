"""Traces onto one clock, by the rule of `raterfuse.timegrid`.

Rows on an even grid are samples: each lasts one step, and a missing one is a gap. Other rows are
events: each holds until the next.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import numpy as np

from raterfuse.errors import InputError, require
from raterfuse.formats.account import Account
from raterfuse.formats.containers.table import Codes
from raterfuse.formats.options import MAX_RATE_HZ, Options
from raterfuse.formats.traces import Trace
from raterfuse.ratings import Array
from raterfuse.timegrid import hold

EVENT_RATES_HZ = (1.0, 2.0, 4.0)  # logs get the first whose samples their events all start, or else the last
MAX_CELLS = 30_000_000  # raters times samples, unless the files hold a twentieth as many rows

_FEW = 10  # rows, below which a trace's own spacing proves nothing
_ROUNDED_S = (0.01, 0.6)  # a hundredth of a second or minute: 60 Hz then looks like 100 Hz with holes
_JITTER = 0.3  # of a step, by which a sample's stamp may be off


@dataclass(frozen=True)
class Grid:
    rate_hz: float
    start_s: float
    index: Codes  # of each row

    @cached_property
    def samples(self) -> int:
        return int(self.index[-1]) + 1

    @cached_property
    def is_full(self) -> bool:
        return self.samples == len(self.index)

    @cached_property
    def is_dense(self) -> bool:
        """Whether nearly every row follows the last at once, as the changes in a log would not."""
        return self.is_full or (len(self.index) >= 2 * _FEW and np.mean(np.diff(self.index) == 1) >= 0.85)


@dataclass
class _Block:
    """Traces of one clip that have the same times."""

    times: Array
    grid: Grid | None
    traces: list[Trace] = field(default_factory=list)


@dataclass(frozen=True)
class Clocked:
    values: Array
    raters: tuple[str, ...]
    rate_hz: float
    start_s: float


def on_one_clock(
    traces: Sequence[Trace], options: Options, account: Account
) -> Iterator[tuple[str, Clocked]]:
    """Each clip's traces, in the order given, at the rate that all clips share."""
    blocks = _blocks(traces, options)
    rate_hz = _rate([block for clip in blocks.values() for block in clip], options, account)
    spans = {clip: _span(parts, rate_hz) for clip, parts in blocks.items()}
    raters = defaultdict(list)
    for trace in traces:
        raters[trace.clip].append(trace.rater)
    cells = {clip: samples * len(raters[clip]) for clip, (_, samples) in spans.items()}
    if sum(cells.values()) > max(MAX_CELLS, 20 * sum(len(trace.times) for trace in traces)):
        clip = max(cells, key=cells.__getitem__)
        raise InputError(
            f"{blocks[clip][0].traces[0].source}: {clip!r} lasts {spans[clip][1] / rate_hz:g} s, "
            f"and at {rate_hz:g} Hz "
            f"the clips pass the limit of {MAX_CELLS:,} values. Look for a stray time, or lower data.rate_hz."
        )

    @cache
    def first_ends() -> dict[str, float]:
        return {trace.rater: trace.times[-1] for trace in sorted(traces, key=lambda trace: -trace.times[-1])}

    for clip, (start_s, samples) in spans.items():
        placed = [_placed(block, rate_hz, start_s, samples) for block in blocks[clip]]
        values = placed[0]
        if len(placed) > 1:
            row = {rater: index for index, rater in enumerate(raters[clip])}
            order = [row[trace.rater] for block in blocks[clip] for trace in block.traces]
            values = np.concatenate(placed)[np.argsort(order)]
        if options.time_zero == "auto" and len(placed) > 1 and _start_apart(blocks[clip], values, first_ends):
            raise InputError(
                f"{blocks[clip][0].traces[0].source}: the raters of {clip!r} start at different times. For "
                "times of day or of a session give `data.time_zero=first`, or else `data.time_zero=clip`."
            )
        yield clip, Clocked(values, tuple(raters[clip]), rate_hz, start_s)


def fit_grid(times: Array) -> Grid | None:
    """The even grid that `times` lie on, with or without holes, if there is one.

    >>> fit_grid(np.array([0.0, 0.033, 0.067, 0.133]))
    Grid(rate_hz=30.0, start_s=0.0, index=array([0, 1, 2, 4]))
    """
    if len(times) < 2:
        return None
    gaps = np.diff(times)
    usual = np.partition(gaps, len(gaps) // 3)[len(gaps) // 3]
    counts = np.rint(gaps / gaps[gaps < 1.5 * usual].mean())
    rounding = 0.0
    if len(times) >= 3 * _FEW and counts.max() == 2 and round(usual, 6) in _ROUNDED_S:
        drift = times - np.linspace(times[0], times[-1], len(times))
        if np.ptp(drift) < 1.5 * usual and np.mean(counts == 2) > 0.3:
            counts, rounding = np.ones(len(gaps)), usual
    if counts.min() < 1 or counts.sum() > 1e9:
        return None
    index, elapsed = np.append(0, counts.cumsum()), times - times[0]
    step = elapsed[-1] / index[-1]
    error = np.abs(elapsed - index * step).max()
    if error > (_JITTER if np.mean(counts == 1) >= 0.9 and len(times) >= _FEW else 0.04) * step + rounding:
        return None
    # Stamps are rounded, so take the roundest rate that fits them about as well.
    rounder = (round(1 / step), 1 / (round(step, 3) or step), round(1.001 / step) / 1.001, 1 / step)
    slack = 2 * error + 1e-9 + 5.1e-4 * bool(error > 1e-9)
    rate_hz = next(rate for rate in rounder if rate and np.abs(elapsed - index / rate).max() <= slack)
    offset = times[0] * rate_hz
    aligned = abs(offset - round(offset)) <= slack * rate_hz
    return Grid(
        float(rate_hz), float(round(offset) / rate_hz if aligned else times[0]), index.astype(np.intp)
    )


def _blocks(traces: Sequence[Trace], options: Options) -> dict[str, list[_Block]]:
    grids: dict[int, Grid | None] = {}
    judged = []
    for trace in traces:
        if id(trace.times) not in grids:
            grids[id(trace.times)] = fit_grid(trace.times)
        grid = None if trace.events or options.rows == "events" else grids[id(trace.times)]
        if options.rows == "auto" and trace.shares_rows and not (trace.events or trace.sampled):
            trace, grid = _own_rows(trace, grid)
        if options.rows == "auto" and grid and not grid.is_dense and _only_changes(trace.values):
            grid = None
        if options.rows == "auto" and not (grid or trace.events or trace.shares_rows):
            trace = _with_dropouts(trace)
        judged.append((trace, grid))

    # A trace of a few rows follows the others: it is samples if most of them are.
    even = [grid for trace, grid in judged if grid and (grid.is_full or len(trace.times) >= _FEW)]
    proven = [grid for grid in even if len(grid.index) > 2] or (even if len(even) == len(judged) else [])
    sampled = options.rows == "samples" or 2 * len(proven) >= len(judged)
    usual_hz = Counter(grid.rate_hz for grid in proven or even).most_common(1)
    blocks: dict[str, dict[tuple[int, bool], _Block]] = defaultdict(dict)
    for trace, grid in judged:
        doubtful = len(trace.times) < _FEW or (options.rows == "samples" and not grid)
        if doubtful and not trace.events and options.rows != "events":
            own = grid if grid and grid.is_full and len(trace.times) > 2 else None
            shared = _on_grid(trace.times, usual_hz[0][0]) if usual_hz else None
            grid = (own or shared or grid) if sampled else None
        elif (
            grid
            and not (sampled or (grid.is_dense and len(grid.index) >= 2 * _FEW))
            and _only_changes(trace.values)
        ):
            grid = None  # evenly spaced by chance
        if options.rows == "samples" and not grid:
            raise InputError(
                f"{trace.source}: the times of {trace.rater!r} are uneven; leave out data.rows=samples."
            )
        parts, kind = blocks[trace.clip], (id(trace.times), grid is None)
        if kind not in parts:
            parts[kind] = _Block(trace.times, grid)
        parts[kind].traces.append(trace)
    return {clip: list(parts.values()) for clip, parts in blocks.items()}


def _own_rows(trace: Trace, grid: Grid | None) -> tuple[Trace, Grid | None]:
    """In a wide table, a mostly empty column may have its own rate, or be filled only at changes."""
    empty = np.isnan(trace.values)
    if 4 * np.count_nonzero(empty) < len(empty):
        return trace, grid
    filled = np.flatnonzero(~empty)
    if len(filled) < 2 or len(filled) > (0.6 if grid else 0.75) * (np.ptp(filled) + 1):
        return trace, grid
    own = replace(trace, times=trace.times[filled], values=trace.values[filled])
    slower = fit_grid(own.times)
    if slower and slower.is_full and len(filled) >= _FEW // 2:
        return own, slower
    if grid is None:
        return own, slower
    if _only_changes(own.values) and len(filled) > 2 and 3 * len(filled) < len(trace.times):
        return replace(own, events=True, end_s=grid.start_s + grid.samples / grid.rate_hz), None
    return trace, grid


def _with_dropouts(trace: Trace) -> Trace:
    """A logger that writes rows while nothing changes has lost the time in which it wrote none.

    So has one that is slower than a mouse, whose log falls silent whenever it rests.
    """
    gaps = np.diff(trace.times)
    if len(gaps) < 5 * _FEW or (usual := np.median(gaps)) > 10:
        return trace
    holes = np.flatnonzero(gaps > max(2, 10 * usual))
    still = np.convolve(np.diff(trace.values) == 0, np.ones(_FEW), "valid").max() == _FEW
    steady = np.mean(np.abs(gaps / usual - 1) < 0.5) > 0.95 and 100 * len(holes) <= 2 * len(gaps)
    if not (len(holes) and steady and (still or usual >= 0.2)):
        return trace
    times = np.insert(trace.times, holes + 1, trace.times[holes] + usual)
    return replace(
        trace, times=times, values=np.insert(trace.values, holes + 1, np.nan), end_s=trace.times[-1] + usual
    )


def _only_changes(values: Array) -> bool:
    """Whether a trace with few levels never repeats one, but for a closing row. Samples would."""
    levels = (values == np.rint(values)).all() or 2 * len(np.unique(values)) <= len(values)
    return bool(levels and (values[1:-1] != values[:-2]).all())


def _on_grid(times: Array, rate_hz: float) -> Grid | None:
    position = (times - times[0]) * rate_hz
    index = np.rint(position).astype(np.intp)
    fits = np.abs(position - index).max() < 0.05 and np.diff(index).all()
    return Grid(rate_hz, float(times[0]), index) if fits else None


def _rate(blocks: Sequence[_Block], options: Options, account: Account) -> float:
    rates = Counter[float]()
    for block in blocks:
        if block.grid:
            rates[round(block.grid.rate_hz, 9)] += len(block.traces)
            require(
                block.grid.rate_hz <= MAX_RATE_HZ,
                f"{block.traces[0].source} has {block.grid.rate_hz:g} rows a second, over the limit of "
                f"{MAX_RATE_HZ:g}. Check data.time_unit.",
            )
    logs = [block for block in blocks if not block.grid]
    if options.rate_hz:
        rate_hz = options.rate_hz
    elif rates:
        rate_hz = min(rates, key=lambda rate: (-rates[rate], rate))
    else:
        fitting = (rate for rate in EVENT_RATES_HZ if not any((log.times * rate % 1).any() for log in logs))
        rate_hz = next(fitting, EVENT_RATES_HZ[-1])
    if logs:
        count = sum(len(log.traces) for log in logs)
        account.note(f"{count:,} of the traces are logs of events, in which a value holds until the next.")
    if others := sorted(rate for rate in rates if not math.isclose(rate, rate_hz)):
        shown = ", ".join(f"{rate:g}" for rate in others[:5]) + (" and more" if len(others) > 5 else "")
        account.note(f"Samples at {shown} Hz were averaged or held onto {rate_hz:g} Hz.")
    return rate_hz


def _start_apart(blocks: Sequence[_Block], values: Array, first_ends: Callable[[], dict[str, float]]) -> bool:
    """Whether the traces seem to be stamped by a clock that ran on from one rater or clip to the next."""
    starts = np.array([block.times[0] for block in blocks])
    if np.ptp(starts) <= 2:
        return False
    if starts.min() <= 2 and first_ends()[blocks[int(starts.argmax())].traces[0].rater] > starts.max():
        return False  # the latest rater was not busy with another clip before
    if starts.min() > 600 and (~np.isnan(values)).sum(axis=0).max() < 2:
        return True
    ends = np.array([_own_end(block) for block in blocks], dtype=float)  # NaN for a log of changes
    return bool(np.ptp(ends - starts) < np.ptp(starts) / 4)


def _own_end(block: _Block) -> float | None:
    """When the rating stopped; None for a log of changes, whose last value holds as long as the clip."""
    if block.grid:
        return block.grid.start_s + block.grid.samples / block.grid.rate_hz
    trace, gaps = block.traces[0], np.diff(block.times)
    if trace.end_s is not None or np.isnan(trace.values[-1]):
        return trace.end_s or float(block.times[-1])
    usual = float(np.median(gaps)) if len(gaps) >= _FEW else math.inf
    polled = not trace.events and usual <= 1 and np.quantile(gaps, 0.99) <= 10 * usual
    return float(block.times[-1]) + usual if polled and not _only_changes(trace.values) else None


def _span(blocks: Sequence[_Block], rate_hz: float) -> tuple[float, int]:
    """The start of a clip's clock, and its samples."""
    first_s = min(block.grid.start_s if block.grid else block.times[0] for block in blocks)
    start_s = math.floor(first_s * rate_hz + 1e-6) / rate_hz
    for grid in sorted((block.grid for block in blocks if block.grid), key=lambda grid: grid.start_s):
        if math.isclose(grid.rate_hz, rate_hz):  # keep its phase, so that nothing is blurred
            start_s = grid.start_s - math.ceil((grid.start_s - first_s) * rate_hz - 1e-6) / rate_hz
            break
    ends = []
    for block in blocks:
        values = block.traces[0].values
        closing = len(values) > 1 and values[-1] == values[-2]  # a row that only marks the end
        end_s = _own_end(block)
        ends.append(block.times[-1] + (not closing) * 1e-3 / rate_hz if end_s is None else end_s)
    return start_s, max(1, math.ceil((max(ends) - start_s) * rate_hz - 1e-4))


def _placed(block: _Block, rate_hz: float, start_s: float, samples: int) -> Array:
    values, grid, times = np.array([trace.values for trace in block.traces]), block.grid, block.times
    end_s = _own_end(block)
    if grid:
        shift = (grid.start_s - start_s) * rate_hz
        if math.isclose(grid.rate_hz, rate_hz) and abs(shift - round(shift)) < 1e-4:
            if values.shape[1] == samples:
                return values
            placed = np.full((len(values), samples), np.nan)
            first = round(shift)
            placed[:, slice(first, first + grid.samples) if grid.is_full else first + grid.index] = values
            return placed
        holes = np.flatnonzero(np.diff(grid.index) > 1) + 1
        times = grid.start_s + np.insert(grid.index, holes, grid.index[holes - 1] + 1) / grid.rate_hz
        values = np.insert(values, holes, np.nan, axis=1)
    elif trace_ends := {trace.end_s for trace in block.traces} - {None}:
        end_s = max(end for end in trace_ends if end is not None)
        keep = times < end_s
        times, values = times[keep], values[:, keep]
    end_s = start_s + samples / rate_hz if end_s is None else end_s
    return hold(times, values, end_s, rate_hz=rate_hz, start_s=start_s, samples=samples)
