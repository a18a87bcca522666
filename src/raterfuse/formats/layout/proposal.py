"""Each reading of the traces as a `Layout`, which is to say as settings."""

from collections.abc import Sequence

from raterfuse.formats.applying import patterns
from raterfuse.formats.applying.layout import Layout
from raterfuse.formats.layout import parts
from raterfuse.formats.layout.fields import Field, fields_of
from raterfuse.formats.layout.roles import Readings, Roles
from raterfuse.formats.options import Options
from raterfuse.formats.traces import Trace


def layouts(traces: Sequence[Trace], options: Options) -> list[Layout]:
    """Those that fit, the likeliest first."""
    header, pattern = options.header or ("{rater}" if options.is_wide else None), options.pattern
    if pattern and not header and _describes_headers(pattern, traces):
        header, pattern = pattern, None
    fields = fields_of(traces, header, pattern, options)
    readings = Readings(traces, fields).all()
    # A column that only another reading uses is to be ignored, or the question would come again.
    used = [field for field in fields if field.column and any(field in roles for roles in readings)]
    return [
        Layout(
            **{
                f"{role}_column": tuple(f.column for f in used if roles.get(f) == role)
                for role in patterns.ROLES
            },
            header=header or _pattern("header", fields, roles),
            pattern=pattern or _pattern("path", fields, roles),
            ignore=tuple(field.column for field in used if field not in roles),
        )
        for roles in readings
    ]


def _describes_headers(pattern: str, traces: Sequence[Trace]) -> bool:
    if not {"clip", "rater"} <= patterns.roles_in(pattern) or not traces[0].shares_rows:
        return False
    paths, headers = {trace.path for trace in traces}, {trace.column for trace in traces}
    fits_paths = len(paths) > 1 and all(patterns.match(pattern, path, path=True) for path in paths)
    return not fits_paths and all(patterns.match(pattern, header, path=False) for header in headers)


def _pattern(place: str, fields: list[Field], roles: Roles) -> str | None:
    own = {field.part: field for field in fields if field.part and field.place == place}
    named = {
        part: role for part, field in own.items() if (role := roles.get(field) or _role_of_rest(field, roles))
    }
    if place == "path" and own:
        named = parts.with_constants(list(own), named, {"clip", "rater"} - {*roles.values()})
    elif not any(part.varies for part in own):
        return None
    return parts.pattern(list(own), named, path=place == "path")


def _role_of_rest(field: Field, roles: Roles) -> str:
    """A part with no role of its own stays with the name that it belongs to."""
    beside = [other for other, role in roles.items() if role and other.adjoins(field)]
    if len(field.names) > 1:
        return next((roles[other] for other in beside if other.determines(field)), "")
    whole = {roles[other] for other in beside}
    return whole.pop() if field.place == "header" and whole in ({"rater"}, {"clip"}) else ""
