"""Overrides as Hydra reads them. Each is one axis of a sweep: a key, and the values that it takes."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, product
from math import prod
from typing import Any, TypeAlias

from hydra.conf import HydraConf
from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import OmegaConf

from raterfuse.app.config.overrides import path_exists, split, values_in
from raterfuse.errors import InputError, require

Axes: TypeAlias = Mapping[str, tuple[Any, ...]]
Point: TypeAlias = Mapping[str, Any]

MOST_RUNS = 10_000
_NEVER_SWEPT = re.compile(r"(output_dir|cache_dir|tracking\..*|hydra\.(run|sweep)\.dir)$")
_UNTYPED = re.compile(r"\+*(model|trainer|callbacks)\.")  # no schema of ours says what is a number there
_FUNCTION = re.compile(r"(range|glob|choice|interval|sort|shuffle|tag|int|float|str|bool|json_str)\(.*\)$")
_MAPPING = re.compile(r"\[*\s*\{\s*([\w./-]+\s*:|\})")
_NEEDS_NO_QUOTES = re.compile(r"(?!(null|true|false|inf|nan)$)[a-z_/][\w./-]*", re.ASCII | re.IGNORECASE)


def for_hydra(key: str, text: str) -> str:
    """The text of a value, with the quotes that Hydra needs.

    >>> print(for_hydra("data.root", "My ratings (final)"), for_hydra("data.raters", "[007,Zoë,ann]"))
    'My ratings (final)' ['007','Zoë',ann]
    >>> print(for_hydra("fusion.w_d", "range(4,6)"), for_hydra("output_dir", "a,b"))
    range(4,6) 'a,b'
    """
    if "${" in text and path_exists(text):
        return spelt(literal(text))
    only_hydras = _FUNCTION.match(text) or _MAPPING.match(text) or "${" in text or _UNTYPED.match(key)
    if only_hydras and not path_exists(text):
        try:
            OverridesParser.create().parse_override(f"key={text}")
        except HydraException:
            return spelt(text)
        return text
    values = values_in(text)
    return spelt(text) if len(values) > 1 and _NEVER_SWEPT.match(key) else ",".join(map(spelt, values))


def spelt(value: Any) -> str:
    """A value in Hydra's grammar."""
    if isinstance(value, list):
        return f"[{','.join(map(spelt, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{spelt(item)}" for key, item in value.items()) + "}"
    if isinstance(value, str):
        return value if _NEEDS_NO_QUOTES.fullmatch(value) else QuotedString(value, Quote.single).with_quotes()
    return "null" if value is None else str(value).lower()


def literal(text: str) -> str:
    """`text` as a config value in which nothing is interpolated."""
    return text.replace("${", r"\${")


def task_overrides(hydra: HydraConf) -> list[str]:
    """The overrides as they were given. Reading them from the config would resolve their interpolations."""
    overrides: Any = OmegaConf.to_container(hydra.overrides.task)
    return list(overrides)


def parse(arguments: Iterable[str], loader: ConfigLoader) -> dict[str, tuple[Any, ...]]:
    """Overrides in Hydra's grammar. Of two with one key, the last counts. `loader` serves ``glob()``."""
    axes = {}
    for argument in arguments:
        try:
            override = OverridesParser.create(loader).parse_overrides([argument])[0]
        except HydraException as error:
            raise InputError(f"{argument!r} cannot be read: {str(error).splitlines()[0]}") from None
        # A plus matters only before a config group. Any setting can be given, whether or not a file shows it.
        key = override.get_key_element().replace("++", "")
        if key.startswith("+") and not loader.get_group_options(override.key_or_group):
            key = key[1:]
        axes[key] = _sweep(key, override) if override.is_sweep_override() else (override.value(),)
    return axes


def parse_grid(grid: Mapping[str, Any] | str, loader: ConfigLoader) -> dict[str, tuple[Any, ...]]:
    """A sweep from a config file: a mapping like ``hydra.sweeper.params``, or a line as a shell splits it."""
    if isinstance(grid, str):
        try:
            grid = dict(map(split, shlex.split(grid)))
        except ValueError as error:
            raise InputError(f"The grid {grid!r} cannot be read: {error}") from None
    texts = {key: for_hydra(key, v) if isinstance(v, str) else spelt(v) for key, v in leaves(grid)}
    return parse((f"{key}={text}" for key, text in texts.items()), loader)


def points(axes: Axes) -> Iterator[Point]:
    """Every combination."""
    runs = prod(map(len, axes.values()))
    require(runs <= MOST_RUNS, f"This sweep has {runs:,} runs or more; the limit is {MOST_RUNS:,}.")
    return (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))


def leaves(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value with its dotted key."""
    for key, value in tree.items():
        if isinstance(value, dict) and value:
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _sweep(key: str, override: Override) -> tuple[Any, ...]:
    remedy = "List them, as 1,2,3 or range(1,4), or search it with hydra/sweeper=optuna."
    require(not override.is_interval_sweep(), f"An interval does not say which values {key} takes. {remedy}")
    values = tuple(map(_unquoted, islice(override.sweep_iterator(), MOST_RUNS + 1)))
    require(values, f"{override.input_line} gives no value.")
    return values


def _unquoted(value: Any) -> Any:
    if isinstance(value, list):
        return [_unquoted(item) for item in value]
    if isinstance(value, dict):
        return {key: _unquoted(item) for key, item in value.items()}
    return value.text if isinstance(value, QuotedString) else value
