"""Everything that tells traces apart, whether it is a column or a part of a header or a path."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from raterfuse.formats import vocabulary
from raterfuse.formats.applying import patterns
from raterfuse.formats.containers.cells import folded, key
from raterfuse.formats.containers.table import Codes
from raterfuse.formats.layout import parts
from raterfuse.formats.options import Options
from raterfuse.formats.traces import Trace, combined


@dataclass(eq=False)
class Field:
    place: Literal["column", "header", "path"]
    texts: list[str]  # one for each trace
    column: str = ""  # its key in `Trace.labels`
    part: parts.NamePart | None = None  # None for a column, and for what a setting's pattern gives
    role: str = ""  # where a setting, a tool or a header such as "rater" states it
    hint: str = ""  # what its names suggest; see `vocabulary.hint`
    side_by_side: bool = False  # in the header of a table with several columns of ratings
    is_folder: bool = False

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(self.texts))

    @cached_property
    def codes(self) -> Codes:
        index = {text: code for code, text in enumerate(self.names)}
        return np.array([index[text] for text in self.texts])

    @property
    def is_affect(self) -> bool:
        return self.hint.startswith("dimension") and vocabulary.are_affects(self.names)

    def determines(self, other: "Field") -> bool:
        return distinct([self, other]) == len(self.names)

    def adjoins(self, other: "Field") -> bool:
        """Whether both are parts of one header, or of one name in the path."""
        return bool(
            self.part and other.part and self.place == other.place and self.part.level == other.part.level
        )


def code_of(fields: Iterable[Field], traces: int) -> Codes:
    return combined([field.codes for field in fields], traces)


def distinct(fields: Sequence[Field]) -> int:
    return len(np.unique(code_of(fields, len(fields[0].texts)))) if fields else 1


def fields_of(
    traces: Sequence[Trace], header: str | None, pattern: str | None, options: Options
) -> list[Field]:
    """Columns first, then the parts of the header and of the path, with the roles that are stated."""
    texts = _of_header(traces, header) + _of_text("path", [trace.path for trace in traces], pattern)
    given = {} if traces[0].tool else options.column_roles
    stated = {field.role for field in texts} | {*given.values()}
    names = list(dict.fromkeys(name for trace in traces for name in trace.labels))
    columns = [Field("column", [trace.labels.get(name, "") for trace in traces], name) for name in names]
    for field in sorted(columns, key=lambda field: key(field.column) not in patterns.ROLES):
        role = vocabulary.role_of(field.column)
        if key(field.column) in given:
            field.role = given[key(field.column)]
        elif role and role not in stated and not _only_repeats_the_file(field, traces):
            field.role = role
            stated.add(role)
        else:
            field.hint = vocabulary.hint_of_column(field.column, names) or vocabulary.hint(field.names)
    if options.dimension and "dimension" not in stated:
        free = (field for field in (*columns, *texts) if not field.role and len(field.names) > 1)
        having = [field for field in free if vocabulary.find_dimension(options.dimension, field.names)]
        for field in sorted(having, key=lambda field: not field.hint.startswith("dimension"))[:1]:
            field.role = "dimension"
    return columns + texts


def telling(fields: list[Field], traces: Sequence[Trace]) -> list[Field]:
    """Of the fields with no stated role, those that tell traces apart or may hold a role that is missing."""
    stated = [field for field in fields if field.role]
    free = [field for field in fields if not field.role and len(field.names) > 1]
    has_clip, files = any(field.role == "clip" for field in stated), len({trace.path for trace in traces})
    has_rater = any(f.role == "rater" or (f.side_by_side and f.hint in ("", "rater")) for f in fields)
    for field in sorted(
        free, key=lambda f: (f.hint not in ("", "occasion"), f.place != "column", -len(f.names))
    ):
        others = [other for other in stated + free if other is not field]
        twin = next((other for other in others if other.determines(field) and field.determines(other)), None)
        if field.side_by_side:
            continue
        if twin and (twin.adjoins(field) or not field.is_affect or "dimension" in (twin.role, twin.hint)):
            twin.hint = twin.hint or field.hint
            if twin.adjoins(field) and twin.hint == "dimension":  # high_arousal_film, low_valence_song
                twin.hint = ""
        elif field.hint in ("dimension", "person", "rated"):
            continue
        elif field.place == "path" and has_clip and has_rater:
            if _conflict(others, traces):
                continue
        else:
            serial = len(field.names) == files and sum(other.place == "path" for other in free) > 2
            plain = field.place == "header" or (field.place == "column" and field.hint in ("", "scale"))
            extra = has_clip and (has_rater or (field.hint != "rater" and len(free) > 1))
            if not (serial or plain or extra) or distinct(others) < distinct([*others, field]):
                continue
        free = [other for other in free if other is not field]
    return free


def _conflict(fields: list[Field], traces: Sequence[Trace]) -> bool:
    """Whether two traces that `fields` do not tell apart give one moment different values."""
    seen: dict[int, Trace] = {}
    pairs = (
        (seen.setdefault(c, t), t) for c, t in zip(code_of(fields, len(traces)).tolist(), traces, strict=True)
    )
    return any(first is not trace and first.contradicts(trace) for first, trace in pairs)


def _of_header(traces: Sequence[Trace], pattern: str | None) -> list[Field]:
    headers, wide = [trace.column for trace in traces], any(trace.shares_rows for trace in traces)
    if not (wide or pattern) and all(map(vocabulary.is_value, set(headers))):
        return []  # such as "rating" in one file and "value" in the next
    fields = _of_text("header", headers, pattern)
    for field in fields:
        field.side_by_side = wide
        usual = [name for name in field.names if not vocabulary.is_extra(name)]
        field.hint = vocabulary.hint(usual or field.names).replace("occasion", "")  # two passes, as raters
        if set(map(key, usual)) == {"x", "y"}:  # a joystick's axes
            field.hint = "dimension?"
        elif not field.hint and (len(usual) == 1 < len(field.names) or any(map(vocabulary.is_rating, usual))):
            field.hint = "rating"
    return fields


def _of_text(place: Literal["header", "path"], texts: list[str], pattern: str | None) -> list[Field]:
    names, path = list(dict.fromkeys(texts)), place == "path"
    if pattern and any(names):
        found = {name: patterns.match(pattern, name, path=path) or {} for name in names}
        roles = sorted(patterns.roles_in(pattern))
        return [Field(place, [found[text].get(role, text) for text in texts], role=role) for role in roles]
    fields, cut = [], parts.cut(names, path=path) if all(names) else []
    for part in cut:
        spelling = {folded(text): text for text in part.texts.values()}
        own = {name: spelling[folded(text)] if path else text for name, text in part.texts.items()}
        field = Field(place, [own[text] for text in texts], part=part, is_folder=part.level < cut[-1].level)
        field.hint = vocabulary.hint(field.names)
        fields.append(field)
    return fields


def _only_repeats_the_file(field: Field, traces: Sequence[Trace]) -> bool:
    """Whether each wide file has one name in a column such as "piece". The file's name then wins."""
    if vocabulary.role_of(field.column) != "clip" or key(field.column) == "clip" or not traces[0].shares_rows:
        return False
    files = Field("path", [trace.path for trace in traces])
    rated = any(vocabulary.is_rating(trace.column) for trace in traces[:20])
    return bool(files.names[0]) and not rated and files.determines(field) and field.determines(files)
