"""The layout: which columns, and which parts of headers and paths, name clip, rater and dimension."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from raterfuse.errors import InputError
from raterfuse.formats.applying import patterns
from raterfuse.formats.traces import Trace
from raterfuse.messages import some

_MOST_CHOICES = 6


Name = tuple[str, ...]  # of a trace: its clip, rater and dimension


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Each field is the setting of the same name. The names of several parts with one role are joined."""

    clip_column: tuple[str, ...] = ()
    rater_column: tuple[str, ...] = ()
    dimension_column: tuple[str, ...] = ()
    header: str | None = None  # of the columns of ratings, such as "{rater}_{dimension}"
    pattern: str | None = None  # of the paths
    ignore: tuple[str, ...] = ()

    def settings(self, *, columns: bool = True) -> dict[str, Any]:
        """Without `columns`, for a tool's files, whose columns need no setting."""
        given = {name: value for name, value in asdict(self).items() if value}
        return {
            name: value
            if isinstance(value, str)
            else value[0]
            if len(value) == 1 and name != "ignore"
            else list(value)
            for name, value in given.items()
            if columns or not name.endswith("_column")
        }


def apply(layout: Layout, traces: Sequence[Trace], folder: str) -> list[Name | None]:
    """Each trace's names, or None if its header does not fit. `folder` is for an unnamed clip."""
    paths = {
        path: _of_path(layout.pattern, path, trace)
        for path, trace in {trace.path: trace for trace in reversed(traces)}.items()
    }
    headers = {
        header: patterns.match(layout.header, header, path=False) if layout.header else {}
        for header in {trace.column for trace in traces}
    }
    fitting = [trace for trace in traces if headers[trace.column] is not None]
    lone = traces[0].column if len(headers) == 1 and traces[0].column else "rater"
    by_role = []
    for role, unnamed in zip(patterns.ROLES, (folder, lone, ""), strict=True):
        pieces = [[trace.labels.get(name) for trace in fitting] for name in getattr(layout, f"{role}_column")]
        if role in patterns.roles_in(layout.pattern):
            pieces.insert(0, [paths[trace.path].get(role) for trace in fitting])
        if role in patterns.roles_in(layout.header):
            pieces.append([(headers[trace.column] or {}).get(role) for trace in fitting])
        rows = list(zip(*pieces, strict=True)) or [()] * len(fitting)
        joined = {row: "_".join(filter(None, row)) or unnamed for row in set(rows)}
        by_role.append(map(joined.__getitem__, rows))
    names = zip(*by_role, strict=True)
    return [None if headers[trace.column] is None else next(names) for trace in traces]


def question(doubt: str, choices: Iterable[tuple[str, Mapping[str, Any]]]) -> InputError:
    """The refusal for input that can be read in several ways, each with its settings to paste."""
    shown = list(choices)[:_MOST_CHOICES]
    lines = (
        f"({number}) {what}: `{pasteable(settings)}`" for number, (what, settings) in enumerate(shown, 1)
    )
    return InputError(f"{doubt} Add the settings of the one that is right. {'. '.join(lines)}.")


def pasteable(settings: Mapping[str, Any]) -> str:
    """
    >>> print(pasteable({"pattern": "{clip}_{rater}", "ignore": ["a", "b, c"]}))
    data.pattern={clip}_{rater} data.ignore='[a,"b, c"]'
    """

    def spelt(value: Any) -> str:
        if isinstance(value, list | tuple):
            return f"[{','.join(map(spelt, value))}]"
        plain = re.fullmatch(r"[\w{}*/:. -]+", str(value)) and str(value).lower() not in (
            "true",
            "false",
            "null",
        )
        return str(value) if plain else '"' + str(value).replace('"', '\\"') + '"'

    texts = {name: spelt(value) for name, value in settings.items()}
    quoted = {
        name: text if re.fullmatch(r"[\w{}/:.-]+", text) else shlex.quote(text)
        for name, text in texts.items()
    }
    return " ".join(f"data.{name}={text}" for name, text in quoted.items())


def described(names: Iterable[Name | None]) -> str:
    """Such as "clips 'a', 'b'; raters 'ana', 'ben' and 3 more"."""
    found = zip(patterns.ROLES, zip(*filter(None, names), strict=True), strict=False)
    distinct = {role: [name[:30] for name in dict.fromkeys(all_names)] for role, all_names in found}
    return "; ".join(
        f"{role}{'s' if len(named) > 1 else ''} {some(named, 2)}"
        for role, named in distinct.items()
        if any(named)
    )


def _of_path(pattern: str | None, path: str, trace: Trace) -> dict[str, str]:
    if pattern is None or not path:
        return {}
    for text in (path, "/".join(trace.origin), "/".join(trace.origin[:-1])):  # the last may be a sheet
        if (names := patterns.match(pattern, text, path=True)) is not None:
            return names
    raise InputError(
        f"{trace.source}: {path!r} does not fit the pattern {pattern}. Rename it, give another data.pattern, "
        f"or leave it out with `{pasteable({'ignore': trace.origin[-1:]})}`."
    )
