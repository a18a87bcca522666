"""A cell is one run of a sweep, ready to start: the settings that decide its result, and its folder."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from raterfuse.app.config.instantiate import build, settings_of
from raterfuse.app.config.own_code import own_code
from raterfuse.app.config.schema import TRAINING_GROUPS, Root, Tree, plain
from raterfuse.app.sweep.inputs import Input, Reader
from raterfuse.app.sweep.origin import Origin
from raterfuse.app.sweep.plan import Plan
from raterfuse.app.tracking.names import as_text, typed_settings
from raterfuse.app.tracking.store import Tracking
from raterfuse.errors import require
from raterfuse.evaluation.fitting import Declared, declared_test_clips
from raterfuse.evaluation.splits import Whole
from raterfuse.storage.cache import digest, software_version
from raterfuse.storage.runs import is_whole, read_metrics

OPTIONAL = ("features", *TRAINING_GROUPS, "protocol")  # kept in a cell's config only if something uses them
_ALWAYS_NAMED = ("w_d", "w_a")  # so that the cell at the defaults reads like its neighbours
_MANY_SAMPLES = 100_000  # fusing these takes longer than starting a worker


@dataclass(frozen=True, kw_only=True, eq=False)
class Cell:
    config: Tree  # only what has an effect
    overrides: tuple[str, ...]  # with which Hydra composes it
    root: Root  # with absolute paths
    origin: Origin
    input: Input
    code: str  # a hash of all code and libraries, the user's too
    method: str  # with the settings that are not its defaults
    name: str
    experiment: str
    headlines: tuple[str, ...]  # each evaluation's score
    scores: tuple[str, ...]  # the same, each after the validation score that belongs to it; the first ranks
    baseline: bool
    heavy: bool  # worth a process of its own
    tracking: Tracking
    round: int = 0  # of a race

    @cached_property
    def key(self) -> str:
        """A hash of the settings, the data and the code."""
        return digest(self.input.key, json.dumps(self.config, sort_keys=True), self.code)

    @cached_property
    def folder(self) -> Path:
        return self.root.output_dir / _slug(self.experiment) / f"{_slug(self.method)}-{self.key[:10]}"

    @property
    def done(self) -> bool:
        return is_whole(self.folder)

    @cached_property
    def metrics(self) -> dict[str, float]:
        return read_metrics(self.folder)

    @property
    def score(self) -> float | None:
        """What ranks the finished cell."""
        return self.metrics.get(self.scores[0]) if self.scores else None

    @property
    def lock_file(self) -> Path:
        """Held by whoever works at this cell."""
        return self.folder.parent / ".locks" / self.key

    @property
    def progress_file(self) -> Path:
        """While a worker is at this cell, it holds a few words on how far that is."""
        return self.folder.with_name(f".{self.folder.name}.progress")

    @property
    def failure_file(self) -> Path:
        return self.folder.with_name(f"{self.folder.name}.failed.log")

    @property
    def contest(self) -> str:
        """Equal for cells that differ in nothing but the fusion."""
        rest: Tree = {**self.config, "fusion": None, "choices": {**self.config["choices"], "fusion": None}}
        if not self.needs_split:  # the features then serve the fusion, if anything
            rest.pop("features", None)
            rest["choices"]["features"] = None
        return digest(self.experiment, json.dumps(rest, sort_keys=True))

    @property
    def needs_split(self) -> bool:
        return self.config["split"] not in (plain(Whole()), plain(Declared()))


def prepare(plans: Sequence[Plan], reader: Reader, origin: Origin) -> list[Cell]:
    """A cell for each plan. All that can be wrong is found before the first feature is extracted."""
    for plan in plans:
        plan.check()
    configs = [_in_effect(plan, reader) for plan in plans]
    return [_cell(plan, config, reader, origin) for plan, config in zip(plans, configs, strict=True)]


def distinct(cells: Sequence[Cell]) -> list[Cell]:
    """Each cell once, baselines first, and named by what sets it apart from the others."""
    unique = {cell.folder: cell for cell in sorted(cells, key=lambda cell: cell.baseline)}.values()
    seen: dict[tuple[str, str], Counter[str]] = {}
    for cell in unique:
        for key, value in typed_settings(cell.config).items():
            seen.setdefault((cell.experiment, key), Counter())[value] += 1

    def named(cell: Cell) -> Cell:
        marks = []
        for key, value in typed_settings(cell.config).items():
            values = seen[cell.experiment, key]
            usual = key in cell.config["choices"] and values.most_common(1)[0][0] == value
            if len(values) > 1 and not usual:
                marks.append(f"{key}={value}")
        return replace(cell, name=f"{cell.name} [{', '.join(marks)}]" if marks else cell.name)

    return sorted(map(named, unique), key=lambda cell: not cell.baseline)


def changed_settings(config: Tree) -> list[str]:
    """The fusion's settings that are not at their defaults."""
    settings = config["fusion"]
    usual = settings_of("fusion", settings["_target_"])
    return [key for key in usual if settings[key] != plain(usual[key])]


