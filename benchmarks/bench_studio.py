"""The annotation studio: fifty scripted raters at work in a large study, and the clock of their events."""

import asyncio
import json
import math
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from importlib.resources import files
from pathlib import Path

import aiohttp
import numpy as np

from benchmarks.harness import RATERFUSE, Row, command
from raterfuse.studio.open_study import open_study
from raterfuse.studio.store.database import connect, snapshot
from tests.support.crowd import write_clips
from tests.support.scripted import write_study
from tests.support.studio_browser import CHROMIUM, chromium
from tests.support.studio_clock import clock_errors
from tests.support.studio_server import Server, client

PAST_RATERS, CLIPS, EVENTS_EACH = 500, 50, 600  # what the study has collected before
RATERS, EVENTS_PER_S, DURATION_S = 50, 30, 60  # who works during the measurement
_OUTBOX = files("raterfuse.studio").joinpath("static/rater/outbox.js").read_text()
GAP_S = int(re.findall(r"GAP_MS = (\d+)", _OUTBOX)[0]) / 1000  # between a page's requests

Span = tuple[float, float]  # from when until when
_FIRST_VIEW, _EXPORT = "The researcher's first view", "Downloading the export"
_LIMITS_S = {_FIRST_VIEW: 3, _EXPORT: 20}


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        fill(Path(folder))
        yield from measure(Path(folder))
    if CHROMIUM:
        with tempfile.TemporaryDirectory() as folder, chromium() as browser:
            errors = clock_errors(browser, Path(folder), presses=6)
        for state, seconds in errors.items():
            worst_ms, detail = 1000 * np.abs(seconds).max(), f"the worst of {len(seconds)} key presses"
            yield Row(f"Event time against the frame on screen, {state}", worst_ms, "ms", detail, at_most=50)


def fill(folder: Path) -> None:
    """A study in which simulated raters have traced every clip in two dimensions."""
    clips = write_clips(folder, CLIPS, DURATION_S)
    path = write_study(folder, raters=PAST_RATERS + RATERS, clips=clips)
    with open_study(path) as study:
        raters, names = study.plan.raters[:PAST_RATERS], study.clips["feeltrace"]
    times = np.linspace(0, DURATION_S, EVENTS_EACH).round(4).tolist()
    with closing(connect(study.store)) as db, db:
        db.executemany(
            """INSERT INTO tasks (rater, tool, role, clip, questions, reached_s, done, revision, active_at)
               VALUES (?, 'feeltrace', 'rating', ?, '[]', ?, 1, 1, ?)""",
            [(rater, clip, DURATION_S, time.time()) for rater in raters for clip in names],
        )
        db.execute("INSERT INTO takes SELECT 1700000000000 + id, id, active_at, 1 FROM tasks")
        db.execute("CREATE TEMP TABLE course (number INTEGER PRIMARY KEY, time, up, right)")
        course = [(n, at, 0.4 * math.sin(at / 2), 0.4 * math.cos(at / 3)) for n, at in enumerate(times)]
        db.executemany("INSERT INTO course VALUES (?, ?, ?, ?)", course)
        db.execute(
            """INSERT INTO events SELECT id, number, iif(number, 'move', 'play'), time,
                      round(up + random() / 4e19, 4), round(right + random() / 4e19, 4)
               FROM takes CROSS JOIN course"""
        )
    with open_study(path):  # summarizes each rating, as a server does while they come in
        pass


