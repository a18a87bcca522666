"""The one path from a user's files to ratings: read, name, choose, check, and put on one clock."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType

import numpy as np

from raterfuse.errors import InputError, require, unknown
from raterfuse.formats import screening
from raterfuse.formats.account import Account
from raterfuse.formats.clock import on_one_clock
from raterfuse.formats.containers.cells import folded, key, label, natural
from raterfuse.formats.containers.table import Table
from raterfuse.formats.containers.time_headers import time_rank
from raterfuse.formats.layout import naming, non_raters, plain
from raterfuse.formats.options import Options
from raterfuse.formats.tools import carma, nova, observer, pagan
from raterfuse.formats.traces import Trace
from raterfuse.messages import plural, some, with_progress
from raterfuse.ratings import Corpus, Ratings, panel

_TOOLS = {"pagan": pagan, "carma": carma, "darma": carma, "observer": observer}


@dataclass(frozen=True)
class Dimension:
    """One dimension of the ratings."""

    name: str
    corpus: dict[str, Ratings]
    facts: dict[str, dict[str, str]]  # by column, then by clip: what is the same all through a clip
    settings: dict[str, object]  # what was inferred
    account: Account


def read_files(
    files: Sequence[Path], root: Path, name: str, options: Options, account: Account
) -> list[Dimension]:
    return _dimensions(read_traces(files, root, options, account), name, options, account)


def read_table(
    table: Table, options: Options, account: Account, timeless_hz: float | None
) -> list[Dimension]:
    if timeless_hz and not any(map(time_rank, table.names)):
        options = replace(options, source_hz=timeless_hz)
    traces = _reader(table, options).read(table, options, account)
    for trace in traces:
        trace.origin = ("clip",)
    return _dimensions(traces, "clip", options, account)


def _dimensions(traces: list[Trace], name: str, options: Options, account: Account) -> list[Dimension]:
    named = sorted({key(t.dimension): t.dimension for t in traces if t.dimension}.values())
    found = []
    for dimension in [options.dimension] if options.dimension else named or [""]:
        own = account.copy()
        chosen = replace(options, dimension=dimension or None)
        corpus = to_corpus([replace(trace) for trace in traces], name, chosen, own)
        found.append(Dimension(dimension, corpus, {}, {"dimension": dimension} if dimension else {}, own))
    return found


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
            names = [(*own, label(table.sheet)) if len(tables) > 1 else own for table in tables]
            read = [_reader(table, options).read(table, options, account) for table in tables]
            parts = list(zip(names, read, strict=True))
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
    traces = non_raters.without_summaries(traces, lambda trace: trace.rater or trace.column, options, account)
    naming.name_from_paths(traces, name, options, account)
    traces = non_raters.without_summaries(traces, lambda trace: trace.rater, options, account)
    naming.merge_spellings(traces, account)
    traces = _chosen(_joined(traces, account), options, account)
    scale = screening.screen(traces, options, account)
    rated = []
    for trace in traces:
        if math.isnan(trace.values[-1]) and np.isnan(trace.values).all():
            account.name("Set aside, traces with no rating", f"{trace.rater} in {trace.clip}")
        else:
            rated.append(trace)
    require(
        rated, f"{source} holds no rating that is left to read. Check the file, data.scale and data.ignore."
    )
    screening.refuse_slips(rated)
    rated.sort(key=lambda trace: (natural(trace.clip), natural("" if trace.shares_rows else trace.rater)))
    corpus = {}
    for clip, clocked in on_one_clock(rated, options, account):
        values = _stretched(clocked.values) if options.stretch else clocked.values
        corpus[clip] = Ratings(
            **vars(clocked) | {"values": values}, scale=(0, 1) if options.stretch else scale
        )
    return corpus


def summary(corpus: Corpus) -> str:
    """Clips, raters, rate, scale and the share missing, in one line."""
    clips = list(corpus.values())
    low, high = np.array([(np.fmin.reduce(c.values, None), np.fmax.reduce(c.values, None)) for c in clips]).T
    missing = sum(np.count_nonzero(np.isnan(c.values)) for c in clips) / sum(c.values.size for c in clips)
    scale = "scale {:g} to {:g}".format(*clips[0].scale) if clips[0].scale else "no stated scale"
    return (
        f"{plural(len(clips), 'clip')}, {plural(len(panel(corpus)), 'rater')}, "
        f"{sum(clip.duration_s for clip in clips):,.6g} s at {clips[0].rate_hz:g} Hz; "
        f"values {min(low):.4g} to {max(high):.4g}, {scale}; {missing:.1%} missing."
    )


def _tables(path: Path, options: Options, account: Account) -> list[Table]:
    tables = options.tables(path)
    account.note(*(note for table in tables for note in table.notes))
    ignored = set(map(folded, options.ignore))
    account.ignored |= {
        name for name in ignored for table in tables if table.find(name) or folded(table.sheet or "") == name
    }
    tables = [table for table in tables if folded(table.sheet or "") not in ignored]
    timed = [
        table for table in tables if any(map(time_rank, table.names)) or table.find(options.time_column or "")
    ]
    if timed:
        account.name("Set aside, sheets with no times", *(str(t.sheet) for t in tables if t not in timed))
    return timed or tables


def _reader(table: Table, options: Options) -> ModuleType:
    if options.format == "auto":
        return next((tool for tool in _TOOLS.values() if tool.recognizes(table)), plain)
    return _TOOLS.get(options.format, plain)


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


def _chosen(traces: Sequence[Trace], options: Options, account: Account) -> list[Trace]:
    raters = {folded(trace.rater): trace.rater for trace in traces}
    for name in options.raters:
        if folded(name) not in raters:
            raise InputError(f"data.raters: {unknown('rater', name, raters.values())}")
    ignored = set(map(folded, options.ignore))
    if not (ignored or options.raters):
        return list(traces)
    account.ignored |= ignored & {*raters, *(folded(trace.clip) for trace in traces)}
    kept = (set(map(folded, options.raters)) or set(raters)) - ignored
    return [trace for trace in traces if folded(trace.rater) in kept and folded(trace.clip) not in ignored]


def _stretched(values: np.ndarray) -> np.ndarray:
    low, high = np.fmin.reduce(values, axis=1, keepdims=True), np.fmax.reduce(values, axis=1, keepdims=True)
    stretched: np.ndarray = np.where(
        high > low, (values - low) / np.where(high > low, high - low, 1), values * 0 + 0.5
    )
    return stretched
