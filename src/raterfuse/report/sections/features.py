"""One table of the same gold standards as learnt from different features."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from raterfuse.report.comparing import contests
from raterfuse.report.comparing.groups import (
    RunGroup,
    grouped,
    key_of,
    named_apart,
    sections,
    spelt,
    without,
)
from raterfuse.report.page.document import ABSENT, Block, PageTable, spread
from raterfuse.report.runs import LoggedRun
from raterfuse.report.sections.gaps import verdict


def blocks(title: str, found: Sequence[RunGroup], evaluation: str) -> list[Block]:
    """A section for each set of conditions under which some method was learnt from two kinds of features."""
    tables = {}
    oldest_first = sorted(found, key=lambda comparison: (comparison.is_control, comparison.since))
    for group in grouped(oldest_first, lambda comparison: key_of(without(comparison.conditions, "features"))):
        if by_method := _by_method(group):
            shared = replace(group[0], conditions=without(group[0].conditions, "features"))
            tables[shared] = _table(by_method, evaluation)
    return sections(title, list(tables), lambda comparison: [tables[comparison]])


def _by_method(group: Sequence[RunGroup]) -> dict[str, dict[str, LoggedRun]]:
    """Each method's runs, by the name of their features."""
    runs: dict[str, dict[str, LoggedRun]] = {}
    for comparison, own in zip(group, named_apart(group), strict=True):
        settings = {key.removeprefix("features."): value for key, value in own.items() if key != "features"}
        name = f"{comparison.conditions['features']} {spelt(settings)}".strip()
        for method, run in comparison.runs.items():
            runs.setdefault(method, {})[name] = run
    return {method: own for method, own in runs.items() if sum(not r.is_control for r in own.values()) > 1}


def _table(by_method: dict[str, dict[str, LoggedRun]], evaluation: str) -> PageTable:
    parts, over = [], ""
    for method, runs in by_method.items():
        contest = contests.of_predictions(runs, evaluation)
        metrics = ("validation_ccc", "ccc_mean", "ccc_sd")
        scores = pd.DataFrame(
            {"method": method, "features": name} | {key: run.score(f"{evaluation}/{key}") for key in metrics}
            for name, run in runs.items()
        )
        gaps = contest.against(next(iter(runs))).rename(columns={"method": "features"})
        parts.append(scores.merge(gaps, "left"))
        over = contest.over
    table = pd.concat(parts, ignore_index=True)
    shown = pd.DataFrame(
        {
            "Target": row["method"],
            "Features": row["features"],
            "CCC, validation": row["validation_ccc"],
            "CCC, test": spread(row["ccc_mean"], row["ccc_sd"]),
            "Against the target's first row": ABSENT if pd.isna(row["difference"]) else verdict(row),
        }
        for _, row in table.iterrows()
    )
    note = "Choose by the validation clips." + (f" The 95% intervals are over {over}." if over else "")
    return PageTable(
        f"{evaluation}-features", "CCC with each kind of features", table, shown=shown, note=note
    )
