"""The stress paper's EM: each rater is a linear filter of the gold standard, plus a bias and noise."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from raterfuse.errors import require
from raterfuse.fusion.em.banded import JoinedClips
from raterfuse.fusion.em.gaussian import Gaussian, RaterFilter
from raterfuse.fusion.mean import weighted_mean
from raterfuse.fusion.method import Fit, Method, gold_of
from raterfuse.fusion.progress import counted
from raterfuse.fusion.selective import Selective
from raterfuse.fusion.smoothing import savgol_pieces
from raterfuse.fusion.units import at_rate, back_on, rating_range
from raterfuse.messages import plural
from raterfuse.metrics import is_flat
from raterfuse.ratings import Array, Corpus, Gold, Golds, Ratings
from raterfuse.threads import one_thread
from raterfuse.timegrid import bridge

MAX_TAPS = 1001
MAX_CELLS = 150_000_000  # one clip's samples times taps: 1.2 GB
_SAVGOL_SAMPLES = 5


@dataclass(frozen=True, kw_only=True)
class EM(Method):
    """The stress paper's method: rater n gives ``sum_k d_n[k] gold[t + k] + b_n`` plus noise.

    The filters `d`, the biases `b` and the noise are pooled over the clips, and fitted in turns with the
    gold standard (Nirjhar and Chaspari, Eqs. 5 to 10). docs/methods.md gives the steps.

    Args:
        distribution: Of the noise.
        initialization: The trace that the first round starts from.
        w_d: Seconds by which a rater may trail the gold standard.
        w_a: Seconds by which a rater may run ahead of it.
        max_rate_hz: Faster ratings are fitted at this rate, and the result is put back on their clock.
        max_iter: The most rounds.
        tol: Stop once a round moves the loss of an average rating by less.
        savgol: Smooth after each E-step, as the authors' code does.
        clamp: Then keep within the scale, likewise.
        weighted: Weight raters by 1 / sigma^2. None: only under skew-normal noise.
        shape: One fixed skew-normal shape for all raters. None: fit each rater's.

    Example:
        >>> clip = Ratings([[1, 2, 4, 4, 3, 2], [1, 1, 2, 4, 4, 3]], rate_hz=1.0, scale=(1, 5))
        >>> EM(w_d=1, w_a=0).fit({"clip": clip}).fuse(clip).values.shape
        (6,)
    """

    source = (
        "Nirjhar and Chaspari. Modeling gold standard moment-to-moment ratings of perception of stress "
        "from audio recordings."
    )

    distribution: Literal["gaussian", "skew_normal"] = "gaussian"
    initialization: Literal["mean", "selective"] = "mean"
    w_d: float = 6.0
    w_a: float = 2.0
    max_rate_hz: float = 1.0  # the paper's; at higher rates the filters undo each other and amplify noise
    max_iter: int = 50
    tol: float = 5e-4
    savgol: bool = True
    clamp: bool = True
    weighted: bool | None = None
    shape: float | None = None

    def validate(self) -> None:
        for name in ("w_d", "w_a", "tol"):
            require(getattr(self, name) >= 0, f"{name} is {getattr(self, name)}; give 0 or more.")
        require(self.max_rate_hz > 0, f"max_rate_hz is {self.max_rate_hz}; give a positive rate.")
        require(self.max_iter >= 1, f"max_iter is {self.max_iter}; give 1 or more.")
        require(abs(self.shape or 0) <= 1000, f"shape is {self.shape}; give a value from -1000 to 1000.")

    @one_thread()
    def fit(self, corpus: Corpus) -> EMFit:
        clips = [clip for clip in corpus.values() if clip.rated.any()]
        require(clips, "No clip has a rating, so there is nothing to fit.")
        rate_hz, span = min(self.max_rate_hz, *(clip.rate_hz for clip in clips)), rating_range(clips)
        active = {
            name for clip in clips for name, row in zip(clip.raters, clip.rated, strict=True) if row.any()
        }
        joined, noise = self.join(clips, rate_hz, span, len(active)), self.noise()
        identity = RaterFilter(taps=tuple((self.lags(rate_hz) == 0).astype(float).tolist()))
        gold, raters = joined.start, [identity] * len(joined.tracks)
        losses: list[float] = []
        # Where nobody ever moves, a gain cannot be told from a bias, and the rounds would drift to zero.
        converged = all(is_flat(track.values[track.rated > 0]) for track in joined.tracks)
        errors = noise.errors(joined, gold, raters)
        for _ in counted(range(self.max_iter), "Fitting the raters", "round"):
            if converged:
                break
            raters = noise.maximize(joined, gold, raters, errors)
            gold = self.smooth(joined, noise.expect(joined, gold, raters))
            gold = gold.clip(0, 1) if self.clamp else gold
            errors = noise.errors(joined, gold, raters)
            losses.append(noise.loss(joined, raters, errors))
            converged = has_settled(losses, self.tol)
        named = {track.rater: rater for track, rater in zip(joined.tracks, raters, strict=True)}
        return EMFit(
            settings=self, raters=named, rate_hz=rate_hz, span=span, losses=tuple(losses), converged=converged
        )

    def noise(self) -> Gaussian:
        if self.distribution == "gaussian":
            return Gaussian(weighted=bool(self.weighted))
        from raterfuse.fusion.em.skew import SkewNormal

        return SkewNormal(weighted=self.weighted is not False, shape=self.shape)

    def lags(self, rate_hz: float) -> Array:
        """The lag of each tap in seconds, from `w_d` down to minus `w_a`."""
        behind, ahead = self._reach(rate_hz)
        return np.arange(behind, -ahead - 1, -1) / rate_hz

    def join(
        self, clips: Sequence[Ratings], rate_hz: float, span: tuple[float, float], panel: int
    ) -> JoinedClips:
        behind, ahead = self._reach(rate_hz)
        taps, longest_s = behind + ahead + 1, max(clip.duration_s for clip in clips)
        require(
            taps <= MAX_TAPS and taps * longest_s * rate_hz <= MAX_CELLS,
            f"em would need {taps} taps on a clip of {longest_s:g} s at {rate_hz:g} Hz, which is past its "
            "limit. Lower max_rate_hz, or shorten w_d and w_a.",
        )
        units, starts = [], []
        for clip in clips:
            low, high = clip.scale or span
            values = (at_rate(clip, rate_hz).values - low) / (high - low)
            units.append(Ratings(values, raters=clip.raters, rate_hz=rate_hz))
            chosen = Selective().weights(values) if self.initialization == "selective" else None
            starts.append(np.nan_to_num(bridge(weighted_mean(values, chosen))))
        return JoinedClips(units, starts, behind, ahead, panel)

    def smooth(self, joined: JoinedClips, gold: Array) -> Array:
        if not self.savgol:
            return gold
        return savgol_pieces(gold, joined.firsts, joined.stops, _SAVGOL_SAMPLES) * joined.inside

    def _reach(self, rate_hz: float) -> tuple[int, int]:
        return int(self.w_d * rate_hz + 0.5), int(self.w_a * rate_hz + 0.5)


@dataclass(frozen=True, repr=False, kw_only=True)
class EMFit(Fit):
    settings: EM
    raters: dict[str, RaterFilter]
    rate_hz: float  # of the taps
    span: tuple[float, float]  # the training ratings' range, which stands in for a missing scale
    losses: tuple[float, ...]
    converged: bool  # False where the rounds merely ran out

    def fuse(self, clip: Ratings) -> Gold:
        return self.fuse_all({"": clip})[""]

    @one_thread()
    def fuse_all(self, corpus: Corpus) -> Golds:
        """One E-step with the fitted raters."""
        if not corpus:
            return Golds()
        joined = self.settings.join(list(corpus.values()), self.rate_hz, self.span, len(self.raters))
        typical = RaterFilter.typical(self.raters.values())
        raters = [self.raters.get(track.rater, typical) for track in joined.tracks]
        gold = (
            self.settings.noise().expect(joined, joined.start, raters, final=True) if raters else joined.start
        )
        traces = joined.split(self.settings.smooth(joined, gold))
        return Golds(
            (name, self._gold(corpus[name], trace)) for name, trace in zip(corpus, traces, strict=True)
        )

    def filters(self) -> dict[str, tuple[Array, Array]]:
        lags = self.settings.lags(self.rate_hz)[::-1]
        return {name: (lags, np.array(rater.taps[::-1])) for name, rater in self.raters.items()}

    def curves(self) -> dict[str, tuple[float, ...]]:
        return {"loss": self.losses}

    def _gold(self, clip: Ratings, trace: Array) -> Gold:
        low, high = clip.scale or self.span
        values = low + (high - low) * trace
        if self.settings.clamp and clip.scale is None:
            # A new clip may go beyond the training ratings, whose range is no bound.
            values = values.clip(np.nanmin(clip.values, initial=low), np.nanmax(clip.values, initial=high))
        notes = notes_on(clip, self.raters, self.rate_hz)
        if not self.converged:
            notes += (
                f"em had not settled after {plural(len(self.losses), 'round')}; fusion.max_iter allows more.",
            )
        return gold_of(clip, back_on(clip, values, self.rate_hz), notes=notes)

    def _headline(self) -> str:
        end = "settled" if self.converged else "not settled"
        rounds = plural(len(self.losses), "round")
        return f"EM of {plural(len(self.raters), 'rater')} at {self.rate_hz:g} Hz, {end} after {rounds}"

    def _rows(self) -> Iterable[Mapping[str, object]]:
        for row, rater in zip(super()._rows(), self.raters.values(), strict=True):
            yield {**row, "bias": rater.bias, "sigma": rater.sigma, "shape": rater.shape}


def has_settled(losses: Sequence[float], tol: float) -> bool:
    """Whether the loss moved by less than `tol` a round, over the last round or over the last two.

    Filter and bias both answer the same error, which can leave the loss swinging between two values.
    """
    over_one = len(losses) > 1 and abs(losses[-1] - losses[-2]) < tol
    return over_one or (len(losses) > 2 and abs(losses[-1] - losses[-3]) < 2 * tol)


def notes_on(clip: Ratings, known: Container[str], rate_hz: float) -> tuple[str, ...]:
    """Where a clip differs from what filters were fitted on."""
    notes = [
        f"Rater {name!r} was not in the training clips, and is taken to be like the average rater."
        for name, row in zip(clip.raters, clip.rated, strict=True)
        if name not in known and row.any()
    ]
    if clip.rate_hz != rate_hz:
        notes.append(f"Fused at {rate_hz:g} Hz, the rate of the filters, and put back on the ratings' clock.")
    return tuple(notes)


METHOD = EM
