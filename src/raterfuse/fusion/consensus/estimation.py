"""From a corpus to a fit: raters, then the filter, then the rating scale, then the clock."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from raterfuse.fusion.consensus import anchor, band
from raterfuse.fusion.consensus.blend import Blend, column, signs
from raterfuse.fusion.consensus.denoise import Denoiser
from raterfuse.fusion.consensus.fit import ConsensusFit, clip_level, errors, level_offsets
from raterfuse.fusion.consensus.moves import Moves, centred, dot, ratio
from raterfuse.fusion.consensus.raters import PanelMoves, Rater, learn
from raterfuse.fusion.units import rating_range
from raterfuse.ratings import Array, Corpus, Ratings, panel

LEVEL_ROUNDS = 10
UNBIASED_CLIPS = 3.0  # a rater's bias starts from this many clips without any
PRIOR_CLIPS = 5.0  # a rater's error in levels starts from this many clips at the panel's usual error


def fit_panel(corpus: Corpus) -> ConsensusFit:
    """The fit from ratings alone."""
    names, clips = panel(corpus), list(corpus.values())
    place = {name: row for row, name in enumerate(names)}
    rows = [np.array([place[name] for name in clip.raters]) for clip in clips]
    pooled = PanelMoves([Moves.of(clip) for clip in clips], rows, len(names))

    raters, spread = learn(pooled)
    blends = [
        Blend.of(clip, moves, [raters[i] for i in row], spread)
        for clip, moves, row in zip(clips, pooled.clips, rows, strict=True)
    ]
    denoiser = Denoiser.learn(blends)
    traces = [denoiser.apply(blend) for blend in blends]
    stretch = _stretch(blends, traces, denoiser.reliability)
    traces = [stretch * trace for trace in traces]

    weight = ratio(*pooled.pool(map(_parts, blends)).T)
    level, bias, level_weight = _levels(pooled, clips, blends, _updated(raters, weight=weight))
    raters = _updated(raters, weight=weight, bias=bias, level_weight=level_weight)
    slope, noise, scatter = _residuals(pooled, clips, blends, traces, raters, level)
    fit = ConsensusFit(
        raters=dict(zip(names, _updated(raters, gain=signs(raters) * slope, noise=noise), strict=True)),
        anchor="panel",
        shared_lag_s=0.0,
        level=level,
        used=rating_range(clips),
        stretch=stretch,
        spread=spread,
        scatter=scatter,
        denoiser=denoiser,
    )
    lags_s, errors_s = column(raters, "lag_s"), column(raters, "lag_error_s")
    clip_s = float(np.mean([clip.duration_s for clip in clips]))
    guess_s = anchor.from_panel(lags_s, errors_s, pooled.pool(blend.weights for blend in blends), clip_s)
    return moved(fit, guess_s, "panel")


def moved(fit: ConsensusFit, extra_s: float, source: str) -> ConsensusFit:
    """The fit of a panel that is `extra_s` later than `fit` says."""
    raters = {name: replace(rater, lag_s=rater.lag_s + extra_s) for name, rater in fit.raters.items()}
    return replace(fit, raters=raters, shared_lag_s=fit.shared_lag_s + extra_s, anchor=source)


def _updated(raters: Sequence[Rater], **columns: Array) -> list[Rater]:
    return [replace(r, **{name: float(c[i]) for name, c in columns.items()}) for i, r in enumerate(raters)]  # type: ignore[arg-type]


def _parts(blend: Blend) -> Array:
    """(raters, 2): each rater's weight, and what it would be if all were equal."""
    there = blend.even.presence.any(axis=1) * blend.weights.any()
    return np.column_stack([blend.weights, ratio(there, there.sum())])


def _stretch(blends: Sequence[Blend], traces: Sequence[Array], reliability: float) -> float:
    """The factor that makes filtered traces as large as the raters' own moves."""
    own = [(blend.shares * blend.unevened).sum(axis=0) for blend in blends]
    slope = ratio(sum(map(np.dot, own, traces)), sum(map(np.dot, traces, traces)), 1.0)
    # A little under the raters' own size where they disagree, since part of that size is noise.
    return float(slope * ((1 + reliability) / 2) ** 0.25)


def _levels(
    pooled: PanelMoves, clips: Sequence[Ratings], blends: Sequence[Blend], raters: Sequence[Rater]
) -> tuple[float, Array, Array]:
    """The corpus's level, and each rater's bias and precision in ``their mean = the clip's level + bias``.

    Inverted raters, and those who never move, have no say in where the scale lies.
    """
    seen = np.concatenate([clip.rated.any(axis=1) for clip in clips])
    who = np.concatenate(pooled.rows)[seen]
    where = np.repeat(np.arange(len(clips)), [len(row) for row in pooled.rows])[seen]
    means = [
        b.levels(c, [raters[i] for i in row]) for b, c, row in zip(blends, clips, pooled.rows, strict=True)
    ]
    mean = np.concatenate(means)[seen]
    sign, count = signs(raters), np.bincount(who, minlength=pooled.raters)
    say = np.where((sign > 0) & (column(raters, "weight") > 0), 1.0, 1e-9)[who]
    bias = np.zeros(pooled.raters)
    for _ in range(LEVEL_ROUNDS):
        levels = ratio(np.bincount(where, say * (mean - bias[who])), np.bincount(where, say))[where]
        # Shrunk, so that a rater who was seen once cannot pull a clip's level their way.
        bias = np.bincount(who, mean - levels, pooled.raters) / (count + UNBIASED_CLIPS)
    level = float(ratio(say @ levels, say.sum()))
    errors = mean - level - sign[who] * (levels - level)
    bias = ratio(np.bincount(who, errors, pooled.raters), count)
    squares, freedom = np.bincount(who, (errors - bias[who]) ** 2, pooled.raters), (count - 1).clip(0)
    usual = ratio(squares.sum(), freedom.sum()) * (squares.sum() > 1e-20 * (mean @ mean))  # not rounding
    precision = ratio(usual * (freedom + PRIOR_CLIPS), squares + PRIOR_CLIPS * usual, 1.0)
    return level, bias, precision * np.where(column(raters, "weight") > 0, 1.0, 1e-9)


def _residuals(
    pooled: PanelMoves,
    clips: Sequence[Ratings],
    blends: Sequence[Blend],
    traces: Sequence[Array],
    raters: Sequence[Rater],
    level: float,
) -> tuple[Array, Array, float | None]:
    """Each rater's slope on the gold standard and the noise about it, and the scatter of the whole panel."""
    sums, squares, freedom = [], 0.0, 0.0
    for clip, blend, trace, row in zip(clips, blends, traces, pooled.rows, strict=True):
        presence, here = blend.even.presence, [raters[i] for i in row]
        own, gold = centred(blend.unevened, presence), centred(trace, presence)
        products = dot(own * presence, gold), dot(gold**2, presence), dot(own**2, presence)
        sums.append(np.column_stack([*products, presence.sum(axis=1)]))
        offsets = level_offsets(clip, blend, here, level)
        parts = band.scatter(presence, errors(blend, here, offsets, trace + clip_level(clip, here, offsets)))
        squares, freedom = squares + parts[0].sum(), freedom + parts[1].sum()
    product, gold, own, samples = pooled.pool(sums).T
    slope = ratio(product, gold)
    noise = np.sqrt(ratio((own - slope * product).clip(0), samples))
    return slope, noise, float(squares / freedom) if freedom > 0.5 else None
