"""What people read: the pages, tables and figures of `report`, `check`, `fuse` and `run`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from raterfuse.report.runs import LoggedRun


def write_report(runs: Sequence[LoggedRun], out: Path) -> Path:
    """Write ``report.html``, ``tables/`` and ``figures/`` into the folder `out`, and return the page.

    `runs` are in the order in which they ran: of several with the same settings, the last one counts.
    """
    # Imported here, so that a run's plots and `raterfuse check` do not load the report's statistics.
    from raterfuse.report.outline import outline
    from raterfuse.report.page.document import write_page

    return write_page(out / "report.html", "Fusion report", outline(runs))
