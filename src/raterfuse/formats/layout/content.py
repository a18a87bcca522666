"""What the values say: raters of one clip agree and end together, and neighbours in time are alike."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from raterfuse.formats.containers.table import Array, Codes
from raterfuse.formats.traces import Trace

_MOMENTS = 300  # at which two traces are compared
_PAIRS = 60


class Resemblance(NamedTuple):
    r: float  # the mean correlation
    z: float  # in standard errors, allowing for how slowly ratings move

    @property
    def holds(self) -> bool:
        return self.r > 0.2 and self.z > 2.5


def agreement(pairs: Iterable[tuple[Array, Array]]) -> Resemblance:
    """Of pairs of series on common moments. A flat series says nothing, and nor does an exact copy."""
    found = []
    for a, b in pairs:
        both = ~np.isnan(a + b)
        if both.sum() < 6 or not (np.ptp(a := a[both]) and np.ptp(b := b[both])) or np.array_equal(a, b):
            continue
        a, b = ((x := (v - v.mean()) / np.ptp(v)) / np.linalg.norm(x) for v in (a, b))
        memory = max(0.0, a[1:] @ a[:-1] * (b[1:] @ b[:-1]))
        found.append((a @ b, len(a) * (1 - memory) / (1 + memory)))  # Bartlett's count of independent samples
    if not found:
        return Resemblance(0.0, 0.0)
    r, samples = np.array(found).T
    weights = np.maximum(samples - 2, 0.5)
    return Resemblance(
        float(r.mean()), float(np.arctanh(r.clip(-0.99, 0.99)) @ weights / weights.sum() ** 0.5)
    )


def together(traces: Sequence[Trace]) -> Array:
    """The traces' values at common moments, a row for each, with NaN outside a trace's own time."""
    times = max((trace.times for trace in traces), key=len)
    moments = times[:: len(times) // _MOMENTS + 1]
    rows = []
    for trace in traces:
        held = trace.values[np.maximum(np.searchsorted(trace.times, moments + 1e-9) - 1, 0)]
        rows.append(np.where((moments >= trace.times[0]) & (moments <= trace.times[-1]), held, np.nan))
    return np.array(rows)


class Comparison(NamedTuple):
    """Of traces that differ in one respect alone."""

    agreement: Resemblance
    uneven: float  # the mean share by which one of two ends before the other


def compare(traces: Sequence[Trace], ends: Array, same: Codes, other: Codes) -> Comparison:
    """Compare the traces that have the `same` code and differ in the `other`."""
    order = np.lexsort((np.random.default_rng(0).random(len(same)), same))
    first, second = (np.concatenate([order[:-step] for step in (1, 2)]), np.append(order[1:], order[2:]))
    paired = (same[first] == same[second]) & (other[first] != other[second])
    first, second = first[paired], second[paired]
    if not len(first):
        return Comparison(Resemblance(0.0, 0.0), 0.0)
    uneven = np.abs(ends[first] - ends[second]) / np.maximum(ends[first], ends[second]).clip(1e-9)
    some = list(zip(first, second, strict=True))[:: len(first) // _PAIRS + 1]
    pairs = (together([traces[a], traces[b]]) for a, b in some)
    return Comparison(agreement((a, b) for a, b in pairs), float(uneven.mean()))


def roughness(matrix: Array) -> float:
    """How much neighbouring rows differ, against distant ones. It is near 1 if their order means nothing."""
    near, far = (np.abs(matrix[step:] - matrix[:-step]) for step in (1, max(1, len(matrix) // 3)))
    near, far = near[~np.isnan(near)], far[~np.isnan(far)]
    return float(near.mean() / far.mean()) if near.size and far.any() else 1.0
