"""The role of each column of a plain table: clip, rater, dimension, value, or none."""

from dataclasses import dataclass, field

import numpy as np

from raterfuse.errors import InputError, require
from raterfuse.formats import vocabulary as said
from raterfuse.formats.account import Account
from raterfuse.formats.containers import time_headers
from raterfuse.formats.containers.cells import folded, key, words
from raterfuse.formats.containers.table import Codes, Table
from raterfuse.formats.layout import non_raters
from raterfuse.formats.options import Options
from raterfuse.formats.traces import combined, grouped
from raterfuse.messages import some
from raterfuse.ratings import Array

_PROBE_ROWS = 100_000  # of the earliest times, which show whether a column tells traces apart
_RATED = {"subject": 1, "speaker": 2}  # beside a participant, these are the ones who are rated
# The higher, the later a column names the clip. A file may be a rater's own.
_VAGUE = {"clip": -1, "file": 1, "filename": 1} | dict.fromkeys(said.OCCASION, 2)
_SCALES = {"emotion", "scale", "question"}  # name a dimension where they tell traces apart


@dataclass
class Layout:
    clip: list[str] = field(default_factory=list)  # several make one name, such as participant and session
    rater: str | None = None
    dimension: str | None = None
    values: list[str] = field(default_factory=list)
    until: str | None = None  # the end or the duration of each row, beside a start

    @property
    def keys(self) -> list[str]:
        return [name for name in (*self.clip, self.rater, self.dimension) if name]


def find_layout(table: Table, time: str | None, times: Array, options: Options, account: Account) -> Layout:
    given = (options.clip_column, options.rater_column, options.value_column)
    clip, rater, value = (table.need(name) if name else None for name in given)
    layout = Layout(clip=[clip] if clip else [], rater=rater)
    ignored = {table.find(name) for name in options.ignore}
    free = [name for name in table.names if name not in {time, clip, rater, value, *ignored}]
    if time and time_headers.START & {*words(time)}:
        ends = [name for name in free if said.UNTIL & {*words(name)} and table.is_numeric(name)]
        layout.until = next(iter(ends), None)
        free = [name for name in free if name not in ends]
    numeric = [name for name in free if _holds_values(table, name, options)]
    valued = value or next((name for name in numeric if said.is_value(name)), None)

    probe = _Probe(table, times)
    sure = bool(valued or rater or probe.clashes([]) or any(key(name) in said.DIMENSIONS for name in numeric))
    named = [
        name for name in free if said.is_key(name) and (sure or name not in numeric or _is_label(table, name))
    ]
    if options.is_wide:
        named = [name for name in named if said.noun(name) not in said.RATER]
    numeric = [name for name in numeric if name not in named]
    _assign_named(
        layout, named, lone=bool(valued) or len(numeric) == 1 or all(map(said.dimension_in, numeric))
    )

    rated = valued or next((name for name in reversed(numeric) if not said.is_bookkeeping(name)), None)
    rest = [name for name in free if name not in layout.keys and name != rated]
    needed = probe.needed(layout.keys, rest, numeric)
    numeric = [name for name in numeric if name not in needed]
    if not numeric and not value:
        numeric = [name for name in free if name not in needed and table.is_nearly_numeric(name)]
    layout.values = [value] if value else _value_columns(table, numeric, layout, options)
    require(
        layout.values,
        f"{table.source} has no column of ratings beside {some(table.names)}. "
        "Name it with data.value_column.",
    )
    _assign_needed(table, layout, needed, times, options)
    if options.format == "long" and not layout.rater:
        raise InputError(f"{table.source} has no column of raters. Name it with data.rater_column.")

    if needed or (time and not time_headers.time_rank(time) and not options.time_column):
        roles = {"clip": "+".join(layout.clip), "rater": layout.rater, "time": time}
        account.note(
            "Columns were told by their content: "
            f"{', '.join(f'{r} is {n!r}' for r, n in roles.items() if n)}."
        )
    unused = [name for name in free if name not in layout.keys and name not in layout.values]
    for name in unused if not (layout.rater or value or options.raters) else ():
        if name not in numeric and said.noun(name) not in said.BOOKKEEPING and table.is_nearly_numeric(name):
            table.numbers(name)  # raises, and so names the cell
    account.name("Set aside, columns that are not ratings", *unused)
    return layout


