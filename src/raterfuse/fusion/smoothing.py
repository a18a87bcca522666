"""Two smoothers. They are NumPy alone: importing scipy.signal takes longer than fusing a small file."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from raterfuse.ratings import Array
from raterfuse.timegrid import bridge

_CUBIC = 4  # coefficients


def savgol(trace: Array, window: int) -> Array:
    """A cubic Savitzky-Golay filter over an odd `window`, or as much of it as fits. Gaps stay gaps.

    >>> savgol(np.array([0.0, 0.0, 35.0, 0.0, 0.0]), 5).round()
    array([-3., 12., 17., 12., -3.])
    """
    window = min(window, len(trace) - 1 + len(trace) % 2)
    if window <= _CUBIC:
        return trace
    smooth = savgol_pieces(bridge(trace), np.array([0]), np.array([len(trace)]), window)
    return np.where(np.isnan(trace), np.nan, smooth)


def savgol_pieces(trace: Array, starts: NDArray[np.intp], stops: NDArray[np.intp], window: int) -> Array:
    """Filter each ``trace[start:stop]`` by itself, with SciPy's default edges. The rest is undefined."""
    basis, half = _cubics(window), window // 2
    smooth = np.convolve(trace, basis @ basis[half])[half : half + len(trace)]
    long = stops - starts >= window
    for first, edge in ((starts[long], slice(half)), (stops[long] - window, slice(half + 1, None))):
        span = first[:, None] + np.arange(window)
        smooth[span[:, edge]] = trace[span] @ basis @ basis[edge].T
    for start, stop in zip(starts[~long], stops[~long], strict=True):
        smooth[start:stop] = trace[start:stop]
    return smooth


def box(trace: Array, width: float) -> Array:
    """The mean of what is known within a centred window, `width` samples long. Gaps stay gaps.

    An even or fractional window takes a part of its outermost samples, so that it shifts nothing.

    >>> box(np.array([0.0, 0.0, 4.0, 0.0, 0.0]), 2)
    array([0., 1., 2., 1., 0.])
    """
    known = ~np.isnan(trace)
    if width <= 1 or not known.any():
        return trace
    level = trace[known][0]  # taken out, so that a flat trace stays exactly flat
    edges, middles = np.arange(len(trace) + 1), np.arange(len(trace)) + 0.5

    def within(values: Array) -> Array:
        running = np.append(0.0, np.cumsum(values))
        return np.interp(middles + width / 2, edges, running) - np.interp(middles - width / 2, edges, running)

    total, count = within(np.where(known, trace - level, 0.0)), within(known.astype(np.float64))
    return level + total / np.where(known, count, np.nan)


@cache
def _cubics(window: int) -> Array:
    """An orthonormal basis of the cubic polynomials on `window` samples."""
    return np.linalg.qr(np.vander(np.linspace(-1, 1, window), _CUBIC))[0]
