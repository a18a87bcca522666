"""The one grammar of ``key=value``, for `run`, `fuse` and `check`.

It is Hydra's, except that names and paths need no quotes. It is read here without Hydra, which would double
the start-up of `fuse` and `check`.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from raterfuse.datasets import files
from raterfuse.errors import require, unknown
from raterfuse.settings import defaults, number_in

DEEPEST = 20  # brackets in one value
_QUOTED = r"""(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""
_TOKEN = re.compile(rf"\s*({_QUOTED}(?=\s*(?:[,\]]|$))|[\[\],]|(?:\\[\[\],]|[^\[\],])+)")
_ESCAPE = re.compile(r"\\([\[\](){},:= ])")
_WORDS = {"null": None, "true": True, "false": False}


def split(override: str) -> tuple[str, str]:
    """The key, with any ``+`` or ``~``, and the text of the value."""
    key, equals, text = override.partition("=")
    remedy = "Write key=value, such as fusion=mean, and put a path with spaces in quotes."
    require(key and (equals or key.startswith("~")), f"{override!r} is not a setting. {remedy}")
    require(
        path_exists(text) or sum(map(text.count, "[{(")) <= DEEPEST,
        f"{key} has more than {DEEPEST} brackets.",
    )
    return key, text


def values_in(text: str) -> list[Any]:
    """The values that commas separate. A path that exists, or text outside the grammar, is one value.

    A word is a number only if the number is spelt just so. Others stay text until `settings.typed` meets
    them, so that a rater called 007 keeps her name.

    >>> values_in("4,0.5,null"), values_in("[007, Zoë, 'a, b']"), values_in("My ratings [final]")
    ([4, 0.5, None], [['007', 'Zoë', 'a, b']], ['My ratings [final]'])
    """
    for paths in ([text], text.split(",")):
        if re.search(r"""[\[\],'"\\]""", text) and all(map(path_exists, paths)):
            return list(paths)
    tokens = [token.strip() for token in _TOKEN.findall(text)]
    try:
        return _items(tokens, closing=None)
    except (IndexError, ValueError):
        return [text]


def parse(overrides: Sequence[str], groups: Sequence[str]) -> tuple[str | None, dict[str, dict[str, Any]]]:
    """For `fuse` and `check`: the method that ``fusion=name`` chose, and the settings of each group.

    >>> parse(["fusion=em", "fusion.w_d=4", "data.scale=1,5"], ["data", "fusion"])
    ('em', {'data': {'scale': [1, 5]}, 'fusion': {'w_d': 4}})
    """
    method, settings = None, dict[str, dict[str, Any]]((group, {}) for group in groups)
    for override in overrides:
        another = "=" not in override and path_exists(override) and Path(override).is_file()
        require(not another, f"{override!r} is a second file. Give the folder that holds them all.")
        key, text = split(override)
        name, values = key.lstrip("+~"), values_in(text)
        group, _, field = name.partition(".")
        if key.lstrip("+") == "fusion":
            require(
                len(values) == 1, f"Choose one method. To compare several, use `raterfuse run -m {override}`."
            )
            method = str(values[0])
        elif group in settings and field and key.startswith("~"):
            settings[group].pop(field, None)
        elif group in settings and field:
            settings[group][field] = values[0] if len(values) == 1 else values
        elif override != "data=files":
            likely = ["data"] if name in defaults(files.Files) else groups
            raise unknown("setting", key, ["fusion", *(f"{group}.{field or name}" for group in likely)])
    return method, settings


def _items(tokens: list[str], closing: str | None) -> list[Any]:
    """Take values off the front of `tokens`, up to the `closing` bracket or the end."""
    items: list[Any] = []
    while True:
        token = tokens.pop(0)
        if token == "[" and tokens[0] == "]":
            tokens.pop(0)
            items.append([])
        else:
            items.append(_items(tokens, "]") if token == "[" else _word(token))
        after = tokens.pop(0) if tokens else None
        if after == closing:
            return items
        if after != ",":
            raise ValueError(after)


def _word(token: str) -> Any:
    if token in (",", "]", ""):
        raise ValueError(token)
    if re.fullmatch(_QUOTED, token):
        return token[1:-1].replace("\\" + token[0], token[0])
    number = number_in(token)
    return (
        number
        if number is not None and str(number) == token
        else _WORDS.get(token, _ESCAPE.sub(r"\1", token))
    )


def path_exists(path: str) -> bool:
    """Whether `path` exists. Text that cannot be a path does not."""
    return os.path.exists(os.path.expanduser(path))  # noqa: PTH110, PTH111 (these never raise)
