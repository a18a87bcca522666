"""Which runs may stand in one table, and what each is called there."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from raterfuse import fusion
from raterfuse.report.page import Block, Section
from raterfuse.report.runs import LoggedRun

OPTIMISTIC = "optimistic: stopped on the test clips"
_USING_FEATURES = ("lstm", "ridge", "crowd", "corpus")


@dataclass(frozen=True)
class Comparison:
    """Runs that share their data and everything about one evaluation, and differ in the fusion alone."""

    runs: Mapping[str, LoggedRun]  # by the method's label
    conditions: Mapping[str, Any]  # what they share, under the names that a user types

    @property
    def first(self) -> LoggedRun:
        return next(iter(self.runs.values()))

    @property
    def badges(self) -> tuple[str, ...]:
        stopped = any(
            key.endswith(".protocol") and value == "paper" for key, value in self.conditions.items()
        )
        return (OPTIMISTIC,) if stopped else ()


def by_data(runs: Iterable[LoggedRun]) -> list[list[LoggedRun]]:
    """The runs of each data set. Data that changed between two runs count as two sets."""
    return grouped(runs, lambda run: run.facts.get("data_hash") or key_of(run.settings("data")))


def comparisons(runs: Sequence[LoggedRun], evaluation: str) -> list[Comparison]:
    """One data set's runs with this evaluation, largest group first. Of equal runs the last counts."""
    found = []
    for group in grouped(
        (run for run in runs if run.has(evaluation)), lambda run: key_of(_conditions(run, evaluation))
    ):
        latest = list({_method(run, evaluation): run for run in group}.values())
        named = dict(zip(labels(latest), latest, strict=True))
        found.append(Comparison(named, _conditions(group[0], evaluation)))
    return sorted(found, key=lambda comparison: -len(comparison.runs))


def sections(
    title: str, found: Sequence[Comparison], fill: Callable[[Comparison], list[Block]]
) -> list[Block]:
    """A section for each comparison. Where there are several, the titles say how they differ."""
    differing = differences([comparison.conditions for comparison in found])
    return [
        Section(f"{title} ({spelt(own)})" if own else title, fill(comparison), badges=comparison.badges)
        for comparison, own in zip(found, differing, strict=True)
    ]


def labels(runs: Sequence[LoggedRun]) -> list[str]:
    """Each method's name, with the settings that are not its default or that set it apart."""
    names = []
    for run in runs:
        name, settings = run.choice("fusion"), run.settings("fusion")
        usual = _defaults(run)
        kin = [other.settings("fusion") for other in runs if other.choice("fusion") == name]
        own = {
            key: value
            for key, value in settings.items()
            if (value != usual[key] if key in usual else any(other.get(key) != value for other in kin))
        }
        names.append(f"{name} {spelt(own)}".strip())
    twice = {name for name, count in Counter(names).items() if count > 1}
    names = [
        f"{name} features={run.choice('features')}" if name in twice else name
        for name, run in zip(names, runs, strict=True)
    ]
    return [f"{name} #{index + 1}" if names.count(name) > 1 else name for index, name in enumerate(names)]


def differences(conditions: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Of each mapping, the entries in which another one has a different value."""
    return [
        {
            key: value
            for key, value in own.items()
            if any(other.get(key, value) != value for other in conditions)
        }
        for own in conditions
    ]


def spelt(settings: Mapping[str, Any]) -> str:
    """
    >>> spelt({"w_d": 6.0, "clip": False, "initialization": "mean"})
    'w_d=6 clip=false initialization=mean'
    """

    def text(value: Any) -> str:
        if isinstance(value, float):
            return f"{value:.10g}"
        return value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)

    return " ".join(f"{key}={text(value)}" for key, value in settings.items())


def grouped(runs: Iterable[LoggedRun], key: Callable[[LoggedRun], Hashable]) -> list[list[LoggedRun]]:
    groups: dict[Hashable, list[LoggedRun]] = {}
    for run in runs:
        groups.setdefault(key(run), []).append(run)
    return list(groups.values())


def key_of(settings: Mapping[str, Any]) -> str:
    """The same text for the same settings, in any order, and whether a number is written 6 or 6.0."""
    return spelt(dict(sorted(settings.items())))


def _conditions(run: LoggedRun, evaluation: str) -> dict[str, Any]:
    own = {f"{evaluation}.{key}": value for key, value in run.settings("evaluation", evaluation).items()}
    features = run.group("features") if evaluation in _USING_FEATURES else {}
    return {**own, **run.group("split"), **features, "seed": run.config.get("seed")}


def _method(run: LoggedRun, evaluation: str) -> str:
    return key_of(run.group("fusion"))


def _defaults(run: LoggedRun) -> dict[str, Any]:
    """The default settings of one of our methods. A user's own method is not imported for this."""
    name = run.choice("fusion")
    if not str(run.config["fusion"].get("_target_")).startswith(f"{fusion.__name__}.{name}."):
        return {}
    return fusion.settings_of(fusion.find(name)) if name in fusion.names() else {}