def _in_effect(plan: Plan, reader: Reader) -> Tree:
    given, parts = plan.config, plan.parts
    dataset = reader.dataset(given["data"], plan.root.cache_dir.absolute())
    evaluations = parts.evaluations.values()
    for evaluation in evaluations:
        evaluation.check(dataset)
    choices = {group: name for group, name in given["choices"].items() if group != "tracking"}
    config = {"choices": choices} | {
        key: given[key] for key in ("seed", "data", "fusion", "evaluation", "split")
    }
    if choices["split"] == "auto" and not any(evaluation.needs_split for evaluation in evaluations):
        declared = declared_test_clips(dataset)
        choices["split"], config["split"] = (
            ("auto", plain(Declared())) if declared else ("none", plain(Whole()))
        )
    splits = build("split", config["split"]).split(dataset)
    for name, evaluation in parts.evaluations.items():
        require(
            splits[0].test or not evaluation.needs_split, f"evaluation={name} needs a split with test clips."
        )
    nodes = given["evaluation"].values()
    used = {
        key for key in OPTIONAL if key in given and any(node.get(key, ()) == given[key] for node in nodes)
    }
    if parts.method.needs_stimulus or any(evaluation.uses_features(dataset) for evaluation in evaluations):
        require("features" in given, "This run needs features; choose them, as with features=auto.")
        used.add("features")
    config |= {key: given[key] for key in OPTIONAL if key in used}
    choices |= {group: None for group in OPTIONAL if group in choices and group not in used}
    return config


def _cell(plan: Plan, config: Tree, reader: Reader, origin: Origin) -> Cell:
    root = replace(
        plan.root, output_dir=plan.root.output_dir.absolute(), cache_dir=plan.root.cache_dir.absolute()
    )
    dataset = reader.dataset(config["data"], root.cache_dir)
    experiment, preset = dataset.name, config["choices"]["experiment"]
    if dataset.simulated and "simulated" not in experiment:
        experiment += " (simulated)"
    if preset and not experiment.startswith(preset):
        experiment = f"{preset}: {experiment}"
    method, tracking = _method_name(config), build("tracking", plan.config["tracking"])
    evaluations = plan.parts.evaluations.items()
    scores = (f"{name}/{key}" for name, e in evaluations for key in (e.chosen_by, e.headline) if key)
    return Cell(
        config=config,
        overrides=plan.overrides,
        root=root,
        origin=origin,
        input=reader.input(config["data"], config.get("features"), root.cache_dir),
        code=digest(software_version(), own_code(config)),
        method=method,
        name=f"{method} (optimistic protocol)" if config.get("protocol") == "paper" else method,
        experiment=tracking.experiment or experiment,
        headlines=tuple(f"{name}/{e.headline}" for name, e in evaluations if e.headline),
        scores=tuple(dict.fromkeys(scores)),
        baseline=plan.baseline,
        heavy="model" in config or sum(c.values.size for c in dataset.corpus.values()) > _MANY_SAMPLES,
        tracking=tracking.absolute(),
    )


def _method_name(config: Tree) -> str:
    """The windows come first, as the dashboard cuts a long name short."""
    settings = config["fusion"]
    shown = dict.fromkeys([*(key for key in _ALWAYS_NAMED if key in settings), *changed_settings(config)])
    return " ".join([config["choices"]["fusion"], *(f"{key}={as_text(settings[key])}" for key in shown)])


def _slug(text: str) -> str:
    return re.sub(r"[^\w=-]+", "_", text).strip("_")[:60] or "_"
