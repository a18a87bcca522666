import json
import sqlite3
import stat
from contextlib import ExitStack, closing

import pytest

from raterfuse.datasets.study import load
from raterfuse.studio import gate
from raterfuse.studio.pages import LARGEST_REQUEST
from tests.support.scripted import serving, write_sound, write_study
from tests.support.studio_server import client


@pytest.fixture
def people(tmp_path):
    with serving(write_study(tmp_path, 4, tools=["affectrank"], farewell="Code 77")) as people:
        yield people


def stored(folder):
    with closing(sqlite3.connect(folder / "study.sqlite")) as db:
        return db.execute("SELECT time FROM events WHERE kind = 'mark' ORDER BY take, number").fetchall()


def test_without_a_valid_link_every_address_gets_the_same_nothing(people):
    ana = people["ana"]
    paths = ["", "api/overview", "api/next", "api/export", "common/dom.js", ana.first_clip()["media"], "docs"]
    answers = {
        (answer.status_code, answer.text)
        for base in ("/", "/é/", ana.base[:-2] + "/", ana.base.upper())
        for path in paths
        for answer in (ana.client.get(base + path), ana.client.post(base + path))
    }
    assert answers == {(404, "This link is not valid. Please check that you copied all of it.")}


def test_a_link_works_without_its_last_slash_and_does_not_leak(people):
    page = people["ana"].client.get(people["ana"].base[:-1])
    assert "rater/main.js" in page.text
    assert page.headers["referrer-policy"] == "no-referrer"
    assert page.headers["content-security-policy"].startswith("default-src 'self'")


def test_raters_reach_neither_the_researchers_page_nor_each_other(people, tmp_path):
    ana, ben = people["ana"], people["ben"]
    for path in ("api/progress", "api/export", "researcher/main.js"):
        assert (ana.get(path).status_code, people["researcher"].get(path).status_code) == (404, 200)
    step = ana.first_clip()
    ana.send(step, ("mark", 1, 1, 0))
    assert ben.send(step, ("mark", 2, 1, 0), first_number=1).status_code == 422
    assert ben.first_clip()["marks"] == []
    assert "ana" not in ben.get("api/overview").text
    assert stat.S_IMODE((tmp_path / "study.sqlite").stat().st_mode) == 0o600


def test_only_the_studys_media_are_served_and_they_can_be_seeked(people, tmp_path):
    ana = people["ana"]
    step = ana.first_clip()
    part = ana.get(step["media"], headers={"range": "bytes=1000-1999"})
    assert (part.status_code, part.content) == (206, (tmp_path / "one.wav").read_bytes()[1000:2000])
    assert "one" not in step["media"] and ".wav" not in json.dumps(step)
    for path in ("media/two.wav", "media/%2e%2e%2fstudy.yaml", "rater/%2e%2e/%2e%2e/gate.py", "study.sqlite"):
        assert ana.get(path).status_code == 404


def test_an_oversized_request_is_refused_with_or_without_a_stated_length(people):
    body = b" " * (LARGEST_REQUEST + 1)
    assert people["ana"].post("api/events", content=body).status_code == 413
    assert people["ana"].post("api/events", content=iter([body])).status_code == 413


def test_a_flood_from_one_link_is_refused_and_leaves_the_others_alone(people, monkeypatch):
    monkeypatch.setattr(gate, "_REQUESTS_PER_S", 1e-4)
    monkeypatch.setattr(gate, "_BURST", 3)
    assert [people["ana"].get("").status_code for _ in range(4)] == [200, 200, 200, 429]
    assert people["ben"].get("").status_code == 200


def test_batches_that_overlap_or_come_out_of_order_are_stored_once(people, tmp_path):
    ana = people["ana"]
    step = ana.first_clip()
    marks = [("mark", time, 1, 0) for time in (1, 2, 3)]
    for first_number, batch in ((1, marks[1:]), (0, marks[:2]), (0, marks)):
        assert ana.send(step, *batch, first_number=first_number).json()["saved"] == len(batch)
    assert stored(tmp_path) == [(1,), (2,), (3,)]


