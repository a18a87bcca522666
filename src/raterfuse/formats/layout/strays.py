"""Series among the ratings that are none: summaries, bookkeeping, and measurements such as a heart rate.

A name alone sets nothing aside. It raises a doubt, which the values confirm, dispel or leave to the user.
"""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from itertools import chain, pairwise
from operator import attrgetter
from typing import Any, Literal

import numpy as np

from raterfuse.formats import vocabulary
from raterfuse.formats.containers.cells import key
from raterfuse.formats.containers.table import Array
from raterfuse.formats.layout import content
from raterfuse.formats.traces import Trace

Verdict = Literal["aside", "ask"]
Panel = dict[str, Array]  # by name, on common moments

_PANELS = 4  # in which a series is looked at
_COMMONEST = 100  # series that are looked at though their names raise no doubt
_ENOUGH = 20  # moments, at which no rater follows a formula by chance
_LONGEST_LIKERT = 11
_SUFFIXED = re.compile(r"(.+)[_ .-]+\(?([^\W\d_]+)\)?")
_STATISTICS: tuple[Callable[..., Any], ...] = (
    *(np.nanmean, np.nanmedian, np.nanmin, np.nanmax, np.nansum, np.nanstd, np.nanvar),
    lambda panel, axis: np.nanstd(panel, axis, ddof=1),
    lambda panel, axis: np.nanvar(panel, axis, ddof=1),
    lambda panel, axis: np.nanstd(panel, axis, ddof=1) / np.sqrt(len(panel)),
    lambda panel, axis: np.nanmax(panel, axis) - np.nanmin(panel, axis),
    lambda panel, axis: np.isfinite(panel).sum(axis),
)


def among_columns(traces: Sequence[Trace]) -> dict[str, Verdict]:
    """The columns that are computed from those beside them or on another scale, whatever those are."""
    traces = [trace for trace in traces if trace.shares_rows]
    names = [trace.column for trace in traces]
    suspects = [name for name in _suspects(names) if not vocabulary.is_rating(name)]
    found = _judged(traces, names, [(t.source, id(t.labels)) for t in traces], suspects, _by_scale)
    found |= {name: "ask" for name in _derived(set(names)) if name not in found}
    if sum(map(vocabulary.is_value, set(names))) == 1:  # beside "value", nothing else needs asking about
        return dict.fromkeys(found, "aside")
    return found if len(found) < len(set(names)) else {}


def among_raters(traces: Sequence[Trace], *, stated: bool, seen: bool) -> dict[str, Verdict]:
    """Of raters that a file `stated` only summaries are doubted, and of columns `seen` only odd names."""
    names = [trace.rater for trace in traces]
    if all(map(vocabulary.is_extra, set(names))):
        return {}  # such as R1_mean and R2_mean
    suspects = [
        name
        for name in _suspects(names)
        if (vocabulary.is_summary(name) if stated else not seen or _is_doubted(name, set(names)))
    ]
    return _judged(traces, names, [(t.clip, t.dimension) for t in traces], suspects, _as_rater)


def among_dimensions(traces: Sequence[Trace]) -> dict[str, Verdict]:
    """The columns beside a rater's rating that raters do not agree on, and so are no further dimension."""
    names = [trace.column for trace in traces]
    named = set(filter(vocabulary.is_rating, set(names)))
    usual = named or {name for name in set(names) if not vocabulary.is_extra(name)} or set(names)

    def verdict(name: str, panels: list[Panel]) -> Verdict | None:
        own = [trace for trace in traces if trace.column == name]
        clips = np.unique([f"{trace.clip}/{trace.dimension}" for trace in own], return_inverse=True)[1]
        shared = content.compare(own, np.ones(len(own)), clips, np.arange(len(own))).agreement
        if shared.r < 0.2 or any(abs(_likeness(name, other, panels)) > 0.95 for other in usual):
            return "aside"
        doubted = vocabulary.is_extra(name) or any(map(vocabulary.is_value, named))
        return "ask" if doubted or not shared.holds else None

    return _judged(traces, names, [(t.source, id(t.labels)) for t in traces], set(names) - usual, verdict)


