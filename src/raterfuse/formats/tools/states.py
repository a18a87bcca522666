"""What Observer XT and BORIS share: each level of the scale is a behaviour that starts and stops."""

import re

import numpy as np

from raterfuse.errors import InputError
from raterfuse.formats import vocabulary
from raterfuse.formats.account import Account
from raterfuse.formats.containers import cells
from raterfuse.formats.containers.table import Array, Codes, Table
from raterfuse.formats.options import Options
from raterfuse.messages import some

_LEVEL = re.compile(r"(?:(?<![\w-])-)?\d+(?:[.,]\d+)?")
_ROUNDING_S = 0.002  # a state's stop and the next one's start may differ by this


def levels_and_dimensions(table: Table, options: Options, account: Account) -> tuple[Array, np.ndarray]:
    """For each row, the number in its behaviour or its modifier, and the scale that it belongs to."""
    behavior, behaviors = table.labels(
        table.need(*options.listed("value_column") or ("Behavior", "Behaviour"))
    )
    dimensions = np.array([vocabulary.dimension_in(text, vocabulary.AFFECT) or "" for text in behaviors])[
        behavior
    ]
    modifier = table.find("Modifier_1", "Modifier", "Modifiers")
    modified = modifier and table.columns[modifier].null_count == 0
    if modifier and modified and not options.levels and not _LEVEL.search("".join(behaviors)):
        dimensions = np.array(behaviors)[behavior]  # the behaviour is the scale, and its modifier the level
        behavior, behaviors = table.labels(modifier)
    return np.array(_levels(table, behaviors, options, account))[behavior], dimensions


def held(
    table: Table, rows: Codes, times: Array, lasts: Array, starts: np.ndarray, levels: Array
) -> tuple[np.ndarray, np.ndarray]:
    """A level from each start, and a gap from each stop that no start follows."""
    begun, stopped = rows[starts[rows]], rows[~starts[rows]]
    stops = {level: times[stopped[levels[stopped] == level]] for level in set(levels[begun])}
    events: dict[float, float] = {}
    for row, following in zip(begun, [*times[begun[1:]], np.inf], strict=True):
        later = stops[levels[row]][np.searchsorted(stops[levels[row]], times[row], side="right") :]
        stop = times[row] + lasts[row] if lasts[row] >= 0 else later[0] if len(later) else following
        if stop > following + 0.1 and following > times[row]:
            raise InputError(
                f"{table.place(row)}: this state lasts into the next, so the log holds more than one scale. "
                "List one scale's behaviours, lowest first, in data.levels."
            )
        events[times[row]] = levels[row]
        if stop < following - _ROUNDING_S:
            events[stop] = np.nan
    return np.array(list(events)), np.array(list(events.values()))


def _levels(table: Table, behaviors: list[str], options: Options, account: Account) -> list[float]:
    if options.levels:
        known = {cells.folded(level): float(number) for number, level in enumerate(options.levels, start=1)}
        account.name(
            "Set aside, behaviours not in data.levels",
            *(b for b in behaviors if cells.folded(b) not in known),
        )
        return [known.get(cells.folded(text), np.nan) for text in behaviors]
    found = [_LEVEL.findall(cells.tidy(text)) for text in behaviors]
    if unclear := [text for text, numbers in zip(behaviors, found, strict=True) if len(numbers) != 1]:
        raise InputError(
            f"{table.source}: the behaviours {some(unclear)} do not say their level. "
            "List the scale's behaviours, lowest first, as data.levels=[low,medium,high]."
        )
    return [float(numbers[0].replace(",", ".")) for numbers in found]
