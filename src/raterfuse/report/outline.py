"""Which parts the report has, and in which order."""

from collections.abc import Callable, Sequence

from raterfuse.report.compare import by_data
from raterfuse.report.page import Block, Section
from raterfuse.report.runs import LoggedRun

# Each is given the runs of one data set, and returns no block if none of them concerns it.
PARTS: tuple[Callable[[Sequence[LoggedRun]], list[Block]], ...] = ()


def outline(runs: Sequence[LoggedRun]) -> list[Block]:
    return [
        Section(group[0].choice("data"), [block for part in PARTS for block in part(group)])
        for group in by_data(runs)
    ]
