"""What the annotation studio collected, read straight from the study's store."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from raterfuse.dataset import Dataset
from raterfuse.errors import require, unknown
from raterfuse.messages import plural
from raterfuse.ratings import Corpus, Ratings, panel
from raterfuse.studio.store.collected import Collected, as_comparisons, samples_in
from raterfuse.studio.store.database import require_undamaged, snapshot, store_of
from raterfuse.studio.store.selection import Selection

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
    return _load(root, tool, dimension, rate_hz, most=1)[0]


def load_all(
    *, root: Path, tool: str | None = None, dimension: str | None = None, rate_hz: float | None = None
) -> list[Dataset]:
    """Like `load`, but with every dimension of the tool unless one is named."""
    return _load(root, tool, dimension, rate_hz, most=None)


def _load(
    root: Path, tool: str | None, dimension: str | None, rate_hz: float | None, most: int | None
) -> list[Dataset]:
    require(rate_hz is None or 0 < rate_hz <= _FASTEST_HZ, f"data.rate_hz must be 0 to {_FASTEST_HZ}.")
    with snapshot(store_of(root)) as db:
        require_undamaged(db, store_of(root))
        collected = Collected(db)
        require(collected.rated, f"Nobody has rated a clip of {root} yet.")
        chosen = _choose(collected, tool, dimension)[:most]
        others = [choice for choice in collected.rated if choice not in chosen]
        return [_dataset(Selection(collected, *choice), root, rate_hz, others) for choice in chosen]


def _choose(collected: Collected, tool: str | None, dimension: str | None) -> list[tuple[str, str]]:
    choices = collected.rated
    if tool is not None:
        if tool not in collected.tools:
            raise unknown("tool", tool, collected.tools)
        choices = [choice for choice in choices if choice[0] == tool]
        require(choices, f"Nobody has rated a clip with the tool {tool!r} yet.")
    matches = [choice for choice in choices if dimension in (None, choice[1])]
    if not matches:
        raise unknown("rated dimension", str(dimension), {name for _, name in choices})
    first_tool = matches[0][0]
    return [choice for choice in matches if choice[0] == first_tool]


def _dataset(
    selection: Selection, root: Path, rate_hz: float | None, others: list[tuple[str, str]]
) -> Dataset:
    collected, tool, dimension = selection.collected, selection.tool, selection.dimension
    rate_hz = rate_hz or selection.meaning.rate_hz
    if selection.meaning.kind == "comparisons":
        traces = {clip: _unrated(selection, clip, rate_hz) for clip in selection.clips}
    else:
        traces = collected.corpus(tool, dimension, rate_hz)
    changes = collected.corpus(selection.changes_tool, dimension, rate_hz) if selection.changes_tool else {}
    other_changes = collected.corpus(*selection.other_changes, rate_hz) if selection.other_changes else {}
    corpus = {
        name: replace(
            clip, changes=changes.get(name), comparisons=as_comparisons(selection.answers.get(name, []))
        )
        for name, clip in traces.items()
    }
    clips, calibration = [collected.clips[name] for name in corpus], selection.calibration(rate_hz)
    return Dataset(
        name=f"{root.stem}-{tool}-{dimension}",
        dimension=dimension,
        corpus=corpus,
        other_changes={name: clip for name, clip in other_changes.items() if name in corpus},
        calibration=calibration,
        audio={clip["name"]: root.parent / clip["file"] for clip in clips if clip["has_audio"]},
        recordings={clip["name"]: root.parent / clip["file"] for clip in clips},
        participants={clip["name"]: clip["participant"] for clip in clips if clip["participant"]},
        account=_summary(selection, corpus, calibration, others),
    )


def _unrated(selection: Selection, clip: str, rate_hz: float) -> Ratings:
    """The clock and the panel of a clip that has comparisons and no trace."""
    raters = tuple(sorted({answer.rater for answer in selection.answers[clip]}))
    samples = samples_in(selection.collected.clips[clip]["duration_s"], rate_hz)
    return Ratings(np.full((len(raters), samples), np.nan), raters=raters, rate_hz=rate_hz)


def _summary(
    selection: Selection, corpus: Corpus, calibration: Ratings | None, others: list[tuple[str, str]]
) -> tuple[str, ...]:
    size = f"{plural(len(corpus), 'clip')}, {plural(len(panel(corpus)), 'rater')}"
    lines = [f"Read {selection.dimension!r} from the tool {selection.tool!r}: {size}.", *selection.notes()]
    if selection.meaning.kind == "comparisons":
        lines.append("These are comparisons without a trace, which only fusion=triplet can fuse.")
    for tool, what in ((selection.changes_tool, "changes"), (selection.comparisons_tool, "comparisons")):
        if tool not in (None, selection.tool):
            count = sum(getattr(clip, what) is not None for clip in corpus.values())
            lines.append(f"The tool {tool!r} adds {what} to {count} of these clips.")
    if calibration is not None:
        lines.append(f"Raters who finished the calibration clip: {len(calibration.raters)}.")
    if others:
        listed = ", ".join(f"{tool} ({dimension})" for tool, dimension in others)
        lines.append(f"data.tool and data.dimension can choose instead: {listed}.")
    return tuple(lines)
