"""A config to the objects that it names.

Settings classes are checked against their type hints as they are built, so that a mistake gets one line.
Any other ``_target_`` within them is built by Hydra's `instantiate`.
"""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate

from raterfuse import fusion
from raterfuse.app.config.own_code import locate, method_class, own_code
from raterfuse.errors import InputError, require
from raterfuse.evaluation.trial import Evaluation
from raterfuse.fusion.method import Method
from raterfuse.fusion.treatment import Treatment
from raterfuse.prediction.blueprint import Blueprint
from raterfuse.settings import Settings, configure, defaults, hints_of, kinds_in
from raterfuse.storage.cache import digest

_SUPPLIED = {"data": "cache", "fusion": "calibration"}  # arguments that come from the run, not the user


@dataclass(frozen=True)
class Parts:
    """The fusion method and the evaluations of one run."""

    method: Method
    evaluations: Mapping[str, Evaluation]

    @classmethod
    def of(cls, config: Mapping[str, Any], calibration: object = None) -> "Parts":
        method_class(config["fusion"]["_target_"])
        target, settings = arguments("fusion", config["fusion"], calibration)
        evaluations = {name: build(f"evaluation.{name}", node) for name, node in config["evaluation"].items()}
        for name, evaluation in evaluations.items():
            require(isinstance(evaluation, Evaluation), f"evaluation.{name} is not an Evaluation.")
        return cls(fusion.build(target, settings, "fusion."), evaluations)


@cache
def settings_of(place: str, target: str) -> dict[str, Any]:
    """The settings of the node at `place`, with their defaults. Blueprints come from files alone."""
    hints = setting_hints(place, target)
    return {
        name: default
        for name, default in _defaults(place, target).items()
        if Blueprint not in kinds_in(hints[name])
    }


@cache
def setting_hints(place: str, target: str) -> dict[str, Any]:
    """The type of each setting. One without an annotation has the type of its default."""
    declared = (hints_of(Treatment) if place == "fusion" else {}) | hints_of(locate(place, target))
    return {
        name: declared.get(name, type(default) if isinstance(default, str | float) else Any)
        for name, default in _defaults(place, target).items()
    }


def arguments(place: str, node: Mapping[str, Any], supplied: object = None) -> tuple[Any, dict[str, Any]]:
    """A node's target and what to call it with. Targets within it are built."""
    target, hints = locate(place, node["_target_"]), setting_hints(place, node["_target_"])
    settings = {
        name: _argument(f"{place}.{name}", value, kinds_in(hints.get(name, Any)))
        for name, value in node.items()
        if name != "_target_"
    }
    if supplied is not None and _SUPPLIED[place] in defaults(target):
        settings[_SUPPLIED[place]] = supplied
    return target, settings


def build(place: str, node: Mapping[str, Any]) -> Any:
    """The object that the node at `place` names."""
    return configure(*arguments(place, node), prefix=f"{place}.")


def blueprint(node: Mapping[str, Any]) -> Blueprint:
    """A node that is built later, and afresh each time: a Trainer, a callback or a LightningModule."""
    code = own_code(dict(node))
    return Blueprint(dict(node), _instantiate, digest(code) if code else "")


def _defaults(place: str, target: str) -> dict[str, Any]:
    known = (fusion.settings_of if place == "fusion" else defaults)(locate(place, target))
    return {name: default for name, default in known.items() if name != _SUPPLIED.get(place)}


def _argument(place: str, value: Any, kinds: set[type]) -> Any:
    require(value != "???", f"{place} has no value; set it with {place}=...")
    if isinstance(value, list):
        return [_argument(place, item, kinds) for item in value]
    if not isinstance(value, dict):
        return value
    if "_target_" not in value:
        if Blueprint not in kinds:
            return {name: _argument(f"{place}.{name}", item, kinds) for name, item in value.items()}
        chosen = {name: node for name, node in value.items() if node is not None}
        for name, node in chosen.items():
            require(isinstance(node, dict) and "_target_" in node, f"{place}.{name} names no _target_.")
        return {name: blueprint(node) for name, node in chosen.items()}
    if Blueprint in kinds and value["_target_"] not in {f"{k.__module__}.{k.__qualname__}" for k in kinds}:
        return blueprint(value)
    target = locate(place, value["_target_"])
    if inspect.isclass(target) and issubclass(target, Settings):
        return build(place, value)
    try:
        return instantiate(value, _convert_=value.get("_convert_", "all"))
    except InstantiationException as error:
        raise InputError(f"{place} cannot be built: {error.__cause__ or error}") from None


def _instantiate(node: Mapping[str, Any], **more: Any) -> Any:
    """`more` is added afterwards, because OmegaConf would take some live objects for configs."""
    return instantiate(node, _convert_=node.get("_convert_", "all"), _partial_=True)(**more)
