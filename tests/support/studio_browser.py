"""Real Chromium, and waiting for a rater's page, for the studio's benchmark and its tests."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from playwright.sync_api import Browser, Page, expect, sync_playwright

CHROMIUM = shutil.which("chromium")
PATIENCE_MS = 90_000  # only a failure waits this long

_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)


@contextmanager
def chromium() -> Iterator[Browser]:
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS.split())
        yield browser
        browser.close()


def wait_for(page: Page, expression: str) -> Any:
    """The value of a JavaScript expression as soon as it is truthy. It may use `$(selector)` and `media`."""
    return page.evaluate(f"""async () => {{
        const $ = (selector) => document.querySelector(selector);
        for (const start = Date.now(); Date.now() - start < {PATIENCE_MS};) {{
            const media = $("video, audio");
            const value = {expression};
            if (value) return value;
            await new Promise((resolve) => setTimeout(resolve, 10));
        }}
        throw new Error({json.dumps(f"Never true: {expression} The page says: ")} + document.body.innerText);
    }}""")


def until(page: Page, condition: str, then: str = "0") -> float:
    """Wait until `condition` holds of the page's `media`, run `then` at once, and return the media's time."""
    return wait_for(page, f"media && ({condition}) && [{then}, media.currentTime].slice(1)")[0]


def says(page: Page, text: str) -> None:
    wait_for(page, f"document.body.innerText.toLowerCase().includes({json.dumps(text.lower())})")


def drawn(page: Page) -> None:
    """Wait until the page has drawn all that has happened."""
    page.evaluate("new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)))")


def ready(page: Page) -> float:
    """Wait until the page no longer says that it is loading, and return the media's time."""
    return until(page, "!media.seeking && media.readyState > 2 && !$('.overlay').innerText")


def saved(page: Page) -> None:
    says(page, "All work saved")
