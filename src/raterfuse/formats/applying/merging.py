"""One trace for each clip and rater: names that are spelt in two ways, copies, and pieces."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter

import numpy as np

from raterfuse.errors import InputError
from raterfuse.formats.account import Account
from raterfuse.formats.applying.layout import pasteable
from raterfuse.formats.audio import SUFFIXES
from raterfuse.formats.containers.cells import folded
from raterfuse.formats.traces import Trace

_INNER = re.compile(r"(?<=[^\W_])[_ .-]+(?=[^\W_])")


def merge_spellings(traces: Sequence[Trace], account: Account) -> None:
    """Take "Rater 1" and "rater_1." for one rater, unless both rate the same moment. Likewise for clips."""
    for role, other in (("clip", "rater"), ("rater", "clip")):
        names = set(map(attrgetter(role), traces))
        if len(set(map(_spelling, names))) == len(names):
            continue
        spellings: dict[str, Counter[str]] = defaultdict(Counter)
        rows = Counter[str]()
        for trace in traces:
            rows[getattr(trace, role)] += len(trace.times)
        for name, count in rows.items():
            spellings[_spelling(name)][name] = count
        for variants in (variants for variants in spellings.values() if len(variants) > 1):
            members = [trace for trace in traces if getattr(trace, role) in variants]
            stamps = defaultdict(list)
            for trace in members:
                stamps[getattr(trace, other)].append(trace.times)
            if any(
                len(np.unique(all_times := np.concatenate(parts))) < len(all_times)
                for parts in stamps.values()
            ):
                continue
            (usual, _), *rare = variants.most_common()
            account.name(f"Taken for another spelling of the same {role}", *(name for name, _ in rare))
            for trace in members:
                setattr(trace, role, usual)


def joined(traces: Sequence[Trace], account: Account) -> list[Trace]:
    """One trace for each clip and rater, out of copies and of pieces that follow one another."""
    if len({f"{trace.clip}\0{trace.rater}" for trace in traces}) == len(traces):
        return list(traces)
    pieces = defaultdict(list)
    for trace in traces:
        pieces[trace.clip, trace.rater].append(trace)
    found = []
    for whole, *others in pieces.values():
        for other in others:
            if whole.copies(other):
                account.count("traces that were there twice", 1)
                continue
            if whole.contradicts(other):
                own = next((part for part in other.origin if part not in whole.origin), None)
                leave = f"Leave one out, as with `{pasteable({'ignore': [own]})}`" if own else "Remove one"
                raise InputError(
                    f"{other.source}: rater {other.rater!r} of clip {other.clip!r} is also in "
                    f"{whole.source}, with other values. {leave}, or tell them apart with data.pattern."
                )
            order = np.argsort(times := np.concatenate([whole.times, other.times]))
            whole = replace(
                whole, times=times[order], values=np.concatenate([whole.values, other.values])[order]
            )
        found.append(whole)
    return found


def _spelling(name: str) -> str:
    """A name without what people vary in it.

    >>> _spelling("Talk 1_2.MP4"), _spelling("3.0")
    ('talk1 2', '3')
    """
    stem, dot, suffix = folded(name).rpartition(".")
    bare = stem if stem and (dot + suffix in SUFFIXES or (suffix == "0" and stem.isdigit())) else folded(name)
    return _INNER.sub(
        lambda found: " " if (bare[found.start() - 1] + bare[found.end()]).isdigit() else "", bare
    )
