"""The keys of a plain table: the columns without which one trace would have a time twice."""

import numpy as np

from raterfuse.formats import vocabulary
from raterfuse.formats.applying.columns import filled_labels
from raterfuse.formats.containers.cells import key
from raterfuse.formats.containers.table import Array, Codes, Table
from raterfuse.formats.layout import content
from raterfuse.formats.traces import combined

_PROBE_ROWS = 100_000  # of the earliest times, which show whether a column tells traces apart


class Rows:
    """A table's rows, or those of its earliest times, under any choice of keys."""

    def __init__(self, table: Table, time: str | None, times: Array, ends: Array | None) -> None:
        self.table, self.time, self.rows = table, time, np.arange(min(len(times), _PROBE_ROWS))
        if len(times) > _PROBE_ROWS:
            spread = np.random.default_rng(0).choice(times, 10_000)
            self.rows = np.flatnonzero(times <= np.quantile(spread, _PROBE_ROWS / len(times)))
        self.times = times[self.rows]
        self.ends = self.times if ends is None else ends[self.rows] - 1e-6
        self.single = bool((self.times[1:] > self.ends[:-1]).all())
        self.stamps = (
            np.arange(len(self.rows)) if self.single else np.unique(self.times, return_inverse=True)[1]
        )
        self._codes: dict[str, Codes] = {}

    def keys(self, given: dict[str, str], free: list[str], numeric: list[str], *, long: bool) -> list[str]:
        """Which `free` columns are keys, beside those with a `given` role. A `long` table names its value."""
        texts = [name for name in free if name not in numeric and self._could_be_key(name)]
        stated = self._stated(given, free, numeric, long=long)
        others = [name for name in free if name not in stated]
        if not self.time:  # each stretch of rows is a trace
            named = (name for name in others if name in texts or (long and vocabulary.is_key(name)))
            return stated + [name for name in named if 5 * self._runs(name) <= len(self.rows)]
        if not (before := self._clashes([*given, *stated])):
            return (
                stated + [name for name in others if name in texts and self._interleaves(name, numeric)][:1]
            )
        needed = [name for name in others if name in texts or self._numbers_traces(name, numeric, long=long)]
        after = self._clashes([*given, *stated, *needed])
        for name in sorted(needed, key=lambda n: (vocabulary.is_key(n), n in texts, -self._runs(n))):
            rest = [other for other in needed if other != name]
            if self._clashes([*given, *stated, *rest]) <= after + before // 100:
                needed = rest
        return stated + (needed if 4 * after <= before else [])

    def is_steady(self, name: str, keys: list[str]) -> bool:
        """Whether a column has one value all through each trace."""
        if self.table.is_numeric(name) and self.steps(self.table.first_numbers(name, None), keys).any():
            return False
        filled = self.table.columns[name].null_count < len(self.table)
        return filled and not self.steps(filled_labels(self.table, name)[0], keys).any()

    def steps(self, column: Array | Codes, keys: list[str]) -> Array:
        """The changes of `column` from each moment of a trace to the next."""
        code = self._code(*keys)
        order = np.lexsort((self.times, code))
        return np.nan_to_num(np.diff(column[self.rows][order].astype(float))[np.diff(code[order]) == 0])

    def _stated(self, given: dict[str, str], free: list[str], numeric: list[str], *, long: bool) -> list[str]:
        """For each role, the column so called, if it can only hold names. A rater may be called Judge."""
        found = {role: name for name, role in given.items()}
        for name in sorted(filter(vocabulary.is_key, free), key=lambda n: key(n) != vocabulary.role_of(n)):
            numbered = long and key(name) != vocabulary.noun(name) and self._could_be_key(name)  # "Rater ID"
            if vocabulary.role_of(name) and (name not in numeric or numbered):
                found.setdefault(vocabulary.role_of(name), name)
        for name in filter(vocabulary.is_key, free):  # on a clock that runs on from one clip to the next
            may_name = name not in numeric or long or vocabulary.noun(name) in vocabulary.CLIP
            most = len(self.rows) / (10 if name in numeric else 2)
            if may_name and 1 < self._runs(name) == len(np.unique(self._code(name))) <= most:
                found.setdefault(vocabulary.role_of(name) or "clip", name)
        return [name for name in free if name in found.values()]

    def _clashes(self, keys: list[str]) -> int:
        """How often a trace has a time again or, in a table that is in order, goes back in time."""
        if self.single:
            return 0
        code = self._code(*keys)
        again = len(code) - len(np.unique(combined([code, self.stamps], len(code))))
        if 4 * np.count_nonzero(np.diff(self.times) < 0) >= len(code):
            return again
        order = np.argsort(code, kind="stable")
        back = (self.times[order][1:] < self.ends[order][:-1]) & (np.diff(code[order]) == 0)
        return again + int(np.count_nonzero(back))

    def _code(self, *names: str) -> Codes:
        for name in set(names) - set(self._codes):
            self._codes[name] = filled_labels(self.table, name)[0][self.rows]
        return combined([self._codes[name] for name in names], len(self.rows))

    def _runs(self, name: str) -> int:
        return 1 + int(np.count_nonzero(np.diff(self._code(name))))

    def _could_be_key(self, name: str) -> bool:
        if vocabulary.noun(name) in vocabulary.REMARK or len(self.table.columns[name][:5000].unique()) > 2500:
            return False
        codes, names = self.table.labels(name)
        if names[0] != "":
            return len(names) <= max(2, len(codes) // 2)
        return bool(self._code(name).all() and not self.single)  # typed once above the rows that it names

    def _numbers_traces(self, name: str, numeric: list[str], *, long: bool) -> bool:
        """Whether numbers change only where the clock restarts, or each of them spans the clock."""
        table, named = self.table, vocabulary.is_key(name)
        if name not in numeric or not table.is_numeric(name) or table.holds_stamps(name):
            return False
        is_rating = vocabulary.is_value(name) or (numeric == [name] and not long)
        if (
            is_rating
            or (not named and (table.first_numbers(name, 200) % 1 > 0).any())
            or not self._could_be_key(name)
        ):
            return False
        code, leads = self._code(name), table.names.index(name) < table.names.index(self.time or name)
        if not (changes := np.diff(code) != 0).any() or np.mean(np.diff(self.times)[changes] < 0) > 0.9:
            # A rater who is idle in each of two passes would look the same.
            return long or named or leads or not vocabulary.noun(name) or len(np.unique(code)) > 11
        first, last = np.full(code.max() + 1, len(code)), np.full(code.max() + 1, -1)
        np.minimum.at(first, code, self.stamps)
        np.maximum.at(last, code, self.stamps)
        covered = len(np.unique(combined([code, self.stamps], len(code)))) / (last - first + 1).clip(0).sum()
        is_log = self.stamps.max() > 0.75 * len(code)  # few rows share a time
        return bool((covered > 0.7 or is_log) if named else covered > 0.9 and (long or name != numeric[-1]))

    def _interleaves(self, name: str, numeric: list[str]) -> bool:
        """Whether a log mixes the rows of several traces, each far smoother than the mixture."""
        if len(numeric) != 1 or self._runs(name) < 20:
            return False
        values = np.nan_to_num(self.table.first_numbers(numeric[0], None))
        mixed, apart = (np.abs(self.steps(values, keys)).mean() for keys in ([], [name]))
        uneven = np.ptp(np.diff(self.times)) > 1e-6  # on an even clock it is more likely a word for the level
        return bool(uneven and apart < 0.6 * mixed and content.roughness(values[self.rows]) > 0.4)
