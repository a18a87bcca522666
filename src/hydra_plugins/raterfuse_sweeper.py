"""The default sweeper of `raterfuse run`.

Hydra takes sweepers only from this namespace, and every Hydra program on the machine imports all of it.
So the work is done by the task, `raterfuse.app.sweep.application.Application`.
"""

from typing import Any

from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext
from omegaconf import DictConfig


class PlannedSweeper(Sweeper):
    """Like Hydra's basic sweeper, but it checks all runs first, adds baselines, and skips what is done."""

    def __init__(self, **settings: Any) -> None:
        """The task reads the `settings` from the config."""

    def setup(self, *, hydra_context: HydraContext, task_function: Any, config: DictConfig) -> None:
        self.hydra_context, self.application, self.config = hydra_context, task_function, config

    def sweep(self, arguments: list[str]) -> None:
        self.application.sweep(self.hydra_context, self.config)  # which holds the arguments too
