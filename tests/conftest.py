import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.studio_browser import CHROMIUM, chromium

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real ratings, which is not part of the project."""
    folder = os.environ.get("RATERFUSE_DATA")
    if not folder:
        pytest.skip("RATERFUSE_DATA does not name a folder of real ratings")
    return Path(folder).resolve()


@pytest.fixture(scope="module")
def browser():
    """For one module only: while Playwright runs, nothing else in this thread can start an event loop."""
    if not CHROMIUM:
        pytest.skip("there is no chromium on PATH")
    with chromium() as running:
        yield running
