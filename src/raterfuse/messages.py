"""Wording that messages share, and their progress bars."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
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


@contextmanager
def progress_in_shares(doing: str) -> Iterator[Callable[[float], object]]:
    """Yield a function that advances a bar by a share of the work. The shares add up to 1."""
    from tqdm import tqdm

    look = "{l_bar}{bar}| {elapsed}<{remaining}"
    total = 1 + 1e-9  # their sum may round to a little over 1
    with tqdm(total=total, desc=doing, bar_format=look, delay=1, leave=False, disable=None) as bar:
        yield bar.update
