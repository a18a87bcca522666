"""The one path from a user's files to ratings: read, name, choose, check, and put on one clock."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from raterfuse.errors import InputError, require, unknown
from raterfuse.formats import carma, extras, naming, nova, observer, pagan, plain
from raterfuse.formats.account import Account, plural, some, with_progress
from raterfuse.formats.cells import folded, key, label, natural
from raterfuse.formats.clock import fit_grid, on_one_clock
from raterfuse.formats.options import Options
from raterfuse.formats.table import Table
from raterfuse.formats.tables import read_tables
from raterfuse.formats.traces import Trace
from raterfuse.formats.vocabulary import time_rank
from raterfuse.ratings import Array, Corpus, Ratings, panel

_TOOLS = {"pagan": pagan, "carma": carma, "darma": carma, "observer": observer}
_MISSING_CODES = (-9999, -999, -99, -9, 99, 999, 9999)


def read_traces(files: Sequence[Path], root: Path, options: Options, account: Account) -> list[Trace]:
    """The traces of every dimension in `files`, which lie below the folder `root`."""
    traces = []
    for path in with_progress(files, "Reading"):
        origin = tuple(map(label, path.relative_to(root).with_suffix("").parts))
        if path.suffix.lower() == nova.SUFFIX or options.format == "nova":
            parts = [(origin, nova.read(path, options, account))]
        else:
            tables = _tables(path, options, account)
            own = origin if len(files) > 1 or len(tables) == 1 else ()
            parts = [
                (
                    (*own, label(table.sheet)) if len(tables) > 1 else own,
                    _reader(table, options)(table, options, account),
                )
                for table in tables
            ]
        for name, found in parts:
            for trace in found:
                trace.origin = name
            traces += found
    naming.name_dimensions(traces, options.dimension)
    return traces


def to_corpus(traces: Sequence[Trace], name: str, options: Options, account: Account) -> dict[str, Ratings]:
    """One dimension of `traces` as a corpus. `name` is for a clip that nothing else names."""
    require(traces, f"{name} holds no continuous ratings.")
    source = traces[0].source
    traces = _of_dimension(traces, options.dimension)
    traces = extras.without_summaries(traces, lambda trace: trace.rater or trace.column, options, account)
    naming.name_from_paths(traces, name, options, account)
    traces = extras.without_summaries(traces, lambda trace: trace.rater, options, account)
    naming.merge_spellings(traces, account)
    traces = _chosen(_joined(traces, account), options)
    scale = _screen(traces, options, account)
    rated = []
    for trace in traces:
        if math.isnan(trace.values[-1]) and np.isnan(trace.values).all():
            account.name("Set aside, traces with no rating", f"{trace.rater} in {trace.clip}")
        else:
            rated.append(trace)
    require(
        rated, f"{source} holds no rating that is left to read. Check the file, data.scale and data.ignore."
    )
    _refuse_slips(rated)
    rated.sort(key=lambda trace: (natural(trace.clip), natural("" if trace.shares_rows else trace.rater)))
    corpus = {}
    for clip, clocked in on_one_clock(rated, options, account).items():
        values = _stretched(clocked.values) if options.stretch else clocked.values
        corpus[clip] = Ratings(
            values,
            raters=clocked.raters,
            rate_hz=clocked.rate_hz,
            start_s=clocked.start_s,
            scale=(0, 1) if options.stretch else scale,
        )
    return corpus


def summary(corpus: Corpus) -> str:
    """Clips, raters, rate, scale and the share missing, in one line."""
    clips = list(corpus.values())
    low = min(np.fmin.reduce(clip.values, axis=None) for clip in clips)
    high = max(np.fmax.reduce(clip.values, axis=None) for clip in clips)
    missing = sum(np.isnan(clip.values).sum() for clip in clips) / sum(clip.values.size for clip in clips)
    scale = "scale {:g} to {:g}".format(*clips[0].scale) if clips[0].scale else "no stated scale"
    return (
        f"{plural(len(clips), 'clip')}, {plural(len(panel(corpus)), 'rater')}, "
        f"{sum(clip.duration_s for clip in clips):,.6g} s at {clips[0].rate_hz:g} Hz; "
        f"values {low:.4g} to {high:.4g}, {scale}; {missing:.1%} missing."
    )


def _tables(path: Path, options: Options, account: Account) -> list[Table]:
    tables = read_tables(path, sheet=options.sheet, encoding=options.encoding, decimal=options.decimal)
    account.note(*(note for table in tables for note in table.notes))
    ignored = set(map(folded, options.ignore))
    tables = [table for table in tables if folded(table.sheet or "") not in ignored]
    timed = [
        table for table in tables if any(map(time_rank, table.names)) or table.find(options.time_column or "")
    ]
    if timed:
        account.name("Set aside, sheets with no times", *(str(t.sheet) for t in tables if t not in timed))
    return timed or tables


def _reader(table: Table, options: Options) -> Callable[[Table, Options, Account], list[Trace]]:
    if options.format == "auto":
        tool = next((tool for tool in _TOOLS.values() if tool.recognizes(table)), plain)
    else:
        tool = _TOOLS.get(options.format, plain)
    read: Callable[[Table, Options, Account], list[Trace]] = tool.read
    return read


def _of_dimension(traces: Sequence[Trace], wanted: str | None) -> list[Trace]:
    found = {key(name): name for name in {trace.dimension for trace in traces} if name}
    if wanted is None:
        names = some(sorted(found.values()))
        require(
            len(found) < 2,
            f"{traces[0].source}: the ratings have the dimensions {names}. Choose one with data.dimension.",
        )
    elif found and key(wanted) not in found:
        raise InputError(f"{traces[0].source}: {unknown('dimension', wanted, found.values())}")
    return [
        trace for trace in traces if not wanted or not trace.dimension or key(trace.dimension) == key(wanted)
    ]


def _joined(traces: Sequence[Trace], account: Account) -> list[Trace]:
    """One trace for each clip and rater, out of copies and of pieces that follow one another."""
    pieces = defaultdict(list)
    for trace in traces:
        pieces[trace.clip, trace.rater].append(trace)
    joined = []
    for whole, *others in pieces.values():
        for other in others:
            if np.array_equal(whole.times, other.times) and np.allclose(
                whole.values, other.values, 1e-9, 0, True
            ):
                account.count("traces that were there twice", 1)
                continue
            times = np.concatenate([whole.times, other.times])
            overlap = max(whole.times[0], other.times[0]) < min(whole.times[-1], other.times[-1])
            if len(np.unique(times)) < len(times) or (overlap and whole.source != other.source):
                raise InputError(
                    f"{other.source}: rater {other.rater!r} of clip {other.clip!r} is also in "
                    f"{whole.source}, with "
                    "other values. Remove one, or tell them apart with data.pattern or data.dimension."
                )
            order = np.argsort(times)
            whole = replace(
                whole, times=times[order], values=np.concatenate([whole.values, other.values])[order]
            )
        joined.append(whole)
    return joined


def _chosen(traces: Sequence[Trace], options: Options) -> list[Trace]:
    raters = {folded(trace.rater): trace.rater for trace in traces}
    for name in options.raters:
        if folded(name) not in raters:
            raise InputError(f"data.raters: {unknown('rater', name, raters.values())}")
    kept = (set(map(folded, options.raters)) or set(raters)) - (ignored := set(map(folded, options.ignore)))
    return [trace for trace in traces if folded(trace.rater) in kept and folded(trace.clip) not in ignored]


def _screen(traces: Sequence[Trace], options: Options, account: Account) -> tuple[float, float] | None:
    """Blank the values that are no ratings, and return the scale."""
    stated = {trace.scale: trace.source for trace in traces if trace.scale}
    if len(stated) > 1 and not options.scale and not options.stretch:
        (one, here), (other, there), *_ = stated.items()
        raise InputError(
            f"{here} has the scale {one}, but {there} has {other}. Read them apart, "
            "or give data.stretch=true."
        )
    scale = options.scale or (next(iter(stated)) if len(stated) == 1 else None)
    scale = scale or ((1, len(options.levels)) if len(options.levels) > 1 else None)
    for trace in traces if scale or options.missing else ():
        coded = np.isin(trace.values, options.missing)
        low, high = scale or (-np.inf, np.inf)
        outside = ~coded & ((trace.values < low) | (trace.values > high))
        account.count("values coded as missing", coded.sum())
        account.count(f"values outside the scale {low:g} to {high:g}", outside.sum())
        if coded.any() or outside.any():
            trace.values = np.where(coded | outside, np.nan, trace.values)
    if not scale and traces:
        _refuse_strays(traces)
    return scale


def _refuse_slips(traces: Sequence[Trace]) -> None:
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


def _refuse_strays(traces: Sequence[Trace]) -> None:
    """A -99 far from every other value means "missing", and a 33 among levels 1 to 5 is a typing slip."""
    values = np.concatenate([trace.values for trace in traces])
    spread = values[:: len(values) // 1000 + 1]
    for extreme in (np.fmin.reduce(values), np.fmax.reduce(values)):
        # A few values show cheaply that most extremes are ordinary. The square of 1e100 would overflow.
        stray = abs(extreme) > 1e100 or (_may_stray(extreme, spread) and _strays(extreme, values))
        if stray:
            trace = next(trace for trace in traces if extreme in trace.values)
            raise InputError(
                f"{trace.source}: rater {trace.rater!r} has {extreme:g} at "
                f"{trace.times[(trace.values == extreme).argmax()]:g} s, far from all other values. "
                "Correct it, "
                f"give data.missing=[{extreme:g}] to leave it out, or state data.scale=[lowest,highest]."
            )


def _may_stray(extreme: float, spread: Array) -> bool:
    rest = _beside(extreme, spread)
    return not len(rest) or bool(np.abs(rest - extreme).min() >= np.ptp(rest) / 4)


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


def _stretched(values: np.ndarray) -> np.ndarray:
    low, high = np.fmin.reduce(values, axis=1, keepdims=True), np.fmax.reduce(values, axis=1, keepdims=True)
    stretched: np.ndarray = np.where(
        high > low, (values - low) / np.where(high > low, high - low, 1), values * 0 + 0.5
    )
    return stretched
