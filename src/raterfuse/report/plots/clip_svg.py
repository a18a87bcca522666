"""A clip's raters and gold standard as SVG. Importing matplotlib would cost more than fusing a small file."""

import math
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from jinja2 import Template

from raterfuse.formats.writers import file_names
from raterfuse.messages import with_progress
from raterfuse.ratings import Array, Corpus, Gold, Ratings, Sampled
from raterfuse.report.page.style import COLOURS
from raterfuse.timegrid import thin

_WIDTH, _HEIGHT = 880, 260  # of the area inside the axes, in pixels
_FINE = 4  # paths have whole coordinates, in these parts of a pixel
_NAMED = 8  # a larger panel is drawn in grey
_NOT_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


def write_plots(corpus: Corpus, golds: Mapping[str, Gold], method: str, folder: Path) -> None:
    """Write ``<clip>.svg`` for each gold standard."""
    template = Template(
        Path(__file__).with_suffix(".svg").read_text(encoding="utf-8"), autoescape=True, trim_blocks=True
    )
    folder.mkdir(parents=True, exist_ok=True)
    for name, stem in with_progress(list(file_names(golds).items()), "Plotting"):
        text = template.render(
            _drawing(corpus[name], golds[name]), title=_NOT_XML.sub("", name), method=method, colours=COLOURS
        )
        (folder / f"{stem}.svg").write_text(text, encoding="utf-8", errors="replace")


def _drawing(clip: Ratings, gold: Gold) -> dict[str, object]:
    band = [] if gold.lower is None or gold.upper is None else [gold.lower, gold.upper]
    lines = thin(Sampled(np.vstack([clip.values, gold.values, *band]), rate_hz=clip.rate_hz), _WIDTH)
    low, high = clip.scale or np.nan_to_num(
        [end.reduce(lines.values, axis=None) for end in (np.fmin, np.fmax)]
    )
    margin = 0.04 * (high - low) or max(1.0, abs(high))
    low, high = low - margin, high + margin
    x = np.rint((np.arange(lines.samples) + 0.5) / lines.samples * _WIDTH * _FINE).astype(int)
    y = np.rint((high - lines.values) / (high - low) * _HEIGHT * _FINE)
    raters, end_s = len(clip.raters), clip.start_s + clip.duration_s
    return {
        "width": _WIDTH,
        "height": _HEIGHT,
        "fine": _FINE,
        "named": raters <= _NAMED,
        "raters": [
            (_NOT_XML.sub("", name), _line(x, row)) for name, row in zip(clip.raters, y, strict=False)
        ],
        "gold": _line(x, y[raters]),
        "band": _area(x, y[-2], y[-1]) if band else "",
        "x_ticks": [
            (f"{t:g}", round((t - clip.start_s) / clip.duration_s * _WIDTH, 1))
            for t in _ticks(clip.start_s, end_s, 12)
        ],
        "y_ticks": [(f"{v:g}", round((high - v) / (high - low) * _HEIGHT, 1)) for v in _ticks(low, high, 7)],
    }


def _runs(y: Array) -> list[slice]:
    edges = np.flatnonzero(np.diff(np.isnan(y), prepend=True, append=True)).tolist()
    return list(map(slice, edges[::2], edges[1::2]))


def _points(x: np.ndarray, y: Array) -> str:
    return " %d %d" * len(x) % tuple(np.column_stack([x, y.astype(int)]).ravel().tolist())


def _line(x: np.ndarray, y: Array) -> str:
    return "".join(f"M{_points(x[run], y[run])}h0" for run in _runs(y))  # h0 makes a lone sample a dot


def _area(x: np.ndarray, lower: Array, upper: Array) -> str:
    runs = _runs(lower + upper)
    return "".join(
        f"M{_points(x[run], upper[run])}{_points(x[run][::-1], lower[run][::-1])}Z" for run in runs
    )


def _ticks(low: float, high: float, most: int) -> list[float]:
    """
    >>> _ticks(0.8, 5.2, 7)
    [1.0, 2.0, 3.0, 4.0, 5.0]
    """
    power = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if (high - low) / (power * factor) <= most)
    return [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]
