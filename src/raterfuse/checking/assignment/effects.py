"""The model behind the choice: how good each rater is, and how easy each clip.

Fisher's z of the likeness of two traces is ``usual + clip + (rater + trace) + (rater + trace) + noise``, with
normal priors. Raters are compared only within their camp, so a *group* is one camp's traces of one clip.
"""

from dataclasses import dataclass

import numpy as np

from raterfuse.checking.likeness import Index, Likeness, sum_by
from raterfuse.ratings import Array

# Prior standard deviations of the parts of z, rounded from real ratings of films and of music.
RATER_SD, CLIP_SD, TRACE_SD, PAIR_SD = 0.12, 0.2, 0.2, 0.3
USUAL_Z, USUAL_SD = 0.4, 0.4
LOWEST_R, HIGHEST_R = 0.03, 0.9  # of one trace's reliability
_ROUNDS, _STEP = 20, 0.7


@dataclass(frozen=True, eq=False, kw_only=True)
class Effects:
    usual: float
    rater: Array
    precision: Array  # of each rater's effect
    clip: Array  # (clips, camps)
    signal: Array  # (clips, camps): the ratio of signal to noise, which adds up over a group's traces


def signal_to_noise(z: Array) -> Array:
    """Of a trace whose likeness with an equally good one is ``tanh(z)``."""
    reliability = np.tanh(z).clip(LOWEST_R, HIGHEST_R)
    return reliability / (1 - reliability)


def fit_effects(likeness: Likeness, camp: Index) -> Effects:
    """The posterior means, given each rater's `camp`, counted from 0.

    A group's mean z and its traces' departures from that mean are independent, and hold all that its pairs
    say. So a round takes time in proportion to the traces, and not to the pairs.
    """
    rater, raters, camps = likeness.rater, len(likeness.raters), camp.max(initial=0) + 1
    group = likeness.clip * camps + camp[rater]
    sizes = np.bincount(group, minlength=len(likeness.clips) * camps)
    size, pairs = sizes[group], sizes * (sizes - 1) / 2

    def group_mean(of_traces: Array) -> Array:
        return sum_by(group, of_traces, len(sizes)) / sizes.clip(1)

    totals = likeness.by_trace(np.arctanh(likeness.r.clip(-HIGHEST_R, HIGHEST_R)) * likeness.within(camp))
    mean_z = group_mean(totals) / (sizes - 1).clip(1)
    departure = (totals - group_mean(totals)[group]) / (size - 2).clip(1)
    mean_variance = CLIP_SD**2 + 4 * TRACE_SD**2 / sizes.clip(1) + PAIR_SD**2 / pairs.clip(1)
    mean_weight = np.where(sizes > 1, 1 / mean_variance, 0.0)
    departure_weight = np.where(size > 2, 1 / (TRACE_SD**2 + PAIR_SD**2 / (size - 2).clip(1)), 0.0)
    trace_weight = departure_weight * (1 - 1 / size) + mean_weight[group] * (2 / size) ** 2
    precision = RATER_SD**-2 + sum_by(rater, trace_weight, raters)

    effect = np.zeros(raters)
    for _ in range(_ROUNDS):  # damped Jacobi steps on the normal equations
        panel = group_mean(effect[rater])
        usual = (mean_weight @ (mean_z - 2 * panel) + USUAL_Z / USUAL_SD**2) / (
            mean_weight.sum() + USUAL_SD**-2
        )
        group_pull = mean_weight * (mean_z - usual - 2 * panel)
        trace_pull = (
            departure_weight * (departure - effect[rater] + panel[group]) + 2 / size * group_pull[group]
        )
        effect += _STEP * (sum_by(rater, trace_pull, raters) - effect / RATER_SD**2) / precision

    clip = CLIP_SD**2 * group_pull
    trace_z = usual + clip[group] + 2 * (effect[rater] + TRACE_SD**2 * trace_pull)
    signal = sum_by(group, signal_to_noise(trace_z) * likeness.moving, len(sizes))
    return Effects(
        usual=float(usual),
        rater=effect,
        precision=precision,
        clip=clip.reshape(-1, camps),
        signal=signal.reshape(-1, camps),
    )
