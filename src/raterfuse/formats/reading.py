"""The one path from a user's files to ratings: gather, name, choose, check, and put on one clock."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from raterfuse.errors import InputError, require, unknown
from raterfuse.formats import gathering, time_column, vocabulary
from raterfuse.formats.account import Account
from raterfuse.formats.applying import merging, patterns, screening
from raterfuse.formats.applying.clock import on_one_clock
from raterfuse.formats.containers.cells import folded, is_missing, key, natural, words
from raterfuse.formats.containers.table import Table
from raterfuse.formats.layout import decision
from raterfuse.formats.options import Options
from raterfuse.formats.traces import Trace
from raterfuse.messages import plural, some
from raterfuse.ratings import Corpus, Ratings, panel


@dataclass(frozen=True, kw_only=True)
class Dimension:
    """One dimension of the ratings."""

    name: str
    corpus: dict[str, Ratings]
    account: Account
    facts: dict[str, dict[str, str]] = field(default_factory=dict)  # by column, then by clip
    settings: dict[str, Any] = field(default_factory=dict)  # what was inferred
    other_changes: dict[str, Ratings] = field(default_factory=dict)
    calibration: Ratings | None = None


def read_files(
    files: Sequence[Path], root: Path, name: str, options: Options, account: Account
) -> list[Dimension]:
    """Each dimension in `files`, which lie below `root`. `name` is for a clip that nothing else names."""
    for setting in ("pattern", "header"):
        patterns.require_sound(setting, getattr(options, setting))
    traces = gathering.from_files(files, root, options, account)
    return _dimensions(traces, name, f"{root.resolve().name}/{name}", options, account)


def read_table(
    table: Table, options: Options, account: Account, timeless_hz: float | None = None
) -> list[Dimension]:
    """As `read_files`, for a table in memory. If it has no times, it may be given the rate `timeless_hz`."""
    patterns.require_sound("header", options.header)
    if timeless_hz:
        try:
            time_column.find(table, options)
        except InputError:
            options = replace(options, source_hz=timeless_hz)
    return _dimensions(gathering.from_table(table, options, account), "clip", "", options, account)


def summary(corpus: Corpus) -> str:
    """Clips, raters, rate, scale and the share missing, in one line."""
    clips = list(corpus.values())
    low, high = np.array([(np.fmin.reduce(c.values, None), np.fmax.reduce(c.values, None)) for c in clips]).T
    missing = sum(np.count_nonzero(np.isnan(c.values)) for c in clips) / sum(c.values.size for c in clips)
    scale = "scale {:g} to {:g}".format(*clips[0].scale) if clips[0].scale else "no stated scale"
    return (
        f"{plural(len(clips), 'clip')}, {plural(len(panel(corpus)), 'rater')}, "
        f"{sum(clip.duration_s for clip in clips):,.6g} s at {clips[0].rate_hz:g} Hz; "
        f"values {np.fmin.reduce(low):.4g} to {np.fmax.reduce(high):.4g}, {scale}; {missing:.1%} missing."
    )


def note_names(corpus: Corpus, stated_ends: dict[str, float], account: Account) -> None:
    """Name the clips and raters, and the traces that stop well before their clip does."""
    account.lead(f"Clips: {some(corpus, 12)}.", f"Raters: {some(sorted(panel(corpus), key=natural), 12)}.")
    for name, clip in corpus.items():
        own_end_s = clip.start_s + clip.duration_s
        end_s = max(own_end_s, stated_ends.get(name, 0.0))
        if end_s == own_end_s and not math.isnan(sum(clip.values[:, -1].tolist())):
            continue
        stops = own_end_s - clip.rated[:, ::-1].argmax(axis=1) / clip.rate_hz
        for row in np.flatnonzero(end_s - stops > max(5.0, 0.1 * (end_s - clip.start_s))):
            account.name(
                "Traces that stop early",
                f"{clip.raters[row]} in {name}, at {stops[row]:.0f} s of {end_s:.0f} s",
            )


def _dimensions(
    traces: list[Trace], name: str, place: str, options: Options, account: Account
) -> list[Dimension]:
    require(traces, f"{name} holds no continuous ratings.")
    source = traces[0].source
    screening.blank(traces, options.missing, options.scale, account)
    traces, settings = decision.named(traces, name, options, account)
    account.met |= {
        ("keep", kept)
        for kept in options.keep
        if any(folded(kept) in map(folded, (t.rater, t.clip, t.dimension)) for t in traces)
    }
    by_name = _by_dimension(_of_raters(traces, options.raters), place, options.dimension)
    require(by_name, f"{source} holds no rating that is left to read. Check data.ignore.")
    if options.dimension:
        if (chosen := vocabulary.find_dimension(options.dimension, by_name)) is None:
            known = unknown("dimension", options.dimension, filter(None, by_name))
            unnamed = f"The ratings name no dimension {options.dimension!r}. Leave out data.dimension."
            raise InputError(f"{source}: {known if any(by_name) else unnamed}")
        by_name = {chosen: by_name[chosen]}
    found = []
    for dimension, own in by_name.items():
        remarks = account.copy()
        by_column = "clip" in patterns.roles_in(settings.get("header"))
        own = list(map(_trimmed, own)) if by_column else own
        corpus = _to_corpus(own, options, remarks)
        note_names(corpus, {trace.clip: trace.clip_end_s for trace in own if trace.clip_end_s}, remarks)
        inferred = account.settings() | settings | {"rate_hz": next(iter(corpus.values())).rate_hz}
        inferred |= {"dimension": dimension} if dimension else {}
        found.append(
            Dimension(
                name=dimension,
                corpus=corpus,
                account=remarks,
                facts=_facts(own, corpus, settings),
                settings=inferred,
            )
        )
    return found


def _by_dimension(traces: list[Trace], place: str, wanted: str | None) -> dict[str, list[Trace]]:
    groups, spelling = defaultdict(list), dict[str, str]()
    usual = {
        name: spelling.setdefault(key(name) or name, name)
        for name in dict.fromkeys(t.dimension for t in traces)
    }
    for trace in traces:
        groups[usual[trace.dimension]].append(trace)
    if (unnamed := groups.pop("", None)) and len(groups) > 1:
        raise InputError(
            f"{unnamed[0].source} names none of the dimensions {some(groups)}. Add it to data.ignore."
        )
    if unnamed:
        groups[next(iter(groups), None) or _implied(unnamed, place, wanted)] += unnamed
    # P1_Valence_log is called valence, if every dimension has such a word of its own.
    short = [vocabulary.dimension_in(name) if len(words(name)) > 1 else name for name in groups]
    names = short if None not in short and len(set(short)) == len(groups) and not wanted else list(groups)
    return dict(sorted(zip(map(str, names), groups.values(), strict=True), key=lambda item: natural(item[0])))


def _implied(traces: list[Trace], place: str, wanted: str | None) -> str:
    """The dimension that all headers, all paths or the folder's name mention, if there is just one."""
    headers, paths = {trace.column for trace in traces}, {f"{place}/{trace.path}" for trace in traces}
    for texts, known in ((headers, vocabulary.DIMENSIONS), (paths, vocabulary.AFFECT)):
        if wanted and all(key(wanted) in (key(text), *words(text)) for text in texts):
            return wanted
        if len(common := known.intersection(*map(words, texts))) == 1:
            return common.pop()
    return ""


