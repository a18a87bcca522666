"""Which events are stored, and which of them count."""

import sqlite3
from contextlib import closing

import pytest

from raterfuse.datasets.study import load
from tests.support.scripted import serving, write_study


@pytest.fixture
def ana(tmp_path):
    with serving(write_study(tmp_path, 4, tools=["affectrank"])) as people:
        yield people["ana"]


def query(folder, sql):
    with closing(sqlite3.connect(folder / "study.sqlite")) as db:
        return db.execute(sql).fetchall()


def counted(folder):
    return [
        time for (time,) in query(folder, "SELECT time FROM events WHERE kind = 'mark' ORDER BY take, number")
    ]


def kept_apart(folder):
    return query(folder, "SELECT time, reason FROM uncounted_events ORDER BY take, number")


def mark(ana, step, time, number=0):
    return ana.send(step, ("mark", time, 1, 0), first_number=number).raise_for_status().json()


def test_batches_that_overlap_or_come_out_of_order_are_stored_once(ana, tmp_path):
    step = ana.first_clip()
    marks = [("mark", time, 1, 0) for time in (1, 2, 3)]
    for first_number, batch in ((1, marks[1:]), (0, marks[:2]), (0, marks)):
        assert ana.send(step, *batch, first_number=first_number).json()["counted"] == len(batch)
    assert counted(tmp_path) == [1, 2, 3]


def test_an_impossible_event_costs_no_other(ana, tmp_path):
    take = ana.first_clip()["take"]
    senseless = ['"mark",1,2,0', '"move",1,0,0', '"mark",-1,1,0', '"jump",1,1,0']
    senseless += [f'"mark",{time},1,0' for time in ("null", "NaN", "1e999")]
    malformed = ['"mark"', '"mark","soon",1,0', "[]"]
    for place, event in enumerate(senseless + malformed):
        events = f'[{2 * place},{event}],[{2 * place + 1},"mark",1,1,0]'
        answer = ana.post("api/events", content=f'{{"take":{take},"events":[{events}]}}')
        assert answer.json() == {"saved": 2, "counted": 1, "superseded": False}
    assert len(counted(tmp_path)) == len(senseless + malformed)
    assert [reason for _, reason in kept_apart(tmp_path)] == ["invalid"] * len(senseless)
    assert ana.get("api/overview").json()["invalid_events"] == len(senseless)


def test_what_the_store_could_not_take_is_not_acknowledged(ana, tmp_path):
    step = ana.first_clip()
    query(tmp_path, "ALTER TABLE tasks RENAME COLUMN heard_s TO broken")
    assert (ana.send(step, ("mark", 1, 1, 0)).status_code, counted(tmp_path)) == (503, [])
    query(tmp_path, "ALTER TABLE tasks RENAME COLUMN broken TO heard_s")
    assert (ana.send(step, ("mark", 1, 1, 0)).status_code, counted(tmp_path)) == (200, [1])


@pytest.mark.parametrize("handed_in_by", ["the same take", "another take"])
def test_nothing_counts_after_the_hand_in(ana, tmp_path, handed_in_by):
    step = ana.first_clip()
    ana.finish(step if handed_in_by == "the same take" else ana.next(), ("mark", 1, 1, 0))
    assert mark(ana, step, 2, number=5) == {"saved": 1, "counted": 0, "superseded": True}
    assert (counted(tmp_path), kept_apart(tmp_path)) == ([1], [(2, "superseded")])


def test_work_that_was_made_again_elsewhere_is_kept_but_not_doubled(ana, tmp_path):
    cut_off, elsewhere = ana.first_clip(), ana.next()
    mark(ana, elsewhere, 1.1)
    for _ in range(2):
        assert mark(ana, cut_off, 1)["superseded"]
    assert not mark(ana, elsewhere, 2, number=1)["superseded"]
    assert (counted(tmp_path), kept_apart(tmp_path)) == ([1.1, 2], [(1, "superseded")])


def test_merely_looking_from_another_browser_does_not_cost_unsent_work(ana, tmp_path):
    cut_off, looking = ana.first_clip(), ana.next()
    assert not mark(ana, cut_off, 1)["superseded"]
    assert mark(ana, looking, 1.1)["superseded"]  # that page does not show the mark at 1
    assert counted(tmp_path) == [1]


def test_sending_again_what_already_counts_disturbs_no_take(ana, tmp_path):
    first = ana.first_clip()
    mark(ana, first, 1)
    second = ana.next()
    answers = [mark(ana, first, 1), mark(ana, second, 2), mark(ana, first, 1)]
    assert answers == [{"saved": 1, "counted": 1, "superseded": False}] * 3
    assert (counted(tmp_path), kept_apart(tmp_path)) == ([1, 2], [])


def test_a_rater_resumes_on_another_day_where_they_stopped(tmp_path):
    study = write_study(tmp_path, tools=["likert"])
    with serving(study) as people:
        people["ana"].send(people["ana"].first_clip(), ("heard", 10), ("mark", 2, 3), ("at", 4.5))
    with serving(study) as people:
        step = people["ana"].next()
    assert (step["heard_s"], step["reached_s"], step["actions"]) == (10, 4.5, [["mark", 2, 3, 0]])


def test_an_undone_stretch_is_no_longer_rated(tmp_path):
    study = write_study(tmp_path, 4)
    with serving(study) as people:
        events = ("play", 0, 0.5), ("at", 1), ("play", 1, -0.5), ("at", 3), ("undo", 3)
        people["ana"].send(people["ana"].first_clip(), *events)
        step = people["ana"].next()
    assert (step["reached_s"], step["actions"]) == (1, [{"points": [[0, 0.5, 0]], "end_s": 1}])
    assert load(root=study).corpus["one"].rated.sum() == 5


def test_comparisons_keep_their_questions_and_store_the_chosen_excerpt_as_nearer(tmp_path):
    study = write_study(tmp_path, tools={"comparisons": {"dimensions": "joy", "count": 30}})
    with serving(study) as people:
        step = people["ana"].first_clip()
        answers = ("answer", 0, 0, 1), ("answer", 0, 1, 0), ("answer", 0, 30, 0)
        assert people["ana"].send(step, *answers).json()["counted"] == 2
    with serving(write_study(tmp_path, tools={"comparisons": {"dimensions": "joy"}}, seed=9)) as people:
        again = people["ana"].next()
    assert (again["questions"], len(again["actions"])) == (step["questions"], 2)
    for early, middle, late in map(sorted, step["questions"]):
        assert 0 <= early <= middle - 1.999 <= late - 3.998 <= 4.003
    answers = load(root=study).corpus["one"].comparisons
    assert answers.nearer_s.tolist() == [step["questions"][0][2], step["questions"][1][1]]
    assert answers.farther_s.tolist() == [step["questions"][0][1], step["questions"][1][2]]
