"""Tables about the clips: who is heard and in which split, and comparisons of excerpts."""

from dataclasses import dataclass, field

import numpy as np

from raterfuse.errors import InputError, require
from raterfuse.formats import vocabulary
from raterfuse.formats.containers.cells import is_missing, key, words
from raterfuse.formats.containers.table import Table
from raterfuse.formats.traces import grouped
from raterfuse.ratings import Comparisons

_PARTS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev", "devel", "development"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_COMPARED = ("reference_s", "nearer_s", "farther_s", "excerpt_s")


@dataclass(frozen=True)
class Sidecar:
    participants: dict[str, str] = field(default_factory=dict)
    split: dict[str, str] = field(default_factory=dict)
    self_reports: dict[str, float] = field(default_factory=dict)


def read_sidecar(table: Table, self_report_column: str | None = None) -> Sidecar:
    """A row for each clip, with any of participant, split and self_report."""
    clips = table.texts(_clip_column(table))
    first = {clip: row for row, clip in reversed(list(enumerate(clips)))}
    for row, clip in enumerate(clips):
        require(first[clip] == row, f"{table.place(row)}: clip {clip!r} is listed twice. Keep one row.")
    person = next((name for name in table.names if vocabulary.noun(name) in vocabulary.PERSON), None)
    part = table.find("split", "partition", "set", "subset")
    report = self_report_column or next(
        (name for name in table.names if {"self", "selfreport"} & {*words(name)}), None
    )
    require(
        person or part or report, f"{table.source} has no column participant, split or self_report. Add one."
    )

    def filled(name: str | None) -> dict[str, str]:
        pairs = zip(clips, table.texts(name), strict=True) if name else ()
        return {clip: text for clip, text in pairs if not is_missing(text)}

    for clip, text in filled(part).items():
        require(
            key(text) in _PARTS,
            f"{table.place(first[clip])}: the split is {text!r}; write train, validation or test.",
        )
    scores = zip(clips, table.numbers(report).tolist(), strict=True) if report else ()
    return Sidecar(
        participants=filled(person),
        split={clip: _PARTS[key(text)] for clip, text in filled(part).items()},
        self_reports={clip: score for clip, score in scores if not np.isnan(score)},
    )


def read_comparisons(table: Table) -> dict[str, Comparisons]:
    """A row for each answer: the clip, the starts of three excerpts, and their length."""
    codes, clips = table.labels(_clip_column(table))
    columns = np.array([table.numbers(name) for name in _COMPARED])
    if (bad := np.isnan(columns).any(axis=0) | (columns[-1] <= 0)).any():
        raise InputError(
            f"{table.place(int(bad.argmax()))}: a comparison needs {', '.join(_COMPARED)}. Fill them in."
        )
    rater = next((name for name in table.names if vocabulary.noun(name) in vocabulary.RATER), None)
    found, raters = {}, np.array(table.texts(rater)) if rater else None
    for first, rows in grouped([codes], len(table)):
        reference, nearer, farther, lengths = columns[:, rows]
        require(
            np.ptp(lengths) < 1e-6,
            f"{table.place(first)}: this clip's excerpts differ in length; use one length.",
        )
        found[clips[codes[first]]] = Comparisons(
            reference_s=reference,
            nearer_s=nearer,
            farther_s=farther,
            excerpt_s=float(lengths[0]),
            raters=() if raters is None else tuple(raters[rows]),
        )
    return found


def _clip_column(table: Table) -> str:
    named = [name for name in table.names if vocabulary.noun(name) in vocabulary.CLIP | {""}]
    return table.need(
        "clip", *sorted(named, key=lambda name: vocabulary.noun(name) in vocabulary.OCCASION | {""})
    )
