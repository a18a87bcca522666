"""What public calls gain from the layers above them: reading a path or a DataFrame, and finding camps."""

import os
import warnings
from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Any

from raterfuse.ratings import Corpus, Golds, Ratings, as_corpus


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


def naming_camps(fuse: Callable[..., Golds]) -> Callable[..., Golds]:
    """`fuse`, with the command's warning where `consensus` has had to choose between camps of raters."""

    @wraps(fuse)
    def call(corpus: Corpus | Ratings, *arguments: Any, **settings: Any) -> Golds:
        golds = fuse(corpus, *arguments, **settings)
        if any(gold.anchor for gold in golds.values()):
            from raterfuse.checking.camps import find_camps

            if notes := find_camps(as_corpus(corpus)).notes(python=True):
                warnings.warn(" ".join(notes), stacklevel=3)
        return golds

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
