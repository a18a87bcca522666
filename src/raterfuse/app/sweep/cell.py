"""A cell of a sweep: the settings that decide its result, its name, and its folder."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from raterfuse.app.config.compose import Tree, leaves, plain
from raterfuse.app.config.instantiate import build, own_code, schema
from raterfuse.app.sweep.inputs import Input, Reader
from raterfuse.app.sweep.plan import Plan
from raterfuse.app.tracking.store import Tracking
from raterfuse.errors import require
from raterfuse.evaluation.splits import Whole
from raterfuse.storage.cache import code_version, digest
from raterfuse.storage.runs import read_metrics

_ALWAYS_NAMED = ("w_d", "w_a")  # so that the cell at the defaults reads like its neighbours


@dataclass(frozen=True, kw_only=True, eq=False)
class Cell:
    config: Tree  # only what has an effect
    input: Input
    method: str  # with the settings that are not its defaults
    name: str
    experiment: str
    key: str  # of the settings, the data and the code
    folder: Path
    cache: Path
    headlines: tuple[str, ...]
    baseline: bool
    heavy: bool  # worth a process of its own
    tracking: Tracking

    @property
    def done(self) -> bool:
        """A job's folder appears whole or not at all."""
        return (self.folder / "metrics.json").exists()

    @property
    def metrics(self) -> dict[str, float]:
        return read_metrics(self.folder)

    @property
    def lock_file(self) -> Path:
        """Held by whoever works at this cell."""
        return self.folder.parent / ".locks" / self.key

    @property
    def progress_file(self) -> Path:
        return self.folder.with_name(f".{self.folder.name}.log")

    @property
    def failure_file(self) -> Path:
        return self.folder.with_name(f"{self.folder.name}.failed.log")

    @property
    def setting(self) -> str:
        """Equal for cells that differ in nothing but the fusion."""
        rest: Tree = {**self.config, "fusion": None, "choices": {**self.config["choices"], "fusion": None}}
        if not self.needs_split:  # the features then serve the fusion, if anything
            rest.pop("features", None)
            rest["choices"]["features"] = None
        return digest(self.experiment, json.dumps(rest, sort_keys=True))

    @property
    def needs_split(self) -> bool:
        return bool(self.config["choices"]["split"] != "none")


def prepare(plans: Sequence[Plan], reader: Reader) -> list[Cell]:
    """A cell for each plan. All that can be wrong is found before the first feature is extracted."""
    configs = [_in_effect(plan, reader) for plan in plans]
    return [_cell(plan, config, reader) for plan, config in zip(plans, configs, strict=True)]


def distinct(cells: Sequence[Cell]) -> list[Cell]:
    """Each cell once, baselines first, and named by what sets it apart from the others."""
    unique = {cell.folder: cell for cell in sorted(cells, key=lambda cell: cell.baseline)}.values()
    seen: dict[tuple[str, str], Counter[str]] = {}
    for cell in unique:
        for key, value in _context(cell.config).items():
            seen.setdefault((cell.experiment, key), Counter())[value] += 1

    def named(cell: Cell) -> Cell:
        marks = []
        for key, value in _context(cell.config).items():
            values = seen[cell.experiment, key]
            usual = key in cell.config["choices"] and values.most_common(1)[0][0] == value
            if len(values) > 1 and not usual:
                marks.append(f"{key}={value}")
        return replace(cell, name=f"{cell.name} [{', '.join(marks)}]" if marks else cell.name)

    return sorted(map(named, unique), key=lambda cell: not cell.baseline)


def _in_effect(plan: Plan, reader: Reader) -> Tree:
    given, parts = plan.config, plan.parts
    dataset = reader.dataset(given["data"], plan.root.cache_dir.absolute())
    evaluations = parts.evaluations.values()
    for evaluation in evaluations:
        evaluation.check(dataset)
    choices = {**given["choices"], "experiment": plan.preset}
    del choices["tracking"]
    config = {"choices": choices} | {
        key: given[key] for key in ("seed", "data", "fusion", "evaluation", "split")
    }
    if choices["split"] == "auto" and not any(evaluation.needs_split for evaluation in evaluations):
        choices["split"], config["split"] = "none", plain(Whole())
    splits = build("split", config["split"]).split(dataset)
    for name, evaluation in parts.evaluations.items():
        require(
            splits[0].test or not evaluation.needs_split, f"evaluation={name} needs a split with test clips."
        )
    used = {key for node in given["evaluation"].values() for key in node}
    if parts.method.needs_stimulus or any(evaluation.uses_features(dataset) for evaluation in evaluations):
        used.add("features")
    config |= {key: given[key] for key in ("features", "model", "protocol") if key in used}
    choices |= {group: None for group in ("features", "model") if group not in used}
    return config


def _cell(plan: Plan, config: Tree, reader: Reader) -> Cell:
    cache = plan.root.cache_dir.absolute()
    dataset = reader.dataset(config["data"], cache)
    found = reader.input(config["data"], config.get("features"), cache)
    evaluations = plan.parts.evaluations
    key = digest(found.key, json.dumps(config, sort_keys=True), code_version(""), own_code(config))
    label = dataset.name
    if dataset.simulated and "simulated" not in label:
        label += " (simulated)"
    experiment = f"{plan.preset}: {label}" if plan.preset and not label.startswith(plan.preset) else label
    name, tracking = _method_name(config), build("tracking", plan.config["tracking"])
    samples = sum(clip.values.size for clip in dataset.corpus.values())
    return Cell(
        config=config,
        input=found,
        method=name,
        name=f"{name} (optimistic protocol)" if config.get("protocol") == "paper" else name,
        experiment=tracking.experiment or experiment,
        key=key,
        folder=plan.root.output_dir.absolute() / _slug(experiment) / f"{_slug(name)}-{key[:10]}",
        cache=cache,
        headlines=tuple(f"{name}/{e.headline}" for name, e in evaluations.items() if e.headline),
        baseline=plan.baseline,
        heavy="model" in config or samples > 100_000,
        tracking=tracking,
    )


def changed_settings(config: Tree) -> list[str]:
    """The fusion's settings that are not at their defaults."""
    settings = config["fusion"]
    return [
        key for key, usual in schema("fusion", settings["_target_"]).items() if settings[key] != plain(usual)
    ]


def _method_name(config: Tree) -> str:
    """The windows come first, as the dashboard cuts a long name short."""
    settings = config["fusion"]
    shown = dict.fromkeys([*(key for key in _ALWAYS_NAMED if key in settings), *changed_settings(config)])
    return " ".join([config["choices"]["fusion"], *(f"{key}={_text(settings[key])}" for key in shown)])


def _context(config: Tree) -> dict[str, str]:
    """Everything but the fusion, under the keys that a user would type."""
    rest = {key: value for key, value in config.items() if key not in ("choices", "fusion", "protocol")}
    copies = re.compile(r"evaluation\.\w+\.(model\.|protocol$)|.*_target_$")
    values = {key: _text(value) for key, value in leaves(rest) if not copies.match(key)}
    groups = {group: name for group, name in config["choices"].items() if name and group in rest}
    if groups["split"] == "none":  # which follows from the evaluation
        del groups["split"]
    return groups | values


def _text(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _slug(text: str) -> str:
    return re.sub(r"[^\w=-]+", "_", text).strip("_")[:60] or "_"