def versions(traces: Sequence[Trace]) -> dict[str, Verdict]:
    """Clips and raters such as talk_smooth beside talk, whose traces are much the same."""
    found: dict[str, Verdict] = {}
    for role, other in (("clip", "rater"), ("rater", "clip")):
        names = set(map(attrgetter(role), traces))
        bases = {name: cut[1] for name in names if (cut := _SUFFIXED.fullmatch(name)) and cut[1] in names}
        place = attrgetter(role, other, "dimension")
        by_place: dict[tuple[str, ...], Trace] = {place(trace): trace for trace in traces if bases}
        pairs = defaultdict(list)
        for (name, *rest), trace in by_place.items():
            if base := by_place.get((bases.get(name, ""), *rest)):
                pairs[name].append((trace, base))
        for name in sorted(pairs):
            alike = content.agreement((a, b + 1) for a, b in map(content.together, pairs[name][:_PANELS]))
            found |= {name: "ask"} if alike.holds and alike.r > 0.85 else {}
    return found


def _derived(names: set[str]) -> list[str]:
    """Columns such as ana_z and ben_z beside ana and ben."""
    longer = [found for name in sorted(names) if (found := _SUFFIXED.fullmatch(name)) and found[1] in names]
    endings = Counter(found[2] for found in longer)
    return [found[0] for found in longer if endings[found[2]] > 1]


def _suspects(names: list[str]) -> list[str]:
    counted = Counter(names).most_common()
    return [name for rank, (name, _) in enumerate(counted) if rank < _COMMONEST or vocabulary.is_extra(name)]


