"""The command line to a list of checked configs: presets, their grids, the baselines and the second round."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeAlias

from raterfuse.app.config.axes import MOST_CELLS, Axes, Point, parse_line, points
from raterfuse.app.config.compose import GROUPS, Composer, Tree, leaves, resolve
from raterfuse.app.config.instantiate import Parts, build
from raterfuse.errors import InputError, require, unknown
from raterfuse.settings import Settings, configure

Names: TypeAlias = tuple[str, ...]

_SHARED = ("seed", "output_dir", "cache_dir", "tracking")  # what an extra takes from the command line
_DEEPEST = 10  # presets within presets


@dataclass(frozen=True, kw_only=True)
class Finalists(Settings):
    count: int
    by: str
    then: str

    def validate(self) -> None:
        require(self.count >= 1, f"finalists.count is {self.count}; give at least 1.")


@dataclass(frozen=True, kw_only=True)
class Root(Settings):
    """The schema of what lies outside the groups. The defaults are in conf/config.yaml."""

    seed: int
    protocol: Literal["honest", "paper"]
    output_dir: Path
    cache_dir: Path
    baselines: tuple[str, ...]
    grids: tuple[str, ...]
    extras: dict[str, Path]
    finalists: Finalists | None

    def validate(self) -> None:
        require(0 <= self.seed < 2**31, f"seed is {self.seed}; give 0 to {2**31 - 1}.")

    @classmethod
    def of(cls, config: Tree) -> "Root":
        own = {key: value for key, value in config.items() if key not in (*GROUPS, "choices")}
        if isinstance(own["finalists"], dict):
            own["finalists"] = configure(Finalists, own["finalists"], "finalists.")
        return configure(cls, own)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """One cell, before its data are read."""

    config: Tree  # resolved
    root: Root
    preset: str | None
    baseline: bool
    final: "Plan | None" = None  # what it becomes in the second round

    @cached_property
    def parts(self) -> Parts:
        return Parts.of(self.config)

    def check(self) -> None:
        for group in ("features", "model", "split", "tracking"):
            build(group, self.config[group])
        _ = self.parts
        if self.final:
            self.final.check()


@dataclass
class Sweep:
    """A setting goes to the cells that have it. One that no cell has is an error."""

    composer: Composer
    typed: Axes
    multirun: bool
    skipped: list[str] = field(default_factory=list)  # extras whose data are absent
    _known: set[str] = field(default_factory=set)
    _strays: dict[str, Point] = field(default_factory=dict)

    def plans(self) -> list[Plan]:
        for key, values in self.typed.items():
            require(
                self.multirun or len(values) == 1,
                f"{key} has several values. Add -m to sweep them, or put brackets around a list.",
            )
        found: dict[str, Plan] = {}
        for plan in self._all():
            key = json.dumps([plan.preset, plan.config], sort_keys=True)
            if key not in found or plan.baseline:
                found[key] = plan
            require(len(found) <= MOST_CELLS, f"This sweep has more than {MOST_CELLS:,} cells, the limit.")
        for key, point in self._strays.items():
            if key not in self._known and not self._overruled(key, point):
                raise self._unknown(key, found.values())
        return list(found.values())

    def _unknown(self, key: str, plans: Iterable[Plan]) -> InputError:
        group = key.partition(".")[0]
        near = [name for name in self._known if name.startswith(f"{group}.") and "_target_" not in name]
        error = unknown("setting", key, near or {*GROUPS, *(k for k in self._known if "." not in k)})
        if group not in GROUPS or group in self.typed:
            return error
        # Most often the setting belongs to a choice that the user forgot to make.
        chosen = sorted({str(plan.config["choices"][group]) for plan in plans})
        return InputError(f"{error} This run has {group}={','.join(chosen)}.")

    def _all(self) -> Iterator[Plan]:
        for preset in self.typed.get("experiment", (None,)):
            axes = {**self.typed, "experiment": (preset,)}
            yield from self._expand(axes, preset)
            for name, folder in self._root(axes).extras.items():
                if not folder.exists() and f"extras.{name}" not in self.typed:
                    self.skipped.append(name)
                    continue
                shared = {key: values for key, values in axes.items() if key.partition(".")[0] in _SHARED}
                yield from self._expand(
                    {**shared, **_only(experiment=name), "data.root": (str(folder),)}, name
                )

    def _expand(self, axes: Axes, preset: str | None) -> Iterator[Plan]:
        root = self._root(axes)
        grids = list(self._grids(preset, root.grids, root.baselines, {}))
        for grid, baselines in grids or [({}, root.baselines if self.multirun else ())]:
            merged = {**grid, **axes}
            yield from (self._plan(point, preset, baseline=False) for point in points(merged))
            rest = {key: values for key, values in merged.items() if key.partition(".")[0] != "fusion"}
            baselines = self._root(merged).baselines if "baselines" in merged else baselines
            yield from (self._plan(point, preset, True) for point in points({**rest, "fusion": baselines}))

    def _grids(
        self, preset: str | None, lines: Sequence[str], baselines: Names, outer: Axes, depth: int = 0
    ) -> Iterator[tuple[Axes, Names]]:
        """``experiment=name`` in a grid stands for that preset's grids and baselines alone."""
        require(depth <= _DEEPEST, f"The grids of experiment={preset} include each other without end.")
        for grid in map(parse_line, lines):
            included = grid.pop("experiment", ())
            for name in included:
                inner = Root.of(resolve(self.composer.compose({"experiment": name}).config))
                yield from self._grids(preset, inner.grids, inner.baselines, {**grid, **outer}, depth + 1)
            if not included:
                yield {**grid, **outer}, baselines

    def _plan(self, point: Point, preset: str | None, baseline: bool, last: bool = False) -> Plan:
        config = self._config(point)
        root, final = Root.of(config), None
        if root.finalists and not last:
            then = next(points(parse_line(root.finalists.then)))
            final = self._plan({**point, **then}, preset, baseline, last=True)
        return Plan(config=config, root=root, preset=preset, baseline=baseline, final=final)

    def _root(self, axes: Axes) -> Root:
        return Root.of(self._config({key: values[0] for key, values in axes.items()}))

    def _config(self, point: Point) -> Tree:
        composed = self.composer.compose(point)
        self._known.update(key for key, _ in leaves(composed.config) if not key.startswith("choices."))
        self._known.update(point.keys() - composed.strays)
        self._strays.update(dict.fromkeys(sorted(composed.strays), point))
        return resolve(composed.config)

    def _overruled(self, key: str, point: Point) -> bool:
        """Whether a preset gave `key` for a choice that the command line has replaced."""
        group = key.partition(".")[0]
        if key in self.typed or group not in self.typed:
            return False
        return key not in self.composer.compose({group: point[group]}).strays


def _only(**values: Any) -> Axes:
    return {key: (value,) for key, value in values.items()}
