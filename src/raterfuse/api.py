"""Lets the public calls that take ratings take whatever `read` takes: a path or a DataFrame too."""

import os
from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Any


def reading_first(function: Callable[..., Any], *, statistic: bool) -> Callable[..., Any]:
    """`function`, with its first argument read if it is a path or a DataFrame.

    A `statistic` needs no rate, so its DataFrame needs no column of times.
    """
    first = next(iter(signature(function).parameters))

    @wraps(function)
    def call(*arguments: Any, **settings: Any) -> Any:
        if arguments:
            return function(_read(arguments[0], statistic), *arguments[1:], **settings)
        if first in settings:
            settings[first] = _read(settings[first], statistic)
        return function(**settings)

    call.__module__ = "raterfuse"  # where pickle finds it
    return call


def _read(given: Any, statistic: bool) -> Any:
    is_frame = hasattr(given, "columns") and hasattr(given, "iloc")
    if not (is_frame or isinstance(given, str | os.PathLike)):
        return given
    from raterfuse.datasets import files

    if is_frame and statistic:
        return given if _has_a_row_for_each_rater(given) else files.as_ratings(given)
    return files.read(given)


def _has_a_row_for_each_rater(frame: Any) -> bool:
    """As in ``frame[raters].T``: names down the index, and only numbers across."""
    named_rows = frame.index.is_unique and all(isinstance(name, str) for name in frame.index)
    return named_rows and not any(isinstance(name, str) for name in frame.columns)
