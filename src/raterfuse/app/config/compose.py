"""One point of a sweep to its config.

Composing takes Hydra a tenth of a second. So it composes each choice of groups once, and the values of each
point are put into a copy.
"""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

from hydra.core.config_loader import ConfigLoader
from hydra.errors import HydraException, MissingConfigException
from hydra.plugins.config_source import ConfigLoadError
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from raterfuse.app.config.axes import Point, spelt
from raterfuse.app.config.schema import GROUPS, Tree, complete
from raterfuse.errors import InputError, require, unknown


@dataclass(frozen=True)
class Composed:
    config: Tree  # not yet resolved
    strays: frozenset[str]  # keys that were given, but that this config has no place for
    overrides: tuple[str, ...] = ()  # with which Hydra composes the same config


class Composer:
    """Composes with `loader`, from the primary config `name`. `shared` overrides go into every config."""

    def __init__(self, loader: ConfigLoader, name: str | None, shared: Sequence[str] = ()) -> None:
        self.loader, self._name = loader, name
        self._searchpath = [override for override in shared if override.startswith("hydra.searchpath=")]
        self._options = cache(self._list_options)
        self._trees: dict[tuple[str, ...], Tree] = {}
        self._clock = OmegaConf.create()  # holds what ${now:...} gave, so that it is one time for all runs

    def is_group(self, key: str) -> bool:
        return bool(self._options(key.lstrip("+~").partition("@")[0]))

    def compose(self, point: Point) -> Composed:
        choices = tuple(filter(None, (self._choice(k, v) for k, v in point.items() if self.is_group(k))))
        if choices not in self._trees:
            with explained(ValueError):
                config = self.loader.load_configuration(
                    self._name, [*self._searchpath, *choices], RunMode.RUN
                )
            self._trees[choices] = tree_of(config, config.hydra.runtime.choices)
        tree = copy.deepcopy(self._trees[choices])
        values = {key: value for key, value in point.items() if not self.is_group(key)}
        unplaced = {key for key, value in values.items() if not _apply(tree, key, copy.deepcopy(value))}
        strays = unplaced | self.adopt(tree, values).strays
        overrides = [
            key if key.startswith("~") else f"++{key}={spelt(value)}"
            for key, value in values.items()
            if not any(stray == key or stray.startswith(f"{key}.") for stray in strays)
        ]
        return Composed(tree, frozenset(strays), (*choices, *overrides))

    def adopt(self, tree: Tree, keys: Iterable[str]) -> Composed:
        """Complete a config in which the overrides of these `keys` have been applied."""
        strays = complete(tree)
        for group in GROUPS:
            node = tree.get(group)
            if isinstance(node, dict) and "_target_" in node:
                named = tree["choices"][group] and f"{group}._target_" not in keys
                tree["choices"][group] = tree["choices"][group] if named else node["_target_"].split(".")[-1]
        return Composed(tree, frozenset(strays))

    def resolve(self, tree: Tree) -> Tree:
        try:
            config = OmegaConf.create(tree)
            OmegaConf.copy_cache(self._clock, config)
            resolved: Any = OmegaConf.to_container(config, resolve=True)
            OmegaConf.copy_cache(config, self._clock)
        except OmegaConfBaseException as error:
            raise InputError(f"{error.full_key} cannot be resolved: {str(error).splitlines()[0]}") from None
        return dict(resolved)

    def _list_options(self, group: str) -> list[str]:
        if "." in group:
            return []
        with explained():
            return self.loader.get_group_options(group, config_name=self._name, overrides=self._searchpath)

    def _choice(self, key: str, choice: object) -> str:
        if key.startswith("~"):
            return key
        if (key, choice) == ("experiment", None):
            return ""
        require(choice != [], f"{key}=[] leaves nothing to choose; name one of its files.")
        group = key.lstrip("+").partition("@")[0]
        names = [str(name) for name in (choice if isinstance(choice, list) else [choice])]
        for name in names:
            if "/" not in name and name.removesuffix(".yaml") not in self._options(group):
                raise unknown(f"{group} choice", name, self._options(group))
        return f"{key}={spelt(names if isinstance(choice, list) else names[0])}"


def tree_of(config: DictConfig, chosen: Mapping[str, Any]) -> Tree:
    """What Hydra composed, unresolved, with each group's choice. A stored config brings its own choices."""
    tree: Any = OmegaConf.to_container(config)
    tree.pop("hydra", None)
    stored = tree.get("choices") or {}
    tree["choices"] = {group: chosen.get(group) or stored.get(group) for group in GROUPS}
    return dict(tree)


@contextmanager
def explained(*also: type[Exception]) -> Iterator[None]:
    """Hydra's errors, and those of the types `also`, as one line."""
    kinds: tuple[type[Exception], ...] = (HydraException, OmegaConfBaseException, YAMLError, ConfigLoadError)
    try:
        yield
    except kinds + also as error:
        if isinstance(error, MissingConfigException) and error.options:
            group, _, name = str(error.missing_cfg_file).rpartition("/")
            raise unknown(f"{group} choice", name, error.options) from None
        reason = f"{str(error).partition('Config search path')[0]} {error.__cause__ or ''}"
        raise InputError(f"The config cannot be composed: {' '.join(reason.split())}") from error


def _apply(tree: Tree, key: str, value: object) -> bool:
    """Set a value as Hydra's ``++key=value`` does, or delete ``~key``. False if there is no such place."""
    *path, last = key.removeprefix("~").split(".")
    node: Any = tree
    for step in path:
        if isinstance(node, dict) and node.get(step) is None and not key.startswith("~"):
            node[step] = {}
        node = node.get(step) if isinstance(node, dict) else None
    if isinstance(node, list) and last.isdigit() and int(last) < len(node) and not key.startswith("~"):
        node[int(last)] = value
        return True
    if not isinstance(node, dict) or key.partition(".")[0] == "choices":
        return False
    if key.startswith("~"):
        return node.pop(last, tree) is not tree
    if isinstance(node.get(last), dict) and isinstance(value, dict):
        value = OmegaConf.to_container(OmegaConf.merge(node[last], value))
    node[last] = value
    return True
