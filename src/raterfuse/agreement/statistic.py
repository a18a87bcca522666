"""The form that every agreement statistic takes: sums over time, then a formula.

In this form a resample of blocks of time is a weighted sum, and many shifted copies of a panel are
one batch, so that intervals and chance levels need no code of their own for each statistic.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from raterfuse.errors import InputError, require
from raterfuse.ratings import Array, Corpus, Ratings, as_corpus, as_numbers, row_names

Panel: TypeAlias = Ratings | Corpus | ArrayLike
Sums: TypeAlias = tuple[Any, ...]

WHOLE = slice(None)
ROUNDING = 1e-12  # a variance this small, against the sum of squares that it came from, is none
_BATCH = 2**17  # values that are worked on at once: what fits the processor's cache
_JOINED_CELLS = 20_000_000
_FEW_RATERS, _MANY_VALUES = 6, 10_000


class Statistic(ABC):
    """One or more related statistics of one panel. Samples that fewer than two raters have are left out."""

    names: tuple[str, ...]
    traces: NDArray[Any]  # (raters, samples): what `sums` adds up, and 0 where not rated

    def __init__(self, values: Array) -> None:
        self.rated = np.isfinite(values)
        self.complete = len(values) > 1 and bool(self.rated.all())
        self.rows = np.arange(len(values))  # those that are kept
        self.columns = np.ones(values.shape[1], dtype=bool)
        if not self.complete:
            refuse_infinite(values)
            shared = self.columns = self.rated.sum(axis=0) > 1
            self.rows = np.flatnonzero((self.rated & shared).any(axis=1))
            if not shared.all() or len(self.rows) < len(values):
                values = values[self.rows].compress(shared, axis=1)
                self.rated = ~np.isnan(values)
                self.complete = bool(self.rated.all())
        self.traces = self.prepare(values) if values.size else values

    def prepare(self, values: Array) -> NDArray[Any]:
        # Subtracting one rating keeps the digits of ratings near 1e9, and makes a flat panel exactly 0.
        return self.filled(values - np.fmax.reduce(values[:, 0]))

    @abstractmethod
    def sums(self, traces: NDArray[Any], span: slice) -> Sums:
        """Sums over time of `traces`, which stand for the samples `span` and may have leading axes."""

    @abstractmethod
    def finish(self, *sums: Any) -> tuple[Any, ...]:
        """A value for each of `names`, from sums that may have leading axes."""

    def of(self, sums: Sums) -> Array:
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.array(self.finish(*sums))

    def values(self) -> Array:
        if not self.traces.size:
            return np.full(len(self.names), np.nan)
        return self.of(self.sums(self.traces, WHOLE))

    def filled(self, values: Array) -> Array:
        return values if self.complete else np.where(self.rated, values, 0.0)

    def per_sample(self, span: slice) -> Array:
        """How many raters each sample has."""
        rated = self.rated[:, span]
        return np.full(rated.shape[1], float(len(rated))) if self.complete else rated.sum(axis=0, dtype=float)

    def shared(self, traces: Array, span: slice) -> Array:
        """At ``[i, j]``, the sum of row i over the samples that rater j has. It may need broadcasting."""
        if self.complete:
            return row_sums(traces)[..., None]
        patterns, of_rater = self._patterns
        return np.tensordot(traces, patterns[span], 1)[..., of_rater]

    @cached_property
    def _patterns(self) -> tuple[Array, list[int]]:
        """The distinct rows of `rated`, as columns, and each rater's. Most raters have the same."""
        distinct: dict[bytes, int] = {}
        of_rater = [distinct.setdefault(row.tobytes(), len(distinct)) for row in self.rated]
        return np.array([np.frombuffer(row, dtype=bool) for row in distinct], dtype=np.float64).T, of_rater

    def overlap(self, span: slice) -> Array:
        """How many samples every two raters share."""
        rated = self.rated[:, span]
        if self.complete:
            return np.full((len(rated),) * 2, float(rated.shape[1]))
        return self.shared(rated.astype(np.float64), span)


def values_of(panel: Panel) -> Array:
    """What a caller gave, as a (raters, samples) array. The clips of a corpus are put end to end."""
    if isinstance(panel, Mapping):
        return join([(clip.raters, clip.values) for clip in as_corpus(panel).values()])[1]
    if isinstance(panel, Ratings):
        return panel.values
    row_names(panel)  # refuses a data frame that is the wrong way round
    values = as_numbers(panel, "Ratings")
    if values.ndim != 2:
        raise InputError(f"Ratings must have the shape (raters, samples), not {values.shape}.")
    return values


def join(clips: Sequence[tuple[Sequence[str], Array]]) -> tuple[tuple[str, ...], Array]:
    """Clips, each as its raters and their values, end to end with a row for each rater."""
    rows = {name: row for row, name in enumerate(dict.fromkeys(name for names, _ in clips for name in names))}
    edges = np.cumsum([0, *(values.shape[1] for _, values in clips)])
    require(
        len(rows) * edges[-1] <= max(_JOINED_CELLS, 4 * sum(values.size for _, values in clips)),
        f"{len(rows)} raters who each saw few of the {len(clips)} clips are too many to join into one table. "
        "Analyse the clips apart, or a part of them at a time.",
    )
    joined = np.full((len(rows), edges[-1]), np.nan)
    for (names, values), start, end in zip(clips, edges, edges[1:], strict=False):
        joined[[rows[name] for name in names], start:end] = values
    return tuple(rows), joined


def refuse_infinite(values: Array) -> None:
    require(not np.isinf(values).any(), "Ratings hold an infinite value; use NaN for a missing one.")


def mean_over_pairs(matrix: Array, overlap: Array) -> Array:
    """The mean over pairs of raters, each weighted by the samples that it shares."""
    weighted = matrix * overlap
    total, weight = (part.sum(axis=(-2, -1)) - part.trace(0, -2, -1) for part in (weighted, overlap))
    return total / weight


def row_sums(traces: Array) -> Array:
    return np.einsum("...t->...", traces)  # twice as fast as `sum`, which adds in pairs


def products(traces: Array) -> Array:
    """The dot product of every two rows."""
    raters = traces.shape[-2]
    if raters > _FEW_RATERS or traces.size < _MANY_VALUES:
        return traces @ traces.mT
    # On a few long rows, the matrix product spends most of its time on packing them.
    result = np.empty((*traces.shape[:-1], raters))
    for row in range(raters):
        dots = (traces[..., row:, :] @ traces[..., row, :, None])[..., 0]
        result[..., row, row:] = result[..., row:, row] = dots
    return result


def batches(count: int, size: int) -> list[slice]:
    """`count` items of `size` values each, in groups that are small enough to work on at once."""
    step = max(1, _BATCH // size)
    return [slice(start, start + step) for start in range(0, count, step)]
