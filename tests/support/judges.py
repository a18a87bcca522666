"""Simulated judges, who answer comparisons from a known truth."""

import numpy as np

from raterfuse.fusion.comparisons.answers import margins
from raterfuse.ratings import Array, Comparisons, Signal


def simulated_answers(
    truth: Signal, questions: Array, *, excerpt_s: float, wrong: float = 0.1, blur: float = 0.0, seed: int = 0
) -> Comparisons:
    """Answer rows of (reference, one, other) from the truth, and turn a share `wrong` of them around.

    `blur` is the standard deviation, in the truth's units, of the error in perceiving each excerpt.
    """
    rng = np.random.default_rng(seed)
    edges = truth.start_s + np.arange(truth.samples + 1) / truth.rate_hz
    area = np.append(0.0, np.cumsum(truth.values[0])) / truth.rate_hz
    levels = (np.interp(questions + excerpt_s, edges, area) - np.interp(questions, edges, area)) / excerpt_s
    # Where the two options are equally near, a judge can only guess.
    levels += max(blur, 1e-9 * np.ptp(levels)) * rng.standard_normal(levels.shape)
    first = (margins(*levels.T)[0] > 0) != (rng.random(len(questions)) < wrong)
    nearer, farther = np.where(first, questions.T[1:], questions.T[:0:-1])
    return Comparisons(reference_s=questions[:, 0], nearer_s=nearer, farther_s=farther, excerpt_s=excerpt_s)