def _holds_values(table: Table, name: str, options: Options) -> bool:
    if table.is_numeric(name):
        return True
    levels = set(map(folded, options.levels))
    return bool(levels) and any(folded(text) in levels for text in table.labels(name)[1])


def _is_label(table: Table, name: str) -> bool:
    """Whether a column of numbers is constant or, under a header such as "video", counts the clips."""
    codes, names = table.labels(name)
    in_turn = said.noun(name) in said.CLIP and names[0] in ("0", "1") and (np.diff(codes) >= 0).all()
    return len(names) == 1 or bool(in_turn and all(map(str.isdigit, names)))


def _assign_named(layout: Layout, named: list[str], *, lone: bool) -> None:
    """`lone` is whether a row holds one rater's values, so that a participant may be the one who rates."""

    def called(nouns: set[str]) -> list[str]:
        return [name for name in named if said.noun(name) in nouns]

    people = sorted(called(said.PERSON), key=lambda name: _RATED.get(said.noun(name), 0))
    layout.rater = layout.rater or next(iter(called(said.RATER)), None)
    if not layout.rater and lone and people:
        layout.rater = people.pop(0)
    layout.dimension = next(iter(called(said.DIMENSION)), None)
    stimuli = sorted(called(said.CLIP), key=lambda name: _VAGUE.get(said.noun(name), 0))
    layout.clip = layout.clip or (stimuli or people)[:1]


def _assign_needed(table: Table, layout: Layout, needed: list[str], times: Array, options: Options) -> None:
    """Give roles to the columns that tell traces apart, though their names say nothing."""
    for name in needed:
        texts = set(map(key, table.labels(name)[1]))
        melted = said.noun(name) == "variable" and said.noun(layout.rater or "") in said.RATER
        scales = melted or (layout.rater and said.noun(name) in _SCALES)
        if scales or texts <= said.DIMENSIONS or (options.dimension and key(options.dimension) in texts):
            layout.dimension = layout.dimension or name
    unknown = [name for name in needed if name != layout.dimension]
    lone = len(layout.values) == 1 or all(map(said.dimension_in, layout.values))
    given = options.clip_column or options.rater_column
    if lone and len(unknown) == 1 and not given and (person := _only_person(layout)):
        # A participant may rate or be rated. The other column's names or the traces' ends tell which.
        (other,) = unknown
        ends = [_spread_of_ends(table.labels(name)[0], times) for name in (person, other)]
        rated = said.leaning(table.labels(other)[1]) > 0 or ends[0] > 2 * ends[1] + 0.02
        layout.clip, layout.rater, unknown = ([person], other, []) if rated else ([other], person, [])
    if unknown and not layout.rater and lone:
        # The raters of a clip end together, and clips seldom do.
        spread = {name: _spread_of_ends(table.labels(name)[0], times) for name in unknown}
        first, *others = sorted(unknown, key=spread.__getitem__)
        clear = all(spread[name] > 2 * spread[first] + 0.02 for name in others)
        if not (clear if others else layout.clip or spread[first] < 0.25):
            raise InputError(
                f"{table.source}: the rows are told apart by {some(unknown)}, "
                "but which names the rater and which "
                "the clip? Give data.rater_column and data.clip_column."
            )
        layout.rater, unknown = first, others
    layout.clip = sorted(layout.clip + unknown, key=table.names.index)


def _only_person(layout: Layout) -> str | None:
    names = [name for name in (*layout.clip, layout.rater) if name]
    return names[0] if len(names) == 1 and said.noun(names[0]) in said.PERSON else None


def _spread_of_ends(codes: Codes, times: Array) -> float:
    ends = np.full(codes.max() + 1, times.min())
    np.maximum.at(ends, codes, times)
    return float(np.ptp(ends) / (np.ptp(times) or 1.0))


