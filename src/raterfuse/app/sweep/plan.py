"""Overrides to a list of checked configs: presets, their grids, and the baselines."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

from raterfuse.app.config.axes import MOST_RUNS, Axes, Point, leaves, literal, parse_grid, points
from raterfuse.app.config.compose import Composed, Composer
from raterfuse.app.config.instantiate import Parts, build
from raterfuse.app.config.schema import GROUPS, Root, Tree, checked_nodes
from raterfuse.errors import InputError, require, unknown

Names: TypeAlias = tuple[str, ...]

_SHARED = ("seed", "output_dir", "cache_dir", "tracking", "launcher")  # what an extra takes from the command
_DEEPEST = 10  # presets within presets


@dataclass(frozen=True, kw_only=True)
class Plan:
    """One run, before its data are read."""

    config: Tree  # resolved
    unresolved: Tree = field(default_factory=dict)
    overrides: tuple[str, ...] = ()  # with which Hydra composes it
    baseline: bool = False

    @cached_property
    def root(self) -> Root:
        return Root.of(self.config)

    @cached_property
    def parts(self) -> Parts:
        return Parts.of(self.config)

    def check(self) -> None:
        """Raise `InputError` for any setting that is wrong whatever the data."""
        for place, node in checked_nodes(self.config).items():
            if place in ("features", "model", "split", "tracking"):
                build(place, node)
        _ = self.root, self.parts


@dataclass
class Planner:
    """A setting goes to the runs that have it. One that no run has is an error."""

    composer: Composer
    typed: Axes  # the command line
    multirun: bool
    skipped: list[str] = field(default_factory=list)  # extras whose data are absent
    _known: set[str] = field(default_factory=set)
    _strays: dict[str, Point] = field(default_factory=dict)

    def plans(self) -> list[Plan]:
        """Every run of the sweep, each once."""
        found: dict[str, Plan] = {}
        for plan in self._all():
            key = json.dumps(plan.config, sort_keys=True)
            if key not in found or plan.baseline:
                found[key] = plan
            require(len(found) <= MOST_RUNS, f"This sweep has more than {MOST_RUNS:,} runs, the limit.")
        self._refuse_strays(found.values())
        return list(found.values())

    def adopt(self, tree: Tree) -> Plan:
        """The one run of a config that Hydra has composed from the typed overrides."""
        point = next(points(self.typed))
        plan = self._plan(point, self.composer.adopt(tree, point))
        self._refuse_strays([plan])
        return plan

    def _all(self) -> Iterator[Plan]:
        for preset in self.typed.get("experiment", (None,)):
            axes = {**self.typed, "experiment": (preset,)}
            yield from self._expand(axes)
            for name, folder in self._root(axes).extras.items():
                if not folder.exists() and f"extras.{name}" not in self.typed:
                    self.skipped.append(name)
                    continue
                shared = {key: values for key, values in axes.items() if key.partition(".")[0] in _SHARED}
                yield from self._expand(
                    {**shared, "experiment": (name,), "data.root": (literal(str(folder)),)}
                )

    def _expand(self, axes: Axes) -> Iterator[Plan]:
        root = self._root(axes)
        grids = list(self._grids(root, {}))
        for grid, baselines in grids or [({}, root.baselines if self.multirun else ())]:
            merged = self._with_lists({**grid, **axes})
            yield from (self._plan(point, self.composer.compose(point)) for point in points(merged))
            rest = {key: values for key, values in merged.items() if _group_of(key) != "fusion"}
            if {"baselines", "~baselines"} & merged.keys():
                baselines = self._root(merged).baselines
            for point in points({**rest, "fusion": baselines}):
                yield self._plan(point, self.composer.compose(point), baseline=True)

    def _grids(self, root: Root, outer: Axes, depth: int = 0) -> Iterator[tuple[Axes, Names]]:
        """``experiment: name`` in a grid stands for that preset's grids and baselines alone."""
        require(depth <= _DEEPEST, "The grids of this preset include each other without end.")
        for grid in (parse_grid(entry, self.composer.loader) for entry in root.grids):
            included = grid.pop("experiment", ())
            for name in included:
                inner = Root.of(self.composer.resolve(self.composer.compose({"experiment": name}).config))
                yield from self._grids(inner, {**grid, **outer}, depth + 1)
            if not included:
                yield {**grid, **outer}, root.baselines

    def _with_lists(self, axes: Axes) -> Axes:
        """Commas make one list, and no sweep, where the setting takes a list: ``data.scale=1,5``."""
        groups = {key: values for key, values in axes.items() if self.composer.is_group(key)}
        swept = {key: values[0] for key, values in axes.items() if key not in groups and len(values) > 1}
        words = {
            key: value for key, value in swept.items() if not any(isinstance(v, list) for v in axes[key])
        }
        joined = dict(axes)
        for choices in points(groups) if words else ():
            placed = dict(leaves(self.composer.compose({**choices, **words}).config))
            joined |= {key: (list(axes[key]),) for key in words if isinstance(placed.get(key), list)}
        return joined

    def _root(self, axes: Axes) -> Root:
        point = {key: values[0] for key, values in axes.items()}
        return self._plan(point, self.composer.compose(point)).root

    def _plan(self, point: Point, composed: Composed, baseline: bool = False) -> Plan:
        self._known.update(key for key, _ in leaves(composed.config) if not key.startswith("choices."))
        self._known.update(point.keys() - composed.strays)
        self._strays.update(dict.fromkeys(sorted(composed.strays), point))
        config = self.composer.resolve(composed.config)
        return Plan(
            config=config, unresolved=composed.config, overrides=composed.overrides, baseline=baseline
        )

    def _refuse_strays(self, plans: Iterable[Plan]) -> None:
        for key, point in self._strays.items():
            if key in self._known or self._overruled(key, point):
                continue
            group = _group_of(key)
            near = [name for name in self._known if name.startswith(f"{group}.") and "_target_" not in name]
            error = unknown("setting", key, near or {*GROUPS, *(k for k in self._known if "." not in k)})
            if group not in GROUPS or group in self.typed:
                raise error
            # Most often the setting belongs to a choice that the user forgot to make.
            chosen = sorted({str(plan.config["choices"][group]) for plan in plans})
            raise InputError(f"{error} This run has {group}={','.join(chosen)}.")

    def _overruled(self, key: str, point: Point) -> bool:
        """Whether a file gave `key` for a choice that the command line or a baseline has replaced."""
        group = _group_of(key)
        if key in self.typed:
            return False
        if f"{group}._target_" in self.typed:
            return True
        return group in self.typed and key not in self.composer.compose({group: point[group]}).strays


def _group_of(key: str) -> str:
    return key.lstrip("~").partition(".")[0]
