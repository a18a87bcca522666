"""One thread for linear algebra.

The matrices here are small, so more threads gain nothing, and spin for seconds when a core is busy. A sum
that is shared out over threads also rounds differently from one machine to the next.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def start_blas_with_one_thread() -> None:
    """Keep NumPy and SciPy from starting idle threads. Call this before they are imported."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def start_libraries_with_one_thread() -> None:
    """Give one thread to every numerical library that this process, or a child of it, loads from now on."""
    os.environ.update(dict.fromkeys(_VARIABLES, "1"))


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit the libraries that are already loaded, within a block or a decorated function."""
    with ExitStack() as restore:
        if torch := sys.modules.get("torch"):
            restore.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        restore.enter_context(_loaded_libraries(len(sys.modules)).limit(limits=1))
        yield


@lru_cache(maxsize=1)
def _loaded_libraries(module_count: int) -> "ThreadpoolController":
    """The search takes milliseconds, so it is repeated only after an import has changed `module_count`."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
