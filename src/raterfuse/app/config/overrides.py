"""The overrides of `fuse` and `check`. Loading Hydra would double their start-up."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_type_hints

from raterfuse.datasets import files
from raterfuse.errors import require, unknown
from raterfuse.settings import defaults

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.I)
_WORDS = {"null": None, "true": True, "false": False}


def parse(overrides: Sequence[str], groups: Sequence[str]) -> tuple[str | None, dict[str, dict[str, Any]]]:
    """The method that ``fusion=name`` chose, and the ``group.name=value`` settings of each group.

    >>> parse(["fusion=em", "fusion.w_d=4", "data.scale=1,5"], ["data", "fusion"])
    ('em', {'data': {'scale': ['1', '5']}, 'fusion': {'w_d': 4}})
    """
    method, settings = None, dict[str, dict[str, Any]]((group, {}) for group in groups)
    lists = {name for name, hint in get_type_hints(files.Files).items() if "tuple" in str(hint)}
    for override in overrides:
        name, equals, text = override.lstrip("+").partition("=")
        another = not equals and len(override) < 250 and Path(override).is_file()
        require(not another, f"{override!r} is a second file. Give the folder that holds them all.")
        require(
            equals, f"{override!r} is no setting. Write name=value, and put a path with spaces in quotes."
        )
        group, _, field = name.partition(".")
        if name == "fusion":
            method = text
        elif group in settings and field:
            # The data's settings are often names, and a rater called 007 must stay so.
            settings[group][field] = _value(
                text, typed=group != "data", many=group == "data" and field in lists
            )
        elif override != "data=files":
            likely = ["data"] if name in defaults(files.Files) else groups
            raise unknown("setting", name, ["fusion", *(f"{group}.{field or name}" for group in likely)])
    return method, settings


def _value(text: str, *, typed: bool, many: bool) -> Any:
    if many or (typed and text[:1] + text[-1:] == "[]"):
        if text == "null":
            return None
        items = re.findall(
            r"""\s*("[^"]*"|'[^']*'|[^,]+)""", text[1:-1] if text[:1] + text[-1:] == "[]" else text
        )
        return [_value(item.strip(), typed=typed, many=False) for item in items]
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return text[1:-1]
    if text == "null" or (typed and text.lower() in _WORDS):
        return _WORDS[text.lower()]
    if typed and _NUMBER.fullmatch(text):
        return int(text) if text.lstrip("+-").isdigit() else float(text)
    return text
