"""The reading summary: what it assumed, and what it set aside."""

from collections import Counter
from dataclasses import dataclass, field

from raterfuse.messages import some


@dataclass
class Account:
    """Gathers remarks from many files, so that each kind makes one line."""

    ignored: set[str] = field(default_factory=set)  # the names of `data.ignore` that were met, folded
    _notes: dict[str, None] = field(default_factory=dict)
    _names: dict[str, dict[str, None]] = field(default_factory=dict)
    _counts: Counter[str] = field(default_factory=Counter)

    def note(self, *lines: str) -> None:
        self._notes.update(dict.fromkeys(lines))

    def name(self, heading: str, *names: str) -> None:
        if names:
            self._names.setdefault(heading, {}).update(dict.fromkeys(names))

    def count(self, what: str, number: int) -> None:
        """Count things that were set aside."""
        if number:
            self._counts[what] += int(number)

    def copy(self) -> "Account":
        """An account that goes on from here, for one dimension. Both share `ignored`."""
        names = {heading: dict(found) for heading, found in self._names.items()}
        return Account(self.ignored, dict(self._notes), names, self._counts.copy())

    def lines(self) -> tuple[str, ...]:
        return (
            *self._notes,
            *(f"Set aside, {what}: {number:,}." for what, number in self._counts.items()),
            *(f"{heading}: {some(names)}." for heading, names in self._names.items()),
        )
