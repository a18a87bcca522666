"""Cells through one of Hydra's launchers: in this process, on all cores, or on Slurm."""

import copy
import os
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from filelock import FileLock
from hydra.core.config_store import ConfigStore
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from raterfuse.app.sweep.cell import Cell
from raterfuse.app.sweep.worker import Task, fail

_MANY = 16  # light cells that together repay the two seconds of starting workers


@dataclass
class Launcher:
    """The launcher that the sweep's `config` names."""

    context: HydraContext
    config: DictConfig
    _launched: int = 0

    def run(self, cells: Sequence[Cell], watch: Callable[[], None]) -> None:
        """Afterwards each cell is done or has a failure file. `watch` is called often along the way."""
        if not cells:
            return
        config = self._config_for(cells)
        if config.hydra.launcher._target_.endswith(".BasicLauncher"):
            for cell in cells:
                self._survive([cell], config)
                watch()
            return
        finished = Event()

        def keep_watch() -> None:
            while not finished.wait(0.3):
                watch()

        with ThreadPoolExecutor(1) as pool:
            watcher = pool.submit(keep_watch)
            try:
                size = config.hydra.sweeper.max_batch_size or len(cells)
                for start in range(0, len(cells), size):
                    self._survive(cells[start : start + size], config)
            finally:
                finished.set()
            watcher.result()
        watch()

    def _config_for(self, cells: Sequence[Cell]) -> DictConfig:
        folder = Path(self.config.hydra.sweep.dir)
        folder.mkdir(parents=True, exist_ok=True)
        OmegaConf.save(self.config, folder / "multirun.yaml")
        config = copy.deepcopy(self.config)
        OmegaConf.set_readonly(config.hydra, False)
        if not config.hydra.verbose and OmegaConf.select(config, "hydra.hydra_logging.root"):
            config.hydra.hydra_logging.root.level = "WARNING"  # the sweep names each run itself
        small = sum(cell.heavy for cell in cells) < 2 and len(cells) < _MANY
        if self._left_to_us() and (small or os.cpu_count() == 1):
            config.hydra.launcher = ConfigStore.instance().load("hydra/launcher/basic.yaml").node
        return config

    def _left_to_us(self) -> bool:
        """Whether the launcher is the default one, which nobody has named or changed."""
        hydra = self.config.hydra
        named = hydra.runtime.choices.get("launcher") or any("launcher" in o for o in hydra.overrides.hydra)
        return not named and hydra.launcher.get("n_jobs") == -1

    def _survive(self, cells: Sequence[Cell], config: DictConfig) -> None:
        """A worker that is killed takes joblib's pool with it. Those at work then get a turn alone."""
        while cells := _open(cells):
            try:
                self._launch(cells, config)
                reason = "The job ended without a result."
            except BrokenExecutor:
                reason = "Its process was killed, perhaps for lack of memory."
                suspects = [cell for cell in _open(cells) if cell.progress_file.exists()]
                if len(cells) > 1 and suspects:
                    for cell in suspects:
                        self._survive([cell], config)
                    continue
            except Exception as error:  # submitit reports a lost job or a missing sbatch in many types
                reason = f"The launcher says: {error}"
            for cell in _open(cells):
                with FileLock(cell.lock_file):  # a job may still be at work on it
                    if _open([cell]):
                        fail(cell, reason)

    def _launch(self, cells: Sequence[Cell], config: DictConfig) -> None:
        first, self._launched = self._launched, self._launched + len(cells)
        task = Task(dict(enumerate(cells, first)))
        launcher = Plugins.instance().instantiate_launcher(self.context, task, config)
        try:
            ended = launcher.launch([cell.overrides for cell in cells], initial_job_idx=first)
        except Exception:
            if config.hydra.launcher._target_.endswith(".SlurmLauncher"):
                _outlast_slurm_jobs(Path(config.hydra.launcher.submitit_folder))
            raise
        for cell, job in zip(cells, ended, strict=True):
            if _open([cell]):
                _ = job.return_value  # raises what kept the job from starting its work


def _outlast_slurm_jobs(logs: Path) -> None:
    """Hydra gives up at the first job that is lost, while the others are still running or queued."""
    from submitit import SlurmJob

    for file in Path(str(logs).replace("%j", "")).rglob("*_submitted.pkl"):
        SlurmJob(logs, file.name.removesuffix("_submitted.pkl")).wait()


def _open(cells: Sequence[Cell]) -> list[Cell]:
    return [cell for cell in cells if not cell.done and not cell.failure_file.exists()]
