"""What the annotation studio collected, read straight from the study's store."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from raterfuse.dataset import Dataset
from raterfuse.errors import require, unknown
from raterfuse.messages import plural
from raterfuse.ratings import Ratings, panel
from raterfuse.studio.store.collected import Answer, Collected, as_comparisons, companion, rated, samples_in
from raterfuse.studio.store.database import snapshot, store_of

_FASTEST_HZ = 200


def load(
    *, root: Path, tool: str | None = None, dimension: str | None = None, rate_hz: float | None = None
) -> Dataset:
    """One dimension of one tool, with the changes and comparisons that were collected for that dimension.

    Args:
        root: The study's YAML file, or its store.
        tool: By default the first that gave traces.
        dimension: By default the tool's first.
        rate_hz: By default 1 for Likert, and 5 otherwise.
    """
    require(rate_hz is None or 0 < rate_hz <= _FASTEST_HZ, f"data.rate_hz must be 0 to {_FASTEST_HZ}.")
    with snapshot(store_of(root)) as db:
        collected = Collected(db)
        require(rated(collected), f"Nobody has rated a clip of {root} yet.")
        tool, dimension = _choose(collected, tool, dimension)
        dataset = _gather(collected, tool, dimension, rate_hz)
        account = _account(collected, tool, dimension, dataset)
    clips = [collected.clips[name] for name in dataset.corpus]
    return replace(
        dataset,
        name=f"{root.stem}-{tool}-{dimension}",
        audio={clip["name"]: root.parent / clip["file"] for clip in clips if clip["has_audio"]},
        participants={clip["name"]: clip["participant"] for clip in clips if clip["participant"]},
        account=account,
    )


def _gather(collected: Collected, tool: str, dimension: str, rate_hz: float | None = None) -> Dataset:
    meaning = collected.tools[tool]
    rate_hz = rate_hz or meaning.rate_hz
    changes: dict[str, Ratings] = {}
    other_changes: dict[str, Ratings] = {}
    if ranks := companion(collected, tool, dimension, "affectrank"):
        changes = collected.corpus(ranks, dimension, rate_hz)
        for other in set(collected.tools[ranks].names) - {dimension}:
            other_changes = collected.corpus(ranks, other, rate_hz)

    answers = defaultdict(list)
    if asked := companion(collected, tool, dimension, "comparisons"):
        for answer in collected.answers(asked):
            answers[answer.clip].append(answer)

    if meaning.kind == "comparisons":
        corpus = {
            clip: _unrated(given, collected.clips[clip]["duration_s"], rate_hz)
            for clip, given in answers.items()
        }
    else:
        corpus = collected.corpus(tool, dimension, rate_hz)
    return Dataset(
        name=tool,
        corpus={
            name: replace(clip, changes=changes.get(name), comparisons=as_comparisons(answers[name]))
            for name, clip in corpus.items()
        },
        other_changes={name: clip for name, clip in other_changes.items() if name in corpus},
        calibration=collected.calibration(tool, rate_hz),
    )


def _unrated(answers: list[Answer], duration_s: float, rate_hz: float) -> Ratings:
    """The clock and the panel of a clip that has comparisons and no trace."""
    raters = tuple(sorted({answer.rater for answer in answers}))
    nothing = np.full((len(raters), samples_in(duration_s, rate_hz)), np.nan)
    return Ratings(nothing, raters=raters, rate_hz=rate_hz)


def _choose(collected: Collected, tool: str | None, dimension: str | None) -> tuple[str, str]:
    choices = rated(collected)
    if tool is not None:
        if tool not in collected.tools:
            raise unknown("tool", tool, collected.tools)
        choices = [choice for choice in choices if choice[0] == tool]
        require(choices, f"Nobody has rated a clip with the tool {tool!r} yet.")
    for choice in choices:
        if dimension in (None, choice[1]):
            return choice
    raise unknown("rated dimension", str(dimension), {name for _, name in choices})


def _account(collected: Collected, tool: str, dimension: str, dataset: Dataset) -> tuple[str, ...]:
    corpus = dataset.corpus
    size = f"{plural(len(corpus), 'clip')}, {plural(len(panel(corpus)), 'rater')}"
    lines = [f"Read {dimension!r} from the tool {tool!r}: {size}."]
    if collected.tools[tool].kind == "comparisons":
        lines.append("These are comparisons without a trace, which only fusion=triplet can fuse.")
    if unfinished := sum(not task["done"] for task in collected.tasks(tool)):
        lines.append(f"Ratings that are unfinished, and count as far as they got: {unfinished}.")
    for kind, what in (("affectrank", "changes"), ("comparisons", "comparisons")):
        if (other := companion(collected, tool, dimension, kind)) not in (None, tool):
            count = sum(getattr(clip, what) is not None for clip in corpus.values())
            lines.append(f"The tool {other!r} adds {what} to {count} of these clips.")
    if dataset.calibration is not None:
        lines.append(f"Raters who finished the calibration clip: {len(dataset.calibration.raters)}.")
    if others := [
        f"{name} ({other})" for name, other in rated(collected) if (name, other) != (tool, dimension)
    ]:
        lines.append(f"data.tool and data.dimension can choose instead: {', '.join(others)}.")
    return tuple(lines)
