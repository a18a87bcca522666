"""The datasheet of a release. It names raters by pseudonym only, and has no figure of the test labels."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, StrictUndefined

from raterfuse.agreement.summary import STATISTICS, measure_agreement
from raterfuse.messages import plural, progress_in_shares
from raterfuse.ratings import Corpus, Golds, panel
from raterfuse.release.contents import FusedDimension, Release

_REPORTED = ("spearman", "alpha_interval", "icc_2_k")


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """How a release was made."""

    release: Release
    method: str
    method_source: str
    method_settings: Mapping[str, Any]  # those that differ from the defaults
    cut_by: str  # how the segments were cut, in words
    declared_split: bool


def datasheet(
    dimensions: Sequence[FusedDimension],
    parts: Mapping[str, str],
    aliases: Mapping[str, str],
    about: Provenance,
) -> str:
    """The datasheet as Markdown."""
    environment = Environment(finalize=_as_text, undefined=StrictUndefined, trim_blocks=True)
    template = environment.from_string(Path(__file__).with_suffix(".md").read_text("utf-8"))
    people = {clip: who for each in dimensions for clip, who in each.dataset.participants.items()}
    return template.render(
        about=about,
        title=about.release.title or dimensions[0].dataset.name,
        version=version("raterfuse"),
        clips=Counter(parts.values()),
        people=len(set(people.values())),
        raters=len(aliases),
        dimensions=[_facts(each, parts, aliases) for each in dimensions],
        segmented=any(each.segments for each in dimensions),
    )


def _facts(dimension: FusedDimension, parts: Mapping[str, str], aliases: Mapping[str, str]) -> dict[str, Any]:
    corpus = dimension.dataset.corpus
    public = {name: clip for name, clip in corpus.items() if parts[name] != "test"}
    golds = Golds((name, dimension.golds[name]) for name in public)
    minutes = sum(clip.duration_s for clip in corpus.values()) / 60

    def named(raters: Iterable[str]) -> str:
        return ", ".join(sorted({aliases[rater] for rater in raters}))

    return {
        "name": dimension.dataset.dimension or "Ratings",
        "size": f"{plural(len(corpus), 'clip')}, {minutes:,.1f} minutes",
        "panel": f"{len(panel(corpus))} in all, {_span(len(clip.raters) for clip in corpus.values())} a clip",
        "rate": _span(clip.rate_hz for clip in corpus.values()),
        "scale": _scale(public),
        "agreement": _agreement(public),
        "shifts": golds.shifts,
        "inverted": named(rater for gold in golds.values() for rater in gold.inverted),
        "camps": [named(camp) for camp in dimension.camps.members],
        "comparisons": sum(
            clip.comparisons.count
            for name, clip in public.items()
            if clip.comparisons and not golds[name].unused_comparisons
        ),
        "segments": dimension.segments,
    }


def _span(numbers: Iterable[float]) -> str:
    low, *others = sorted(set(numbers))
    return f"{low:.4g} to {others[-1]:.4g}" if others else f"{low:.4g}"


def _scale(corpus: Corpus) -> str:
    scales = [clip.scale for clip in corpus.values()]
    if all(scales):
        return _span(end for scale in scales for end in scale or ())
    ends = (end.reduce(clip.values, axis=None) for clip in corpus.values() for end in (np.fmin, np.fmax))
    return f"not stated; the ratings run from {_span(end for end in ends if not np.isnan(end))}"


def _agreement(corpus: Corpus) -> dict[str, Any]:
    with progress_in_shares("Agreement") as advance:
        overall = measure_agreement(corpus, progress=advance).overall
    return {STATISTICS[name]: overall[name] for name in _REPORTED if np.isfinite(overall[name].value)}


def _as_text(value: object) -> str:
    """A number to two decimals, or text that Markdown cannot take for markup."""
    if isinstance(value, float):
        return f"{value:.2f}" if np.isfinite(value) else "n/a"
    return re.sub(r"([\\`*\[\]<>|#&~]|\b_|_\b)", r"\\\1", " ".join(str(value).split()))
