"""BIDS's continuous recordings: a ``.tsv.gz`` without a header, which a JSON file describes.

The subject is the rater, the task is the clip, and the recording is the dimension.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from raterfuse.errors import InputError, require
from raterfuse.formats.account import Account
from raterfuse.formats.containers import csv_rows, files, nested
from raterfuse.formats.containers.cells import label
from raterfuse.formats.containers.table import Table
from raterfuse.formats.options import MAX_RATE_HZ, Options
from raterfuse.formats.traces import Trace

_LEVELS_UP = 4  # from sub-01/ses-1/beh to the data set's top


def descriptions(path: Path) -> list[Path]:
    """The JSON files of a recording. As BIDS has it, those further up apply too, and the last one wins."""
    if not path.name.lower().endswith(".tsv.gz"):
        return []
    parts = files.bare(path).name.split("_")
    folders = path.absolute().parents[: _LEVELS_UP if parts[0].startswith("sub-") else 1]
    near = (
        file
        for folder in reversed(folders)
        for file in sorted(folder.glob("*.json"), key=lambda f: len(f.name))
    )
    return [file for file in near if file.stem.endswith(parts[-1]) and {*file.stem.split("_")} <= {*parts}]


def description_of(path: Path) -> dict[str, Any]:
    contents = (nested.parse_json(file, files.text_of(file)) for file in descriptions(path))
    described = {
        name: value for content in contents if isinstance(content, dict) for name, value in content.items()
    }
    return described if "SamplingFrequency" in described else {}


def read(path: Path, description: dict[str, Any], options: Options, account: Account) -> list[Trace]:
    try:
        rate_hz, start_s = float(description["SamplingFrequency"]), float(description.get("StartTime", 0))
        names = [label(name) for name in list.copy(description["Columns"])]
    except (KeyError, TypeError, ValueError):
        raise InputError(
            f"{path}: its JSON file needs SamplingFrequency, StartTime and a list of Columns."
        ) from None
    sound = 0 < rate_hz <= MAX_RATE_HZ and abs(start_s) < 86400 and 0 < len(set(names)) == len(names)
    require(sound, f"{path}: its JSON file has an impossible SamplingFrequency, StartTime or Columns.")
    columns, lines = csv_rows.read_body(
        path, files.text_of(path)[:].rstrip(b"\r\n") + b"\n", 0, [pa.string()] * len(names), "\t"
    )
    table = Table(path=path, columns=dict(zip(names, columns, strict=True)), lines=lines, decimal="point")
    if table.cell(names[0], 0) == names[0]:  # a header after all
        table = table.take(np.arange(len(table)) > 0)
    ignored = options.columns_in(table, "ignore", account=account)
    chosen = options.columns_in(table, "value_column", account=account) or [
        n for n in names if n not in ignored
    ]
    entities = {part.partition("-")[0]: part for part in files.bare(path).name.split("_") if "-" in part}
    labels = {role: entities[name] for role, name in (("rater", "sub"), ("clip", "task")) if name in entities}
    if len(names) == 1:
        labels["dimension"] = entities.get("recording", "").partition("-")[2] or names[0]
    times = start_s + np.arange(len(table)) / rate_hz
    return [
        Trace(
            times=times,
            values=table.numbers(name),
            source=str(path),
            labels=labels,
            column=name if len(names) > 1 else "",
            tool="bids",
            sampled=True,
            shares_rows=len(chosen) > 1,
        )
        for name in chosen
    ]
