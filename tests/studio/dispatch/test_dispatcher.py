"""Designs, crowds and adaptive assignment, through the server."""

import time
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from raterfuse.datasets.study import load
from raterfuse.errors import InputError
from raterfuse.studio.open_study import open_study
from raterfuse.studio.store.export import export
from tests.support.crowd import answering, write_clips
from tests.support.scripted import join, serving, write_study

CROWD = {
    "places": 2,
    "consent": "May we?",
    "completion_code": "C7K2",
    "return_url": "https://platform.example/done?id={worker_id}",
}
WORK = [("mark", 0, 3), ("at", 2)]


@pytest.fixture
def an_hour_passes(monkeypatch):
    def skip():
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + 3601)

    return skip


def likert_study(folder, clips=2, **settings):
    return write_study(folder, 2, tools=["likert"], clips=write_clips(folder, clips, 2), **settings)


def ending(rater):
    return rater.get("api/overview").json()["ending"]


def raters_of(study):
    return {name: clip.raters for name, clip in load(root=study).corpus.items()}


def test_listed_raters_share_the_clips_evenly(tmp_path):
    study = likert_study(tmp_path, 6, raters=4, design={"raters_per_clip": 2})
    with serving(study) as people:
        for name in ("rater01", "rater02", "rater03", "rater04"):
            people[name].work_through(lambda _: WORK)
        (tool,) = people["researcher"].get("api/progress").json()["tools"]
    assert [len(raters) for raters in raters_of(study).values()] == [2] * 6
    assert set(Counter(sum(raters_of(study).values(), ())).values()) == {3}
    assert tool["summary"].endswith("Clips that have their 2 raters: 6.")


def test_an_abandoned_clip_goes_back_to_the_pool_and_its_fragment_does_not_count(tmp_path, an_hour_passes):
    study = likert_study(tmp_path, design={"raters_per_clip": 1})
    with serving(study) as people:
        ana, ben = people["ana"], people["ben"]
        ana.finish(ana.first_clip(), *WORK)
        ana.send(ana.next(), ("mark", 0, 5), ("at", 1))
        assert ending(ben)["finished"] is False
        an_hour_passes()
        ben.work_through(lambda _: WORK)
        assert ana.next() is None and "went to someone else" in ana.get("api/overview").json()["notice"]
    assert sorted(raters_of(study).values()) == [("ana",), ("ben",)]
    assert any("passed to another rater: 1" in line for line in load(root=study).account)


@pytest.mark.parametrize("design", [{"clips_per_rater": 1}, {"raters_per_clip": 2, "assign": True}])
def test_a_break_costs_no_clip_while_there_is_room_for_both(tmp_path, an_hour_passes, design):
    with serving(likert_study(tmp_path, 1, design=design)) as people:
        people["ana"].send(people["ana"].first_clip(), ("mark", 0, 5), ("at", 1))
        an_hour_passes()
        people["ben"].work_through(lambda _: WORK)
        assert people["ana"].get("api/overview").json()["notice"] is None
        assert people["ana"].next()["reached_s"] == 1


def test_a_clip_that_was_passed_on_counts_if_its_open_tab_hands_it_in(tmp_path, an_hour_passes):
    study = likert_study(tmp_path, 1, design={"raters_per_clip": 1})
    with serving(study) as people:
        step = people["ana"].first_clip()
        an_hour_passes()
        people["ben"].work_through(lambda _: WORK)
        people["ana"].finish(step, *WORK)
        assert ending(people["ana"])["finished"]
    assert raters_of(study) == {"clip000": ("ana", "ben")}


def test_clips_rated_before_a_study_had_a_design_count_towards_it(tmp_path):
    with serving(likert_study(tmp_path)) as people:
        people["ana"].finish(people["ana"].first_clip(), *WORK)
    with serving(study := likert_study(tmp_path, design={"raters_per_clip": 1})) as people:
        people["ben"].work_through(lambda _: WORK)
    assert sorted(raters_of(study).values()) == [("ana",), ("ben",)]


def test_a_crowd_has_its_places_and_the_code_comes_last(tmp_path):
    study = likert_study(tmp_path, raters=[], crowd=CROWD)
    with serving(study) as people:
        door = people["open link"]
        first, second = join(door, "a+1"), join(door, "b")
        assert "full" in join(door, "c") and "full" in door.get("api/study").json()["refusal"]
        assert "C7K2" not in door.get("api/study").text + first.get("api/overview").text
        first.work_through(lambda _: WORK)
        assert ending(first)["code"] == "C7K2" and ending(second) is None
        assert ending(first)["return_url"] == "https://platform.example/done?id=a%2B1"
        assert door.get("api/overview").status_code == door.get("api/progress").status_code == 404
    export(study.with_suffix(".sqlite"), tmp_path / "export")
    table = pd.read_csv(tmp_path / "export/crowd.csv").drop(columns="consented_utc")
    assert table.to_numpy().tolist() == [
        ["crowd001", "a+1", "finished", 2, "May we?"],
        ["crowd002", "b", "unfinished", 0, "May we?"],
    ]


