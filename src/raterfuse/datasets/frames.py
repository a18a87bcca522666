"""A data frame, read as its file would be. One that `Clips.to_frame` made needs no inference."""

from dataclasses import replace
from typing import Any

import numpy as np

from raterfuse.formats.account import Account
from raterfuse.formats.containers.frames import frame_table
from raterfuse.formats.options import Options
from raterfuse.formats.reading import Dimension, note_names, read_table
from raterfuse.ratings import Ratings

_COLUMNS = ["clip", "rater", "time", "value"]


def dimensions(frame: Any, given: Options, timeless_hz: float | None) -> list[Dimension]:
    """See `reading.read_table`."""
    account, options = Account(), given
    is_own = bool({"rate_hz", "scale"} & {*frame.attrs}) and list(frame.columns) in (_COLUMNS, _COLUMNS[1:])
    if is_own and given == Options() and (corpus := _restored(frame)):
        note_names(corpus, {}, account)
        return [Dimension(name="", corpus=corpus, account=account)]
    table = frame_table(frame)
    if is_own:  # its times are seconds, and all its raters are raters
        unit = "s" if given.time_unit == "auto" else given.time_unit
        options = replace(given, time_unit=unit, keep=tuple(table.labels("rater")[1]))
        values, (low, high) = table.numbers("value"), frame.attrs.get("scale") or (np.inf, -np.inf)
        if not given.scale and low < high and not ((values < low) | (values > high)).any():
            options = replace(options, scale=(low, high))
    found = read_table(table, options, account, timeless_hz)
    given.require_effect(account)
    return found


def _restored(frame: Any) -> dict[str, Ratings] | None:
    """The corpus that `frame` was made of, or None if it has been changed past that."""
    numeric = all(frame[name].dtype.kind in "if" for name in ("time", "value"))
    if not numeric or not len(frame) or frame.iloc[:, :-1].isna().any(axis=None):
        return None
    corpus = {}
    for name, rows in (
        frame.groupby("clip", sort=False, observed=True) if "clip" in frame else [("clip", frame)]
    ):
        codes, raters = rows["rater"].factorize()
        times, values = (rows[column].to_numpy(float, na_value=np.nan) for column in ("time", "value"))
        stamps, index = np.unique(times, return_inverse=True)
        rate_hz = frame.attrs.get("rate_hz") or (len(stamps) - 1) / (np.ptp(stamps) or 1.0)
        low, high = frame.attrs.get("scale") or (-np.inf, np.inf)
        even = rate_hz and np.allclose((stamps - stamps[0]) * rate_hz, np.arange(len(stamps)), 0, 1e-4)
        whole = len(np.unique(codes * len(stamps) + index)) == len(rows) == len(raters) * len(stamps)
        if not (even and whole) or ((values < low) | (values > high)).any():
            return None
        placed = np.empty((len(raters), len(stamps)))
        placed[codes, index] = values
        corpus[str(name)] = Ratings(
            placed,
            raters=tuple(raters),
            rate_hz=round(rate_hz, 9) if "rate_hz" not in frame.attrs else rate_hz,
            start_s=stamps[0],
            scale=frame.attrs.get("scale"),
        )
    return corpus
