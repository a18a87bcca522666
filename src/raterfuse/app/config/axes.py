"""Overrides in Hydra's grammar. Each is one axis of a sweep: a key, and the values that it takes."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from math import prod
from typing import Any, TypeAlias

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, QuotedString
from hydra.errors import HydraException

from raterfuse.errors import InputError, require

Axes: TypeAlias = Mapping[str, tuple[Any, ...]]
Point: TypeAlias = Mapping[str, Any]

MOST_CELLS = 10_000
_DEEPEST = 20  # brackets in one value
_NEVER_SWEPT = ("output_dir", "cache_dir", "tracking.uri", "tracking.experiment")
_GRAMMAR = re.compile(r"""[({'"$\\]""")  # without these, a value is only words, commas and brackets
_WORD = re.compile(r"[^,\[\]\s]([^,\[\]]*[^,\[\]\s])?")


def parse(arguments: Iterable[str]) -> dict[str, tuple[Any, ...]]:
    """Of two overrides of one key, the last counts. A bare word stays text, until `values.typed` reads it.

    >>> parse(["fusion.w_d=range(4,6)", "evaluation=[truth,lstm]", "data.root=My ratings (final)"])
    {'fusion.w_d': (4, 5), 'evaluation': (['truth', 'lstm'],), 'data.root': ('My ratings (final)',)}
    >>> parse(["data.raters=[007,1.10,Zoë]", "data.eda=null"])
    {'data.raters': (['007', '1.10', 'Zoë'],), 'data.eda': (None,)}
    """
    axes = {}
    for argument in arguments:
        key, equals, text = argument.partition("=")
        require(key and equals, f"{argument!r} is not a setting. Write key=value, such as fusion=mean.")
        # Every setting is in the schema already, so Hydra's "+" has nothing to add.
        key = key.lstrip("+")
        axes[key] = _values(key, text)
    return axes


def parse_line(line: str) -> dict[str, tuple[Any, ...]]:
    """Overrides as a shell would split them."""
    try:
        arguments = shlex.split(line)
    except ValueError:
        raise InputError(f"{line!r} has a quote that is not closed.") from None
    return parse(arguments)


def points(axes: Axes) -> Iterator[Point]:
    """Every combination."""
    cells = prod(map(len, axes.values()))
    require(cells <= MOST_CELLS, f"This sweep has {cells:,} cells; the limit is {MOST_CELLS:,}.")
    return (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))


def literal(text: str) -> str:
    """`text` as a config value in which nothing is interpolated."""
    return text.replace("${", r"\${")


def _values(key: str, text: str) -> tuple[Any, ...]:
    # The grammar would split a path at a comma, and refuse one with parentheses.
    for paths in ([text], text.split(",")):
        if all(os.path.exists(os.path.expanduser(path)) for path in paths):  # noqa: PTH110, PTH111 (never raise)
            return tuple(map(literal, paths))
    require(sum(map(text.count, "[{(")) <= _DEEPEST, f"{key} has more than {_DEEPEST} brackets.")
    # It would also read the name 1.10 as a number, and refuse an accent.
    quoted = text if _GRAMMAR.search(text) else _WORD.sub(_quoted, text)
    try:
        override = OverridesParser.create().parse_override(f"key={quoted}")
    except HydraException:
        return (literal(text),)
    if not override.is_sweep_override():
        return (override.value(),)
    if key in _NEVER_SWEPT:
        return (literal(text),)
    values = _sweep(key, override)
    require(values, f"{key}={text} gives no value.")
    return values


def _quoted(word: re.Match[str]) -> str:
    return word[0] if word[0] == "null" else f"'{word[0]}'"


def _sweep(key: str, override: Override) -> tuple[Any, ...]:
    listed = not (override.is_interval_sweep() or isinstance(override.value(), Glob))
    require(listed, f"List the values of {key}, as 1,2,3 or range(1,4).")
    values = tuple(value for value, _ in zip(override.sweep_iterator(), range(MOST_CELLS + 1), strict=False))
    return tuple(map(_unquoted, values))


def _unquoted(value: Any) -> Any:
    if isinstance(value, list):
        return [_unquoted(item) for item in value]
    if isinstance(value, dict):
        return {key: _unquoted(item) for key, item in value.items()}
    return value.text if isinstance(value, QuotedString) else value
