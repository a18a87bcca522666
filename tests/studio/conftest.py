import pytest

from tests.support.studio_browser import CHROMIUM, PATIENCE_MS, chromium


@pytest.fixture(scope="module")
def browser():
    """For one module only: while Playwright runs, nothing else in this thread can start an event loop."""
    if not CHROMIUM:
        pytest.skip("there is no chromium on PATH")
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    """A tab. The test fails if any page throws an error, breaks its own policy, or asks another host."""
    faults = []
    with browser.new_context(viewport={"width": 1000, "height": 640}) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        context.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
        yield context.new_page()
    assert not faults
