"""Which runs may stand in one table, and what each is called there."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from raterfuse.report.page.document import Block, Section
from raterfuse.report.runs import LoggedRun

T = TypeVar("T")

OPTIMISTIC = "optimistic: stopped on the test clips"
_USING_FEATURES = ("lstm", "ridge", "crowd")


@dataclass(frozen=True, eq=False)
class RunGroup:
    """Runs that share their data and everything about one evaluation, and differ in the fusion alone."""

    runs: Mapping[str, LoggedRun]  # by the method's label
    conditions: Mapping[str, Any]  # what they share, under the names that a user types
    since: int  # the place of its first run among those of the data set
    is_current: bool  # whether it ran under the same release of raterfuse as the latest run

    @property
    def first(self) -> LoggedRun:
        return next(iter(self.runs.values()))

    def best(self, metric: str, among: Callable[[LoggedRun], bool] = lambda run: True) -> str | None:
        """The label of the run with the highest value of `metric`."""
        scored = [label for label, run in self.runs.items() if metric in run.metrics and among(run)]
        return max(scored, key=lambda label: self.runs[label].metrics[metric], default=None)

    @property
    def is_control(self) -> bool:
        return "features" in self.conditions and self.first.is_control

    @property
    def badges(self) -> tuple[str, ...]:
        stopped = any(
            key.endswith(".protocol") and value == "paper" for key, value in self.conditions.items()
        )
        return (OPTIMISTIC,) if stopped else ()


def by_data(runs: Iterable[LoggedRun]) -> list[list[LoggedRun]]:
    """The runs of each data set, oldest first. Data that changed between two runs count as two sets."""
    return grouped(runs, data_key)


def data_key(run: LoggedRun) -> str:
    return run.facts.get("data_hash") or key_of(run.settings("data"))


def comparisons(runs: Sequence[LoggedRun], evaluation: str) -> list[RunGroup]:
    """One data set's runs with this evaluation. Of equal runs the last counts.

    Those of the current release come first, then the largest, then the newest.
    """
    scored, found = [run for run in runs if run.has(evaluation)], []
    featured = evaluation in _USING_FEATURES or any(_may_use_features(run, evaluation) for run in scored)
    for group in grouped(scored, lambda run: key_of(_conditions(run, evaluation, featured))):
        # By name, the mean first, since parallel jobs finish in any order.
        latest = sorted(
            {key_of(_method(run)): run for run in group}.values(),
            key=lambda r: (not r.ours("mean"), r.method),
        )
        named = dict(zip(labels(latest), latest, strict=True))
        conditions = _conditions(group[0], evaluation, featured)
        found.append(RunGroup(named, conditions, runs.index(group[0]), group[0].release == runs[-1].release))
    return sorted(found, key=lambda each: (not each.is_current, -len(each.runs), -each.since))


def sections(title: str, found: Sequence[RunGroup], fill: Callable[[RunGroup], list[Block]]) -> list[Block]:
    """A section for each comparison. Where there are several, the titles say how they differ."""
    oldest = min(found, key=lambda comparison: comparison.since, default=None)
    return [
        Section(
            f"{title} ({spelt(own)})" if own else title,
            fill(comparison),
            badges=comparison.badges,
            subject=spelt(own),
            # Only the oldest decides the names of the others' files, so that a later sweep changes none.
            prefix=spelt(named_apart([oldest or comparison, comparison])[1]),
            meaning=f"{title} {key_of(comparison.conditions)}",
        )
        for comparison, own in zip(found, named_apart(found), strict=True)
    ]


def named_apart(found: Sequence[RunGroup]) -> list[dict[str, Any]]:
    """What sets each comparison apart. Features that differ in nothing but their content are numbered."""
    versions: dict[str, list[str]] = {}
    numbered = {}
    for comparison in sorted(found, key=lambda each: each.since):
        conditions = numbered[comparison] = dict(comparison.conditions)
        if content := conditions.pop("features.hash", None):
            own = {key: value for key, value in conditions.items() if key.partition(".")[0] == "features"}
            seen = versions.setdefault(key_of(own), [])
            seen += [] if content in seen else [content]
            conditions["features.version"] = seen.index(content) + 1
    return differences([numbered[comparison] for comparison in found])


def without(conditions: Mapping[str, Any], group: str) -> dict[str, Any]:
    return {key: value for key, value in conditions.items() if key.partition(".")[0] != group}


def labels(runs: Sequence[LoggedRun]) -> list[str]:
    """Each run's method, and where two have the same, what sets them apart."""
    names = [run.method for run in runs]
    for name in [name for name, count in Counter(names).items() if count > 1]:
        twins = [index for index, run in enumerate(runs) if run.method == name]
        for index, own in zip(twins, differences([_method(runs[index]) for index in twins]), strict=True):
            names[index] = f"{name} {spelt(own) or f'#{index + 1}'}"
    return names


def differences(conditions: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Of each mapping, the entries in which another one has a different value.

    >>> differences([{"split": "kfold", "split.seed": 0}, {"split": "auto", "split.seed": 1}])
    [{'split': 'kfold'}, {'split': 'auto'}]
    """

    def differs(key: str, own: Mapping[str, Any]) -> bool:
        # Where the choice in a group differs, that says enough.
        group = key.partition(".")[0]
        kin = [other for other in conditions if group == key or other.get(group) == own.get(group)]
        return any(other.get(key, own[key]) != own[key] for other in kin)

    return [{key: value for key, value in own.items() if differs(key, own)} for own in conditions]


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


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def key_of(settings: Mapping[str, Any]) -> str:
    """The same text for the same settings, in any order, and whether a number is written 6 or 6.0."""
    return spelt(dict(sorted(settings.items())))


def _may_use_features(run: LoggedRun, evaluation: str) -> bool:
    """A user's own evaluation is taken to use features if they were extracted, and not for the fusion."""
    extracted = bool(run.config["choices"].get("features"))
    return run.is_users(evaluation) and extracted and not run.facts.get("needs_stimulus")


def _conditions(run: LoggedRun, evaluation: str, featured: bool) -> dict[str, Any]:
    own = {f"{evaluation}.{key}": value for key, value in run.settings("evaluation", evaluation).items()}
    features = _features(run) if featured else {}
    return {**own, **run.group("split"), **features, "seed": run.config.get("seed"), "release": run.release}


def _method(run: LoggedRun) -> dict[str, Any]:
    features = _features(run) if run.facts.get("needs_stimulus") else {}
    return {"_target_": run.config["fusion"].get("_target_"), **run.group("fusion"), **features}


def _features(run: LoggedRun) -> dict[str, Any]:
    # The hash, because the same settings give other features once the audio has been replaced.
    settings = {key: value for key, value in run.group("features").items() if key != "features.threads"}
    return settings | {"features": run.features, "features.hash": str(run.facts.get("features_hash"))[:6]}
