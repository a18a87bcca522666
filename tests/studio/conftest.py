from contextlib import ExitStack, contextmanager

import pytest

from tests.support.firefox import FIREFOX, firefox
from tests.support.sitting import sitting
from tests.support.studio_browser import PATIENCE_MS

LAPTOP = {"viewport": {"width": 1000, "height": 640}}
PHONE = {"viewport": {"width": 390, "height": 664}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def firefox_browser():
    if not FIREFOX:
        pytest.skip("there is no firefox on PATH")
    with firefox() as running:
        yield running


@pytest.fixture
def page(request):
    """A tab in Chromium on a laptop, or on the device "phone" or "firefox" that a test is parametrized with.

    The test fails if any page throws an error. In Chromium also if it breaks its policy or asks another host.
    """
    device = getattr(request, "param", "laptop")
    if device == "firefox":
        opened = _firefox_tab(request.getfixturevalue("firefox_browser"))
    else:
        opened = _chromium_tab(request.getfixturevalue("browser"), PHONE if device == "phone" else LAPTOP)
    with opened as tab:
        yield tab


@pytest.fixture
def begin(page, tmp_path):
    """Opens the first clip of a new study in `page`, and returns the `Sitting`."""
    with ExitStack() as stack:
        yield lambda *args, **settings: stack.enter_context(sitting(page, tmp_path, *args, **settings))


@contextmanager
def _chromium_tab(browser, device):
    faults, hosts = [], ("//127.0.0.1:", "//localhost:")
    with browser.new_context(**device) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        context.on("request", lambda sent: any(host in sent.url for host in hosts) or faults.append(sent.url))
        context.on("dialog", lambda dialog: dialog.accept())
        yield context.new_page()
    assert not faults


@contextmanager
def _firefox_tab(browser):
    browser.errors.clear()
    yield browser.new_page()
    for tab in list(browser.pages):
        tab.close()
    assert not browser.errors
