"""One point of a sweep to its config.

Hydra composes the groups. The schema is the signature of each ``_target_``: its arguments are filled
in with their defaults, and only then are the values from the command line put in.
"""

import copy
import dataclasses
import inspect
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import MISSING, DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from raterfuse.app.config.axes import Point, literal
from raterfuse.app.config.instantiate import locate, schema
from raterfuse.app.config.values import typed
from raterfuse.errors import InputError, require, unknown
from raterfuse.settings import hints_of
from raterfuse.storage import cache

Tree: TypeAlias = dict[str, Any]

GROUPS = ("data", "fusion", "features", "model", "split", "evaluation", "tracking", "experiment")
_PACKAGE = Path(__file__).parents[2]
# A wheel has the folder inside the package; a checkout has it at the top, where users edit it.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"


@dataclasses.dataclass(frozen=True)
class Composed:
    config: Tree  # not yet resolved
    strays: frozenset[str]  # keys that were given, but that this config has no place for


class Composer:
    """The packaged configs, behind the user's own."""

    def __init__(self, config_dir: Path | None = None) -> None:
        search_path = create_config_search_path(str(CONF))
        if config_dir is not None:
            require(config_dir.is_dir(), f"--config-dir {config_dir} is not a folder.")
            search_path.prepend("user", f"file://{config_dir.absolute()}")
        setup_globals()
        OmegaConf.register_new_resolver("raterfuse.cache", lambda: str(cache.FOLDER), replace=True)
        self.loader = ConfigLoaderImpl(search_path)
        self._trees: dict[str, Tree] = {}

    def load(self, name: str, overrides: list[str], mode: RunMode = RunMode.RUN) -> DictConfig:
        try:
            return self.loader.load_configuration(name, overrides, mode)
        except (HydraException, OmegaConfBaseException, YAMLError, ValueError) as error:
            reason = str(error).partition("Config search path")[0]
            raise InputError(f"The config cannot be composed: {' '.join(reason.split())}") from None

    def require_option(self, group: str, name: object) -> None:
        options = self.loader.get_group_options(group)
        if name not in options:
            raise unknown(f"{group} choice", str(name), options)

    def compose(self, point: Point) -> Composed:
        config = copy.deepcopy(self._groups({key: point[key] for key in GROUPS if key in point}))
        values = {key: value for key, value in point.items() if key not in GROUPS}
        strays = set()
        # Which class a group is decides which settings it has.
        for key in [key for key in values if key.endswith("._target_")]:
            if _assign(config, key, values.pop(key)):
                config["choices"][key.partition(".")[0]] = str(point[key]).rpartition(".")[2]
            else:
                strays.add(key)
        strays.update(_fill(config))
        strays.update(key for key, value in values.items() if not _assign(config, key, value))
        return Composed(config, frozenset(strays))

    def _groups(self, choices: Point) -> Tree:
        """Composing takes a tenth of a second, so a sweep does it once for each choice of groups."""
        key = json.dumps(choices)
        if key not in self._trees:
            overrides = [self._choice(group, choice) for group, choice in choices.items()]
            composed = self.load("config", [override for override in overrides if override])
            tree: Any = OmegaConf.to_container(composed)
            chosen = tree.pop("hydra")["runtime"]["choices"]
            _require_groups(tree, chosen.get("experiment"))
            tree["choices"] = {group: chosen.get(group) for group in GROUPS}
            # Hydra keeps no record of a list of choices.
            tree["choices"]["evaluation"] = "+".join(_evaluations(tree))
            self._trees[key] = tree
        return self._trees[key]

    def _choice(self, group: str, choice: object) -> str:
        if group == "experiment" and choice is None:
            return ""
        names = choice if group == "evaluation" and isinstance(choice, list) else [choice]
        require(names, "evaluation=[] leaves nothing to measure; name an evaluation.")
        for name in names:
            self.require_option(group, name)
        quoted = ",".join(f"'{name}'" for name in names)
        return f"{group}=[{quoted}]" if len(names) > 1 else f"{group}={quoted}"


def resolve(config: Tree) -> Tree:
    try:
        resolved: Any = OmegaConf.to_container(OmegaConf.create(config), resolve=True)
    except OmegaConfBaseException as error:
        raise InputError(f"{error.full_key} cannot be resolved: {str(error).splitlines()[0]}") from None
    return dict(resolved)


def leaves(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value with its dotted key."""
    for key, value in tree.items():
        if isinstance(value, dict) and value:
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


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


def _require_groups(tree: Tree, preset: str | None) -> None:
    # Without that line Hydra files all of a preset under "experiment", where nothing would read it.
    require(
        not tree.get("experiment"),
        f"experiment/{preset}.yaml must begin with the line `# @package _global_`.",
    )
    for group in GROUPS[:-1]:
        require(
            isinstance(tree.get(group), dict),
            f"{group} must hold settings. A preset chooses with `defaults: [override /{group}: NAME]`.",
        )


def _evaluations(tree: Tree) -> list[str]:
    nodes = tree["evaluation"]
    nested = all(isinstance(node, dict) for node in nodes.values())
    names = [name for name in nodes if nested and "_target_" in nodes[name]]
    require(names, "An evaluation's file must hold its _target_ below its own name, as truth.yaml does.")
    return names


def _fill(config: Tree) -> Iterator[str]:
    """Give each target all of its settings, and take out and yield those that it does not have."""
    for name in set(config["evaluation"]) - set(_evaluations(config)):
        yield from (key for key, _ in leaves({name: config["evaluation"].pop(name)}, "evaluation."))
    parents = [(config, group, "") for group in GROUPS if group not in ("evaluation", "experiment")]
    parents += [(config["evaluation"], name, "evaluation.") for name in config["evaluation"]]
    for parent, name, prefix in parents:
        given = parent[name]
        require("_target_" in given, f"The config of {prefix}{name} names no _target_.")
        known = schema(prefix + name, given["_target_"])
        yield from (f"{prefix}{name}.{key}" for key in given.keys() - known.keys() - {"_target_"})
        parent[name] = {"_target_": given["_target_"]} | {key: plain(known[key]) for key in known}
        for key in known.keys() & given.keys():
            _set(parent[name], f"{prefix}{name}.{key}", given[key])


def _assign(config: Tree, key: str, value: object) -> bool:
    """Set a key that exists, and say whether it did."""
    *path, last = key.split(".")
    node: Any = config
    for step in path:
        node = node.get(step) if isinstance(node, dict) and step != "choices" else None
    if not isinstance(node, dict) or last not in node or key == "choices":
        return False
    if path == ["evaluation"]:  # an evaluation is chosen, and only its settings are set
        return False
    _set(node, key, value)
    return True


def _set(node: Tree, key: str, value: object) -> None:
    """A setting without a type annotation takes the type of the value that it has."""
    place, _, name = key.rpartition(".")
    declared = hints_of(locate(place, node["_target_"])) if "_target_" in node and name != "_target_" else {}
    node[name] = typed(key, value, declared.get(name, Any if node[name] == MISSING else type(node[name])))
