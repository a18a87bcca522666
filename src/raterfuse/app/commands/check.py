"""Measure how well raters agree, and write a report card for each.

  raterfuse check ratings/ --out checked
  raterfuse check ratings.csv check.target=0.9 data.rate_hz=1

The folder gets check.html and its tables as CSV. The settings are check.target, check.idle_s,
check.clips, check.draws, check.seed, fusion.anchor, and the data.* settings of `raterfuse fuse`.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING

from raterfuse.app.commands import reading
from raterfuse.app.commands.publishing import publishing
from raterfuse.errors import InputError
from raterfuse.settings import configure

if TYPE_CHECKING:
    import pandas as pd

    from raterfuse.checking.checkup import Checkup

PAGE = "check.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    reading.add_arguments(parser, out="check")


def main(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    from raterfuse.checking.checkup import Check
    from raterfuse.formats.writers import write_table
    from raterfuse.fusion.consensus import Consensus
    from raterfuse.report.check.findings import page
    from raterfuse.report.page.document import write_page

    job = reading.prepare(args, "check", groups=("check",))
    if not isinstance(job.method, Consensus):
        raise InputError("The cards come from consensus, so fusion.anchor is the only fusion setting here.")
    check = configure(Check, job.settings["check"], "check.")
    look = "{l_bar}{bar}| {elapsed}<{remaining}"
    with tqdm(total=1 + 1e-9, desc="Agreement", bar_format=look, delay=1, leave=False, disable=None) as bar:
        checkup = check.run(job.corpus, job.method, bar.update)
    with publishing(job, check=vars(check)) as folder:
        for name, table in checkup.tables.items():
            write_table(table, folder / f"{name}.csv")
        title = f"Rater check: {job.dataset.name}"
        write_page(folder / PAGE, title, page(checkup, job.dataset.account), exports=False)
    print(*_summary(checkup), f"Open {job.out / PAGE}. The tables are beside it, as CSV.", sep="\n\n")
    return 0


def _summary(checkup: Checkup) -> Iterator[str]:
    from raterfuse.report.check.findings import (
        FEW_RATERS,
        by_concern,
        findings,
        raters_shown,
        statistics_shown,
    )

    yield _text(statistics_shown(checkup))
    raters = checkup.cards.raters
    if len(raters) <= FEW_RATERS:
        yield _text(raters_shown(raters))
    else:
        first = _text(raters_shown(by_concern(raters)[:FEW_RATERS]))
        yield f"{first}\n... and {len(raters) - FEW_RATERS} more raters."
    yield "\n".join(finding.text for finding in findings(checkup))


def _text(table: pd.DataFrame) -> str:
    return table.map(lambda cell: _printable(str(cell))).to_string(index=False)


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)
