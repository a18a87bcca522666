"""Lets a caller show how far a method is, while the methods themselves print nothing."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")
_display: ContextVar[Callable[..., Iterable[Any]] | None] = ContextVar("display", default=None)


@contextmanager
def shown_by(display: Callable[..., Iterable[Any]]) -> Iterator[None]:
    """Show the progress of the methods that are called within this block.

    Args:
        display: Is called as ``display(items, desc=..., unit=...)`` and yields the items, as `tqdm` does.

    Example:
        >>> with shown_by(lambda items, desc, unit: print(desc) or items):
        ...     total = sum(counted([1, 2], "Adding", "number"))
        Adding
    """
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def counted(items: Collection[T], doing: str, unit: str) -> Iterable[T]:
    display = _display.get()
    return items if display is None else display(items, desc=doing, unit=unit)
