"""A process for the researcher's slow requests. In a thread they would hold up the saving of ratings."""

import asyncio
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection
from threading import RLock, Thread
from typing import Any, TypeVar

from tqdm import tqdm

from raterfuse.errors import InputError

T = TypeVar("T")


class Worker:
    """Starts with its first job, takes one job at a time, and ends with the server, however that ends."""

    def __init__(self) -> None:
        self._executor: ProcessPoolExecutor | None = None

    async def run(self, job: Callable[..., T], *arguments: Any) -> T:
        if self._executor is None:
            context = multiprocessing.get_context("spawn")
            far_end, self._lifeline = context.Pipe(duplex=False)
            self._executor = ProcessPoolExecutor(1, context, initializer=_settle_in, initargs=(far_end,))
        executor = self._executor
        try:
            return await asyncio.wrap_future(executor.submit(job, *arguments))
        except BrokenProcessPool:
            if executor is self._executor:  # another request may have started a new one already
                self.close()
            raise InputError("The server's worker process stopped, perhaps for lack of memory.") from None

    def close(self) -> None:
        if self._executor is not None:
            self._lifeline.close()
            self._executor.shutdown(cancel_futures=True)
            self._executor = None


def _settle_in(lifeline: Connection) -> None:
    def exit_when_closed() -> None:
        multiprocessing.connection.wait([lifeline])
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server
    tqdm.set_lock(RLock())  # its usual lock is a semaphore, which the abrupt exit would leak
    if sys.platform != "win32":
        os.nice(10)
    Thread(target=exit_when_closed, daemon=True).start()
