"""Which parts the report has, and in which order."""

from collections.abc import Sequence

import pandas as pd

from raterfuse.report.page import Block, Table
from raterfuse.report.runs import LoggedRun


def outline(runs: Sequence[LoggedRun]) -> list[Block]:
    return [Table("runs", "Every run", pd.DataFrame([{"run": run.name, **run.metrics} for run in runs]))]
