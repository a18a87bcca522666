"""The page of `raterfuse fuse`: every clip in the viewer, and what was read and done."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from raterfuse.checking.flags import idle_raters, idle_stretches
from raterfuse.dataset import Dataset
from raterfuse.fusion.method import Fit
from raterfuse.fusion.progress import counted
from raterfuse.ratings import Gold
from raterfuse.report.page.document import Block, Bullets, Section, Viewer
from raterfuse.report.viewer import ClipView


def gold_page(dataset: Dataset, fit: Fit, golds: Mapping[str, Gold], notes: Sequence[str]) -> list[Block]:
    told = Section("What was read and done", [Bullets([*dataset.account, *notes])])
    return [Viewer(_views(dataset, fit, golds)), told]


def _views(dataset: Dataset, fit: Fit, golds: Mapping[str, Gold]) -> Iterator[ClipView]:
    inverted = {rater for gold in golds.values() for rater in gold.inverted}
    stretches = list(idle_stretches(dataset.corpus, inverted))
    flagged = idle_raters(dataset.corpus, inverted, stretches)
    idle: dict[str, dict[str, list[tuple[float, float]]]] = defaultdict(dict)
    for stretch in stretches:
        if stretch.rater in flagged:
            idle[stretch.clip].setdefault(stretch.rater, []).append((stretch.start_s, stretch.end_s))
    for name, clip in counted(dataset.corpus.items(), "Drawing", "clip"):
        yield ClipView(
            name,
            clip,
            gold=golds[name],
            aligned=fit.aligned(clip),
            idle=idle[name],
            recording=dataset.recordings.get(name),
            label=dataset.dimension or "rating",
        )
