"""From a corpus to a fit: raters, then the filter, then the rating scale, then the clock."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from raterfuse.fusion.consensus import band, shared_lag
from raterfuse.fusion.consensus.blend import NO_SAY, Blend, clip_level, errors, level_offsets
from raterfuse.fusion.consensus.constants import Constants
from raterfuse.fusion.consensus.denoise import Denoiser
from raterfuse.fusion.consensus.fit import ConsensusFit
from raterfuse.fusion.consensus.moves import centred, dot, ratio
from raterfuse.fusion.consensus.raters import PanelMoves, Rater, column, learn, signs
from raterfuse.fusion.units import rating_range
from raterfuse.ratings import Array, Corpus, Ratings

_LEVEL_ROUNDS = 10


def estimate(corpus: Corpus, constants: Constants) -> ConsensusFit:
    """The fit from ratings alone."""
    panel, clips = PanelMoves(corpus, constants), list(corpus.values())
    raters, spread = learn(panel)
    blends = [
        Blend.of(clip, moves, [raters[i] for i in row], spread)
        for clip, moves, row in zip(clips, panel.clips, panel.rows, strict=True)
    ]
    denoiser = Denoiser.learn(blends, constants)
    traces = [denoiser.apply(blend, keep_sharp=False) for blend in blends]
    stretch = _stretch(blends, traces, denoiser.reliability)
    traces = [stretch * trace for trace in traces]

    weight = ratio(*panel.pool(map(_weight_and_equal_part, blends)).T)
    level, bias, level_weight = _levels(panel, clips, blends, _updated(raters, weight=weight))
    raters = _updated(raters, weight=weight, bias=bias, level_weight=level_weight)
    slope, noise, scatter = _residuals(panel, clips, blends, traces, raters, level)
    fit = ConsensusFit(
        raters=dict(zip(panel.names, _updated(raters, gain=signs(raters) * slope, noise=noise), strict=True)),
        anchor="panel",
        shared_lag_s=0.0,
        level=level,
        used=rating_range(clips),
        stretch=stretch,
        spread=spread,
        scatter=scatter,
        denoiser=denoiser,
        constants=constants,
    )
    lags_s, errors_s = column(raters, "lag_s"), column(raters, "lag_error_s")
    weights = panel.pool(blend.weights for blend in blends)
    shift_s = shared_lag.from_panel(lags_s, errors_s, weights, constants)
    longest_s = constants.shift_share_of_mean_clip * float(np.mean([clip.duration_s for clip in clips]))
    return fit.with_shared_lag(shared_lag.at_most(shift_s, longest_s, constants), "panel")


def _updated(raters: Sequence[Rater], **columns: Array) -> list[Rater]:
    return [replace(r, **{name: float(c[i]) for name, c in columns.items()}) for i, r in enumerate(raters)]  # type: ignore[arg-type]


def _weight_and_equal_part(blend: Blend) -> Array:
    """(raters, 2): each rater's weight, and what it would be if all were equal."""
    there = blend.even.presence.any(axis=1) & blend.weights.any()
    return np.column_stack([blend.weights, ratio(there, there.sum())])


def _stretch(blends: Sequence[Blend], traces: Sequence[Array], reliability: float) -> float:
    """The factor that makes filtered traces as large as the raters' own moves."""
    own = [(blend.shares * blend.unevened).sum(axis=0) for blend in blends]
    slope = ratio(sum(map(np.dot, own, traces)), sum(map(np.dot, traces, traces)), 1.0)
    # A little under the raters' own size where they disagree, since part of that size is noise.
    return float(slope * ((1 + reliability) / 2) ** 0.25)


def _levels(
    panel: PanelMoves, clips: Sequence[Ratings], blends: Sequence[Blend], raters: Sequence[Rater]
) -> tuple[float, Array, Array]:
    """The corpus's level, and each rater's bias and precision in ``their mean = the clip's level + bias``.

    Inverted raters, and those who never move, have no say in where the scale lies.
    """
    seen = np.concatenate([clip.rated.any(axis=1) for clip in clips])
    who = np.concatenate(panel.rows)[seen]
    where = np.repeat(np.arange(len(clips)), [len(row) for row in panel.rows])[seen]
    means = [
        b.levels(c, [raters[i] for i in row]) for b, c, row in zip(blends, clips, panel.rows, strict=True)
    ]
    mean = np.concatenate(means)[seen]
    sign, count = signs(raters), np.bincount(who, minlength=len(raters))
    say = np.where((sign > 0) & (column(raters, "weight") > 0), 1.0, NO_SAY)[who]
    bias = np.zeros(len(raters))
    for _ in range(_LEVEL_ROUNDS):
        levels = ratio(np.bincount(where, say * (mean - bias[who])), np.bincount(where, say))[where]
        # Shrunk, so that a rater who was seen once cannot pull a clip's level their way.
        bias = np.bincount(who, mean - levels, len(raters)) / (count + panel.constants.unbiased_clips)
    level = float(ratio(say @ levels, say.sum()))
    errors = mean - level - sign[who] * (levels - level)
    bias = ratio(np.bincount(who, errors, len(raters)), count)
    squares, freedom = np.bincount(who, (errors - bias[who]) ** 2, len(raters)), (count - 1).clip(0)
    precision, prior = np.ones(len(raters)), panel.constants.usual_error_clips
    if squares.sum() > 1e-20 * (mean @ mean) and freedom.any():  # more than rounding
        usual = squares.sum() / freedom.sum()
        precision = usual * (freedom + prior) / (squares + prior * usual)
    return level, bias, precision * np.where(column(raters, "weight") > 0, 1.0, NO_SAY)


def _residuals(
    panel: PanelMoves,
    clips: Sequence[Ratings],
    blends: Sequence[Blend],
    traces: Sequence[Array],
    raters: Sequence[Rater],
    level: float,
) -> tuple[Array, Array, float | None]:
    """Each rater's slope on the gold standard and the noise about it, and the scatter of the whole panel."""
    sums, squares, freedom = [], 0.0, 0.0
    for clip, blend, trace, row in zip(clips, blends, traces, panel.rows, strict=True):
        presence, here = blend.even.presence, [raters[i] for i in row]
        own, gold = centred(blend.unevened, presence), centred(trace, presence)
        products = dot(own * presence, gold), dot(gold**2, presence), dot(own**2, presence)
        sums.append(np.column_stack([*products, presence.sum(axis=1)]))
        offsets = level_offsets(clip, blend, here, level)
        parts = band.scatter(presence, errors(blend, here, offsets, trace + clip_level(clip, here, offsets)))
        squares, freedom = squares + parts[0].sum(), freedom + parts[1].sum()
    product, gold, own, samples = panel.pool(sums).T
    slope = ratio(product, gold)
    noise = np.sqrt(ratio((own - slope * product).clip(0), samples))
    return slope, noise, float(squares / freedom) if freedom > 0.5 else None