def _judged(
    traces: Sequence[Trace],
    names: list[str],
    places: Sequence[Hashable],
    suspects: Collection[str],
    judge: Callable[[str, list[Panel]], Verdict | None],
) -> dict[str, Verdict]:
    """The verdict on each suspect, from a few of the places where it has company."""
    members: dict[Hashable, dict[str, Trace]] = defaultdict(dict)
    homes, panels, verdicts = defaultdict(list), {}, {}
    for trace, name, place in zip(traces, names, places, strict=True) if suspects else ():
        members[place][name] = trace
        homes[name].append(place)
    for name in sorted(suspects):
        shared = [place for place in homes[name] if len(members[place]) > 1]
        for place in (chosen := shared[:: len(shared) // _PANELS + 1]):
            if place not in panels:
                panels[place] = dict(
                    zip(members[place], content.together([*members[place].values()]), strict=True)
                )
        with warnings.catch_warnings(action="ignore"):  # of moments that nobody rated
            if chosen and (verdict := judge(name, [panels[place] for place in chosen])):
                verdicts[name] = verdict
    return verdicts


def _by_scale(name: str, panels: list[Panel]) -> Verdict | None:
    doubted, peers = _is_doubted(name, panels[0]), _peers(name, panels)
    own = np.concatenate([panel[name] for panel in panels])
    if _is_computed(name, [panel[name] for panel in panels], [peers, _peers(name, panels, plain=False)]):
        return "aside"
    rated = own[~np.isnan(own)]
    flat = not rated.size or not np.ptp(rated)
    if doubted and (flat or _is_foreign(rated, peers)):
        return "aside"
    if doubted or len(rated) < _ENOUGH or not _is_foreign(rated, peers):
        return None
    within = rated.min() <= max(map(np.nanmax, peers))  # as a rater with a large gain is
    return "aside" if flat else None if within and _follows(name, panels, peers)[1] else "ask"


def _as_rater(name: str, panels: list[Panel]) -> Verdict | None:
    if (verdict := _by_scale(name, panels)) or not _is_doubted(name, panels[0]):
        return verdict
    peers = _peers(name, panels)
    r, like_the_rest = _follows(name, panels, peers)
    if r < 0.25:
        return "ask" if key(name) == "hr" else "aside"  # which may be someone's initials
    if not (vocabulary.is_summary(name) or key(name) in vocabulary.TRUTH):
        return None if like_the_rest else "ask"
    # A true trace, or the mean of a larger panel, lies nearer to the middle than any rater does.
    distance, nearest = 0.0, 0.0
    for panel, rows in zip(panels, peers, strict=True):
        centre = np.nanmean(rows, axis=0)
        distance += np.nanmean(np.abs(panel[name] - centre))
        nearest += np.nanmin(np.nanmean(np.abs(rows - centre), axis=1)) * len(rows) / max(len(rows) - 1, 1)
    if distance < 0.5 * nearest or any(
        _likeness(name, other, panels) > 0.999 for other in {*panels[0]} - {name}
    ):
        return "aside"
    return (
        None
        if like_the_rest and distance > 0.8 * nearest > 0 and key(name) not in vocabulary.TRUTH
        else "ask"
    )


def _is_doubted(name: str, panel: Collection[str]) -> bool:
    """SD and GT may be someone's initials, but hardly beside a mean, or beside longer names."""
    if key(name) == "gt":
        return not any(other.isalpha() and len(other) <= 3 for other in panel if other != name)
    averaged = key(name) in vocabulary.SPREAD | {"var", "ci", "sum"} and any(
        map(vocabulary.is_summary, panel)
    )
    return averaged or vocabulary.is_extra(name)


def _peers(name: str, panels: list[Panel], *, plain: bool = True) -> list[Array]:
    """The other series of each panel. With `plain`, those with unsuspicious names, if there are several."""
    found = []
    for panel in panels:
        others = [other for other in panel if other != name]
        usual = [other for other in others if not (plain and vocabulary.is_extra(other))]
        found.append(np.array([panel[other] for other in (usual if len(usual) > 1 else others)]))
    return found


def _follows(name: str, panels: list[Panel], peers: list[Array]) -> tuple[float, bool]:
    """A series' correlation with the mean of its peers, and whether that is as good as theirs."""
    own = content.agreement(
        (p[name], np.nanmean(rows, axis=0)) for p, rows in zip(panels, peers, strict=True)
    )
    usual = content.agreement(pair for rows in peers for pair in pairwise(rows[:10]))
    return own.r, own.holds and own.r > 0.7 * usual.r


def _likeness(name: str, other: str, panels: list[Panel]) -> float:
    return content.agreement((panel[name], panel[other] + 1) for panel in panels if other in panel).r


def _is_computed(name: str, own_parts: list[Array], choices: list[list[Array]]) -> bool:
    """Whether a series is a mean of the others or, if its name suggests one, any statistic of them."""
    doubted, own = vocabulary.is_extra(name), np.concatenate(own_parts)
    named = doubted or key(name) in vocabulary.SHORT_STATISTICS
    places = next((n for n in range(3) if not (np.abs(own - own.round(n)) > 1e-9).any()), 3)
    if not (doubted or (len(own) >= _ENOUGH and (named or places))):
        return False
    rounding = min(0.6 / 10**places, np.nanmax(np.abs(own)) / 8) if places or doubted else 1e-9
    for peers in (peers for peers in choices[: 2 if named else 1] if min(map(len, peers)) > 1):
        computed = (
            [statistic(rows, axis=0) for rows in peers] for statistic in _STATISTICS[: None if named else 1]
        )
        for parts in chain(computed, [map(_weighted_mean, own_parts, peers)] if places > 1 else []):
            error = np.abs(own - np.concatenate(list(parts)))
            if not (error > rounding).any() and (error >= 0).any():
                # Raters who agree very well, or differ only in level and gain, equal their own summaries.
                alike = content.agreement((a, b + 1) for a, b in pairwise(peers[0][:10])).r > 0.98
                differ = np.mean(np.nanmax(peers[0], axis=0) > np.nanmin(peers[0], axis=0)) > 0.25
                return doubted or bool(differ and not alike)
    return False


def _weighted_mean(own: Array, peers: Array) -> Array:
    """The weighted mean of `peers` that is nearest to `own`. It is infinite if none is near."""
    rated = ~np.isnan(own + peers.sum(axis=0))
    if rated.sum() >= 4 * len(peers):
        weights = np.linalg.lstsq(peers[:, rated].T, own[rated])[0]
        if abs(weights.sum() - 1) < 1e-3 and -1e-3 < weights.min() <= weights.max() < 0.95:
            return np.asarray(weights @ peers)
    return np.full(len(own), np.inf)


def _is_foreign(own: Array, panels: list[Array]) -> bool:
    """Whether a series is on another scale than the one that its peers share."""
    if not (peers := [rated for rows in panels for row in rows[:10] if (rated := row[~np.isnan(row)]).size]):
        return False
    sizes = np.array([np.abs(row).max() for row in peers])
    middle = np.quantile(sizes, 0.5, method="lower")
    core = np.concatenate([row for row, size in zip(peers, sizes, strict=True) if size <= 3 * middle])
    size, usual, levels = np.abs(own).max(), np.abs(core).max(), len(np.unique(own))
    low, high = np.quantile(own, (0.05, 0.95))
    apart, whole = low > core.max() or high < core.min(), not (own % 1).any()
    larger = np.median(np.abs(own)) > (3 if apart else 10) * usual > 0 and (
        size > _LONGEST_LIKERT or not whole
    )
    if larger or np.sum(sizes <= 3 * middle) < 2 * len(peers) / 3 or len(panels[0]) < 2:
        return bool(larger)
    smaller = apart and levels > 2 and size < usual / 10 and len(panels[0]) > 2
    finer = not (core % 1).any() and np.mean(own % 1 > 0) > 0.5 and levels > 4
    marker = whole and levels == 2 and own.min() == 0 < core.min() and size == 1
    return bool(smaller or finer or marker)
