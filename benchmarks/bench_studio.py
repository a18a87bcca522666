"""The annotation studio: fifty scripted raters at once, and the clock of their events."""

import asyncio
import json
import math
import re
import tempfile
import time
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import aiohttp
import numpy as np

from benchmarks.harness import RATERFUSE, Row, command
from raterfuse.studio.generated import write_voice
from raterfuse.studio.store.database import snapshot
from tests.support.studio_browser import CHROMIUM, chromium
from tests.support.studio_clock import clock_errors
from tests.support.studio_server import Server, client

RATERS, EVENTS_PER_S, DURATION_S = 50, 30, 60
_OUTBOX = files("raterfuse.studio").joinpath("static/rater/outbox.js").read_text()
GAP_S = int(re.findall(r"GAP_MS = (\d+)", _OUTBOX)[0]) / 1000  # between a page's requests


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from _crowd(Path(folder))
    if CHROMIUM:
        with tempfile.TemporaryDirectory() as folder, chromium() as browser:
            errors = clock_errors(browser, Path(folder), presses=6)
        for state, seconds in errors.items():
            worst_ms, detail = 1000 * np.abs(seconds).max(), f"the worst of {len(seconds)} key presses"
            yield Row(f"Event time against the frame on screen, {state}", worst_ms, "ms", detail, at_most=50)


def _crowd(folder: Path) -> Iterator[Row]:
    write_voice(folder / "clip.wav", DURATION_S, seed=0)
    (folder / "study.yaml").write_text(f"raters: {RATERS}\nclips: [clip.wav]\ntools: [feeltrace]")
    with Server(folder, "study.yaml") as server, client() as http:
        links = [rater["link"] for rater in http.get(f"{server.researcher}api/progress").json()["raters"]]
        waits, trips = asyncio.run(_all_rate(links, server.researcher))
    # The server has been killed, so only what had reached the store is counted.
    with snapshot(folder / "study.sqlite") as db:
        (stored,) = db.execute("SELECT count(*) FROM events WHERE kind IN ('play', 'move')").fetchone()
    made = RATERS * EVENTS_PER_S * DURATION_S
    what = f"{RATERS} raters at {EVENTS_PER_S} events/s for {DURATION_S} s"
    yield Row(f"{what}: lost or doubled", abs(made - stored), "events", f"of {made}", at_most=0)
    for span, seconds in (("an event", waits), ("a request", trips)):
        median, high, worst = 1000 * np.percentile(seconds, [50, 95, 100])
        detail = f"median {median:.0f} ms, worst {worst:.0f} ms, of {len(seconds)}"
        yield Row(f"From {span} to its acknowledgement, 95th percentile", high, "ms", detail, at_most=100)
    cost = command([*RATERFUSE, "annotate", "study.yaml", "--export", "export"], cwd=folder)
    yield Row(f"Export of these {made} events", cost.seconds, "s", f"{cost.peak_mb:.0f} MB")


async def _all_rate(links: list[str], researcher: str) -> tuple[list[float], list[float]]:
    waits: list[float] = []
    trips: list[float] = []
    async with aiohttp.ClientSession(raise_for_status=True) as session:
        takes = [await _past_the_tutorial(session, link) for link in links]
        start = time.perf_counter() + 0.1
        raters = asyncio.gather(
            *(
                _rate(session, link, take, start + place / len(links), waits, trips)
                for place, (link, take) in enumerate(zip(links, takes, strict=True))
            )
        )
        # Meanwhile the researcher's page is open, and refreshes itself.
        view = "tool=feeltrace&dimension=arousal"
        while not (await asyncio.wait([raters], timeout=5))[0]:
            for path in ("progress", f"agreement?{view}", f"traces?{view}&clip=clip"):
                await (await session.get(f"{researcher}api/{path}")).read()
        await raters
    return waits, trips


async def _past_the_tutorial(session: aiohttp.ClientSession, link: str) -> int:
    practice = await (await session.post(f"{link}api/next")).json()
    await _send(session, link, practice["take"], [[0, "done", 0, 0, 0]])
    return (await (await session.post(f"{link}api/next")).json())["take"]


async def _rate(
    session: aiohttp.ClientSession, link: str, take: int, start: float, waits: list[float], trips: list[float]
) -> None:
    """Events fall due by the clock, so a slow server makes them wait longer and does not make them fewer."""
    times = np.arange(EVENTS_PER_S * DURATION_S) / EVENTS_PER_S
    sent, sent_at = 0, -math.inf
    while sent < len(times):
        await asyncio.sleep(max(start + times[sent], sent_at + GAP_S) - time.perf_counter())
        sent_at = time.perf_counter()
        due = times[sent : max(sent + 1, int(times.searchsorted(sent_at - start)))].tolist()
        events = [
            [number, "move" if number else "play", at, 0.7 * math.sin(at + take / 50), 0.7 * math.cos(at)]
            for number, at in enumerate(due, sent)
        ]
        await _send(session, link, take, events)
        now = time.perf_counter()
        trips.append(now - sent_at)
        waits += [now - start - at for at in due]
        sent += len(due)


async def _send(session: aiohttp.ClientSession, link: str, take: int, events: list[list]) -> None:
    async with session.post(f"{link}api/events", data=json.dumps({"take": take, "events": events})) as answer:
        assert (await answer.json())["saved"] == len(events)
