"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad data or a bad setting. The message is one line that gives the place and the remedy.

    Example:
        >>> require(False, "Give a rate.")
        Traceback (most recent call last):
        raterfuse.errors.InputError: Give a rate.
    """


def require(condition: object, message: str) -> None:
    if not condition:
        raise InputError(message)


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    choices = sorted(known)
    if nearest := get_close_matches(name, choices, n=1, cutoff=0.7):
        return InputError(f"There is no {kind} {name!r}. Did you mean {nearest[0]!r}?")
    return InputError(f"There is no {kind} {name!r}. The choices are: {', '.join(choices) or 'none'}.")
