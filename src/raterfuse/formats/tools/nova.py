"""NOVA's continuous annotations: ``x.annotation`` describes the scores in ``x.annotation~``.

Its CSV export has a start, a score and a confidence on each line, and no header.
"""

from pathlib import Path

import numpy as np

from raterfuse.errors import InputError, require
from raterfuse.formats import time_column
from raterfuse.formats.account import Account
from raterfuse.formats.applying.layout import question
from raterfuse.formats.containers.cells import label
from raterfuse.formats.containers.files import read_table
from raterfuse.formats.containers.table import Table
from raterfuse.formats.options import MAX_RATE_HZ, Options
from raterfuse.formats.traces import Trace, in_order

SUFFIX = ".annotation"

_MAX_XML_BYTES = 2**20


def scores_of(path: Path) -> Path:
    return path.with_name(path.name + "~")


def recognizes(table: Table) -> bool:
    if table.separator != ";" or len(table.unnamed) != 3 or len(table.names) != 3 or len(table) < 3:
        return False
    starts, _, confidence = (table.first_numbers(name, None) for name in table.names)
    steps = np.diff(starts)
    if (
        starts[0] != 0
        or not np.ptp(steps) < 0.2 * steps[0]
        or not ((confidence >= 0) & (confidence <= 1)).all()
    ):
        return False
    if np.ptp(confidence):
        choices = [("NOVA's score and confidence", {"format": "nova"}), ("two raters", {"format": "wide"})]
        raise question(f"{table.source} has times and two columns, with no header.", choices)
    return True


def read(table: Table, options: Options, account: Account) -> list[Trace]:
    require(len(table.names) == 3, f"{table.source} is not NOVA's export of start, score and confidence.")
    start, score, _ = table.names
    time_column.require_plausible(table, start, starts := table.numbers(start))
    account.note("Read as NOVA's export; the third column is the confidence, and is set aside.")
    times, values = in_order(table, slice(None), starts, table.numbers(score), account)
    return [Trace(times=times, values=values, source=table.source, tool="nova")]


def read_annotation(path: Path, options: Options, account: Account) -> list[Trace]:
    from xml.etree import ElementTree

    from bs4 import UnicodeDammit

    again = "Save the annotation again in NOVA."
    require(path.stat().st_size <= _MAX_XML_BYTES, f"{path} is too large to be NOVA's description. {again}")
    try:
        text = UnicodeDammit(path.read_bytes(), user_encodings=[options.encoding or "utf-8", "windows-1252"])
        root = ElementTree.fromstring(text.unicode_markup or "")  # NOVA does not declare its code page
        info, meta, scheme = (
            {} if (node := root.find(tag)) is None else node.attrib for tag in ("info", "meta", "scheme")
        )
        if scheme["type"].upper() != "CONTINUOUS":
            account.name("Set aside, annotations that are not continuous", path.name)
            return []
        rate_hz, low, high = (float(scheme[name].replace(",", ".")) for name in ("sr", "min", "max"))
        size = int(info.get("size", 0))
    except (ElementTree.ParseError, KeyError, ValueError) as error:
        raise InputError(f"{path} is cut off, or lacks a part of NOVA's scheme ({error}). {again}") from None
    require(0 < rate_hz <= MAX_RATE_HZ and low < high, f"{path} has an impossible rate or scale. {again}")

    data = scores_of(path)
    require(data.is_file(), f"{data} is missing. Copy it together with {path.name}; it holds the scores.")
    if info.get("ftype", "").upper() == "BINARY":
        scores = np.fromfile(data, "<f4")[::2].astype(float)
    else:
        table = read_table(data, decimal=options.decimal)
        scores = table.numbers(table.names[0])
    require(
        len(scores) >= max(size, 1), f"{data} is cut off after {len(scores)} of its {size} scores. {again}"
    )
    names = {"rater": meta.get("annotator"), "dimension": scheme.get("name")}
    return [
        Trace(
            times=np.arange(len(scores)) / rate_hz,
            values=np.where(np.isinf(scores), np.nan, scores),
            source=str(path),
            labels={role: label(text) for role, text in names.items() if text},
            tool="nova",
            scale=(low, high),
        )
    ]
