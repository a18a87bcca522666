"""The training loop over seeds."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from tqdm import tqdm

from raterfuse.errors import InputError
from raterfuse.prediction.gpu import GraphedRun
from raterfuse.prediction.model import Model
from raterfuse.prediction.problem import Problem
from raterfuse.prediction.run import Run, Setup
from raterfuse.threads import one_thread


def train(problem: Problem, model: Model, seeds: Sequence[int], *, crowd: bool = False) -> Iterator[Run]:
    """Yield each seed's run as soon as it ends. No run depends on which other seeds are trained."""
    _keep_freed_memory()
    try:
        with one_thread():
            yield from _side_by_side(Setup(problem, model, crowd=crowd), list(seeds))
    except torch.OutOfMemoryError:
        raise InputError(
            "The GPU is out of memory. Use launcher=serial, a lower model.gpu_seeds, or model.device=cpu."
        ) from None


def _side_by_side(setup: Setup, waiting: list[int]) -> Iterator[Run]:
    kind, places = GraphedRun if setup.device.type == "cuda" else Run, setup.model.gpu_seeds
    active: list[Run] = []
    with tqdm(
        total=len(waiting),
        desc="Training",
        unit="seed",
        leave=False,
        miniters=0,
        smoothing=0,
        mininterval=0.5,
    ) as bar:
        while waiting or active:
            if waiting and len(active) < places:
                run = kind(setup, waiting.pop(0))
                if run.crowded():
                    places = len(active) + 1
            else:
                run = active.pop(0)
                run.end_epoch()
                bar.set_postfix_str(f"epoch {len(run.scores)}, CCC {max(run.scores):.3f}", refresh=False)
                bar.update(run.done)
            if run.done:
                yield run
            else:
                run.begin_epoch()
                active.append(run)


def _keep_freed_memory() -> None:
    """Free one large block, after which glibc keeps twice its size for reuse (see mallopt(3)).

    Otherwise each step hands its workspace back to the system, and faulting it in is a quarter of an epoch.
    """
    np.empty(2**25 - 2**16, np.uint8)  # just under the largest size that counts
