"""Segments and their classes as files: one table, a CSV a clip for ELAN, and BIDS events."""

from __future__ import annotations

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from raterfuse.formats.writers import file_names, write_table

if TYPE_CHECKING:
    import pandas as pd

_BIDS_COLUMNS = {
    "trial_type": "The class of the segment. Classes are numbered from the lowest mean rating.",
    "stability": "The share of random halves of the raters in which the segment kept its class.",
    "mean": "The mean of the gold standard, on the rating scale.",
    "sd": "Its standard deviation.",
    "min": "Its lowest value.",
    "max": "Its highest value.",
    "change": "The rise of a straight line through it, from the segment's start to its end.",
}
_LABEL_LETTERS = 100


def write_segments(table: pd.DataFrame, dimension: str, folder: Path) -> None:
    """Write ``segments.csv``, ``elan/<clip>.csv`` and ``bids/task-<clip>_events.tsv`` with its JSON."""
    table = table.round(9)
    write_table(table, folder / "segments.csv")
    clips = list(dict.fromkeys(table["clip"]))
    stems, labels = file_names(clips), _bids_labels(clips)
    named = table.assign(
        tier=dimension or "rating",
        annotation="class" + table["class"].astype(str),
        duration=(table["end"] - table["start"]).round(9),
    )
    # ELAN takes a number with a decimal point for seconds, and one without for milliseconds.
    elan = named[["tier", "start", "end", "annotation"]].astype({"start": float, "end": float})
    bids = named.rename(columns={"start": "onset", "annotation": "trial_type"})
    bids = bids[["onset", "duration", *_BIDS_COLUMNS]]
    described = json.dumps({name: {"Description": text} for name, text in _BIDS_COLUMNS.items()}, indent=1)
    (folder / "bids").mkdir(exist_ok=True)
    for clip, rows in table.groupby("clip", sort=False).indices.items():
        write_table(elan.iloc[rows], folder / "elan" / f"{stems[clip]}.csv")
        events = folder / "bids" / f"task-{labels[clip]}_events.tsv"
        bids.iloc[rows].to_csv(events, sep="\t", na_rep="n/a", index=False, lineterminator="\n")
        events.with_suffix(".json").write_text(described, encoding="utf-8")


def _bids_labels(clips: Collection[str]) -> dict[str, str]:
    """A BIDS label has only letters and digits. Where that makes two alike, each gets the clip's number.

    >>> _bids_labels(["Café 1", "a_b", "A-B"])
    {'Café 1': 'Cafe1', 'a_b': 'abclip2', 'A-B': 'ABclip3'}
    """
    plain = [
        re.sub("[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", clip))[:_LABEL_LETTERS] for clip in clips
    ]
    uses = Counter(label.lower() for label in plain)
    labels = [
        text if text and uses[text.lower()] == 1 else f"{text}clip{i}" for i, text in enumerate(plain, 1)
    ]
    if len({label.lower() for label in labels}) < len(labels):
        labels = [f"{text}clip{i}" for i, text in enumerate(plain, 1)]
    return dict(zip(clips, labels, strict=True))
