"""The reading summary: what it assumed, and what it set aside."""

from collections import Counter
from dataclasses import dataclass, field

from raterfuse.messages import some


@dataclass
class Account:
    """Gathers remarks from many files, so that each kind makes one line."""

    met: set[tuple[str, object]] = field(default_factory=set)  # each setting and value that found its object
    titles: dict[str, str] = field(default_factory=dict)  # the first spelling of each column of names
    _settled: dict[str, set[object]] = field(default_factory=dict)
    _notes: dict[str, None] = field(default_factory=dict)
    _names: dict[str, dict[str, None]] = field(default_factory=dict)
    _counts: Counter[str] = field(default_factory=Counter)

    def note(self, *lines: str) -> None:
        self._notes.update(dict.fromkeys(lines))

    def lead(self, *lines: str) -> None:
        """As `note`, for lines that come first."""
        self._notes = dict.fromkeys(lines) | self._notes

    def name(self, heading: str, *names: str) -> None:
        if names:
            self._names.setdefault(heading, {}).update(dict.fromkeys(names))

    def count(self, what: str, number: int) -> None:
        """Count things that were set aside."""
        if number:
            self._counts[what] += int(number)

    def settle(self, setting: str, value: object) -> None:
        """Record what was inferred for one table. None means that no setting would say it."""
        self._settled.setdefault(setting, set()).add(value)

    def settings(self) -> dict[str, object]:
        """What was inferred alike for all tables."""
        return {name: value for name, (value, *others) in self._settled.items() if value and not others}

    def copy(self) -> "Account":
        """An account that goes on from here, for one dimension. Both share what concerns the settings."""
        names = {heading: dict(found) for heading, found in self._names.items()}
        return Account(self.met, self.titles, self._settled, dict(self._notes), names, self._counts.copy())

    def lines(self) -> tuple[str, ...]:
        return (
            *self._notes,
            *(f"Set aside, {what}: {number:,}." for what, number in self._counts.items()),
            *(f"{heading}: {some(names)}." for heading, names in self._names.items()),
        )
