"""The levels of a trace, corrected by comparisons, or found from comparisons alone."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from raterfuse.errors import require
from raterfuse.fusion.comparisons.levels import TYPICAL, Judgements, Levels, Solution
from raterfuse.fusion.progress import counted
from raterfuse.fusion.units import like
from raterfuse.metrics import is_flat
from raterfuse.ratings import Array, Comparisons, Gold
from raterfuse.timegrid import advance, bridge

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
_LAGS_S = np.arange(-3.0, 6.1, 0.5)
_LAG_PRIOR_S = 1.5
_LAG_EVIDENCE = 3.0  # in nats: the traces must explain the answers 20 times better than guessing does


def correct_levels(
    gold: Gold, answers: Comparisons, scale: tuple[float, float] | None = None, *, retime: bool = True
) -> Gold:
    """`gold` with the levels that `answers` make most probable, and its own mean and spread.

    The spread shrinks if need be to stay within `scale`: cutting the peaks off would undo the correction.
    A band keeps its width about the new values. With `retime`, the answers also set the lag that all raters
    share, unless it has been measured or given.
    """
    if not answers.count:
        return gold
    if is_flat(gold.values[~np.isnan(gold.values)]):
        note = (
            "The comparisons were not used, since the ratings do not move; fusion=triplet needs no ratings."
        )
        return replace(gold, unused_comparisons=False, notes=(*gold.notes, note))
    gold, within = on_time(gold, answers) if retime else gold, answers_within(gold, answers)
    levels = Levels(gold)
    shape = _posterior(levels, Judgements(levels, within))
    shape *= 1 if np.cov(shape, levels.trace)[0, 1] >= 0 else -1  # a mirror image gives the same answers
    values = np.where(np.isnan(gold.values), np.nan, like(shape, gold.values))
    low, high = scale or (-np.inf, np.inf)
    middle = np.clip(np.nanmean(values), low, high)
    excess = max(
        (np.nanmax(values) - middle) / (high - middle or np.inf),
        (np.nanmin(values) - middle) / (low - middle or np.inf),
    )
    values = (middle + (values - middle) / max(excess, 1)).clip(low, high)
    lower, upper = (
        None if edge is None else (values + (edge - gold.values)).clip(low, high)
        for edge in (gold.lower, gold.upper)
    )
    notes = (*gold.notes, "The levels were corrected with the comparisons.")
    if outside := answers.count - within.count:
        notes += (f"{outside} of {answers.count} comparisons lie outside the rated time, and were left out.",)
    return replace(gold, values=values, lower=lower, upper=upper, unused_comparisons=False, notes=notes)


def embed(clock: Gold, answers: Comparisons) -> Array:
    """A standardized trace on the samples of `clock`, from comparisons alone. Its sign is arbitrary."""
    levels = Levels(replace(clock, values=np.zeros(clock.samples)))
    shape = _standard(_posterior(levels, Judgements(levels, answers_within(clock, answers))))
    return shape if np.mean(shape**3) >= 0 else -shape


def lag_behind(clips: Sequence[tuple[Gold, Comparisons]]) -> float:
    """The seconds by which these traces trail the stimulus, as the posterior mean to half a second.

    It is 0 unless the answers clearly bear on the traces.
    """
    costs, guessing = (_LAGS_S / _LAG_PRIOR_S) ** 2 / 2, 0.0
    for gold, answers in counted(clips, "Timing by comparisons", "clip"):
        levels = Levels(gold)
        if answers.count and levels.trace.any():
            within = answers_within(gold, answers)
            costs += [Judgements(levels, within, lag_s).solve(*TYPICAL).cost for lag_s in _LAGS_S]
            guessing += within.count * np.log(2)
    if costs.min() > guessing - _LAG_EVIDENCE:
        return 0.0
    return round(2 * np.average(_LAGS_S, weights=np.exp(costs.min() - costs))) / 2


def on_time(gold: Gold, answers: Comparisons) -> Gold:
    """`gold` moved to the stimulus's clock, where the answers know that clock better than it does."""
    if gold.anchor not in (None, "panel") or not (lag_s := lag_behind([(gold, answers)])):
        return gold
    values, lower, upper = (
        None
        if trace is None
        else np.where(np.isnan(trace), np.nan, advance(bridge(trace), lag_s * gold.rate_hz))
        for trace in (gold.values, gold.lower, gold.upper)
    )
    assert values is not None
    return replace(
        gold, values=values, lower=lower, upper=upper, shift_s=gold.shift_s + lag_s, anchor="comparisons"
    )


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


def answers_within(clock: Gold, answers: Comparisons) -> Comparisons:
    """The answers whose three excerpts all touch the clip. Ratings often stop a little before the medium."""
    count, end_s = answers.count, clock.start_s + clock.duration_s
    require(count <= MAX_COMPARISONS, f"A clip has {count} comparisons; the limit is {MAX_COMPARISONS}.")
    kept = ((answers.starts_s + answers.lengths_s > clock.start_s) & (answers.starts_s < end_s)).all(axis=0)
    require(
        kept.any(),
        f"No comparison lies within its clip, {clock.start_s:g} to {end_s:g} s. Give their times in seconds.",
    )
    return answers.only(np.asarray(kept))
