"""Wording that messages share, and the progress bar over files."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


def some(names: Iterable[str], shown: int = 5) -> str:
    """The first few names in quotes, and how many are left.

    >>> some("abc", 2)
    "'a', 'b' and 1 more"
    """
    names = list(names)
    listed = ", ".join(map(repr, names[:shown]))
    return f"{listed} and {len(names) - shown} more" if len(names) > shown else listed


def plural(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def with_progress(files: Sequence[T], doing: str) -> Iterable[T]:
    """`files`, with a bar on a terminal once they have taken a second."""
    if len(files) < 5:  # spares a quick call the import
        return files
    from tqdm import tqdm

    return tqdm(files, desc=doing, unit="file", delay=1, leave=False, disable=None)
