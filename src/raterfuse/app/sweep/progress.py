"""Follows a sweep: logs each cell as it ends, and shows how far the others are."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from tqdm import tqdm

from raterfuse.app.sweep.cell import Cell
from raterfuse.app.sweep.summary import score_names
from raterfuse.app.tracking.logged_runs import FinishedJob, RunLog
from raterfuse.errors import InputError

Launch = Callable[[Sequence[Cell], Callable[[], None]], None]


@dataclass
class Follower:
    """Runs cells with `launch`, logs them, and keeps a line for each cause of failure."""

    launch: Launch
    alone: bool  # the command asks for one run, which then takes `tracking.run_name` as it is
    failures: list[str] = field(default_factory=list)
    _logs: dict[str, RunLog] = field(default_factory=dict)

    def run(self, cells: Sequence[Cell]) -> list[Cell]:
        """Do what is missing of these cells, and return those that are done."""
        for cell in cells:  # a store that is down stops the sweep before its work
            if cell.tracking.uri not in self._logs:
                self._logs[cell.tracking.uri] = RunLog(cell.tracking)
        waiting = [cell for cell in cells if not cell.done]
        if earlier := len(cells) - len(waiting):
            print(f"{earlier} of {len(cells)} runs are done already.", file=sys.stderr)
        for cell in waiting:
            cell.failure_file.unlink(missing_ok=True)
            cell.progress_file.unlink(missing_ok=True)
        experiments = {cell.experiment for cell in cells}
        scores = {name: score_names([c for c in cells if c.experiment == name]) for name in experiments}
        finished: set[Cell] = set()
        failed: dict[str, list[Cell]] = {}

        def name(cell: Cell) -> str:
            return f"{cell.name} on {cell.experiment}" if len(experiments) > 1 else cell.name

        def record(cell: Cell) -> None:
            finished.add(cell)
            try:
                self._logs[cell.tracking.uri].record(self._entry(cell, scores[cell.experiment]))
            except InputError as error:
                failed.setdefault(str(error), []).append(cell)

        def watch() -> None:
            for cell in list(waiting):
                if cell.done:
                    record(cell)
                elif cell.failure_file.exists():
                    reason = cell.failure_file.read_text(encoding="utf-8").partition("\n")[0]
                    failed.setdefault(reason, []).append(cell)
                else:
                    continue
                waiting.remove(cell)
                cell.progress_file.unlink(missing_ok=True)
                bar.update()
                state = "done" if cell in finished else "failed"
                bar.write(f"[{len(cells) - len(waiting)}/{len(cells)} {state}] {name(cell)}", sys.stderr)
            if not bar.disable:
                bar.set_postfix_str(" | ".join(filter(None, map(_progress, waiting))))

        with tqdm(total=len(cells), desc="Runs", unit="run", leave=False, disable=None) as bar:
            for cell in cells:
                if cell not in waiting:
                    record(cell)
                    bar.update()
            self.launch(list(waiting), watch)
        for reason, group in failed.items():
            details = "" if group[0] in finished else f" (see {group[0].origin.shown(group[0].failure_file)})"
            self.failures.append(f"{'; '.join(map(name, group))} failed: {reason}{details}")
        return [cell for cell in cells if cell in finished]

    def _entry(self, cell: Cell, scores: list[str]) -> FinishedJob:
        return FinishedJob(
            folder=cell.folder,
            key=cell.key,
            config=cell.config,
            experiment=cell.experiment,
            name=cell.name,
            alone=self.alone,
            baseline=cell.baseline,
            score=cell.scores[0] if cell.scores else None,
            columns=scores,
            tracking=cell.tracking,
        )


def _progress(cell: Cell) -> str:
    try:
        return cell.progress_file.read_text(encoding="utf-8")
    except OSError:  # no worker is at this cell
        return ""
