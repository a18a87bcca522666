"""A job as a launcher runs it: on one thread, under a lock, and with its failure kept to itself."""

import os
import sys
import threading
import time
import traceback
from collections.abc import Mapping, Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from filelock import FileLock
from tqdm import tqdm

from raterfuse.app.sweep.cell import Cell
from raterfuse.app.sweep.job import execute
from raterfuse.errors import InputError
from raterfuse.fusion.progress import shown_by
from raterfuse.storage.atomic import write_text
from raterfuse.threads import one_thread, start_libraries_with_one_thread


@dataclass(frozen=True)
class Task:
    """What Hydra sends to another process or machine."""

    cells: Sequence[Cell]
    import_path: Sequence[str]
    parent: int

    def __call__(self, config: Mapping[str, Any]) -> None:
        sys.path.extend(folder for folder in self.import_path if folder not in sys.path)
        if os.getppid() == self.parent:
            _end_with(self.parent)
        cell = self.cells[config["cell"]]
        cell.folder.parent.mkdir(parents=True, exist_ok=True)
        with cell.progress_file.open("a", encoding="utf-8") as progress, redirect_stderr(progress):
            attempt(cell)


def attempt(cell: Cell) -> None:
    """Afterwards the cell is done, or the first line of its failure file says why not."""
    start_libraries_with_one_thread()
    # Another sweep may be at the same cell: wait for it, and take its result.
    with FileLock(cell.lock_file), one_thread():
        if cell.done:
            return
        try:
            with shown_by(partial(tqdm, delay=1, leave=False)):
                execute(cell)
        except (Exception, SystemExit) as error:
            reason = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            fail(cell, reason, traceback.format_exc())


def fail(cell: Cell, reason: str, details: str = "") -> None:
    cell.failure_file.parent.mkdir(parents=True, exist_ok=True)
    write_text(cell.failure_file, f"{' '.join(reason.split())}\n\n{details}")


@cache
def _end_with(parent: int) -> None:
    """joblib's workers would outlive a sweep that was killed, and keep its cores and locks."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
