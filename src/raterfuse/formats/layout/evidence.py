"""What the ratings say of each field: traces that differ only in their rater agree, and end together."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from raterfuse.formats.containers.table import Array
from raterfuse.formats.layout import content
from raterfuse.formats.layout.fields import Field, code_of
from raterfuse.formats.traces import Trace


class Evidence:
    """Poor agreement alone proves nothing, so a field is only ever ruled out by comparison with another."""

    def __init__(self, traces: Sequence[Trace], fields: Sequence[Field]) -> None:
        self._traces, self._fields = traces, fields
        self._found: dict[Field, content.Comparison] = {}

    def across(self, field: Field, same: Sequence[Field]) -> content.Comparison:
        """Of the traces that differ in `field` and are alike in `same`."""
        return content.compare(self._traces, self._ends, code_of(same, len(self._traces)), field.codes)

    def agrees(self, field: Field) -> bool:
        return self._of(field).agreement.holds

    def r(self, field: Field) -> float:
        return self._of(field).agreement.r

    def uneven(self, field: Field) -> float:
        return self._of(field).uneven

    def agrees_better(self, one: Field, other: Field) -> bool:
        versions = self.r(one) > 0.95 and self.agrees(other)  # of one trace, which are no raters for that
        return self.agrees(one) and self.r(other) < self.r(one) / 2 and not versions

    def ends_better(self, one: Field, other: Field) -> bool:
        return self.uneven(other) > 2 * self.uneven(one) + 0.02 and not self.agrees_better(other, one)

    def likeliest_raters(self, fields: list[Field]) -> list[Field]:
        """Those of `fields` that no other one beats. A group of raters yields to the raters themselves."""
        if len(fields) < 2:
            return fields
        beaten = {f for f in fields for g in fields if self.agrees_better(g, f) or self.ends_better(g, f)}
        left = [field for field in fields if field not in beaten] or fields
        return [f for f in left if not any(g is not f and g.determines(f) for g in left)] or left[:1]

    @cached_property
    def _ends(self) -> Array:
        start_s = min(trace.times[0] for trace in self._traces)
        return np.array([trace.last_rated_s - start_s for trace in self._traces])

    def _of(self, field: Field) -> content.Comparison:
        if field not in self._found:
            self._found[field] = self.across(field, [f for f in self._fields if not f.determines(field)])
        return self._found[field]
