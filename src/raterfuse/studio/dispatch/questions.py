"""The comparisons that a rater is asked about a clip."""

import numpy as np

from raterfuse.fusion import fuse
from raterfuse.fusion.comparisons.choose import choose_comparisons
from raterfuse.ratings import Array, Gold
from raterfuse.storage.cache import digest
from raterfuse.studio.protocol import Step, Study
from raterfuse.studio.recorder import Questions
from raterfuse.studio.store.collected import Collected, as_comparisons

_IN_PRACTICE = 2


def ask(study: Study, collected: Collected, rater: str, step: Step) -> Questions:
    """Start times of a reference and two options: where they help the traces so far most, else at random."""
    tool = study.tool_of(step)
    count = _IN_PRACTICE if step.role == "practice" else tool.count
    seed = int(digest(study.plan.seed, rater, step.tool, step.clip)[:8], 16)
    chosen = np.empty((0, 3))
    if step.role == "rating" and (gold := _fused(collected, tool.names[0], step.clip)):
        answered = as_comparisons(collected.answers(step.tool, step.clip))
        chosen = choose_comparisons(gold, count, excerpt_s=tool.excerpt_s, answered=answered, seed=seed)
        # The last sample of a trace may reach past the end of the media.
        chosen = chosen[chosen.max(axis=1) + tool.excerpt_s <= step.media.duration_s]
        # Asking one rater the same thing twice would tell us little.
        _, first = np.unique(
            np.column_stack([chosen[:, 0], np.sort(chosen[:, 1:])]), axis=0, return_index=True
        )
        chosen = chosen[np.sort(first)]
    drawn = _at_random(count - len(chosen), step.media.duration_s, tool.excerpt_s, seed)
    return np.vstack([chosen, drawn]).round(3).tolist()


def _fused(collected: Collected, dimension: str, clip: str) -> Gold | None:
    for tool, other in collected.rated:
        if other == dimension and collected.tools[tool].gives_traces:
            ratings = collected.ratings(tool, dimension, clip)
            if ratings and ratings.rated.any(axis=0).all():
                return fuse({clip: ratings}, calibration=collected.calibration(tool))[clip]
    return None


def _at_random(count: int, duration_s: float, excerpt_s: float, seed: int) -> Array:
    """Three excerpts that do not overlap, in any order."""
    rng = np.random.default_rng(seed)
    starts = np.sort(rng.uniform(0, duration_s - 3 * excerpt_s, (count, 3))) + excerpt_s * np.arange(3)
    return rng.permuted(starts, axis=1)
