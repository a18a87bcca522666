"""Values and names that are no ratings: outside the scale, codes for "missing", and slips of the hand."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from raterfuse.errors import InputError
from raterfuse.formats.account import Account
from raterfuse.formats.applying.clock import fit_grid
from raterfuse.formats.applying.layout import pasteable
from raterfuse.formats.options import Options
from raterfuse.formats.traces import Trace
from raterfuse.ratings import Array

_MISSING_CODES = (-9999, -999, -99, -9, 99, 999, 9999)
_BATCH = 200_000  # values that are joined at a time, so that they stay in the processor's cache


def screen(traces: Sequence[Trace], options: Options, account: Account) -> tuple[float, float] | None:
    """Blank the values outside the scale that the files state, refuse strays, and return the scale."""
    stated = {trace.scale: trace.source for trace in traces if trace.scale}
    if len(stated) > 1 and not options.scale and not options.stretch:
        (one, here), (other, there), *_ = stated.items()
        raise InputError(
            f"{here} has the scale {one}, but {there} has {other}. Read them apart, "
            "or give data.stretch=true."
        )
    scale = options.scale or (next(iter(stated)) if len(stated) == 1 else None)
    scale = scale or ((1, len(options.levels)) if len(options.levels) > 1 else None)
    if not options.scale:
        blank(traces, (), scale, account)
    if not scale and traces:
        _refuse_strays(traces, [f"{code:g}" for code in options.missing])
    return scale


def blank(
    traces: Sequence[Trace], codes: Sequence[float], scale: tuple[float, float] | None, account: Account
) -> None:
    """Empty the values that are `codes` for "not rated", or lie outside `scale`."""
    low, high = scale or (-np.inf, np.inf)
    for trace in traces if scale or codes else ():
        coded = np.isin(trace.values, codes)
        outside = ~coded & ((trace.values < low) | (trace.values > high))
        account.count("values coded as missing", coded.sum())
        account.count(f"values outside the scale {low:g} to {high:g}", outside.sum())
        if coded.any() or outside.any():
            account.met |= {("missing", code) for code in np.unique(trace.values[coded]).tolist()}
            trace.values = np.where(coded | outside, np.nan, trace.values)


def refuse_slips(traces: Sequence[Trace]) -> None:
    """A name that has a single row, just where another trace lacks one, was mistyped."""
    for lone in islice((trace for trace in traces if len(trace.times) == 1 and not trace.events), 20):
        for trace in traces:
            related = trace.source == lone.source and (trace.clip == lone.clip or trace.rater == lone.rater)
            if not related or len(trace.times) < 10:
                continue
            grid = fit_grid(np.union1d(trace.times, lone.times))
            if grid and grid.is_full and grid.samples > len(trace.times):
                raise InputError(
                    f"{lone.source}: rater {lone.rater!r} of clip {lone.clip!r} has only the row at "
                    f"{lone.times[0]:g} s, which rater {trace.rater!r} of clip {trace.clip!r} lacks. "
                    "Correct the name, or leave it out with data.ignore."
                )


def _refuse_strays(traces: Sequence[Trace], missing: list[str]) -> None:
    """A -99 far from every other value means "missing", and a 33 among levels 1 to 5 is a typing slip."""
    count = sum(len(trace.values) for trace in traces)
    size = max(1, _BATCH * len(traces) // count)
    lows, highs, spread = [], [], []
    for start in range(0, len(traces), size):
        batch = _joined(traces[start : start + size])
        lows.append(np.fmin.reduce(batch))
        highs.append(np.fmax.reduce(batch))
        spread.append(batch[:: count // 1000 + 1].copy())
    for extreme in (np.fmin.reduce(lows), np.fmax.reduce(highs)):
        # A few values show cheaply that most extremes are ordinary. The square of 1e100 would overflow.
        suspect = _may_stray(extreme, np.concatenate(spread))
        coded = extreme in (-1, *_MISSING_CODES) and not traces[0].tool and _is_jumped_to(extreme, traces)
        stray = abs(extreme) > 1e100 or coded or (suspect and _strays(extreme, _joined(traces)))
        if stray:
            trace = next(trace for trace in traces if extreme in trace.values)
            raise InputError(
                f"{trace.source}: rater {trace.rater!r} has {extreme:g} at "
                f"{trace.times[(trace.values == extreme).argmax()]:g} s, far from all other values. "
                f"If it means not rated, give `{pasteable({'missing': [*missing, f'{extreme:g}']})}`. "
                "Otherwise correct it, or state data.scale=[lowest,highest]."
            )


def _joined(traces: Sequence[Trace]) -> Array:
    return np.concatenate([trace.values for trace in traces])


def _is_jumped_to(code: float, traces: Sequence[Trace]) -> bool:
    """Whether a code lies off the scale, and traces reach it only by jumps that they make nowhere else."""
    coded = list(islice((trace.values for trace in traces[:2000] if code in trace.values), 20))
    rest = _beside(code, np.concatenate([*coded, *(trace.values for trace in traces[:20])]))
    if not coded or len(rest) < 20 or not (span := np.ptp(rest)):
        return False
    off_scale = code < 0 <= rest.min() or np.abs(rest - code).min() > span / 4
    steps = np.abs(np.concatenate([np.diff(values) for values in coded]))
    edges = np.concatenate([np.diff(values == code) for values in coded]) & ~np.isnan(steps)
    if not off_scale or (span <= 4 and not (rest % 1).any()):  # on a short scale, -1 is a level
        return False
    usual = np.quantile(np.append(steps[~edges & (steps > 0)], 0), 0.95)
    return not edges.any() or bool(np.median(steps[edges]) > max(span / 5, 2 * usual))


def _may_stray(extreme: float, spread: Array) -> bool:
    rest = _beside(extreme, spread)
    return not len(rest) or bool(np.abs(rest - extreme).min() > max(1, np.ptp(rest) / 5))


def _strays(extreme: float, values: Array) -> bool:
    rest = _beside(extreme, values)
    if len(rest) <= 5 or not (span := np.ptp(rest)):
        return False
    distance = np.abs(rest - extreme).min()
    if extreme in _MISSING_CODES and distance > 1.9 * max(span, 1):
        return True
    if len(values) < 50 or extreme % 1:
        return False
    if (rest % 1).any() or len(levels := np.unique(rest)) > 12:
        return bool(abs(extreme) > 10 and distance > 10 * span and len(rest) > 0.9 * len(values))
    if abs(extreme) > 10 and distance > 1.9 * span:
        return bool(np.count_nonzero(values == extreme) <= 2 or (len(levels) > 2 and distance > 5 * span))
    # A 9 or a -1 beside every level from 1 to 5 is a survey's code.
    likert = levels[0] in (0, 1) and len(levels) == span + 1 >= 4
    return bool(likert and ((extreme == 9 and distance > 2) or (extreme == -1 and distance > 1)))


def _beside(extreme: float, values: Array) -> Array:
    """The values without `extreme`, and without other codes for "missing" that come with it."""
    return values[~np.isin(values, (extreme, *_MISSING_CODES)) & ~np.isnan(values)]
