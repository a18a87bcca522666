"""One seed's fit by a Lightning ``Trainer``."""

import logging
import signal
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pytorch_lightning import Callback, LightningModule, Trainer, seed_everything
from pytorch_lightning.callbacks import ModelCheckpoint
from pytorch_lightning.loggers.logger import DummyLogger
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.utilities.exceptions import MisconfigurationException, SIGTERMException
from pytorch_lightning.utilities.seed import isolate_rng
from pytorch_lightning.utilities.warnings import PossibleUserWarning

from raterfuse.errors import InputError, require
from raterfuse.prediction.lightning import modules
from raterfuse.prediction.lightning.datamodule import ClipData
from raterfuse.prediction.lightning.scores import Scores
from raterfuse.prediction.model import Model, Setup
from raterfuse.prediction.problem import Problem
from raterfuse.threads import one_thread

_PRECISIONS = {"float32": "32-true", "bfloat16": "bf16-mixed"}


@dataclass(frozen=True, kw_only=True)
class Run:
    module: LightningModule  # with the weights of the best checkpoint, or the last if there is none
    curves: dict[str, list[float]]
    epochs: int
    best_epoch: int
    ran_out: bool  # of epochs, before its early stop
    arithmetic: str


def check(setup: Setup) -> None:
    """Find a wrong setting before any job starts. The module is not built, as its sizes are not known yet."""
    with _quiet():
        _trainer(setup, _callbacks(setup))
    if not isinstance(setup.model, Model):
        modules.own_arguments(setup.model)


def train(problem: Problem, setup: Setup, seed: int, *, crowd: bool, name: str = "fit") -> Run:
    """No fit depends on an earlier one. A checkpoint's own `dirpath` gets a subfolder called `name`."""
    sizes = len(problem.scaling.channels), len(problem.outputs)
    _keep_freed_memory()
    with _quiet(), isolate_rng(), one_thread(), tempfile.TemporaryDirectory() as scratch:
        if not isinstance(setup.model, Model):
            modules.require_clips_apart(modules.build(setup.model, *sizes, crowd=crowd), *sizes)
        seed_everything(seed % 2**32, verbose=False)
        module = modules.build(setup.model, *sizes, crowd=crowd)
        scores, callbacks = Scores(), _callbacks(setup)
        checkpoints = [callback for callback in callbacks if isinstance(callback, ModelCheckpoint)]
        for checkpoint in checkpoints:  # in one folder, parallel jobs would replace each other's files
            checkpoint.dirpath = Path(checkpoint.dirpath or scratch, name)
        trainer = _trainer(setup, [scores, *callbacks])
        with _ordinary_errors():
            trainer.fit(module, datamodule=ClipData(problem, setup.training.batch_size, seed))
        epochs = best_epoch = trainer.current_epoch
        if best := next((c.best_model_path for c in checkpoints if c.monitor and c.best_model_path), None):
            saved = torch.load(best, map_location="cpu", weights_only=False)  # this fit has just written it
            module.load_state_dict(saved["state_dict"])
            best_epoch = saved["epoch"] + 1
    stoppable = trainer.early_stopping_callback is not None and not setup.trainer.node.get("fast_dev_run")
    return Run(
        module=module,
        curves=dict(scores.curves),
        epochs=epochs,
        best_epoch=best_epoch,
        ran_out=stoppable and not trainer.should_stop,
        arithmetic=f"{trainer.strategy.root_device.type} {trainer.precision}",
    )


def _callbacks(setup: Setup) -> list[Callback]:
    built = {name: blueprint.build(f"callbacks.{name}") for name, blueprint in setup.callbacks.items()}
    for name, callback in built.items():
        require(isinstance(callback, Callback), f"callbacks.{name} is no pytorch_lightning.Callback.")
    return list(built.values())


def _trainer(setup: Setup, callbacks: list[Callback]) -> Trainer:
    given = setup.trainer.node
    require("callbacks" not in given, "Add a callback as +callbacks.NAME._target_=CLASS, not to the trainer.")
    epochs = given.get("max_epochs", -1)
    require(isinstance(epochs, int) and epochs, f"trainer.max_epochs is {epochs!r}; give 1 or more.")
    unless_given = {
        # The curves reach MLflow when the run ends. Some callbacks insist on a logger all the same.
        "logger": DummyLogger(),
        "enable_checkpointing": any(isinstance(callback, ModelCheckpoint) for callback in callbacks),
        "enable_progress_bar": any("ProgressBar" in type(callback).__name__ for callback in callbacks),
        "enable_model_summary": False,
        "num_sanity_val_steps": 0,
        "plugins": [LightningEnvironment()],  # a job on Slurm is one process, and is requeued by the sweep
    }
    extra = {key: value for key, value in unless_given.items() if key not in given}
    trainer = setup.trainer.build("trainer", callbacks=callbacks, precision=_precision(setup), **extra)
    require(isinstance(trainer, Trainer), "trainer._target_ is no pytorch_lightning.Trainer.")
    require(
        trainer.strategy.launcher is None,
        "A seed trains in one process on one device. Use trainer.devices=1, or [N] to pick a GPU, "
        "and a launcher to train several runs at once.",
    )
    return trainer


def _precision(setup: Setup) -> Any:
    """``auto`` is bfloat16 for the paper's LSTM on a CPU that has it, where that halves the time."""
    given = setup.trainer.node.get("precision", "float32")
    if given == "auto":
        accelerator = setup.trainer.node.get("accelerator", "auto")
        on_cpu = accelerator == "cpu" or (accelerator == "auto" and not torch.accelerator.is_available())
        quick = on_cpu and isinstance(setup.model, Model) and torch.cpu._is_avx512_bf16_supported()
        given = "bfloat16" if quick else "float32"
    return _PRECISIONS.get(given, given)


@contextmanager
def _quiet() -> Iterator[None]:
    """Without the banner and the advice that Lightning would print for each of hundreds of fits."""
    banner = logging.getLogger("pytorch_lightning.utilities.rank_zero")
    level = banner.level
    banner.setLevel(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", PossibleUserWarning)
            warnings.filterwarnings("ignore", ".*(LeafSpec|but have no `validation_step`)")
            yield
    finally:
        banner.setLevel(level)


@contextmanager
def _ordinary_errors() -> Iterator[None]:
    """Lightning turns Ctrl-C and SIGTERM into exits, the latter with status 0. A sweep must see them."""
    on_interrupt = signal.getsignal(signal.SIGINT)
    try:
        yield
    except SIGTERMException:
        signal.raise_signal(signal.SIGTERM)
        raise InputError("The training was stopped by SIGTERM.") from None
    except SystemExit as error:
        if not isinstance(error.__context__, KeyboardInterrupt):
            raise
        signal.signal(signal.SIGINT, on_interrupt)
        raise KeyboardInterrupt from None
    except MisconfigurationException as error:
        raise InputError(" ".join(str(error).split())) from error
    except torch.OutOfMemoryError:
        raise InputError(
            "The GPU is out of memory. Use launcher=serial or a lower model.batch_size."
        ) from None


def _keep_freed_memory() -> None:
    """Free one large block, after which glibc keeps twice its size for reuse (see mallopt(3)).

    Otherwise each step hands its workspace back to the system, and faulting it in is a quarter of an epoch.
    """
    np.empty(2**25 - 2**16, np.uint8)  # just under the largest size that counts