def _value_columns(table: Table, numeric: list[str], layout: Layout, options: Options) -> list[str]:
    chosen = {table.find(name) for name in (*options.raters, options.dimension or "")}
    extra = non_raters.by_name(table, numeric) - chosen
    kept = [name for name in numeric if name not in extra] or _last_resort(table, numeric)
    named = [name for name in kept if said.is_value(name)]
    if chosen & {*kept}:
        return kept
    if layout.rater:
        return named if len(named) == 1 else [name for name in kept if said.dimension_in(name)] or kept
    if sum(bool(said.dimension_in(name)) for name in kept) == 1:
        # Joy may be a rater.
        named = named or [name for name in kept if key(name) in said.DIMENSIONS - {"joy"}]
    if len(named) == 1 < len(kept) and options.format == "auto":
        raise InputError(
            f"{table.source}: is {named[0]!r} the only rating, or is each of {some(kept)} a rater? "
            f"Give data.value_column={named[0]} or data.format=wide."
        )
    return kept


def _last_resort(table: Table, numeric: list[str]) -> list[str]:
    """Where every header suggests an extra: a gold standard, or such ratings as "tempo" and "R1_mean"."""
    if gold := [name for name in numeric if key(name) in said.VALUE | said.SUMMARY]:
        return gold[:1]
    rated = [name for name in numeric if not said.is_bookkeeping(name) or key(name) in ("code", "confidence")]
    named = [name for name in rated if name not in table.unnamed and not table.holds_stamps(name)]
    return [name for name in named if np.mean(np.diff(table.times(name)[0]) > 0) < 0.8]


class _Probe:
    """Finds the columns without which one time would have several rows."""

    def __init__(self, table: Table, times: Array) -> None:
        self.table, self.times = table, times
        spread = times[:: len(times) // 10_000 + 1]
        latest = np.quantile(spread, _PROBE_ROWS / len(times)) if len(times) > _PROBE_ROWS else np.inf
        self.rows = np.flatnonzero(times <= latest)
        self.stamps = np.unique(times[self.rows], return_inverse=True)[1]

    def clashes(self, names: list[str]) -> int:
        code = np.sort(self._code(names, self.stamps))
        return int(np.count_nonzero(code[1:] == code[:-1]))

    def needed(self, keys: list[str], rest: list[str], numeric: list[str]) -> list[str]:
        if not rest:
            return []
        texts = [name for name in rest if name not in numeric and self._could_be_key(name)]
        before = self.clashes(keys)
        if not before:
            return [name for name in texts if self._orders(keys, name)][:1]
        candidates = texts
        if 3 * self.clashes(keys + texts) >= len(self.rows):
            counts = [name for name in rest if name in numeric and self._could_be_key(name)]
            candidates = texts + [name for name in counts if self._spans_the_clock(name)]
        after = self.clashes(keys + candidates)
        for name in reversed(candidates):
            others = [other for other in candidates if other != name]
            if self.clashes(keys + others) == after:
                candidates = others
        if 2 * after <= before:
            return candidates
        return [name for name in texts if self._orders(keys, name)][:1]

    def _code(self, names: list[str], *more: Codes) -> Codes:
        return combined([*(self.table.labels(name)[0][self.rows] for name in names), *more], len(self.rows))

    def _could_be_key(self, name: str) -> bool:
        if said.noun(name) in said.REMARK or len(self.table.columns[name][:5000].unique()) > 2500:
            return False
        names = self.table.labels(name)[1]
        whole = not self.table.is_numeric(name) or all(text.partition(".0")[0].isdigit() for text in names)
        return whole and "" not in names and 2 <= len(names) <= len(self.table) / 2

    def _spans_the_clock(self, name: str) -> bool:
        """Whether each number in the column has an unbroken run of times, as an ID has and a level not."""
        codes = self.table.labels(name)[0][self.rows]
        runs = (np.unique(self.stamps[rows]) for _, rows in grouped([codes], len(codes)))
        return all(len(run) > 1 and run[0] <= 1 and len(run) > 0.9 * np.ptp(run) for run in runs)

    def _orders(self, keys: list[str], name: str) -> bool:
        """Whether time, in a log whose stamps never repeat, starts anew exactly where the column changes."""

        def restarts(names: list[str]) -> tuple[int, float]:
            parts = [
                self.times[rows]
                for _, rows in grouped([self.table.labels(n)[0] for n in names], len(self.times))
            ]
            return sum(int((np.diff(part) < 0).sum()) for part in parts), sum(map(np.ptp, parts))

        (before, span), (after, spans) = restarts(keys), restarts([*keys, name])
        return before > 0 and after <= before / 10 and spans > span
