"""Which comparisons to ask for: those expected to remove most of a trace's error.

An answer tells the sign of ``u v``, where ``u = one - other`` and ``v = 2 reference - one - other``. A good
question leaves no doubt about one factor, and so measures the other, which should be near zero.
"""

import numpy as np
from numpy.typing import NDArray

from raterfuse.errors import require
from raterfuse.fusion.comparisons.answers import LAPSE
from raterfuse.fusion.comparisons.correct import answers_within, on_time
from raterfuse.fusion.comparisons.levels import TYPICAL, Judgements, Levels
from raterfuse.ratings import Array, Comparisons, Gold

MAX_COUNT = 10_000
_MOST_EXCERPTS = 400
_POOL = 1500  # questions drawn for each one that is chosen
_FACTORS = np.array([[0.0, 1, -1], [2, -1, -1]])  # u and v
# Sharper than `TYPICAL`, whose softness also stands in for the uncertainty that is tracked here.
_SIZE, _SOFTNESS = 0.3, 0.2


def choose_comparisons(
    gold: Gold, count: int, *, excerpt_s: float = 2.0, answered: Comparisons | None = None, seed: int = 0
) -> Array:
    """The comparisons that are most worth asking about a clip.

    Args:
        gold: The clip's gold standard so far.
        count: How many questions to choose.
        excerpt_s: How long each excerpt lasts.
        answered: Earlier answers, on which the new questions then build.
        seed: For drawing the candidates.

    Returns:
        Rows of three start times (reference, one, other), the most useful first. A row's excerpts do not
        overlap, and lie where `gold` has values. A clip too short for three excerpts gives no rows.

    Example:
        >>> choose_comparisons(Gold(np.sin(np.arange(60) / 5), rate_hz=1.0), 10).shape
        (10, 3)
    """
    require(0 <= count <= MAX_COUNT, f"count is {count}; give 0 to {MAX_COUNT} comparisons.")
    require(0.1 <= excerpt_s < np.inf, f"excerpt_s is {excerpt_s}; give 0.1 seconds or more.")
    rng = np.random.default_rng(seed)
    levels = Levels(gold)
    starts_s = gold.start_s + excerpt_s * np.arange(int(gold.duration_s / excerpt_s + 1e-9))
    starts_s = starts_s[levels.excerpts(starts_s, excerpt_s) @ np.isnan(gold.values).astype(float) < 0.5]
    if len(starts_s) < 3:
        return np.zeros((0, 3))
    starts_s = rng.permutation(starts_s)[:_MOST_EXCERPTS]
    judgements = None
    if answered is not None and answered.count:
        levels = Levels(on_time(gold, answered))
        judgements = Judgements(levels, answers_within(gold, answered))
    means = levels.excerpts(starts_s, excerpt_s)
    expected, tents = means @ levels.trace, (means @ levels.tents).toarray()
    if judgements is None:
        covariance = _SIZE**2 * tents @ tents.T
    else:
        known = judgements.solve(*TYPICAL)
        expected, covariance = (
            expected + tents @ known.weights,
            tents @ np.linalg.solve(known.precision(), tents.T),
        )
    return starts_s[_greedy(expected, covariance, count, rng)]


def _greedy(expected: Array, covariance: Array, count: int, rng: np.random.Generator) -> NDArray[np.intp]:
    centred = covariance - covariance.mean(axis=0)  # no answer says anything about the overall level
    prior = centred - centred.mean(axis=1, keepdims=True)
    left, square = prior.copy(), prior @ prior
    noise = _SOFTNESS**2
    chosen = np.zeros((count, 3), dtype=np.intp)
    for row in chosen:
        pool = rng.integers(len(expected), size=(3, _POOL))
        pool = pool[:, (pool != pool[[1, 2, 0]]).all(axis=0)]
        factors, doubt = _FACTORS @ expected[pool], _forms(left, pool) + noise
        total = _forms(prior, pool) + noise
        # Earlier answers will have narrowed a factor to within `doubt`, but we cannot yet know where.
        near_zero = np.sqrt(doubt / total) * np.exp(-(factors**2) / total / 3)
        clear = np.tanh(0.8 * np.abs(factors) / np.sqrt(total))[::-1]
        gain = 2 / np.pi * ((1 - 2 * LAPSE) * clear) ** 2 * near_zero / doubt
        factor, best = np.unravel_index(np.argmax(gain * _forms(square, pool)), gain.shape)
        row[:] = pool[:, best]
        step = _FACTORS[factor] @ left[row] * np.sqrt(gain[factor, best])
        echo = left @ step - step * (step @ step) / 2
        square -= np.stack([echo, step], axis=1) @ np.stack([step, echo])
        left -= np.outer(step, step)
    return chosen


def _forms(matrix: Array, pool: NDArray[np.intp]) -> Array:
    """``a' matrix a`` for both factors of each question."""
    entries = matrix.take(pool[:, None] * len(matrix) + pool).reshape(9, -1)
    return np.array([np.outer(factor, factor).ravel() for factor in _FACTORS]) @ entries
