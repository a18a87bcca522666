"""What a config may hold. The schema of a group is the signature of its ``_target_``.

A group's file shows only the settings that people change, so the others are filled in here.
"""

import dataclasses
import inspect
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias

from omegaconf import MISSING

from raterfuse.app.config.axes import leaves, literal
from raterfuse.app.config.instantiate import setting_hints, settings_of
from raterfuse.errors import require
from raterfuse.settings import Settings, configure, defaults, hints_of, typed
from raterfuse.storage import cache

Tree: TypeAlias = dict[str, Any]

TRAINING_GROUPS = ("model", "trainer", "callbacks")  # checked by the evaluation that trains with them
GROUPS = ("data", "fusion", "features", *TRAINING_GROUPS, "split", "evaluation", "tracking", "experiment")
_OUR_MODEL = "raterfuse.prediction.model.Model"
_TRACKING = "raterfuse.app.tracking.store.Tracking"
_HYDRAS_OWN = ("_target_", "_convert_", "_recursive_")


@dataclass(frozen=True, kw_only=True)
class Finalists(Settings):
    count: int

    def validate(self) -> None:
        require(self.count >= 1, f"finalists.count is {self.count}; give at least 1.")


@dataclass(frozen=True, kw_only=True)
class Root(Settings):
    """The settings outside the groups, which conf/config.yaml explains."""

    seed: int = 0
    protocol: Literal["honest", "paper"] = "honest"
    output_dir: Path = Path("multirun")
    cache_dir: Path = cache.FOLDER
    baselines: tuple[str, ...] = ()
    grids: tuple[dict[str, Any] | str, ...] = ()
    extras: dict[str, Path] = field(default_factory=dict)
    finalists: Finalists | None = None

    def validate(self) -> None:
        require(0 <= self.seed < 2**31, f"seed is {self.seed}; give 0 to {2**31 - 1}.")

    @classmethod
    def of(cls, config: Tree) -> "Root":
        own = {key: value for key, value in config.items() if key in cls.__dataclass_fields__}
        if isinstance(own.get("finalists"), dict):
            own["finalists"] = configure(Finalists, own["finalists"], "finalists.")
        return configure(cls, own)


def complete(config: Tree) -> set[str]:
    """Give `config` every setting, each in its type. Take out and return the keys that nothing reads."""
    preset = config["choices"].get("experiment")
    # Without that line Hydra files all of a preset under "experiment", where nothing would read it.
    heading = f"experiment/{preset}.yaml must begin with the line `# @package _global_`."
    require(not config.get("experiment"), heading)
    config.setdefault("tracking", {"_target_": _TRACKING})
    for group in ("data", "fusion", "split", "evaluation", "tracking"):
        remedy = f"A preset chooses with `defaults: [override /{group}: NAME]`."
        require(isinstance(config.get(group), dict), f"{group} must hold settings. {remedy}")
    strays = {*_drop_unused(config), *_drop_unchosen_evaluations(config)}
    # Hydra keeps no record of a list of choices.
    config["choices"]["evaluation"] = "+".join(config["evaluation"])
    for place, node in checked_nodes(config).items():
        strays.update(_complete_node(place, node))
    for key, default in defaults(Root).items():
        config[key] = _typed(key, config[key], hints_of(Root)[key]) if key in config else plain(default)
    return strays


def checked_nodes(config: Tree) -> dict[str, Tree]:
    """The nodes whose settings are known without importing Lightning, by their place in the config."""
    groups = ["data", "fusion", "features", "split", "tracking"]
    if isinstance(config.get("model"), dict) and config["model"].get("_target_") == _OUR_MODEL:
        groups.append("model")
    nodes = {group: config[group] for group in groups if group in config}
    return nodes | {f"evaluation.{name}": node for name, node in config["evaluation"].items()}


def plain(value: Any) -> Any:
    """A Python default as YAML can hold it."""
    if value is inspect.Parameter.empty:
        return MISSING
    if dataclasses.is_dataclass(value):
        own = {field.name: plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
        return {"_target_": f"{type(value).__module__}.{type(value).__qualname__}", **own}
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    return literal(str(value)) if isinstance(value, Path | str) else value


def _drop_unused(config: Tree) -> Iterator[str]:
    """A key of the user's own, as from ``+window=4``, stays if an interpolation refers to it."""
    text = json.dumps(config, default=str)
    for key in config.keys() - {*GROUPS, *hints_of(Root), "choices"}:
        if not re.search(rf"\$\{{[^}}]*(?<![\w-]){re.escape(str(key))}(?![\w-])", text):
            yield from dict(leaves({key: config.pop(key)}))


def _drop_unchosen_evaluations(config: Tree) -> Iterator[str]:
    nodes = config["evaluation"]
    unchosen = [name for name, node in nodes.items() if not (isinstance(node, dict) and "_target_" in node)]
    remedy = "Choose one, as with evaluation=truth. Its file must hold its _target_ below its own name."
    require(len(unchosen) < len(nodes), f"There is no evaluation to run. {remedy}")
    for name in unchosen:
        if (node := nodes.pop(name)) is not None:
            yield from dict(leaves({name: node}, "evaluation."))


def _complete_node(place: str, node: Tree) -> Iterator[str]:
    require(isinstance(node, dict) and "_target_" in node, f"The config of {place} names no _target_.")
    given, target = dict(node), str(node["_target_"])
    known, hints = settings_of(place, target), setting_hints(place, target)
    node.clear()
    node["_target_"] = target
    node |= {key: plain(default) for key, default in known.items()}
    for key, value in given.items():
        if key in known or key in hints:
            node[key] = _typed(f"{place}.{key}", value, hints.get(key, Any))
        elif key not in _HYDRAS_OWN:
            yield from dict(leaves({key: value}, f"{place}."))


def _typed(key: str, value: Any, hint: Any) -> Any:
    unresolved = isinstance(value, str) and (value == MISSING or "${" in value)
    return value if unresolved else typed(key, value, hint)
