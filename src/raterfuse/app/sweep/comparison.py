"""How a repeated run differs from the stored one: in its numbers, and in what went into it."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from raterfuse.messages import plural
from raterfuse.storage.runs import read_metrics


def changed_numbers(stored: Path, repeated: Path) -> Iterator[str]:
    """A line for each metric that differs, and for each table, gold standard or prediction that does."""
    before, after = read_metrics(stored), read_metrics(repeated)
    for name, value in before.items():
        if name not in after:
            yield f"{name}: was {value:.6g}, and is now undefined or not measured"
        elif after[name] != value:
            yield f"{name}: was {value:.6g}, is {after[name]:.6g} ({after[name] - value:+.2g})"
    for name in tables_in(stored):
        if not (repeated / name).exists():
            yield f"{name}: is no longer written"
        elif (stored / name).read_bytes() != (repeated / name).read_bytes():
            yield from (f"{name}: {change}" for change in _table_changes(stored / name, repeated / name))
    for name in sorted(set(tables_in(repeated)) - set(tables_in(stored))):
        if name.startswith("gold/"):
            yield f"{name}: is new"


def tables_in(folder: Path) -> list[str]:
    """The CSV files of a run, by their path within its folder."""
    return sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*.csv"))


def changed_inputs(before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[str]:
    """Whether the data, the code and the libraries are those of the stored run. Both are from run.json."""
    old, new = before["versions"], after["versions"]
    if "source_hash" not in before:  # format 1
        yield "Data: unknown, since version 0.1.0 hashed them in another way."
        yield f"Code: changed; the run was made with raterfuse {old.get('raterfuse')}."
    else:
        parts = {"the ratings or what is known of their clips": "data_hash", "the features": "features_hash"}
        yield _verdict("Data", [part for part, key in parts.items() if before[key] != after[key]])
        parts = {"raterfuse": "source_hash", "your own modules": "own_code_hashes"}
        yield _verdict("Code", [part for part, key in parts.items() if before[key] != after[key]])
    libraries = sorted(old.keys() - {"raterfuse"})
    yield _verdict(
        "Libraries",
        [
            f"{name} {old[name]} to {new.get(name, 'none')}"
            for name in libraries
            if old[name] != new.get(name)
        ],
    )


def _verdict(what: str, changes: list[str]) -> str:
    return f"{what}: changed ({'; '.join(changes)})." if changes else f"{what}: the same."


def _table_changes(stored: Path, repeated: Path) -> Iterator[str]:
    before, after = pd.read_csv(stored), pd.read_csv(repeated)
    if len(before) != len(after):
        yield f"had {plural(len(before), 'row')}, has {len(after)}"
        return
    for name, old in before.items():
        if name not in after:
            yield f"has lost the column {name}"
        elif count := int((old.ne(after[name]) & (old.notna() | after[name].notna())).sum()):
            numeric = old.dtype.kind in "fi" and after[name].dtype.kind in "fi"
            largest = (old - after[name]).abs().max() if numeric else np.nan
            size = f", by up to {largest:.2g}" if largest > 0 else ""
            yield f"{name} differs in {plural(count, 'row')}{size}"
