"""Settings are frozen dataclasses. This module builds them from what a user typed."""

import inspect
import math
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, fields, is_dataclass
from functools import cache
from pathlib import Path
from types import EllipsisType, NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from raterfuse.errors import InputError, require, unknown

T = TypeVar("T")

_NUMBER = re.compile(r"[-+]?(\d{1,30}\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE | re.ASCII)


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


def typed(name: str, value: Any, hint: Any) -> Any:
    """A value from the command line or a file, as a setting of the type `hint` would hold it in YAML.

    >>> typed("a", "1.10", str), typed("b", "1.10", tuple[float, ...]), typed("c", 6, float | None)
    ('1.10', [1.1], 6.0)
    """
    forms = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    shapes = {get_origin(form) or form for form in forms} - {NoneType}
    if shapes in ({list}, {tuple}) and isinstance(value, str | int | float):
        value = [value]
    if isinstance(value, list) and shapes <= {int, float, bool, str, Path, Literal} and shapes:
        remedy = "Put text with a comma in quotes; `raterfuse run -m` sweeps over several values."
        raise InputError(f"{name} takes one value. {remedy}")
    return _as_kind(kinds_in(hint) - {NoneType, EllipsisType}, value)


def kinds_in(hint: Any) -> set[type]:
    """The classes that a type hint mentions. A ``Literal`` stands for the types of its values."""
    if inner := get_args(hint):
        return {kind for part in inner for kind in kinds_in(part)}
    return {hint if isinstance(hint, type) else type(hint)}


def number_in(text: str) -> int | float | None:
    """The number that `text` spells, if it spells one."""
    if not _NUMBER.fullmatch(text):
        return None
    return int(text) if text.lstrip("+-").isdigit() else float(text)


def _as_kind(kinds: set[type], value: Any) -> Any:
    if isinstance(value, list):
        return [_as_kind(kinds, item) for item in value]
    if isinstance(value, dict) and kinds <= {str, Path}:
        return {key: _as_kind(kinds, item) for key, item in value.items()}
    if isinstance(value, bool) and kinds and kinds <= {str, Path, int, float}:
        return str(value).lower()  # a name, or else refused by a setting that wants a number
    if kinds and kinds <= {str, Path}:
        return str(value) if type(value) in (int, float) else value
    if isinstance(value, str) and value.lower() in ("true", "false") and kinds & {bool, Any}:
        return value.lower() == "true"
    # Where the type is open, "4" can only have come from quotes, whereas "1e-3" was left as text for us.
    number = number_in(value) if isinstance(value, str) else None
    if number is not None and (kinds != {Any} or str(number) != value):
        value = number
    # So that w_d=6 and the default of 6.0 are one run, and one value in MLflow.
    return float(value) if float in kinds and int not in kinds and type(value) is int else value


def _convert(name: str, value: Any, hint: Any) -> Any:
    if type(value) is hint or not isinstance(value, str | int | float | list | dict | None):
        return value
    value = typed(name, value, hint)
    if type(value) is hint:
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
