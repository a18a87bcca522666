"""The interactive viewer of a clip: what it shows, as JSON, and the files that draw it in a browser."""

import base64
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from importlib.util import find_spec
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from raterfuse.colours import INK, colour, dashes
from raterfuse.plotting import GOLD, OTHER_LINES, level_offsets
from raterfuse.ratings import Array, Gold, Ratings, Sampled
from raterfuse.timegrid import onto, thin

MOST_VALUES = 3_000_000  # an hour of 80 raters at 10 Hz; a larger clip is averaged down
_GAP = 2**16 - 1  # values travel as 16-bit steps between their lowest and highest, and this one means NaN


@dataclass(frozen=True)
class ClipView:
    """One clip as the viewer shows it. The gold standard brings its own shift, and marks on raters."""

    name: str
    ratings: Ratings
    _: KW_ONLY
    gold: Gold | None = None
    aligned: Ratings | None = None  # the same raters, without their lags
    inverted: Collection[str] = ()
    idle: Mapping[str, Sequence[tuple[float, float]]] = field(default_factory=dict)  # stretches, if known
    lines: Mapping[str, Sampled] = field(default_factory=dict)  # such as a truth or a prediction, by label
    recording: Path | str | None = None  # a file, or its URL
    label: str = "rating"  # of the vertical axis
    note: str = ""


def assets() -> dict[str, Path]:
    """The files that a page needs, in the order in which to load them. plotly itself is never imported."""
    plotly = Path(find_spec("plotly").origin).parent  # type: ignore[union-attr, arg-type]
    static = Path(__file__).with_name("static")
    ours = {name: static / name for name in ("traces.js", "viewer.js", "viewer.css")}
    return {"plotly.min.js": plotly / "package_data" / "plotly.min.js", **ours}


def on_one_clock(view: ClipView, most_samples: int) -> tuple[Sampled, dict[str, Array]]:
    """The clip's clock, and on it the ratings and whichever it has of "aligned", "band" and "lines".

    Each is (rows, samples). The gold standard is the first of the lines.
    """
    clock, gold = thin(view.ratings, most_samples), view.gold
    layers = {"ratings": clock.values}
    if lines := [*([gold] if gold else []), *view.lines.values()]:
        layers["lines"] = np.array([np.atleast_2d(onto(line, clock))[0] for line in lines])
    if gold and gold.lower is not None and gold.upper is not None:
        band = Sampled(np.array([gold.lower, gold.upper]), rate_hz=gold.rate_hz, start_s=gold.start_s)
        layers["band"] = onto(band, clock)
    if view.aligned is not None and view.aligned is not view.ratings:
        layers["aligned"] = onto(view.aligned, clock)
    return clock, layers


def encode(view: ClipView, most_values: int = MOST_VALUES, most_hz: float = math.inf) -> dict[str, Any]:
    """What ``ClipViewer.show`` takes, ready for JSON. A clip past either limit is averaged down."""
    ratings, gold = view.ratings, view.gold
    most_samples = min(most_values / len(ratings.raters), ratings.duration_s * most_hz)
    clock, layers = on_one_clock(view, max(round(most_samples), 1))
    notes = [view.note, gold.shift_note if gold else ""]
    if clock.samples < ratings.samples:
        notes.append(f"Averaged from {ratings.rate_hz:g} to {clock.rate_hz:.3g} Hz for this page.")
    lines = [{"name": GOLD, "colour": INK, "gold": True}] if gold else []
    lines += [{"name": name, "colour": ink} for name, ink in zip(view.lines, cycle(OTHER_LINES))]
    offsets = level_offsets(clock.values)
    return {
        "name": view.name,
        "label": view.label,
        "note": " ".join(filter(None, notes)),
        "start_s": clock.start_s,
        "rate_hz": clock.rate_hz,
        "samples": clock.samples,
        "scale": ratings.scale,
        "offsets": None if offsets is None else offsets.round(6).tolist(),
        "raters": [
            {"name": name, "colour": colour(name), "dash": dash, **_marks(view, name)}
            for name, dash in zip(ratings.raters, dashes(ratings.raters), strict=True)
        ],
        "lines": lines,
        "layers": {name: _packed(values) for name, values in layers.items()},
        "recording": None if view.recording is None else str(view.recording),
    }


def _marks(view: ClipView, rater: str) -> dict[str, Any]:
    gold = view.gold
    holds = {
        "inverted": rater in view.inverted or (gold and rater in gold.inverted),
        "idle": rater in view.idle,
        "left out": gold and rater in gold.left_out,
    }
    stretches = [[float(start), float(end)] for start, end in view.idle.get(rater, ())]
    return {"marks": [mark for mark, true in holds.items() if true], "idle": stretches}


def _packed(values: Array) -> dict[str, Any]:
    low, high = float(np.fmin.reduce(values, axis=None)), float(np.fmax.reduce(values, axis=None))
    if empty := math.isnan(low):
        low = high = 0.0
    step = (high - low) / (_GAP - 1)
    codes = np.fmin(np.rint((values - low) / (step or 1.0)), _GAP)  # fmin turns NaN into the gap's code
    text = base64.b64encode(codes.astype("<u2").tobytes()).decode()
    return {"low": low, "step": step, "empty": empty, "base64": text}
