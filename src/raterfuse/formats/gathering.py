"""Files to traces, each by the reader that its content calls for."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from raterfuse.errors import InputError
from raterfuse.formats import vocabulary
from raterfuse.formats.account import Account
from raterfuse.formats.containers.cells import folded, key, label
from raterfuse.formats.containers.files import NESTED_SUFFIXES, bare, suffix_of
from raterfuse.formats.containers.table import NoRows, Table
from raterfuse.formats.containers.time_headers import time_rank
from raterfuse.formats.layout import orientation, plain
from raterfuse.formats.options import Options
from raterfuse.formats.tools import bids, boris, carma, nova, observer, pagan
from raterfuse.formats.traces import Trace
from raterfuse.messages import with_progress

_TOOLS = {"pagan": pagan, "carma": carma, "darma": carma, "observer": observer, "boris": boris, "nova": nova}
_DATE = re.compile(r"[_ .-]+20\d\d[-_.]?(\d\d|[A-Z][a-z]{2})[-_.]?\d\d([T_ .-]?\d[\dh.:_-]*)?(?![^\W_])")


def from_files(files: Sequence[Path], root: Path, options: Options, account: Account) -> list[Trace]:
    """The traces in `files`, which lie below the folder `root`."""
    traces, passed = [], []
    has_tables = any(suffix_of(path) not in NESTED_SUFFIXES for path in files)
    for path in with_progress(files, "Reading"):
        origin = tuple(map(label, bare(path.relative_to(root)).parts))
        try:
            traces += _from_file(path, origin, len(files) == 1, options, account)
        except InputError as error:
            # Beside tables, a JSON or MATLAB file may well be about something else.
            if not (isinstance(error, NoRows) or (has_tables and suffix_of(path) in NESTED_SUFFIXES)):
                raise
            passed.append(error)
            account.name("Set aside, files that gave no ratings", path.name)
    if passed and not traces:
        raise passed[0]
    _place_titles(traces)
    paths = {origin: "/".join(origin) for origin in {trace.origin for trace in traces}}
    undated = {origin: _DATE.sub("", path) for origin, path in paths.items()}
    paths = undated if len(set(undated.values()) - {""}) == len(paths) > 1 else paths
    for trace in traces:
        trace.path = paths[trace.origin]
    return traces


def from_table(table: Table, options: Options, account: Account) -> list[Trace]:
    options.columns_in(table, "ignore", "keep", account=account)
    if options.format == "auto":
        tool = next((tool for tool in _TOOLS.values() if tool.recognizes(table)), None)
    else:
        tool = _TOOLS.get(options.format)
    if tool is None:
        return plain.read(table, options, account)
    options.columns_in(table, "clip_column", "rater_column", "value_column", account=account)
    account.settle("time_column", None)
    account.settle("time_unit", None)
    traces: list[Trace] = tool.read(table, options, account)
    return traces


def _from_file(
    path: Path, origin: tuple[str, ...], alone: bool, options: Options, account: Account
) -> list[Trace]:
    if path.suffix.lower() == nova.SUFFIX:
        parts = [(origin, nova.read_annotation(path, options, account))]
    elif description := bids.description_of(path):
        parts = [(origin, bids.read(path, description, options, account))]
    else:
        tables = _of_ratings(options.tables(path, mend=pagan.with_titles_quoted), options, account)
        places = [(label(table.sheet),) if table.sheet else table.inside for table in tables]
        # A name that the whole file shares says nothing, unless it is a dimension's.
        wanted = vocabulary.AFFECT | {key(options.dimension or "")}
        shared = (
            {part for part in set(places[0]).intersection(*places) if key(part) not in wanted}
            if places
            else ()
        )
        own = () if alone and len(tables) > 1 and tables[0].sheet else origin
        parts = [
            (
                (*own, *(part.replace("/", "_") for part in place if part not in shared)),
                from_table(table, options, account),
            )
            for place, table in zip(places, tables, strict=True)
        ]
    for name, found in parts:
        for trace in found:
            trace.origin = name
    return [trace for _, found in parts for trace in found]


def _of_ratings(tables: list[Table], options: Options, account: Account) -> list[Table]:
    """Of a file's sheets or arrays, those that may hold ratings."""
    account.note(*(note for table in tables for note in table.notes))
    if tables[0].sheet:
        account.met.add(("sheet", options.sheet))
    for name in options.ignore:
        left = [t for t in tables if folded(name) not in map(folded, (t.sheet or "", *t.inside))]
        account.met |= {("ignore", name)} if len(left) < len(tables) else set()
        tables = left
    if len(tables) < 2:
        return tables
    timed = [t for t in tables if any(map(time_rank, t.names)) or t.find(options.time_column or "")]
    kept = timed or [table for table in tables if table.unit != "record"] or tables
    aside = (table.sheet or "/".join(table.inside) for table in set(tables) - set(kept))
    account.name("Set aside, sheets or arrays with no times", *sorted(aside))
    return kept if kept[0].sheet else orientation.of_ratings(kept, account)


def _place_titles(traces: Sequence[Trace]) -> None:
    """A tool's title for an observation is its clip if several files have it, and else a part of the path."""
    titled = [trace for trace in traces if trace.title]
    files = Counter(title for title, _ in {(trace.title, trace.source) for trace in titled})
    if len(files) < files.total() and not any("clip" in trace.labels for trace in titled):
        for trace in titled:
            trace.labels = trace.labels | {"clip": trace.title}
    elif not all(key(trace.title) in key("".join(trace.origin)) for trace in titled):
        for trace in titled:
            trace.origin += (trace.title.replace("/", "_"),)
