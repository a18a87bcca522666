"""A release's files: ``corpus/`` to publish, ``test-labels/`` to withhold, ``private/`` never to share."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import pandas as pd

from raterfuse.formats.segment_files import write_segments
from raterfuse.formats.writers import write_gold, write_signals, write_table
from raterfuse.ratings import Ratings, Signal
from raterfuse.release.contents import FusedDimension, pseudonyms
from raterfuse.release.datasheet import Provenance, datasheet


def write_release(
    dimensions: Sequence[FusedDimension], parts: Mapping[str, str], about: Provenance, folder: Path
) -> None:
    """Write every dimension. `parts` gives each clip's partition."""
    test = {clip for clip, part in parts.items() if part == "test"}
    aliases = pseudonyms([each.dataset.corpus for each in dimensions], test)
    public = folder / "corpus"
    for dimension in dimensions:
        _write_labels(dimension, set(parts) - test, aliases, public / dimension.folder)
        _write_labels(dimension, test, aliases, folder / "test-labels" / dimension.folder)
        if dimension.segments:
            write_table(dimension.segments.classes, public / dimension.folder / "segments" / "classes.csv")
    write_table(_clip_table(dimensions, parts), public / "clips.csv")
    key = pd.DataFrame({"pseudonym": list(aliases.values()), "rater": list(aliases)})
    write_table(key, folder / "private" / "pseudonyms.csv")
    (public / "DATASHEET.md").write_text(datasheet(dimensions, parts, aliases, about), "utf-8", "replace")


def _write_labels(
    dimension: FusedDimension, clips: Collection[str], aliases: Mapping[str, str], folder: Path
) -> None:
    corpus = {name: clip for name, clip in dimension.dataset.corpus.items() if name in clips}
    if not corpus:
        return
    write_gold({name: dimension.golds[name] for name in corpus}, folder / "gold")
    write_signals({name: _renamed(clip, aliases) for name, clip in corpus.items()}, folder / "ratings")
    if dimension.segments:
        table = dimension.segments.table
        write_segments(table[table["clip"].isin(corpus)], dimension.dataset.dimension, folder / "segments")


def _renamed(clip: Ratings, aliases: Mapping[str, str]) -> Signal:
    ordered = clip.select(sorted(clip.raters, key=aliases.__getitem__))
    names = tuple(aliases[rater] for rater in ordered.raters)
    return Signal(ordered.values, names=names, rate_hz=clip.rate_hz, start_s=clip.start_s)


def _clip_table(dimensions: Sequence[FusedDimension], parts: Mapping[str, str]) -> pd.DataFrame:
    table = pd.DataFrame({"clip": list(parts), "split": list(parts.values())})
    if people := {clip: who for each in dimensions for clip, who in each.dataset.participants.items()}:
        table["participant"] = table["clip"].map(people)
    return table
