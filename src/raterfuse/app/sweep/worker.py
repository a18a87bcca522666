"""A job as a launcher runs it: on one thread, under a lock, and with its failure kept to itself."""

import os
import threading
import time
import traceback
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, redirect_stderr
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from filelock import FileLock
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig
from tqdm import tqdm

from raterfuse.app.sweep.cell import Cell
from raterfuse.errors import InputError
from raterfuse.fusion.progress import shown_by
from raterfuse.storage.atomic import write_text
from raterfuse.threads import one_thread, start_libraries_with_one_thread

_PROGRESS_EVERY_S = 0.5


class JobFailed(Exception):
    """A cell's work raised an error, whose traceback is in its failure file."""


@dataclass(frozen=True)
class Task:
    """What Hydra's launcher calls. Each job's config is checked already, as the cell of its number."""

    cells: Mapping[int, Cell]

    def __call__(self, config: DictConfig) -> float | None:
        cell = self.cells[HydraConfig.get().job.num]
        attempt(cell)
        return cell.score


def attempt(cell: Cell) -> None:
    """Afterwards the cell is done. If `JobFailed` is raised, its failure file's first line says why not."""
    start_libraries_with_one_thread()
    cell.origin.find_own_modules()
    from raterfuse.app.sweep.job import execute  # slow to import, and a finished sweep does without it

    # Another sweep may be at the same cell: wait for it, and take its result.
    with FileLock(cell.lock_file), one_thread(), ExitStack() as display:
        if cell.done:
            return
        if cell.origin.is_this_process:
            display.enter_context(shown_by(partial(tqdm, delay=1, leave=False, disable=None)))
        else:
            _end_with(cell.origin.process[1])
            write_text(cell.progress_file, "Starting")
            display.callback(cell.progress_file.unlink, missing_ok=True)
            display.enter_context(shown_by(partial(_reported, cell.progress_file)))
            log = Path(HydraConfig.get().runtime.output_dir, "stderr.log")
            display.enter_context(redirect_stderr(display.enter_context(log.open("a", encoding="utf-8"))))
        try:
            execute(cell)
        except (Exception, SystemExit) as error:
            reason = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            fail(cell, reason, traceback.format_exc())
            raise JobFailed(reason) from None


def fail(cell: Cell, reason: str, details: str = "") -> None:
    write_text(cell.failure_file, f"{' '.join(reason.split())}\n\n{details}")


def _reported(file: Path, items: Collection[Any], desc: str, unit: str) -> Iterator[Any]:
    """`items`, while `file` tells the sweep's own process how many are done."""
    written = time.monotonic()
    for number, item in enumerate(items):
        if time.monotonic() - written > _PROGRESS_EVERY_S:
            file.write_text(f"{desc} {number}/{len(items)}", encoding="utf-8")
            written = time.monotonic()
        yield item


@cache
def _end_with(sweep_pid: int) -> None:
    """joblib's workers would outlive a sweep that was killed, and keep its cores and locks."""

    def watch() -> None:
        while os.getppid() == sweep_pid:
            time.sleep(0.5)
        os._exit(1)

    if os.getppid() == sweep_pid:
        threading.Thread(target=watch, daemon=True).start()
