"""Cells through one of Hydra's launchers: in this process, on all cores, or on Slurm."""

import os
import sys
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from filelock import FileLock
from hydra._internal.callbacks import Callbacks
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig

from raterfuse.app.config.axes import literal
from raterfuse.app.config.compose import Composer
from raterfuse.app.sweep.cell import Cell
from raterfuse.app.sweep.worker import Task, attempt, fail

_MANY = 16  # light cells that together repay the two seconds of starting workers
_ALIASES = {"basic": "serial", "submitit_slurm": "slurm"}  # Hydra's own names, after hydra/launcher=


@dataclass(frozen=True)
class Launcher:
    composer: Composer
    name: str | None  # None: joblib where it pays
    overrides: tuple[str, ...]  # of hydra.*

    @classmethod
    def take(cls, composer: Composer, arguments: Sequence[str]) -> tuple["Launcher", list[str]]:
        """The launcher that the arguments ask for, checked, and the arguments that are left."""
        name, own, rest = None, list[str](), list[str]()
        for argument in arguments:
            key, _, value = argument.lstrip("+").partition("=")
            if key in ("launcher", "hydra/launcher"):
                name = _ALIASES.get(value, value)
                composer.require_option("launcher", name)
            elif key in ("hydra.run.dir", "hydra.sweep.dir"):
                rest.append(f"output_dir={value}")
            else:
                (own if key.startswith(("hydra.", "hydra/")) else rest).append(argument)
        launcher = cls(composer, name, tuple(own))
        if own:
            launcher._config([])
        return launcher, rest

    def run(self, cells: Sequence[Cell], watch: Callable[[], None]) -> None:
        """Afterwards each cell is done or has a failure file. `watch` is called often along the way."""
        if self._serial(cells):
            for cell in cells:
                attempt(cell)
                watch()
            return
        finished = Event()

        def keep_watch() -> None:
            while not finished.wait(0.3):
                watch()

        with ThreadPoolExecutor(1) as pool:
            watcher = pool.submit(keep_watch)
            try:
                self._survive(cells)
            finally:
                finished.set()
            watcher.result()
        watch()

    def _serial(self, cells: Sequence[Cell]) -> bool:
        if self.name is not None or self.overrides:
            return self.name == "serial" or not cells
        from joblib import cpu_count

        return cpu_count() < 2 or (sum(cell.heavy for cell in cells) < 2 and len(cells) < _MANY)

    def _survive(self, cells: Sequence[Cell]) -> None:
        """A worker that is killed takes joblib's pool with it. Those at work then get a turn alone."""
        while cells := _open(cells):
            try:
                self._launch(cells)
                reason = "The job ended without a result."
            except BrokenExecutor:
                reason = "Its process was killed, perhaps for lack of memory."
                suspects = [cell for cell in _open(cells) if cell.progress_file.exists()]
                if len(cells) > 1 and suspects:
                    for cell in suspects:
                        self._survive([cell])
                    continue
            except Exception as error:  # submitit reports a lost job or a missing sbatch in many types
                reason = f"The launcher says: {error}"
            for cell in _open(cells):
                with FileLock(cell.lock_file):  # a job may still be at work on it
                    if _open([cell]):
                        fail(cell, reason)

    def _launch(self, cells: Sequence[Cell]) -> None:
        folder = cells[0].cache / "launches" / uuid.uuid4().hex[:12]  # submitit's own logs
        config = self._config(
            [f"hydra.sweep.dir={QuotedString(literal(str(folder)), Quote.single).with_quotes()}"]
        )
        HydraConfig.instance().set_config(config)
        launcher = Plugins.instance().instantiate_launcher(
            hydra_context=HydraContext(config_loader=self.composer.loader, callbacks=Callbacks(config)),
            task_function=Task(cells, tuple(sys.path), os.getpid()),
            config=config,
        )
        jobs = [[*config.hydra.overrides.task, f"cell={number}"] for number in range(len(cells))]
        try:
            ended = launcher.launch(jobs, initial_job_idx=0)
        except Exception:
            if config.hydra.launcher._target_.endswith(".SlurmLauncher"):
                _outlast_slurm_jobs(Path(config.hydra.launcher.submitit_folder))
            raise
        for job in ended:
            _ = job.return_value  # raises what the job raised

    def _config(self, more: list[str]) -> DictConfig:
        overrides = [f"launcher={self.name or 'joblib'}", *self.overrides, *more]
        return self.composer.load("launch", overrides, RunMode.MULTIRUN)


def _outlast_slurm_jobs(logs: Path) -> None:
    """Hydra gives up at the first job that is lost, while the others are still running or queued."""
    from submitit import SlurmJob

    for file in Path(str(logs).replace("%j", "")).rglob("*_submitted.pkl"):
        SlurmJob(logs, file.name.removesuffix("_submitted.pkl")).wait()


def _open(cells: Sequence[Cell]) -> list[Cell]:
    return [cell for cell in cells if not cell.done and not cell.failure_file.exists()]
