"""A data frame that `Clips.to_frame` made, which needs no inference."""

from typing import Any

import numpy as np

from raterfuse.ratings import Ratings

_COLUMNS = ["clip", "rater", "time", "value"]


def is_own(frame: Any) -> bool:
    return bool({"rate_hz", "scale"} & {*frame.attrs}) and list(frame.columns) in (_COLUMNS, _COLUMNS[1:])


def restored(frame: Any) -> dict[str, Ratings] | None:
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
