"""A value from the command line stays text until the setting that takes it says otherwise."""

from functools import cache
from pathlib import Path
from types import EllipsisType, NoneType, UnionType
from typing import Any, Union, get_args, get_origin

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from raterfuse.errors import require


def typed(key: str, value: Any, hint: Any) -> Any:
    """`value` as a setting of the type `hint` holds it.

    >>> typed("a", "1.10", str), typed("b", ["1.10"], tuple[float, ...]), typed("c", "6", float | None)
    ('1.10', [1.1], 6.0)
    """
    forms = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    if {get_origin(form) or form for form in forms} - {NoneType} in ({list}, {tuple}):
        fits = isinstance(value, list | None) or value == "???" or "${" in str(value)
        require(fits, f"{key} takes a list. Put it in brackets, as in {key}=[{value}].")
    kinds = _kinds(hint) - {NoneType, EllipsisType}
    value = _as(kinds, value)
    # So that w_d=6 and the default of 6.0 are one cell, and one value in MLflow.
    return float(value) if kinds == {float} and type(value) is int else value


def _kinds(hint: Any) -> set[type]:
    if inner := get_args(hint):
        return {kind for part in inner for kind in _kinds(part)}
    return {hint if isinstance(hint, type) else type(hint)}  # the second is a value of a Literal


def _as(kinds: set[type], value: Any) -> Any:
    if isinstance(value, list):
        return [_as(kinds, item) for item in value]
    if kinds and kinds <= {str, Path}:
        return str(value) if type(value) in (int, float) else value
    read = _scalar(value) if isinstance(value, str) else value
    # Left as text, "true" is refused by a setting that wants a number.
    return value if isinstance(read, bool) and kinds and kinds <= {int, float} else read


@cache
def _scalar(text: str) -> Any:
    try:
        read = OverridesParser.create().parse_override(f"key={text}").value()
    except HydraException:
        return text
    return read if isinstance(read, int | float | None) else text
