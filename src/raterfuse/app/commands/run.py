"""Run one experiment or a sweep: read, fuse, evaluate, and log to MLflow.

Run the same command again to finish a sweep that was interrupted.

examples:
  raterfuse run -m experiment=demo
  raterfuse run -m data=green data.task=A,B fusion=em fusion.w_d=4,5,6 fusion.w_a=0,1,2
  raterfuse run -m data=files data.root=my_corpus fusion=consensus,em evaluation=lstm
  raterfuse run fusion=em evaluation=lstm --cfg job
"""

import argparse
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import yaml

from raterfuse.app.config.axes import parse
from raterfuse.app.config.compose import CONF, GROUPS, Composer
from raterfuse.app.sweep.cell import Cell, distinct, prepare
from raterfuse.app.sweep.inputs import Reader
from raterfuse.app.sweep.launch import Launcher
from raterfuse.app.sweep.plan import Plan, Sweep
from raterfuse.app.sweep.progress import run_cells
from raterfuse.app.sweep.summary import summary
from raterfuse.app.tracking.logged_runs import RunLog
from raterfuse.errors import require


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", metavar="key=value", help="a group's choice, or any setting")
    parser.add_argument("-m", "--multirun", action="store_true", help="sweep over comma-separated values")
    parser.add_argument("-c", "--cfg", choices=["job"], help="print each cell's settings, and run nothing")
    parser.add_argument("-cd", "--config-dir", type=Path, help="a folder of your own configs and modules")
    choices = {
        group: sorted(file.stem for file in (CONF / group).glob("*.yaml")) for group in (*GROUPS, "launcher")
    }
    parser.epilog = "groups:\n" + "\n".join(
        f"  {group}: {', '.join(names)}" for group, names in choices.items()
    )


def main(args: argparse.Namespace) -> int:
    sys.path.extend(str(folder.absolute()) for folder in (args.config_dir, Path()) if folder)
    composer = Composer(args.config_dir)
    launcher, overrides = Launcher.take(composer, args.overrides)
    sweep = Sweep(composer, parse(overrides), args.multirun)
    plans = sweep.plans()
    if args.cfg:
        print(
            yaml.safe_dump_all((plan.config for plan in plans), sort_keys=False, allow_unicode=True), end=""
        )
        return 0
    for plan in plans:
        plan.check()
    for name in sweep.skipped:
        print(f"The {name} data are left out. To add them, set extras.{name}=FOLDER.", file=sys.stderr)

    first, second = _rounds(plans)
    _mention_idle(sweep, [*first, *second])
    run_log = cache(RunLog)
    for tracking in {cell.tracking for cell in first}:
        run_log(tracking)

    def record(cell: Cell) -> None:
        run_log(cell.tracking).record(cell)

    cells = distinct(first)
    failures = run_cells(cells, launcher, record)
    if finalists := _finalists(plans, first, second):
        print(f"Second round: {len(finalists)} cells.", file=sys.stderr)
        failures += run_cells(finalists, launcher, record)
    print(f"\n{summary([*finalists, *cells])}\n")
    folders = {
        os.path.relpath(cell.folder if len(cells) == 1 else cell.folder.parent) for cell in cells if cell.done
    }
    if folders:
        print(f"Results are in {', '.join(sorted(folders))}. Next: `raterfuse ui` or `raterfuse report`.")
    for failure in failures:
        print(f"raterfuse run: {failure}", file=sys.stderr)
    return int(bool(failures))


def _rounds(plans: Sequence[Plan]) -> tuple[list[Cell], list[Cell]]:
    """Each plan's cell, and what that is in the second round. The data do not stay in memory."""
    reader = Reader()
    finals = [plan.final or plan for plan in plans] if any(plan.final for plan in plans) else []
    return prepare(plans, reader), prepare(finals, reader)


def _finalists(plans: Sequence[Plan], first: Sequence[Cell], second: Sequence[Cell]) -> list[Cell]:
    """The baselines, and the best of each set of cells that differ only in their fusion."""
    chosen: list[Cell] = []
    contests: dict[str, dict[str, tuple[float, int, Cell]]] = {}
    for plan, cell, final in zip(plans, first, second, strict=False):
        rule = plan.root.finalists
        if rule is None or not cell.done:
            continue
        require(rule.by in cell.metrics, f"finalists.by is {rule.by}, which {cell.name} did not measure.")
        if plan.baseline:
            chosen.append(final)
        else:
            contests.setdefault(cell.setting, {})[cell.key] = (-cell.metrics[rule.by], rule.count, final)
    for contest in contests.values():
        ranked = sorted(contest.values(), key=lambda entry: entry[0])
        chosen += [final for place, (_, count, final) in enumerate(ranked) if place < count]
    return [replace(cell, name=f"{cell.name} (finalist)") for cell in distinct(chosen)]


def _mention_idle(sweep: Sweep, cells: Sequence[Cell]) -> None:
    used = {group for cell in cells for group in cell.config}
    idle = {"features", "model", "protocol"} - used
    for key in sweep.typed:
        unsplit = key.startswith("split.") and not any(cell.needs_split for cell in cells)
        if unsplit or key.partition(".")[0] in idle:
            print(f"{key} has no effect here: no chosen evaluation or method uses it.", file=sys.stderr)
