import json
import stat
from contextlib import ExitStack
from urllib.parse import quote

import pytest

from raterfuse.studio import gate
from raterfuse.studio.pages import LARGEST_REQUEST
from tests.support.scripted import Visitor, serving, write_sound, write_study
from tests.support.studio_server import client


@pytest.fixture
def people(tmp_path):
    with serving(write_study(tmp_path, 4, tools=["affectrank"], farewell="Code 77")) as people:
        yield people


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
    assert ben.first_clip()["actions"] == []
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
    assert people["ana"].get("api/overview").json()["ending"]["text"] == "Code 77"


@pytest.mark.parametrize(
    "extra", [")", ",", " ", "/)", "/).", "/,", "/ and more", "/>", "/)/x", "/\u200b", "/Thanks"]
)
def test_a_link_still_opens_with_some_of_its_sentence_attached(people, extra):
    ana = people["ana"]
    page = ana.client.get(ana.base[:-1] + quote(extra), params={"PID": "7"})
    assert (page.url.path, page.url.query, "rater/main.js" in page.text) == (ana.base, b"PID=7", True)


def test_a_missing_page_gets_a_sentence_and_no_json(people):
    assert people["ana"].get("api/nothing").text.startswith("There is no such page.")


def test_a_replaced_link_opens_nothing_and_the_new_one_has_the_work(tmp_path):
    study = write_study(tmp_path, tools=["likert"])
    with serving(study) as people:
        old = people["ana"]
        old.send(old.first_clip(), ("mark", 1, 3), ("at", 2))
        assert old.post("api/replace-link", json={"name": "ben"}).status_code == 404
        link = people["researcher"].post("api/replace-link", json={"name": "ana"}).json()["link"]
        assert old.get("api/overview").status_code == old.post("api/events").status_code == 410
        assert Visitor(old.client, link.split("/")[-2]).next()["reached_s"] == 2
    with serving(study) as people:
        assert link.endswith(people["ana"].base)
        assert "has been replaced" in people["ana"].client.get(old.base).text
