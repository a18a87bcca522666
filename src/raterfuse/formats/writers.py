"""Gold standards and tables as files. Users' names stay text, and stay inside the folder."""

from __future__ import annotations

import csv
import hashlib
import io
import math
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import numpy as np

from raterfuse.errors import require
from raterfuse.formats.containers.cells import FORMULA_STARTS
from raterfuse.ratings import Array, Gold, Sampled, Signal
from raterfuse.storage.atomic import replacing

if TYPE_CHECKING:
    import pandas as pd

EXCEL_ROWS = 2**20

_UNSAFE = re.compile(
    r'[\x00-\x1f\x7f/\\:*?"<>|%]|^[. ~]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).', re.I
)
_NAME_BYTES = 150


def safe_name(name: str) -> str:
    """`name` as a file name that every system takes. Ordinary names stay as they are.

    >>> safe_name("Café 1"), safe_name("../x")
    ('Café 1', '%2E.%2Fx')
    """
    safe = _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", name) or "%"
    try:
        os.fsencode(safe)
    except UnicodeEncodeError:  # a locale without these letters
        safe = quote(safe, safe="% ", errors="replace")
    encoded = safe.encode(errors="replace")
    return safe if len(encoded) <= _NAME_BYTES else encoded[:_NAME_BYTES].decode(errors="ignore") + _tag(name)


def file_names(names: Iterable[str]) -> dict[str, str]:
    """A `safe_name` for each name, distinct even where the file system ignores letter case."""
    safe = {name: safe_name(name) for name in names}
    folded = {name: unicodedata.normalize("NFC", stem).casefold() for name, stem in safe.items()}
    uses = Counter(folded.values())
    return {name: stem if uses[folded[name]] == 1 else stem + _tag(name) for name, stem in safe.items()}


def write_gold(golds: Mapping[str, Gold], folder: Path) -> None:
    """Write ``<clip>.csv`` with ``time,gold``, and ``lower,upper`` where there is a band."""
    texts = {}
    for clip, stem in file_names(golds).items():
        columns = _columns(golds[clip])
        texts[f"{stem}.csv"] = _csv(["time", *columns], _times(golds[clip]), list(columns.values()))
    _write_all(texts, folder)


def write_signals(signals: Mapping[str, Signal], folder: Path) -> None:
    """Write ``<clip>.csv`` with the column ``time``, and one for each channel."""
    texts = {}
    for clip, stem in file_names(signals).items():
        signal = signals[clip]
        texts[f"{stem}.csv"] = _csv(["time", *signal.names], _times(signal), list(signal.values))
    _write_all(texts, folder)


def write_muse(golds: Mapping[str, Gold], folder: Path) -> None:
    """Write ``<clip>.csv`` as MuSe lays out its labels: milliseconds, one segment, and the value."""
    texts = {}
    for clip, stem in file_names(golds).items():
        stamps = [f"{ms:.0f},1" for ms in (golds[clip].times * 1000).tolist()]
        texts[f"{stem}.csv"] = _csv(["timestamp", "segment_id", "value"], stamps, [golds[clip].values])
    _write_all(texts, folder)


def write_workbook(golds: Mapping[str, Gold], path: Path) -> None:
    """Write every clip into one sheet, as a long table."""
    banded = any(gold.lower is not None for gold in golds.values())
    rows = (
        (clip, *row)
        for clip, gold in golds.items()
        for row in np.column_stack([gold.times.round(9), *_columns(gold).values()]).tolist()
    )
    _write_sheet(["clip", "time", "gold", *(["lower", "upper"] if banded else [])], rows, path)


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """Write `frame`, without its index, as CSV or, if `path` ends so, as XLSX."""
    if path.suffix.lower() == ".xlsx":
        cells = frame.astype(object).where(frame.notna(), None)
        _write_sheet(list(map(str, frame.columns)), cells.itertuples(index=False), path)
        return
    guarded = frame.set_axis(range(frame.shape[1]), axis=1)
    for column in guarded.select_dtypes(exclude=["number", "bool"]):
        guarded[column] = guarded[column].map(as_text)
    with replacing(path) as draft:
        guarded.to_csv(draft, index=False, header=[as_text(str(name)) for name in frame], lineterminator="\n")


def as_text(cell: Any) -> Any:
    """A CSV cell that no spreadsheet takes for a formula. The readers here undo the apostrophe."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(FORMULA_STARTS) else cell


def _tag(name: str) -> str:
    return "~" + hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()[:8]


def _columns(gold: Gold) -> dict[str, Array]:
    if gold.lower is None or gold.upper is None:
        return {"gold": gold.values}
    return {"gold": gold.values, "lower": gold.lower, "upper": gold.upper}


def _times(clock: Sampled) -> list[str]:
    power_of_two = 2 ** clock.samples.bit_length()  # so that clips of similar length share the text
    return _stamps(clock.start_s, clock.rate_hz, power_of_two)[: clock.samples]


@lru_cache(maxsize=8)
def _stamps(start_s: float, rate_hz: float, samples: int) -> list[str]:
    """Times as text. Clips share their clock, and formatting numbers is most of the cost of writing."""
    return [f"{time:.12g}" for time in (start_s + np.arange(samples) / rate_hz).round(9).tolist()]


def _csv(header: Sequence[str], stamps: Sequence[str], columns: Sequence[Array]) -> bytes:
    cells = ",%.12g" * len(columns) + "\n"
    body = (cells.join(stamps) + cells) % tuple(np.column_stack(columns).ravel().tolist())
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(map(as_text, header))
    return (text.getvalue() + body.replace("nan", "")).encode(errors="replace")


def _write_all(texts: Mapping[str, bytes], folder: Path) -> None:
    if folder.exists():
        for name, text in texts.items():
            with replacing(folder / name) as draft:
                draft.write_bytes(text)
        return
    with replacing(folder) as draft:  # one rename for all
        draft.mkdir()
        for name, text in texts.items():
            (draft / name).write_bytes(text)


def _write_sheet(header: Sequence[str], rows: Iterable[Sequence[Any]], path: Path) -> None:
    from xlsxwriter import Workbook

    with replacing(path) as draft, Workbook(draft, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(header):
            sheet.write_string(0, column, name)
        for row, cells in enumerate(rows, start=1):
            require(row < EXCEL_ROWS, f"{path.name} would pass Excel's {EXCEL_ROWS} rows; write CSV instead.")
            for column, cell in enumerate(cells):
                if isinstance(cell, bool | np.bool_):
                    sheet.write_boolean(row, column, bool(cell))
                elif isinstance(cell, float | int | np.number):
                    if math.isfinite(cell):
                        sheet.write_number(row, column, cell)
                elif cell is not None:
                    sheet.write_string(row, column, str(cell))