def _of_raters(traces: list[Trace], wanted: Sequence[str]) -> list[Trace]:
    raters = {folded(trace.rater): trace.rater for trace in traces} if wanted else {}
    for name in wanted:
        if folded(name) not in raters:
            raise InputError(f"data.raters: {unknown('rater', name, raters.values())}")
    kept = set(map(folded, wanted))
    return [trace for trace in traces if folded(trace.rater) in kept] if kept else traces


def _to_corpus(traces: list[Trace], options: Options, account: Account) -> dict[str, Ratings]:
    source = traces[0].source
    merging.merge_spellings(traces, account)
    traces = merging.joined(traces, account)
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
    names = {"", *(trace.clip for trace in rated), *(trace.rater for trace in rated)}
    rank = {name: number for number, name in enumerate(sorted(names, key=natural))}
    # The raters of a wide table keep the order of its columns.
    rated.sort(key=lambda t: (rank[t.clip], 0 if t.shares_rows and t.rater in t.column else rank[t.rater]))
    corpus = {}
    for clip, clocked in on_one_clock(rated, options, account):
        values = _stretched(clocked.values) if options.stretch else clocked.values
        corpus[clip] = Ratings(
            values,
            raters=clocked.raters,
            rate_hz=clocked.rate_hz,
            start_s=clocked.start_s,
            scale=(0, 1) if options.stretch else scale,
        )
    return corpus


def _facts(traces: list[Trace], corpus: Corpus, settings: dict[str, Any]) -> dict[str, dict[str, str]]:
    """The columns that have one value all through each clip, without those that name a role."""
    rater_columns = np.atleast_1d(settings.get("rater_column", ()))
    facts: dict[str, dict[str, str]] = {}
    columns = dict.fromkeys(column for trace in traces for column in trace.labels)
    for column in (name for name in columns if name not in rater_columns and not vocabulary.role_of(name)):
        cells = dict.fromkeys((trace.clip, trace.labels.get(column, "")) for trace in traces)
        filled = [(clip, text) for clip, text in cells if clip in corpus and not is_missing(text)]
        if len(dict(filled)) == len(filled):
            facts[column] = dict(filled)
    return facts


def _trimmed(trace: Trace) -> Trace:
    """A clip's column ends at its last rating, since the rows below belong to longer clips."""
    end = len(trace.values) - int(np.isnan(trace.values[::-1]).argmin())
    return replace(trace, times=trace.times[:end], values=trace.values[:end])


def _stretched(values: np.ndarray) -> np.ndarray:
    low, high = np.fmin.reduce(values, axis=1, keepdims=True), np.fmax.reduce(values, axis=1, keepdims=True)
    stretched: np.ndarray = np.where(
        high > low, (values - low) / np.where(high > low, high - low, 1), values * 0 + 0.5
    )
    return stretched
