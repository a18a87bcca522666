"""Settings are frozen dataclasses. This module builds them from what a user typed."""

import inspect
import math
import os
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from raterfuse.errors import InputError, require, unknown

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Checks ``Literal`` fields and refuses NaN. Subclasses check their ranges in `validate`."""

    def __post_init__(self) -> None:
        kind: Any = type(self)
        for field in fields(self):
            value, hint = getattr(self, field.name), hints_of(kind)[field.name]
            if get_origin(hint) is Literal and value not in get_args(hint):
                raise unknown(field.name, str(value), map(str, get_args(hint)))
            if isinstance(value, float):
                require(math.isfinite(value), f"{field.name} is {value}; give a finite number.")
        self.validate()

    def validate(self) -> None:
        """Raise `InputError` for a value out of range."""


def defaults(target: Callable[..., Any]) -> dict[str, Any]:
    """Each setting that `target` takes, with its default or ``inspect.Parameter.empty``."""
    parameters = inspect.signature(target).parameters.values()
    found = {p.name: p.default for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
    for field in fields(target) if is_dataclass(target) else ():
        if field.init and field.default_factory is not MISSING:
            found[field.name] = field.default_factory()
    return found


def configure(target: Callable[..., T], settings: Mapping[str, Any], prefix: str = "") -> T:
    """Call `target` with `settings`, after checking their names and types against its signature.

    `prefix` is how the user spells the group, such as ``"fusion."``.
    """
    return target(**checked(target, settings, prefix))


def checked(target: Callable[..., Any], settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """`settings` in the types that `target` asks for."""
    known = defaults(target)
    for name in settings:
        if name not in known:
            raise unknown("setting", prefix + name, (prefix + key for key in known))
    for name, default in known.items():
        given = name in settings or default is not inspect.Parameter.empty
        require(given, f"{prefix}{name} has no value; set it with {prefix}{name}=...")
    hints = hints_of(target)
    return {name: _convert(prefix + name, value, hints.get(name, Any)) for name, value in settings.items()}


@cache
def hints_of(target: Any) -> dict[str, Any]:
    """The type of each setting of `target` that is annotated."""
    own = get_type_hints(target)
    return own or (get_type_hints(target.__init__) if inspect.isclass(target) else {})


def _convert(name: str, value: Any, hint: Any) -> Any:
    if type(value) is hint or not isinstance(value, str | int | float | list | dict | None):
        return value
    from pydantic import ValidationError

    try:
        converted = _adapter(hint).validate_python((value,))[0]
    except ValidationError as error:
        reason = error.errors()[0]["msg"]
        raise InputError(f"{name} cannot be {value!r}: {reason[0].lower()}{reason[1:]}.") from None
    # A shell leaves the tilde of key=~/folder alone.
    return Path(os.path.expanduser(converted)) if isinstance(converted, Path) else converted  # noqa: PTH111


@cache
def _adapter(hint: Any) -> Any:
    from pydantic import ConfigDict, TypeAdapter

    # Wrapped in a tuple because pydantic takes no config for a bare dataclass.
    config = ConfigDict(arbitrary_types_allowed=True, coerce_numbers_to_str=True)
    return TypeAdapter(tuple[hint], config=config)
