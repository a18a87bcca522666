"""No event is lost or doubled, whatever happens to the tab or to the server."""

import os
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.support import hands
from tests.support.hands import click
from tests.support.scripted import Visitor, write_study
from tests.support.studio_browser import saved
from tests.support.studio_server import Server, client

OUTAGE_S = float(os.environ.get("RATERFUSE_OUTAGE_S", 2))  # long enough for several tries to fail


@pytest.fixture
def server(page, tmp_path):
    """A server of its own, and a rater who has paused in the first clip."""
    write_study(tmp_path, 60, tools=["affectrank"])
    with Server(tmp_path, "study.yaml") as server, client(f"http://127.0.0.1:{server.port}") as http:
        ana = Visitor(http, server.links[0].split("/")[3])
        ana.finish(ana.next())
        resume(page, server)
        hands.play_to(page, 0.1)
        yield server


def resume(page, server):
    page.goto(server.links[0])
    click(page, "Continue")
    hands.ready(page)


def mark(page, count):
    for _ in range(count):
        page.keyboard.press("w")


def stored(folder):
    with closing(sqlite3.connect(folder / "study.sqlite")) as db:
        return db.execute("SELECT count(*) FROM events WHERE kind = 'mark'").fetchone()[0]


def test_work_goes_on_through_a_killed_server_and_the_rater_is_told(page, server, tmp_path):
    mark(page, 5)
    saved(page)
    server.kill()
    assert stored(tmp_path) == 5

    page.keyboard.press("Space")
    for _ in range(10):
        mark(page, 1)
        page.wait_for_timeout(100 * OUTAGE_S)
    page.keyboard.press("Space")
    expect(page.locator("#saved")).to_have_text("Not saved yet")
    expect(page.get_by_role("alert")).to_contain_text("kept in this browser")
    server.start()
    saved(page)
    expect(page.get_by_role("alert")).to_be_hidden()
    assert stored(tmp_path) == 15

    mark(page, 3)
    server.kill()  # with these on their way
    mark(page, 4)
    later = page.context.new_page()
    page.close()
    server.start()
    resume(later, server)
    assert stored(tmp_path) == 22
    expect(later.locator(".arrows svg")).to_have_count(22)


def test_events_whose_acknowledgement_was_lost_are_not_doubled_by_a_reload(page, server, tmp_path):
    page.evaluate("""() => {
        const send = fetch;
        window.fetch = (...request) => send(...request).then(() => Promise.reject(new TypeError("cut off")));
    }""")
    mark(page, 6)
    expect(page.locator("#saved")).to_have_text("Not saved yet")
    page.on("dialog", lambda dialog: dialog.accept())
    resume(page, server)
    mark(page, 2)
    resume(page, server)  # at once, with these on their way
    saved(page)
    assert stored(tmp_path) == 8

    page.evaluate("() => { Storage.prototype.setItem = () => { throw new DOMException('full') } }")
    server.kill()
    mark(page, 1)
    expect(page.get_by_role("alert")).to_contain_text("keep this tab open")
