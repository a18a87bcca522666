"""No event is lost or doubled, and no page claims too much, whatever happens to the tab or the server."""

import json
import os
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from playwright.sync_api import expect

from raterfuse.studio.generated import write_video
from tests.support import hands
from tests.support.hands import click
from tests.support.scripted import Visitor, write_study
from tests.support.sitting import AWAY, HOME, on_devices
from tests.support.studio_browser import saved, says, wait_for
from tests.support.studio_server import Server, client

OUTAGE_S = float(os.environ.get("RATERFUSE_OUTAGE_S", 2))  # long enough for several tries to fail


@pytest.fixture
def server(page, tmp_path):
    """A server of its own, and a rater who is at the start of the first clip."""
    write_study(tmp_path, 60, tools=["affectrank"])
    with Server(tmp_path, "study.yaml") as server, client(f"http://127.0.0.1:{server.port}") as http:
        ana = Visitor(http, server.links[0].split("/")[3])
        ana.finish(ana.next())
        resume(page, server)
        yield server


def resume(page, server):
    page.goto(server.links[0])
    click(page, "Continue")
    hands.ready(page)


def mark(page, count):
    hands.play(page)
    for _ in range(count):
        page.keyboard.press("w")
    page.keyboard.press("Space")


def stored(folder):
    with closing(sqlite3.connect(folder / "study.sqlite")) as db:
        return db.execute("SELECT count(*) FROM events WHERE kind = 'mark'").fetchone()[0]


def test_work_goes_on_through_a_killed_server_and_the_rater_is_told(page, server, tmp_path):
    mark(page, 5)
    saved(page)
    server.kill()
    assert stored(tmp_path) == 5

    for _ in range(10):
        mark(page, 1)
        page.wait_for_timeout(100 * OUTAGE_S)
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
    resume(page, server)
    mark(page, 2)
    resume(page, server)  # at once, with these on their way
    saved(page)
    assert stored(tmp_path) == 8

    page.evaluate("() => { Storage.prototype.setItem = () => { throw new DOMException('full') } }")
    server.kill()
    mark(page, 1)
    expect(page.get_by_role("alert")).to_contain_text("keep this tab open")


@pytest.mark.long
@on_devices("laptop")
def test_a_point_dragged_while_a_large_video_cannot_be_loaded_is_stored_with_the_rest(page, tmp_path):
    rng = np.random.default_rng(0)
    write_video(tmp_path / "large.mp4", (rng.integers(0, 255, (480, 640), np.uint8) for _ in range(600)), 2)
    write_study(tmp_path, clips=["large.mp4"], tools=["likert"])
    with Server(tmp_path, "study.yaml") as server, client(f"http://127.0.0.1:{server.port}") as http:
        ana = Visitor(http, server.links[0].split("/")[3])
        ana.send(ana.first_clip(), ("at", 5))
        resume(page, server)
        server.kill()
        hands.choose_level(page, 2)
        page.keyboard.press("Space")
        says(page, "The clip cannot be loaded")
        hands.drag_point(page, 0, -0.01, 4)
        server.start()
        saved(page)
        assert hands.ready(page) >= 5
        assert [action[:3] for action in ana.next()["actions"]] == [["mark", 5, 2], ["shift", 0, 4]]


def test_a_point_can_be_dragged_while_the_clip_cannot_be_loaded(page, begin):
    sitting = begin(earlier=[("mark", 10, 2), ("at", 50)], likert={})
    sitting.faults[HOME] = "no media"
    page.reload()
    click(page, "Continue")
    says(page, "The clip cannot be loaded")
    hands.drag_point(page, 0, 0.5, 4)
    np.testing.assert_allclose(sitting.marks(), [[30, 4, 0]], atol=0.2)


def test_a_bad_event_left_by_the_released_pages_costs_no_other_and_the_last_page_admits_it(page, begin):
    sitting = begin(likert={})
    events = [[0, "mark", 1, 2, 0], [1, "mark", None, 3, 0], [2, "mark", 4, 5, 0], [3, "done", 60, 0, 0]]
    take = sitting.ana.next()["take"]
    prefix = f"raterfuse-1/{sitting.ana.base[1:9]}/{take}"
    entries = {f"{prefix}/{event[0]}": json.dumps({"take": take, "event": event}) for event in events}
    page.evaluate("(entries) => void Object.assign(localStorage, entries)", entries | {f"{prefix}/9": "{"})
    for _ in range(2):
        page.reload()
        says(page, "not everything that you did could be counted")
    assert sitting.marks() == [[1, 2, 0], [4, 5, 0]]


@pytest.mark.long
def test_the_last_page_waits_for_the_server(page, begin):
    sitting = begin(earlier=[("at", 60)], likert={})
    sitting.faults[HOME] = "outage"
    click(page, "Finish this clip")
    says(page, "Not saved yet")
    assert "Thank you" not in page.inner_text("main")
    sitting.faults.clear()
    says(page, "all your work is saved")


@on_devices("laptop")
def test_a_key_in_a_forgotten_tab_does_not_alter_a_clip_that_was_handed_in_elsewhere(page, begin):
    sitting = begin(earlier=[("mark", 10, 2), ("at", 60)], likert={})
    hands.seek(page, 30)
    click(other := sitting.open(page.context.new_page(), AWAY), "Finish this clip")
    says(other, "Thank you")
    page.bring_to_front()
    page.keyboard.press("5")
    says(page, "what you did here last does not count")
    assert sitting.marks() == [[10, 2, 0]]
    events = sitting.exported("events/ana.csv")
    assert events.query("counted == 0")[["kind", "time", "first"]].values.tolist() == [["mark", 30, 5]]


@on_devices("laptop")
@pytest.mark.long
def test_marks_from_an_outage_that_were_made_again_elsewhere_are_not_doubled(page, begin):
    sitting = begin(affectrank={})
    sitting.faults[HOME] = "outage"
    mark(page, 3)
    mark(other := sitting.open(page.context.new_page(), AWAY), 3)
    saved(other)
    sitting.faults.clear()
    page.bring_to_front()
    says(page, "what you did here last does not count")
    assert len(sitting.marks()) == 3
    click(page, "Continue")
    wait_for(page, "$('.arrows')?.children.length == 3")


@pytest.mark.parametrize(
    ("status", "words"),
    [(404, "no longer knows your link"), (410, "link has been replaced"), (422, "did not accept")],
)
@pytest.mark.long
def test_a_rater_whose_work_cannot_be_taken_is_told_and_the_browser_keeps_it(page, begin, status, words):
    begin(earlier=[("at", 5)], likert={})
    page.route("**/api/events", lambda route: route.fulfill(status=status))
    page.keyboard.press("3")
    says(page, words)
    assert "Not saved" in page.inner_text("#saved")
    assert page.evaluate("localStorage.length") == 1
