"""NOVA's continuous annotations: ``x.annotation`` describes the scores in ``x.annotation~``."""

from pathlib import Path

import numpy as np

from raterfuse.errors import InputError, require
from raterfuse.formats.account import Account
from raterfuse.formats.containers.cells import label
from raterfuse.formats.containers.files import read_table
from raterfuse.formats.options import MAX_RATE_HZ, Options
from raterfuse.formats.traces import Trace

SUFFIX = ".annotation"

_MAX_XML_BYTES = 2**20


def scores_of(path: Path) -> Path:
    return path.with_name(path.name + "~")


def read(path: Path, options: Options, account: Account) -> list[Trace]:
    from xml.etree import ElementTree

    again = "Save the annotation again in NOVA."
    require(path.stat().st_size <= _MAX_XML_BYTES, f"{path} is too large to be NOVA's description. {again}")
    try:
        root = ElementTree.parse(path).getroot()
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
    return [
        Trace(
            times=np.arange(len(scores)) / rate_hz,
            values=np.where(np.isinf(scores), np.nan, scores),
            source=str(path),
            rater=label(meta.get("annotator")),
            dimension=label(scheme.get("name")),
            scale=(low, high),
        )
    ]
