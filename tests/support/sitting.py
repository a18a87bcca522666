"""One rater at one clip, behind a network that a test can break."""

import itertools
from contextlib import contextmanager

import pandas as pd
import pytest
from starlette.datastructures import Headers
from starlette.responses import Response

from raterfuse.studio.open_study import open_study
from raterfuse.studio.server import studio
from raterfuse.studio.store import replay
from raterfuse.studio.store.database import snapshot
from raterfuse.studio.store.export import export
from tests.support import hands
from tests.support.scripted import Visitor, write_study
from tests.support.studio_browser import saved
from tests.support.studio_server import in_thread

# A browser keeps its storage apart by host, so the server's two names stand for the rater's two browsers.
HOME, AWAY = "127.0.0.1", "localhost"


def on_devices(*devices, long=("firefox",)):
    """Run a test with `page` on each device. The `long` ones are left out of the default run."""
    marked = [pytest.param(device, marks=pytest.mark.long) for device in long]
    return pytest.mark.parametrize("page", [*devices, *marked], indirect=True)


class Network:
    """`faults[host]` may be "outage", "lost answers" (the server gets the events), or "no media"."""

    def __init__(self, app):
        self._app, self.faults = app, {}

    async def __call__(self, scope, receive, send):
        async def lose(message):
            pass

        fault = self.faults.get(Headers(scope=scope)["host"].split(":")[0])
        if fault is None or (fault == "no media" and "/media/" not in scope["path"]):
            return await self._app(scope, receive, send)
        if fault == "lost answers":
            await self._app(scope, receive, lose)
        return await Response(status_code=502)(scope, receive, send)


class Sitting:
    def __init__(self, page, study, ana, network):
        self.page, self.study, self.ana, self.faults = page, study, ana, network.faults
        self._exports = itertools.count()

    def open(self, page, host=HOME):
        """Follow the link to the clip."""
        page.goto(self.ana.link.replace(HOME, host))
        hands.click(page, "Continue")
        hands.ready(page)
        return page

    def events(self):
        """The clip's events that count, once the first page says that all is saved."""
        saved(self.page)
        with snapshot(self.study.store) as db:
            (task,) = db.execute("SELECT id FROM tasks WHERE role = 'rating'").fetchone()
            return list(replay.events_of(db, task))

    def steps(self):
        """Rows of time, first and second."""
        (tool,) = self.study.plan.tools.values()
        return replay.steps(tool, self.events())

    def marks(self):
        (tool,) = self.study.plan.tools.values()
        return [list(mark) for mark in replay.marks(tool, self.events())]

    def exported(self, pattern):
        """A table from a new export, or None if the export has no such file."""
        folder = self.study.store.with_name(f"export-{next(self._exports)}")
        export(self.study.store, folder)
        return next(map(pd.read_csv, folder.glob(pattern)), None)


@contextmanager
def sitting(page, folder, duration_s=60, earlier=(), clip="one.wav", **tools):
    """`earlier` holds the events of a first visit."""
    with (
        open_study(write_study(folder, duration_s, clips=[clip], tools=tools)) as study,
        studio(study, "") as app,
    ):
        network = Network(app)
        with in_thread(network) as client:
            ana = Visitor(client, study.tokens["ana"])
            step = ana.first_clip()
            if earlier:
                ana.send(step, *earlier).raise_for_status()
            begun = Sitting(page, study, ana, network)
            begun.open(page)
            yield begun
