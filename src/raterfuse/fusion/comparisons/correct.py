"""The levels of a trace, corrected by comparisons, or found from comparisons alone."""

from dataclasses import replace

import numpy as np

from raterfuse.errors import require
from raterfuse.fusion.comparisons.levels import TYPICAL, Judgements, Levels, Solution
from raterfuse.fusion.units import like
from raterfuse.metrics import is_flat
from raterfuse.ratings import Array, Comparisons, Gold
from raterfuse.timegrid import advance

MAX_COMPARISONS = 200_000  # of one clip
# Sizes of error and softnesses of judge, in standard deviations of the trace. The last is a guessing judge.
_HYPOTHESES = [
    (2.0, 1.0),
    (2.0, 0.4),
    (1.2, 0.6),
    TYPICAL,
    (0.6, 0.15),
    (0.3, 0.2),
    (0.15, 0.1),
    (0.15, 0.6),
    (0.1, 10.0),
]
_BLIND_STARTS = 24  # where there is no trace to start from
_TEMPER = 3.0  # Laplace's evidence is rough, so hypotheses within a few nats of the best are averaged
_LAGS_S = np.arange(-2.0, 6.1, 0.5)
_LAG_PRIOR_S = 1.5
_MEASURED_ANCHORS = ("stimulus", "calibration")


def correct_levels(gold: Gold, answers: Comparisons, scale: tuple[float, float] | None = None) -> Gold:
    """`gold` with the levels that `answers` make most probable, and its own mean and spread.

    The spread shrinks if need be to stay within `scale`: cutting the peaks off would undo the correction.
    Unless the lag that all raters share has been measured, the answers set that too. A band is dropped.
    """
    if not len(answers.reference_s) or is_flat(gold.values[~np.isnan(gold.values)]):
        return gold
    levels, judgements, lag_s = timed(gold, answers)
    shape = _posterior(levels, judgements)
    shape *= 1 if np.cov(shape, levels.trace)[0, 1] >= 0 else -1  # a mirror image gives the same answers
    values = np.where(np.isnan(gold.values), np.nan, like(shape, gold.values))
    if scale is not None:
        middle = np.clip(np.nanmean(values), *scale)
        excess = max(
            (np.nanmax(values) - middle) / (scale[1] - middle or np.inf),
            (np.nanmin(values) - middle) / (scale[0] - middle or np.inf),
        )
        values = (middle + (values - middle) / max(excess, 1)).clip(*scale)
    note = f"Levels were corrected with {judgements.rows.shape[1]} of {len(answers.reference_s)} comparisons"
    note += (
        f", which also moved the trace {abs(lag_s):g} s {'earlier' if lag_s > 0 else 'later'}."
        if lag_s
        else "."
    )
    return replace(
        gold,
        values=values,
        lower=None,
        upper=None,
        anchor=gold.anchor if gold.anchor in _MEASURED_ANCHORS else "comparisons",
        notes=(*gold.notes, note),
    )


def embed(clock: Gold, answers: Comparisons) -> Array:
    """A standardized trace on the samples of `clock`, from comparisons alone. Its sign is arbitrary."""
    levels = Levels(replace(clock, values=np.zeros(clock.samples)))
    shape = _standard(_posterior(levels, Judgements(levels, _within(clock, answers))))
    return shape if np.mean(shape**3) >= 0 else -shape


def timed(gold: Gold, answers: Comparisons) -> tuple[Levels, Judgements, float]:
    """The trace on the stimulus's clock, the answers about it, and by how much it was late."""
    levels, answers = Levels(gold), _within(gold, answers)
    if gold.anchor in _MEASURED_ANCHORS:
        return levels, Judgements(levels, answers), 0.0
    costs = [Judgements(levels, answers, lag_s).solve(*TYPICAL).cost for lag_s in _LAGS_S]
    lag_s = float(_LAGS_S[np.argmin(costs + (_LAGS_S / _LAG_PRIOR_S) ** 2 / 2)])
    levels = Levels(replace(gold, values=advance(levels.trace, lag_s * gold.rate_hz)))
    return levels, Judgements(levels, answers), lag_s


def _posterior(levels: Levels, judgements: Judgements) -> Array:
    # A poor trace is a poor start, so the answers alone suggest others. Each later hypothesis starts from the
    # one before, and from the trace as it is.
    starts = judgements.rough_weights(1 if levels.trace.any() else _BLIND_STARTS)
    solutions: list[Solution] = []
    for hypothesis in _HYPOTHESES:
        tries = [judgements.solve(*hypothesis, start) for start in (None, *starts)]
        solutions.append(min(tries, key=lambda solution: solution.cost))
        starts = [solutions[-1].weights]
    evidence = np.array([solution.evidence() for solution in solutions])
    shapes = np.array([_standard(levels.trace + levels.tents @ s.weights) for s in solutions])
    signs = np.where(shapes @ shapes[evidence.argmax()] < 0, -1, 1)
    return signs * np.exp((evidence - evidence.max()) / _TEMPER) @ shapes


def _standard(trace: Array) -> Array:
    return (trace - trace.mean()) / (trace.std() or 1.0)


def _within(clock: Gold, answers: Comparisons) -> Comparisons:
    """The answers whose three excerpts all touch the clip. Ratings often stop a little before the medium."""
    count, end_s = len(answers.reference_s), clock.start_s + clock.duration_s
    require(count <= MAX_COMPARISONS, f"A clip has {count} comparisons; the limit is {MAX_COMPARISONS}.")
    times = np.stack([answers.reference_s, answers.nearer_s, answers.farther_s])
    kept = ((times + answers.excerpt_s > clock.start_s) & (times < end_s)).all(axis=0)
    require(
        kept.any(),
        f"No comparison lies within its clip, {clock.start_s:g} to {end_s:g} s. Give their times in seconds.",
    )
    reference_s, nearer_s, farther_s = times[:, kept]
    return replace(answers, reference_s=reference_s, nearer_s=nearer_s, farther_s=farther_s)
