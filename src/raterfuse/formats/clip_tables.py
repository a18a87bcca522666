"""Tables about the clips: who is in them and in which split, comparisons of excerpts, and segments."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from raterfuse.errors import InputError, require
from raterfuse.formats import vocabulary
from raterfuse.formats.containers import time_headers
from raterfuse.formats.containers.cells import is_missing, key, words
from raterfuse.formats.containers.table import Codes, Table
from raterfuse.formats.options import Options
from raterfuse.formats.traces import grouped
from raterfuse.ratings import Array, Comparisons

Facts = dict[str, dict[str, str]]  # by column, then by clip

SPLIT_COLUMNS = ("split", "partition", "set", "subset")
_PARTS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev", "devel", "development"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_EXCERPTS = ("reference", "nearer", "farther")


def clip_column(table: Table, is_clip: Callable[[str], bool]) -> str | None:
    """The column that names the most clips. One whose header says so comes before one that only may."""

    def merit(name: str) -> tuple[bool, int]:
        return vocabulary.noun(name) in vocabulary.CLIP, sum(map(is_clip, table.labels(name)[1]))

    # Numbered raters in a table of their own would otherwise match numbered clips.
    named = [
        n for n in table.names if not table.is_numeric(n) or vocabulary.noun(n) in vocabulary.CLIP | {""}
    ]
    return max((name for name in named or table.names[:1] if merit(name)[1]), key=merit, default=None)


def read_facts(table: Table, column: str) -> Facts:
    """The filled cells of a table that has a row for each clip, which `column` names."""
    clips = table.texts(column)
    if part := table.find(*SPLIT_COLUMNS):
        for row, text in enumerate(table.texts(part)):
            known = is_missing(text) or key(text) in _PARTS
            require(known, f"{table.place(row)}: the split is {text!r}; write train, validation or test.")
    facts: Facts = {}
    for name in (name for name in table.names if name != column):
        filled = facts[name] = {}
        for row, (clip, text) in enumerate(zip(clips, table.texts(name), strict=True)):
            if not is_missing(text) and filled.setdefault(clip, text) != text:
                vital = name == part or vocabulary.noun(name) in vocabulary.RATED | {"participant"}
                require(not vital, f"{table.place(row)}: clip {clip!r} is listed twice. Keep one row.")
                del facts[name]  # it is about something else, such as a rater
                break
    return facts


def split_in(facts: Facts) -> dict[str, str]:
    """Each clip's part, if a column declares one."""
    for name, parts in facts.items():
        if key(name) in SPLIT_COLUMNS and all(key(part) in _PARTS for part in parts.values()):
            return {clip: _PARTS[key(part)] for clip, part in parts.items()}
    return {}


def self_report_column(table: Table, given: str | None) -> str | None:
    if given:
        return table.need(given)
    named = (name for name in table.names if {"self", "selfreport"} & {*words(name)})
    return next(filter(table.is_numeric, named), None)


def read_comparisons(table: Table) -> dict[str, Comparisons]:
    """A row for each answer: the clip, the starts of three excerpts, and their ends or their one length."""
    codes, clips = _clips(table)
    starts = np.array([table.times(table.need(f"{name}_s", f"{name}_start_s"))[0] for name in _EXCERPTS])
    if table.find("reference_end_s"):
        lengths = np.array([table.times(table.need(f"{name}_end_s"))[0] for name in _EXCERPTS]) - starts
    else:
        lengths = np.broadcast_to(table.times(table.need("excerpt_s"))[0], starts.shape)
    if (bad := ~((starts >= 0) & (lengths > 0)).all(axis=0)).any():
        raise InputError(
            f"{table.place(int(bad.argmax()))}: each of the three excerpts needs a start from 0 on, "
            "and a later end or a positive excerpt_s. Fill them in."
        )
    rater = next((name for name in table.names if vocabulary.noun(name) in vocabulary.RATER), None)
    found, raters = {}, np.array(table.texts(rater)) if rater else None
    for first, rows in grouped([codes], len(table)):
        (reference, nearer, farther), own = starts[:, rows], lengths[:, rows]
        found[clips[codes[first]]] = Comparisons(
            reference_s=reference,
            nearer_s=nearer,
            farther_s=farther,
            excerpt_s=own if np.ptp(own) > 1e-9 else float(own[0, 0]),
            raters=() if raters is None else tuple(raters[rows].tolist()),
        )
    return found


def read_segments(path: Path) -> dict[str, Array]:
    """Each clip's segments as rows of start and end, in seconds. Without a column of clips the key is ""."""
    table = Options().tables(path)[0]
    edges = []
    for kind, names in (("start", time_headers.START), ("end", vocabulary.UNTIL - {"duration"})):
        column = table.need(next((name for name in table.names if names & {*words(name)}), kind))
        times, stated = table.times(column)
        edges.append(times if stated else times * (time_headers.time_unit(column) or 1.0))
    starts, ends = edges
    if (bad := ~((starts >= 0) & (ends > starts))).any():
        raise InputError(
            f"{table.place(int(bad.argmax()))}: a segment needs a start from 0 on, and a later end."
        )
    codes, clips = _clips(table)
    segments = np.column_stack(edges)
    return {clips[codes[first]]: segments[rows] for first, rows in grouped([codes], len(table))}


def _clips(table: Table) -> tuple[Codes, list[str]]:
    named = [name for name in table.names if vocabulary.noun(name) in vocabulary.CLIP]
    column = table.find("clip", *sorted(named, key=lambda name: vocabulary.noun(name) in vocabulary.OCCASION))
    return table.labels(column) if column else (np.zeros(len(table), np.int8), [""])