def measure(folder: Path) -> Iterator[Row]:
    before = PAST_RATERS * CLIPS * EVENTS_EACH
    cost = command([*RATERFUSE, "annotate", "study.yaml", "--export", "export"], cwd=folder)
    what = f"Export of {before:,} events ({PAST_RATERS} raters, {CLIPS} clips) by the command"
    yield Row(what, cost.seconds, "s", at_most=20)
    yield Row("Its peak memory", cost.peak_mb, "MB", at_most=600)

    with Server(folder, "study.yaml") as server, client() as http:
        for what, paths in ((_FIRST_VIEW, _page("valence")), (_EXPORT, ["export"])):
            start = time.perf_counter()
            size = sum(
                len(http.get(f"{server.researcher}api/{path}").raise_for_status().content) for path in paths
            )
            yield Row(what, time.perf_counter() - start, "s", f"{size / 1e6:.1f} MB", at_most=_LIMITS_S[what])
        links = [rater["link"] for rater in http.get(f"{server.researcher}api/progress").json()["raters"]]
        saves, spans = asyncio.run(_all_work(links[PAST_RATERS:], server.researcher))
    # The server has been killed, so only what had reached the store is counted.
    with snapshot(folder / "study.sqlite") as db:
        (stored,) = db.execute("SELECT count(*) FROM events WHERE kind IN ('play', 'move')").fetchone()
    made = RATERS * EVENTS_PER_S * DURATION_S
    what = f"{RATERS} more raters at {EVENTS_PER_S} events/s for {DURATION_S} s"
    yield Row(f"{what}: lost or doubled", abs(before + made - stored), "events", f"of {made}", at_most=0)
    yield _saving("all the time", saves, (0, math.inf))
    for what, (start, end) in spans.items():
        yield Row(
            f"{what}, while they work",
            end - start,
            "s",
            "their scripts share the cores",
            at_most=_LIMITS_S[what],
        )
        yield _saving("meanwhile", saves, (start, end))


def _page(dimension: str) -> list[str]:
    view = f"tool=feeltrace&dimension={dimension}"
    return ["progress", f"agreement?{view}", f"traces?{view}&clip=clip000"]


def _saving(when: str, saves: list[Span], during: Span) -> Row:
    waits = [saved - due for due, saved in saves if during[0] <= due <= during[1]]
    median, high, worst = 1000 * np.percentile(waits, [50, 95, 100])
    detail = f"median {median:.0f} ms, worst {worst:.0f} ms, of {len(waits)}"
    return Row(
        f"From an event to its acknowledgement {when}, 95th percentile", high, "ms", detail, at_most=100
    )


async def _all_work(links: list[str], researcher: str) -> tuple[list[Span], dict[str, Span]]:
    """When each event was due and when it was saved, and when the researcher's two requests ran."""
    saves: list[Span] = []
    async with aiohttp.ClientSession(raise_for_status=True) as session:

        async def fetch(*paths: str) -> Span:
            began = time.perf_counter()
            for path in paths:
                async with session.get(f"{researcher}api/{path}") as answer:
                    async for _ in answer.content.iter_any():
                        pass
            return began, time.perf_counter()

        takes = [await _past_the_tutorial(session, link) for link in links]
        start = time.perf_counter() + 0.1
        raters = asyncio.gather(
            *(
                _rate(session, link, take, start + place / len(links), saves)
                for place, (link, take) in enumerate(zip(links, takes, strict=True))
            )
        )
        page = _page("arousal")  # not looked at before
        await asyncio.sleep(3)
        spans = {_FIRST_VIEW: await fetch(*page), _EXPORT: await fetch("export")}
        while not (await asyncio.wait([raters], timeout=5))[0]:  # the page stays open, and refreshes itself
            await fetch(*page)
        await raters
    return saves, spans


async def _past_the_tutorial(session: aiohttp.ClientSession, link: str) -> int:
    practice = await (await session.post(f"{link}api/next")).json()
    await _send(session, link, practice["take"], [[0, "done", 0, 0, 0]])
    return (await (await session.post(f"{link}api/next")).json())["take"]


async def _rate(
    session: aiohttp.ClientSession, link: str, take: int, start: float, saves: list[Span]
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
        saves += [(start + at, now) for at in due]
        sent += len(due)


async def _send(session: aiohttp.ClientSession, link: str, take: int, events: list[list]) -> None:
    async with session.post(f"{link}api/events", data=json.dumps({"take": take, "events": events})) as answer:
        assert (await answer.json())["saved"] == len(events)