def test_an_id_alone_opens_nobodys_work(tmp_path):
    study, ticket = likert_study(tmp_path, crowd=CROWD), "a" * 32
    with serving(study) as people:
        own = join(people["open link"], "W1", ticket).base
    with serving(study) as people:
        door = people["open link"]
        assert "already joined" in join(door, "W1") and "already joined" in join(door, "w1")
        assert door.post("api/resume", json={"ticket": "b" * 32, "worker_id": "W1"}).json() is None
        assert join(door, "W1", ticket).base == own == people["crowd001"].base
        people["researcher"].post("api/replace-link", json={"name": "crowd001"})
        assert "already joined" in join(door, "W1", ticket)


def test_nobody_joins_without_consent_or_a_required_id(tmp_path):
    with serving(likert_study(tmp_path, crowd=CROWD | {"worker_id": "PID"})) as people:
        door = people["open link"]
        assert door.post("api/join", json={"ticket": "a" * 32, "worker_id": "W1"}).status_code == 422
        assert "enter your ID" in join(door) and "not an ID" in join(door, "{{%PID%}}")
        assert people["researcher"].get("api/progress").json()["crowd"]["taken"] == 0


def test_who_leaves_loses_their_place_and_who_finished_keeps_it(tmp_path, an_hour_passes):
    with serving(likert_study(tmp_path, 1, crowd=CROWD)) as people:
        door = people["open link"]
        done, gone = join(door), join(door)
        done.finish(done.first_clip(), *WORK)  # and closes the tab before the last page
        an_hour_passes()
        assert join(door).next() and "full" in join(door)
        assert (ending(gone)["finished"], ending(gone)["code"], ending(done)["code"]) == (False, None, "C7K2")


def test_nobody_loses_a_place_because_the_server_was_down(tmp_path, an_hour_passes):
    study = likert_study(tmp_path, crowd=CROWD | {"places": 1})
    with serving(study) as people:
        join(people["open link"])
    an_hour_passes()
    with serving(study) as people:
        assert "full" in join(people["open link"])


def test_nobody_is_let_in_when_all_clips_are_taken(tmp_path):
    with serving(likert_study(tmp_path, crowd=CROWD, design={"raters_per_clip": 1})) as people:
        assert join(people["open link"]).next() and "full" in join(people["open link"])


def test_a_member_who_has_the_code_keeps_it_when_clips_are_added(tmp_path):
    with serving(likert_study(tmp_path, 1, crowd=CROWD)) as people:
        join(people["open link"]).work_through(lambda _: WORK)
    with serving(likert_study(tmp_path, 2, crowd=CROWD)) as people:
        assert ending(people["crowd001"])["code"] == "C7K2"
    with (
        pytest.raises(InputError, match="joined through"),
        open_study(likert_study(tmp_path, raters=["crowd001"])),
    ):
        pass


def adaptive_study(folder, clips, **design):
    settings = {"raters": [], "crowd": CROWD | {"places": 50}, "design": {"assign": True, **design}}
    tools = {"feeltrace": {"dimensions": "joy"}}
    return write_study(folder, 30, tools=tools, clips=write_clips(folder, clips, 30), **settings)


def test_an_adaptive_study_releases_a_random_rater_with_the_code_and_keeps_its_budget(tmp_path):
    study = adaptive_study(tmp_path, 16, raters_per_clip=5)
    with serving(study) as people:
        for seed, kind in enumerate(["careful"] * 3 + ["random"] + ["careful"] * 2):
            rater = join(people["open link"])
            rater.work_through(answering(study, kind, seed))
            assert ending(rater)["code"] == "C7K2"
        assert "full" in join(people["open link"])
        progress = people["researcher"].get("api/progress").json()
    assert [row["status"] for row in progress["raters"]] == ["finished"] * 3 + ["released"] + ["finished"] * 2
    counts = [row["done"][0] for row in progress["raters"]]
    assert counts[3] < 16 and sum(counts) == 80
    assert "majority" in progress["notes"][0]


def test_an_adaptive_study_admits_only_as_many_as_its_budget_can_keep_busy(tmp_path, an_hour_passes):
    with serving(adaptive_study(tmp_path, 3, raters_per_clip=2, clips_per_rater=3)) as people:
        assert [isinstance(join(people["open link"]), str) for _ in range(3)] == [False, False, True]
        an_hour_passes()
        assert join(people["open link"]).next()


def test_an_adaptive_study_stops_at_its_target(tmp_path):
    study = adaptive_study(tmp_path, 4, target_reliability=0.8)
    with serving(study) as people:
        for seed in range(10):
            if not isinstance(rater := join(people["open link"]), str):
                rater.work_through(answering(study, "careful", seed))
    counts = [len(raters) for raters in raters_of(study).values()]
    assert len(counts) == 4 and np.max(counts) < 6
