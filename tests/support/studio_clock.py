"""How well stored events keep the media's time, judged by a video that shows the number of each frame."""

import asyncio
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, Page
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from raterfuse.studio.generated import Picture, write_video
from raterfuse.studio.open_study import open_study
from raterfuse.studio.server import studio
from raterfuse.studio.store.database import snapshot
from tests.support.hands import move_bar
from tests.support.studio_browser import PATIENCE_MS, ready, saved, until
from tests.support.studio_server import in_thread

_FRAME_HZ, _CLIP_S, _BITS, _CELL = 50, 14, 10, 16
_STALLS_AT = (0.3, 0.45, 0.6)  # shares of the file
_SEEKS_S = (0.51, 2.25, 1.07)
_READ_PICTURE = f"""() => {{
    window.shown = [];
    const canvas = new OffscreenCanvas({_BITS * _CELL}, {_CELL})
        .getContext("2d", {{willReadFrequently: true}});
    addEventListener("keydown", (event) => {{
        if (event.code !== "Digit2") return;
        canvas.drawImage(document.querySelector("video"), 0, 0);
        let frame = 0;
        for (let bit = 0; bit < {_BITS}; bit++) {{
            const [red] = canvas.getImageData((bit + 0.5) * {_CELL}, {_CELL / 2}, 1, 1).data;
            if (red > 128) frame += 2 ** bit;
        }}
        shown.push((frame + 0.5) / {_FRAME_HZ});
    }}, true);
}}"""


def clock_errors(browser: Browser, folder: Path, presses: int) -> dict[str, list[float]]:
    """For each state of the player, each event's stored time less that of the frame that was on screen."""
    write_video(folder / "clip.mp4", _numbered_frames(), _FRAME_HZ)
    text = "raters: 1\nclips: [clip.mp4]\npractice: clip.mp4\ntools: {likert: {listen_first: false}}"
    (folder / "study.yaml").write_text(text)
    with open_study(folder / "study.yaml") as study, studio(study, "") as app:
        size = (folder / "clip.mp4").stat().st_size
        stalling = _Stalling(app, [round(share * size) for share in _STALLS_AT])
        with in_thread(stalling) as server, browser.new_context() as context:
            link = study.link(str(server.base_url), "rater01")
            take = server.post(f"{link}api/next").json()["take"]
            server.post(f"{link}api/events", json={"take": take, "events": [[0, "done", 0, 0, 0]]})
            page = context.new_page()
            page.set_default_timeout(PATIENCE_MS)
            page.goto(link)
            page.evaluate(_READ_PICTURE)
            page.get_by_role("button", name="Continue").click()
            states = _press_in_every_state(page, stalling, presses)
            saved(page)
            shown = page.evaluate("shown")
        with snapshot(study.store) as db:
            stored = db.execute("SELECT time FROM events WHERE kind = 'mark' ORDER BY number").fetchall()
    errors: dict[str, list[float]] = {}
    for state, (time,), frame_s in zip(states, stored, shown, strict=True):
        errors.setdefault(state, []).append(time - frame_s)
    return errors


def _press_in_every_state(page: Page, stalling: "_Stalling", presses: int) -> list[str]:
    states = []

    def press(state: str) -> None:
        page.keyboard.press("2")
        page.keyboard.press("Backspace")  # back to level 1, so that the next press is a change too
        states.append(state)

    def press_while_playing(state: str) -> None:
        for _ in range(presses):
            now = until(page, "true")
            until(page, f"media.currentTime > {now + 0.06} || media.readyState < 3")
            press(state)

    ready(page)
    for _ in range(3):
        page.keyboard.press("Space")
        until(page, "media.currentTime > 0.1")
        press_while_playing("playing")
        page.keyboard.press("Space")
        page.wait_for_timeout(200)  # time that a wall clock would count
        press("paused")
    page.keyboard.press("Space")
    while stalling.ahead:
        until(page, "media.readyState < 3")
        page.wait_for_timeout(300)
        press("buffering")
        stalled_s = until(page, "true")
        stalling.ahead.pop(0)
        until(page, f"media.currentTime > {stalled_s + 0.1}")
        press_while_playing("playing after buffering")
    for time in _SEEKS_S:
        move_bar(page, time)
        until(page, f"!media.seeking && media.readyState > 2 && Math.abs(media.currentTime - {time}) < 0.001")
        press("after a seek")
        page.keyboard.press("Space")
        press_while_playing("playing after a seek")
    page.keyboard.press("Space")
    return states


def _numbered_frames() -> Iterator[Picture]:
    rng = np.random.default_rng(0)
    for number in range(_CLIP_S * _FRAME_HZ):
        # The noise makes the file too large to arrive in one piece.
        picture = rng.integers(0, 30, (3 * _CELL, _BITS * _CELL), dtype=np.uint8)
        picture[:_CELL] = np.repeat(number >> np.arange(_BITS) & 1, _CELL) * 255
        yield picture


class _Stalling:
    """A slow network: the media stop short of the first byte in `ahead` until it is taken off the list."""

    def __init__(self, app: ASGIApp, ahead: list[int]) -> None:
        self._app, self.ahead = app, ahead

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        offset = int(Headers(scope=scope).get("range", "=0-").split("=")[1].split("-")[0])
        stalls = "/media/" in scope["path"] and offset < max(self.ahead, default=0)

        async def send_slowly(message: Message) -> None:
            nonlocal offset
            offset += len(message.get("body", b""))
            while stalls and self.ahead and offset > self.ahead[0]:
                await asyncio.sleep(0.02)
            await send(message)

        await self._app(scope, receive, send_slowly)
