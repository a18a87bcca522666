import codecs
import csv
import json

import pytest

from raterfuse.studio.store.export import export
from tests.support.scripted import serving, write_study

RATER, CLIP = 'Zoë, "the nan" 100%', "=café"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    home = tmp_path_factory.mktemp("export")
    clips = [{"file": "one.wav", "name": CLIP, "participant": "P7"}]
    with serving(write_study(home, 3, raters=[RATER], clips=clips, tools=["likert"])) as people:
        forgotten, step = people[RATER].first_clip(), people[RATER].next()
        people[RATER].send(step, ("mark", 0.5, 3), ("at", 2))
        people[RATER].send(forgotten, ("mark", 1, 5))
    assert export(home / "study.sqlite", home / "export") == ["likert-stress"]
    return home / "export"


def rows(file):
    assert file.read_bytes().startswith(codecs.BOM_UTF8)  # by which a spreadsheet knows the encoding
    return list(csv.reader(file.read_text(encoding="utf-8-sig").splitlines()))


def test_a_folder_states_its_units_scale_rate_ends_and_people(folder):
    described = json.loads((folder / "likert-stress/export.json").read_text(encoding="utf-8"))
    assert (described["version"], described["time_unit"]) == (2, "s")
    assert (described["rate_hz"], described["scale"], described["raters"]) == (1, [1, 5], [RATER])
    assert described["clips"] == {CLIP: {"duration_s": 3, "participant": "P7", "file": "one.wav"}}
    assert "unfinished" in described["notes"][0]


def test_names_stay_text_and_a_rating_ends_where_the_rater_stopped(folder):
    assert rows(folder / "likert-stress/ratings.csv") == [
        ["clip", "rater", "time", "value"],
        *([f"'{CLIP}", RATER, time, value] for time, value in (("0", "2"), ("1", "3"), ("2", ""))),
    ]


def test_events_that_do_not_count_are_exported_and_say_why(folder):
    (file,) = (folder / "events").iterdir()
    header, *events = rows(file)
    assert {tuple(event[:4]) for event in events} == {(RATER, "likert", "rating", f"'{CLIP}")}
    assert [header[6:], *(event[6:] for event in events)] == [
        ["kind", "time", "first", "second", "counted", "reason"],
        ["mark", "0.5", "3.0", "0.0", "1", ""],
        ["at", "2.0", "0.0", "0.0", "1", ""],
        ["mark", "1.0", "5.0", "0.0", "0", "superseded"],
    ]


def test_a_study_that_nobody_has_begun_can_be_exported(tmp_path):
    with serving(write_study(tmp_path)):
        assert export(tmp_path / "study.sqlite", tmp_path / "export") == []
    assert len(rows(tmp_path / "export/progress.csv")) == 1
