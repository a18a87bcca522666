import asyncio
import os
from contextlib import closing

import pytest

from raterfuse.errors import InputError
from raterfuse.studio.researcher.worker import Worker


def test_a_worker_that_dies_is_reported_and_replaced():
    async def use(worker):
        with pytest.raises(InputError, match="worker process stopped"):
            await worker.run(os._exit, 1)
        return await worker.run(os.getpid)

    with closing(Worker()) as worker:
        process = asyncio.run(use(worker))
    with pytest.raises(ProcessLookupError):
        os.kill(process, 0)
