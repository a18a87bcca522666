"""Each rater's trace of each clip, beside what the other raters did at the time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from raterfuse.fusion.consensus import Rater
from raterfuse.fusion.mean import weighted_mean
from raterfuse.ratings import Array, Corpus, Ratings
from raterfuse.timegrid import advance

# A hold is idle if the others' mean travels this many of a rater's standard deviations during it. Less
# than that is what a careful rater on a five-point scale sits through between two steps.
IDLE_TRAVEL = 1.5


@dataclass(frozen=True, eq=False, kw_only=True)
class Compared:
    """A clip's traces, in units of each rater's own spread. Arrays are (raters, samples)."""

    clip: Ratings
    own: Array  # centred, with the rater's lag taken out but not an inversion
    others: Array  # the mean of the other raters, with their lags and inversions taken out
    flat: np.ndarray  # (raters,)

    def moments(self, draws: int, rng: np.random.Generator) -> tuple[Array, Array, Array]:
        """Sums of squares of `own` and of `others`, and their products: as they are, then under shifts."""
        both = ~np.isnan(self.own + self.others)
        own, others = (
            np.nan_to_num(_centred(np.where(both, part, np.nan))) for part in (self.own, self.others)
        )
        samples = self.clip.samples
        circular = np.fft.irfft(np.fft.rfft(own) * np.fft.rfft(others).conj(), samples)
        shifts = np.append(0, rng.integers(0, samples, draws))
        return np.vecdot(own, own), np.vecdot(others, others), circular[:, shifts]

    def idle(self, shortest_s: float) -> Iterator[tuple[int, float, float]]:
        """Row, start and end in seconds of each hold during which the others clearly moved."""
        clip, values = self.clip, self.clip.values
        begins = np.ones(values.shape, dtype=bool)
        begins[:, 1:] = values[:, 1:] != values[:, :-1]  # a gap ends a hold, as NaN equals nothing
        starts = np.flatnonzero(begins)
        lengths = np.diff(starts, append=values.size)
        others = self.others.ravel()
        travel = np.fmax.reduceat(others, starts) - np.fmin.reduceat(others, starts)
        idle = (lengths >= shortest_s * clip.rate_hz - 1e-6) & (travel >= IDLE_TRAVEL)
        for start, length in zip(starts[idle].tolist(), lengths[idle].tolist(), strict=True):
            row, first = divmod(start, clip.samples)
            yield row, clip.start_s + first / clip.rate_hz, clip.start_s + (first + length) / clip.rate_hz


class Comparer:
    """Puts all raters in one unit, so that a rater with a large gain does not speak for the others."""

    def __init__(self, corpus: Corpus, raters: Mapping[str, Rater]) -> None:
        self.raters = raters
        sums = {name: np.zeros(2) for name in raters}
        for clip in corpus.values():
            parts = np.c_[np.nansum(_centred(clip.values) ** 2, axis=1), clip.rated.sum(axis=1)]
            for name, part in zip(clip.raters, parts, strict=True):
                sums[name] += part
        self.spreads = {name: np.sqrt(total / n) if total else 1.0 for name, (total, n) in sums.items()}

    def compare(self, clip: Ratings) -> Compared:
        moves, raters = _centred(clip.values), [self.raters[name] for name in clip.raters]
        flat = np.count_nonzero(np.nan_to_num(moves), axis=1) == 0
        own = np.array(
            [
                advance(trace / self.spreads[name], rater.lag_s * clip.rate_hz)
                for trace, name, rater in zip(moves, clip.raters, raters, strict=True)
            ]
        )
        counted = ~np.isnan(own) & ~flat[:, None]
        upright = np.where(counted, own, 0) * np.c_[[-1 if rater.inverted else 1 for rater in raters]]
        rest = counted.sum(axis=0) - counted
        others = (upright.sum(axis=0) - upright) / np.where(rest > 0, rest, np.nan)
        return Compared(clip=clip, own=own, others=others, flat=flat & clip.rated.any(axis=1))


def _centred(values: Array) -> Array:
    """Each row less its mean. A flat row is exactly 0."""
    values = values - np.fmin.reduce(values, axis=1, keepdims=True)
    return values - weighted_mean(values.T)[:, None]
