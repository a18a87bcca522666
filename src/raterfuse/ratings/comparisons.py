"""Answers to "which of two excerpts is nearer to a third?"."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from raterfuse.errors import require
from raterfuse.messages import plural
from raterfuse.notebook import Shown
from raterfuse.ratings.sampled import Array, frozen

_EXCERPTS = ("reference_s", "nearer_s", "farther_s")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparisons(Shown):
    """Answers of the form "the excerpt at `reference_s` is nearer to `nearer_s` than to `farther_s`".

    Args:
        reference_s: For each answer, the start of the reference excerpt, on the stimulus's own clock.
        nearer_s: The start of the excerpt that was judged nearer to it.
        farther_s: The start of the other one.
        excerpt_s: How long the excerpts last: one number, one for each answer, or three rows of
            them, for the reference, the nearer and the farther excerpts.
        raters: Who gave each answer, if that is known.

    Example:
        >>> Comparisons(reference_s=[0], nearer_s=[20], farther_s=[9], excerpt_s=[[2], [5], [3]])
        Comparisons: 1 answer on excerpts of 2 to 5 s
    """

    reference_s: Array
    nearer_s: Array
    farther_s: Array
    excerpt_s: float | Array
    raters: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        count = np.size(self.reference_s)
        for name in _EXCERPTS:
            times = frozen(getattr(self, name), name)
            require(times.shape == (count,), "Each comparison needs three times.")
            require(not np.isnan(times).any(), f"A comparison has no {name}.")
            object.__setattr__(self, name, times)
        lengths = frozen(self.excerpt_s, "excerpt_s")
        require(
            lengths.shape in ((), (count,), (3, count), (3, 1)),
            f"excerpt_s has the shape {lengths.shape}; give one length, or 1 or 3 rows of {count}.",
        )
        require(
            (lengths > 0).all(), f"An excerpt lasts {lengths.min(initial=0):g} s; give a positive length."
        )
        object.__setattr__(self, "excerpt_s", lengths if lengths.ndim else float(lengths))
        object.__setattr__(self, "raters", tuple(map(str, self.raters)))
        require(len(self.raters) in (0, count), "Name a rater for each comparison, or none.")

    @property
    def count(self) -> int:
        return len(self.reference_s)

    @property
    def starts_s(self) -> Array:
        """(3, answers): where the reference, the nearer and the farther excerpt start."""
        return np.stack([self.reference_s, self.nearer_s, self.farther_s])

    @property
    def lengths_s(self) -> Array:
        """(3, answers): how long each of them lasts."""
        return np.broadcast_to(self.excerpt_s, (3, self.count))

    def only(self, kept: NDArray[np.bool_]) -> Comparisons:
        """The answers for which `kept` is true."""
        return replace(
            self,
            **{name: getattr(self, name)[kept] for name in _EXCERPTS},
            excerpt_s=self.lengths_s[:, kept] if np.ndim(self.excerpt_s) else self.excerpt_s,
            raters=tuple(name for name, stays in zip(self.raters, kept, strict=False) if stays),
        )

    def without(self, raters: Container[str]) -> Comparisons | None:
        """The answers that these raters did not give, if there are any."""
        if not self.raters:
            return self
        kept = np.array([name not in raters for name in self.raters])
        return self.only(kept) if kept.any() else None

    def _headline(self) -> str:
        if not self.count:
            return "Comparisons: no answers"
        lengths = " to ".join(dict.fromkeys(f"{end(self.excerpt_s):.3g}" for end in (np.min, np.max)))
        return f"Comparisons: {plural(self.count, 'answer')} on excerpts of {lengths} s"
