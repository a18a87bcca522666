"""A config to the objects that it names."""

import inspect
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeVar

from raterfuse import fusion
from raterfuse.errors import InputError, require
from raterfuse.evaluation.trial import Evaluation
from raterfuse.fusion.method import Method
from raterfuse.settings import configure, defaults
from raterfuse.storage.cache import digest

T = TypeVar("T")

_SUPPLIED = {"data": "cache", "fusion": "calibration"}  # arguments that come from the run, not the user


@dataclass(frozen=True)
class Parts:
    method: Method
    evaluations: Mapping[str, Evaluation]

    @classmethod
    def of(cls, config: Mapping[str, Any], calibration: object = None) -> "Parts":
        target, settings = arguments("fusion", config["fusion"], calibration)
        is_method = inspect.isclass(target) and issubclass(target, Method)
        require(is_method, f"{config['fusion']['_target_']} is not a raterfuse.fusion.method.Method.")
        evaluations = {name: build(f"evaluation.{name}", node) for name, node in config["evaluation"].items()}
        for name, evaluation in evaluations.items():
            require(isinstance(evaluation, Evaluation), f"evaluation.{name} is not an Evaluation.")
        return cls(fusion.build(target, settings, "fusion."), evaluations)


@cache
def locate(key: str, target: str) -> Callable[..., Any]:
    try:
        found: Callable[..., Any] = resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"{key}._target_ is {target!r}, which cannot be imported ({error}). "
            "Put its module in the working folder or in --config-dir, or install it."
        ) from None
    require(callable(found), f"{key}._target_ is {target!r}, which is not a class or a function.")
    return found


def schema(key: str, target: object) -> dict[str, Any]:
    """The settings that a user can give below `key`, with their defaults."""
    known = (fusion.settings_of if key == "fusion" else defaults)(locate(key, str(target)))
    return {name: default for name, default in known.items() if name != _SUPPLIED.get(key)}


def arguments(key: str, node: Mapping[str, Any], supplied: object = None) -> tuple[Any, dict[str, Any]]:
    """A node's target and what to call it with. Targets within it are built."""
    target, settings = locate(key, node["_target_"]), {}
    for name, value in node.items():
        require(value != "???", f"{key}.{name} has no value; set it with {key}.{name}=...")
        nested = isinstance(value, dict) and "_target_" in value
        settings[name] = build(f"{key}.{name}", value) if nested else value
    del settings["_target_"]
    if supplied is not None and _SUPPLIED[key] in defaults(target):
        settings[_SUPPLIED[key]] = supplied
    return target, settings


def build(key: str, node: Mapping[str, Any]) -> Any:
    return configure(*arguments(key, node), prefix=f"{key}.")


def own_code(node: object) -> list[str]:
    """Hashes of the user's code that a config names, so that an edit to it is never served from a cache."""
    if not isinstance(node, dict):
        return []
    found = [code for child in node.values() for code in own_code(child)]
    top = str(node.get("_target_", "raterfuse")).partition(".")[0]
    return found if top == "raterfuse" else [*found, _source_hash(top)]


@cache
def _source_hash(top: str) -> str:
    module = sys.modules.get(top) or resolve_name(top)
    if folders := getattr(module, "__path__", None):
        return digest(sorted(file for folder in folders for file in Path(folder).rglob("*.py")))
    # A lone module may import the modules and the packages beside it.
    folder = Path(inspect.getfile(module)).parent
    packages = [] if folder.name == "site-packages" else [p for p in folder.iterdir() if _is_imported(p)]
    return digest(sorted([*folder.glob("*.py"), *(file for p in packages for file in p.rglob("*.py"))]))


def _is_imported(folder: Path) -> bool:
    return folder in map(Path, getattr(sys.modules.get(folder.name), "__path__", ()))