@pytest.mark.parametrize(
    "event",
    [
        '"mark",1,2,0',
        '"move",1,0,0',
        '"mark",-1,1,0',
        '"mark",NaN,1,0',
        '"mark",1e999,1,0',
        '"drop",1,1,0',
        '"mark"',
    ],
)
def test_a_batch_with_an_impossible_event_is_refused_whole(people, tmp_path, event):
    take = people["ana"].first_clip()["take"]
    answer = people["ana"].post(
        "api/events", content=f'{{"take":{take},"events":[[0,"mark",1,1,0],[1,{event}]]}}'
    )
    assert (answer.status_code, stored(tmp_path)) == (422, [])


def test_what_the_store_could_not_take_is_not_acknowledged(people, tmp_path):
    ana = people["ana"]
    step = ana.first_clip()
    with closing(sqlite3.connect(tmp_path / "study.sqlite")) as db:
        db.execute("ALTER TABLE tasks RENAME COLUMN revision TO broken")
        assert (ana.send(step, ("mark", 1, 1, 0)).status_code, stored(tmp_path)) == (503, [])
        db.execute("ALTER TABLE tasks RENAME COLUMN broken TO revision")
    assert (ana.send(step, ("mark", 1, 1, 0)).status_code, stored(tmp_path)) == (200, [(1,)])


def test_the_server_stops_quietly_while_a_clip_is_being_downloaded(tmp_path, capfd):
    study = write_study(tmp_path)
    write_sound(tmp_path / "one.wav", 600)  # more than the sockets will hold
    with client() as http, ExitStack() as download, serving(study) as people:
        address = people["ana"].link + people["ana"].first_clip()["media"]
        assert download.enter_context(http.stream("GET", address)).status_code == 200
    assert "ERROR" not in capfd.readouterr().err


def test_the_farewell_is_withheld_until_all_is_done(people):
    assert "Code 77" not in people["ana"].get("api/overview").text
    people["ana"].work_through(lambda step: [])
    assert people["ana"].get("api/overview").json()["farewell"] == "Code 77"


def test_a_rater_resumes_on_another_day_where_they_stopped(tmp_path):
    study = write_study(tmp_path, tools=["likert"])
    with serving(study) as people:
        people["ana"].send(people["ana"].first_clip(), ("heard", 10), ("mark", 2, 3), ("at", 4.5))
    with serving(study) as people:
        step = people["ana"].next()
    assert (step["heard_s"], step["reached_s"], step["marks"]) == (10, 4.5, [[2, 3, 0]])


def test_comparisons_keep_their_questions_and_store_the_chosen_excerpt_as_nearer(tmp_path):
    study = write_study(tmp_path, tools={"comparisons": {"dimensions": "joy", "count": 30}})
    with serving(study) as people:
        step = people["ana"].first_clip()
        people["ana"].send(step, ("answer", 0, 0, 1), ("answer", 0, 1, 0))
        assert people["ana"].send(step, ("answer", 0, 30, 0), first_number=2).status_code == 422
    with serving(write_study(tmp_path, tools={"comparisons": {"dimensions": "joy"}}, seed=9)) as people:
        again = people["ana"].next()
    assert (again["questions"], again["answered"]) == (step["questions"], [0, 1])
    for early, middle, late in map(sorted, step["questions"]):
        assert 0 <= early <= middle - 1.999 <= late - 3.998 <= 4.003
    answers = load(root=study).corpus["one"].comparisons
    assert answers.nearer_s.tolist() == [step["questions"][0][2], step["questions"][1][1]]
    assert answers.farther_s.tolist() == [step["questions"][0][1], step["questions"][1][2]]


def test_the_researcher_sees_progress_traces_and_agreement(tmp_path):
    with serving(write_study(tmp_path, 4, tools=["likert"], raters=["ana", "ben", "cy"])) as people:
        researcher, view = people["researcher"], {"tool": "likert", "dimension": "stress"}
        people["ana"].finish(people["ana"].first_clip(), ("mark", 2, 5), ("at", 4))
        step = people["ben"].first_clip()
        people["ben"].send(step, ("mark", 2, 5), ("at", 3))
        assert [row["done"] for row in researcher.get("api/progress").json()["raters"]] == [[2], [1], [0]]
        (row,) = researcher.get("api/agreement", params=view).json()["clips"]
        assert row == {"clip": "one", "raters": 2, "alpha": pytest.approx(1), "spearman": pytest.approx(1)}
        people["ben"].send(step, ("mark", 1, 2), first_number=2)
        traces = researcher.get("api/traces", params=view | {"clip": "one"}).json()
        assert traces["values"] == [[1, 1, 5, 5], [1, 2, 5, None]]
