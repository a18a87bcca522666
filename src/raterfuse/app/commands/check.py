"""Measure how well raters agree, and write a report card for each.

  raterfuse check ratings/ --out checked
  raterfuse check ratings.csv check.target=0.9 data.rate_hz=1

The folder gets check.html and its tables as CSV; with several dimensions, each gets a folder of its own.
The settings are check.target, check.idle_s, check.clips, check.draws, check.seed, fusion.anchor, and the
data.* settings of `raterfuse fuse`.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

from raterfuse.app.commands import reading
from raterfuse.app.commands.publishing import publishing
from raterfuse.errors import InputError
from raterfuse.messages import progress_in_shares
from raterfuse.settings import configure

if TYPE_CHECKING:
    import pandas as pd

    from raterfuse.checking.checkup import Check, Checkup

PAGE = "check.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    reading.add_arguments(parser, out="check")


def main(args: argparse.Namespace) -> int:
    from raterfuse.checking.checkup import Check
    from raterfuse.formats.writers import write_table
    from raterfuse.report.check.page import page
    from raterfuse.report.page.document import write_page

    request = reading.prepare(args, "check", groups=("check",))
    check = configure(Check, request.settings["check"], "check.")
    summaries = []
    with publishing(request) as draft:
        for dimension in request.dimensions:
            checkup = _run(check, dimension)
            folder, home = draft.folder(dimension), request.out / dimension.folder
            for name, table in checkup.tables.items():
                write_table(table, folder / f"{name}.csv")
            title = ", ".join(filter(None, [f"Rater check: {dimension.dataset.name}", dimension.name]))
            write_page(folder / PAGE, title, page(checkup, dimension.dataset), exports=False, home=home)
            fit = checkup.fit
            shift = {"seconds": fit.shared_lag_s, "source": fit.anchor, "note": fit.shift_note}
            draft.record(dimension, check=vars(check), shifts=[shift], camps=checkup.camps.members)
            heading = [f"== {_printable(dimension.name)} =="] if len(request.dimensions) > 1 else []
            summaries += [
                *heading,
                *_summary(checkup),
                f"Open {home / PAGE}. The tables are beside it, as CSV.",
            ]
    print(*summaries, sep="\n\n")
    return 0


def _run(check: Check, dimension: reading.RatedDimension) -> Checkup:
    from raterfuse.evaluation.fitting import declared_test_clips, fit_without
    from raterfuse.fusion.consensus import Consensus, ConsensusFit

    method = dimension.method
    if not isinstance(method, Consensus):
        raise InputError("The cards come from consensus, so fusion.anchor is the only fusion setting here.")
    test = declared_test_clips(dimension.dataset)
    fit = cast(ConsensusFit, fit_without(method, dimension.corpus, test)) if test else None
    with progress_in_shares("Agreement") as advance:
        return check.run(dimension.corpus, method, fit, advance)


def _summary(checkup: Checkup) -> Iterator[str]:
    from raterfuse.checking.findings import findings
    from raterfuse.report.check.tables import FEW_RATERS, raters_shown, statistics_shown

    yield "\n".join(_printable(finding.text) for finding in findings(checkup))
    raters = raters_shown(checkup)
    rest = f"\n... and {len(raters) - FEW_RATERS} more raters." if len(raters) > FEW_RATERS else ""
    yield _text(raters[:FEW_RATERS]) + rest
    yield f"The ratings as given:\n{_text(statistics_shown(checkup))}"


def _text(table: pd.DataFrame) -> str:
    return table.map(lambda cell: _printable(str(cell))).to_string(index=False)


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)
