"""A class and its settings, to be imported and built only when a fit needs it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from raterfuse.errors import InputError


def _call_target(node: Mapping[str, Any], **extra: Any) -> Any:
    settings = {name: value for name, value in node.items() if name != "_target_"}
    return _resolved(node["_target_"])(**settings | extra)


def _resolved(target: Any) -> Any:
    return target if callable(target) else resolve_name(target)


@dataclass(frozen=True)
class Blueprint:
    """Each seed needs a network, a ``Trainer`` and callbacks of its own, and a cached run needs none.

    >>> Blueprint({"_target_": "fractions.Fraction", "numerator": 1}).build("half", denominator=2)
    Fraction(1, 2)
    """

    node: Mapping[str, Any]  # `_target_`, a class or its dotted name, and its arguments
    make: Callable[..., Any] = _call_target  # in a run, Hydra's `instantiate`, which builds nested targets
    code: str = ""  # a hash of the user's code that `node` names

    def target(self, key: str) -> Any:
        """The class or function. `key` is how the user spells this node, such as ``model``."""
        if "_target_" not in self.node:
            raise InputError(f"{key} names no class. Add {key}._target_=MODULE.CLASS.")
        try:
            return _resolved(self.node["_target_"])
        except (ImportError, AttributeError, ValueError, TypeError, SyntaxError) as error:
            raise InputError(
                f"{key}._target_ is {self.node['_target_']!r}, which cannot be imported ({error}). "
                "Put its module in the working folder or in --config-dir, or install it."
            ) from None

    def build(self, key: str, **extra: Any) -> Any:
        """A new object. `extra` adds arguments, or replaces those of `node`."""
        self.target(key)
        try:
            return self.make(self.node, **extra)
        except Exception as error:  # whatever a user's class raises for a wrong setting
            reason = " ".join(str(error.__cause__ or error).split())
            raise InputError(f"{key} cannot be built as {self.node['_target_']}: {reason}") from error
