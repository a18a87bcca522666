"""The Hydra application behind `raterfuse run`: one run, the trial of a search, or a planned sweep."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import chdir, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hydra.conf import HydraConf
from hydra.core.config_loader import ConfigLoader
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, OmegaConf

from raterfuse.app.config.axes import parse, parse_grid, task_overrides
from raterfuse.app.config.compose import Composer, tree_of
from raterfuse.app.sweep.cell import OPTIONAL, Cell, distinct, prepare
from raterfuse.app.sweep.inputs import Reader
from raterfuse.app.sweep.launch import Launcher
from raterfuse.app.sweep.origin import Origin
from raterfuse.app.sweep.plan import Plan, Planner
from raterfuse.app.sweep.progress import Follower
from raterfuse.app.sweep.race import race
from raterfuse.app.sweep.summary import summary
from raterfuse.app.sweep.worker import JobFailed, attempt
from raterfuse.errors import InputError, require


class Refused(BaseException):
    """An `InputError` on its way past Hydra, which would report it as a job that crashed."""


@dataclass
class Application:
    """Hydra's task function, for one run or another sweeper's job. Our own sweeper calls `sweep` instead."""

    origin: Origin
    multirun: bool  # whether the user wrote -m, which brings in the baselines
    failures: list[str] = field(default_factory=list)

    def __call__(self, config: DictConfig) -> float | None:
        """Do and log the one run that `config` describes, and return the score that a search goes by."""
        hydra = HydraConfig.get()
        self.origin.find_own_modules()
        if hydra.mode == RunMode.MULTIRUN:
            return self._trial(config, hydra)
        with _refusing():
            (cell,) = self._prepare([self._plan(config, hydra)], task_overrides(hydra), Reader())
            self._finish(cell)
        _conclude([cell])
        return cell.score

    def sweep(self, context: HydraContext, config: DictConfig) -> None:
        """Plan and check every run, launch those that are missing, and print their table."""
        planner = planner_for(config, context.config_loader, self.multirun)
        plans = planner.plans()
        for name in planner.skipped:
            print(f"The {name} data are left out. To add them, set extras.{name}=FOLDER.", file=sys.stderr)
        cells = distinct(self._prepare(plans, planner.typed, Reader()))
        follower = Follower(Launcher(context, config).run, alone=len(cells) == 1, failures=self.failures)
        _conclude(race(cells, follower.run))

    def _trial(self, config: DictConfig, hydra: HydraConf) -> float | None:
        with _refusing():
            _refuse_fixed_and_searched(task_overrides(hydra))
            plan = self._plan(config, hydra)
        plan.check()  # a value out of range fails only its own trial
        with _refusing():
            # Hydra's basic sweeper reads no result. Any other chooses by it.
            objective = None if hydra.sweeper._target_.endswith(".BasicSweeper") else _objective(plan)
        (cell,) = self._prepare([plan], (), Reader(quiet=hydra.job.num > 0))
        self._finish(cell)
        metrics = cell.metrics
        if objective is None:
            return None
        require(objective in metrics, f"{cell.name} has no {objective}.")
        minimizes = "minimize" in str(hydra.sweeper.get("direction"))
        remark = ", which counts as negative because the sweeper minimizes" if minimizes else ""
        print(f"{cell.name}: {objective} is {metrics[objective]:.4f}{remark}", flush=True)
        return -metrics[objective] if minimizes else metrics[objective]

    def _plan(self, config: DictConfig, hydra: HydraConf) -> Plan:
        loader = GlobalHydra.instance().config_loader()
        composer = Composer(loader, hydra.job.config_name, hydra.overrides.hydra)
        planner = Planner(composer, parse(task_overrides(hydra), loader), multirun=False)
        plan = planner.adopt(tree_of(config, hydra.runtime.choices))
        require(not plan.root.grids, "This preset has grids, which only the default sweeper runs.")
        return plan

    def _prepare(self, plans: Sequence[Plan], keys: Iterable[str], reader: Reader) -> list[Cell]:
        with chdir(self.origin.folder):  # hydra.job.chdir may have left it
            cells = prepare(plans, reader, self.origin)
        idle = set(OPTIONAL) - {group for cell in cells for group in cell.config}
        for key in (key.partition("=")[0].lstrip("+") for key in keys):
            unsplit = key.startswith("split.") and not any(cell.needs_split for cell in cells)
            if unsplit or key.partition(".")[0] in idle:
                print(f"{key} has no effect here: no chosen evaluation or method uses it.", file=sys.stderr)
        return cells

    def _finish(self, cell: Cell) -> None:
        """Do and log one cell in this process."""
        follower = Follower(_here, alone=HydraConfig.get().mode == RunMode.RUN)
        follower.run([cell])
        if follower.failures:
            raise JobFailed(follower.failures[0])


def planner_for(config: DictConfig, loader: ConfigLoader, multirun: bool) -> Planner:
    """The planner of the sweep that has this `config`. The command line wins over the sweeper's params."""
    # Configs are resolved before their jobs exist, so ${hydra:runtime.output_dir} is the sweep's folder.
    config.hydra.runtime.output_dir = str(Path(config.hydra.sweep.dir).absolute())
    HydraConfig.instance().set_config(config)
    params: Any = OmegaConf.select(config, "hydra.sweeper.params")
    sweeping = multirun or config.hydra.mode == RunMode.MULTIRUN
    ours = config.hydra.sweeper._target_.endswith(".PlannedSweeper")
    given: Any = OmegaConf.to_container(params, resolve=True) if params and sweeping and ours else {}
    composer = Composer(loader, config.hydra.job.config_name, config.hydra.overrides.hydra)
    return Planner(
        composer, parse_grid(given, loader) | parse(task_overrides(config.hydra), loader), multirun
    )


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise Refused(str(error)) from None


def _refuse_fixed_and_searched(overrides: Sequence[str]) -> None:
    """Other sweepers take ``++key`` and ``key`` for two settings, and would report a value that never ran."""
    given = dict(override.partition("=")[::2] for override in overrides)
    for key in given:
        if (value := given.get(f"++{key}")) is not None:
            raise InputError(
                f"The sweeper's params search {key}. To fix it, write -m '{key}=choice({value})'."
            )


def _objective(plan: Plan) -> str:
    """The metric that a search may choose by: never one of the test clips or of the truth."""
    chosen = [f"{name}/{e.chosen_by}" for name, e in plan.parts.evaluations.items() if e.chosen_by]
    remedy = "Use evaluation=held_out, which scores on other raters, or ridge or lstm, on validation clips."
    require(chosen, f"A search may not choose by evaluation={plan.config['choices']['evaluation']}. {remedy}")
    honest = all(node.get("protocol") != "paper" for node in plan.config["evaluation"].values())
    require(honest, "A search may not use protocol=paper, whose validation clips are the test clips.")
    return chosen[0]


def _here(cells: Sequence[Cell], watch: Callable[[], None]) -> None:
    for cell in cells:
        with suppress(JobFailed):  # `watch` finds the failure file
            attempt(cell)
        watch()


def _conclude(cells: Sequence[Cell]) -> None:
    if cells:
        folders = sorted(
            {cell.origin.shown(cell.folder if len(cells) == 1 else cell.folder.parent) for cell in cells}
        )
        print(f"\n{summary(cells)}\n")
        print(f"Results are in {', '.join(folders)}. Next: `raterfuse ui` or `raterfuse report`.")
