"""Real Chromium, for the studio's benchmark and its tests."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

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


def until(page: Page, condition: str, then: str = "") -> float:
    """Wait until `condition` holds of the page's `media`, run `then` at once, and return the media's time."""
    return page.evaluate(f"""async () => {{
        for (const start = Date.now(); Date.now() - start < {PATIENCE_MS};) {{
            const media = document.querySelector("video, audio");
            if (media && ({condition})) {{ {then}; return media.currentTime; }}
            await new Promise((resolve) => setTimeout(resolve, 10));
        }}
        throw new Error({f"Never true: {condition}"!r});
    }}""")


def ready(page: Page) -> float:
    """Wait until the page no longer says that it is loading, and return the media's time."""
    return until(
        page, "!media.seeking && media.readyState > 2 && !document.querySelector('.overlay').innerText"
    )


def saved(page: Page) -> None:
    """Wait until the page says that all is saved, and has nothing left in its storage."""
    until(page, "!localStorage.length")
    expect(page.locator("#saved")).to_have_text("All work saved")
