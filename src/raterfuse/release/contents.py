"""What goes into a release: its settings, the partitions, and the raters' pseudonyms."""

from collections import ChainMap, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from raterfuse.checking.camps import Camps
from raterfuse.dataset import Dataset
from raterfuse.evaluation.splits import Splitter
from raterfuse.fusion.method import Fit
from raterfuse.ratings import Corpus, Golds
from raterfuse.segments.segmenting import Segments
from raterfuse.settings import Settings
from raterfuse.storage.cache import digest


@dataclass(frozen=True, kw_only=True)
class Release(Settings):
    """The settings ``release.*``: what the datasheet cannot learn from the ratings."""

    title: str | None = None  # by default, the name of the file or folder
    source: str | None = None  # how to cite the ratings
    licence: str | None = None


@dataclass(frozen=True, kw_only=True)
class FusedDimension:
    """One dimension's ratings, and all that was made of them."""

    dataset: Dataset
    folder: Path  # its own, among those of the other dimensions
    fit: Fit
    golds: Golds
    camps: Camps
    segments: Segments | None = None


def partition(datasets: Sequence[Dataset], splitter: Splitter) -> dict[str, str]:
    """Each clip's partition, which is the same in every dimension: "train", "validation" or "test"."""
    by_clip = ("corpus", "participants", "split")
    merged: dict[str, Any] = {
        part: dict(ChainMap(*(getattr(each, part) for each in datasets))) for part in by_clip
    }
    (split,) = splitter.split(replace(datasets[0], **merged))
    parts = {clip: part for part in ("train", "validation", "test") for clip in getattr(split, part)}
    return {clip: parts[clip] for each in datasets for clip in each.corpus}


def pseudonyms(corpora: Sequence[Corpus], test: Collection[str]) -> dict[str, str]:
    """R1, R2 and so on, in an order that tells nothing of the names and that no test clip changes.

    Raters are ordered by a hash of their ratings. Those who rated only test clips come last.
    """
    traces: Mapping[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for corpus in corpora:
        for name, clip in corpus.items():
            for rater, trace in zip(clip.raters, clip.values, strict=True):
                public, withheld = traces[rater]
                (withheld if name in test else public).append(digest(name, trace))
    order = sorted(
        traces, key=lambda rater: (not traces[rater][0], digest(traces[rater][0] or traces[rater][1]))
    )
    return {rater: f"R{number:0{len(str(len(order)))}}" for number, rater in enumerate(order, 1)}
