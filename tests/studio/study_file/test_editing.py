"""Editing a study after collection began."""

import os
import shutil

import pytest

from raterfuse.datasets.study import load
from raterfuse.errors import InputError
from raterfuse.studio.open_study import open_study
from tests.support.scripted import serving, write_sound, write_study

LIKERT = {"tools": ["likert"], "clips": ["one.wav"]}


@pytest.fixture
def study(tmp_path):
    """Ana has rated `one` as 4, and Ben as 2."""
    path = write_study(tmp_path / "study", 2, **LIKERT)
    with serving(path) as people:
        for name, level in (("ana", 4), ("ben", 2)):
            people[name].finish(people[name].first_clip(), ("mark", 0, level), ("at", 2))
    return path


def levels(study):
    clip = load(root=study, tool="likert").corpus["one"]
    return dict(zip(clip.raters, clip.values[:, 0], strict=True))


def test_adding_and_reordering_keeps_links_and_ratings_with_their_raters(study):
    with open_study(study) as before:
        pass
    write_study(
        study.parent, raters=["cy", "ben", "ana"], clips=["two.wav", "one.wav"], tools=["likert"], seed=5
    )
    with serving(study) as people:
        assert people["ana"].base == f"/{before.tokens['ana']}/"
        assert people["ana"].get("api/overview").json()["parts"][0]["done"] == 2
        people["ana"].finish(people["ana"].next(), ("at", 2))
        assert people["ana"].next() is None
    assert levels(study) == {"ana": 4, "ben": 2}


def test_what_is_removed_loses_its_link_and_keeps_its_ratings(study):
    with open_study(study) as before:
        pass
    write_study(study.parent, raters=["ana"], clips=["two.wav"], tools=["affectrank"])
    with serving(study) as people:
        assert people["ana"].client.get(f"/{before.tokens['ben']}/").status_code == 404
        notes = people["researcher"].get("api/progress").json()["notes"]
    assert [note.split(" is ")[0] for note in notes] == [
        "The rater 'ben'",
        "The tool 'likert'",
        "The clip 'one'",
    ]
    assert levels(study) == {"ana": 4, "ben": 2}


@pytest.mark.parametrize(
    "change", [{"levels": ["a", "b", "c"]}, {"dimensions": "joy"}, {"kind": "feeltrace"}]
)
def test_a_tool_in_use_cannot_change_its_meaning(study, change):
    write_study(study.parent, tools={"likert": change})
    with pytest.raises(InputError, match="the tool 'likert' is in use with"), open_study(study):
        pass
    assert load(root=study, dimension="stress").corpus["one"].scale == (1, 5)


def test_the_wording_and_the_procedure_can_change(study):
    write_study(study.parent, title="New", tools={"likert": {"instructions": "New", "listen_first": False}})
    with open_study(study) as opened:
        assert opened.plan.tools["likert"].instructions == "New"


def test_a_tool_that_was_only_practised_can_change_and_is_practised_again(tmp_path):
    with serving(write_study(tmp_path)) as people:
        people["ana"].finish(people["ana"].next())
    with serving(write_study(tmp_path, tools={"feeltrace": {"dimensions": "joy"}})) as people:
        assert people["ana"].next()["role"] == "practice"


def test_a_clip_that_is_open_in_a_tab_already_fixes_its_tool(tmp_path):
    with serving(write_study(tmp_path)) as people:
        people["ana"].first_clip()
    edited = write_study(tmp_path, tools={"feeltrace": {"dimensions": ["valence", "arousal"]}})
    with pytest.raises(InputError, match="in use with dimensions"), open_study(edited):
        pass


def test_another_recording_cannot_take_a_rated_clips_name(study):
    os.replace(study.parent / "two.wav", study.parent / "one.wav")  # noqa: PTH105
    with pytest.raises(InputError, match="not the recording that was rated"), open_study(study):
        pass


def test_a_file_replaced_under_a_running_server_is_not_served(tmp_path):
    with serving(write_study(tmp_path)) as people:
        step = people["ana"].first_clip()
        write_sound(tmp_path / "one.wav", 3)
        assert people["ana"].get(step["media"]).status_code == 409


def test_a_study_and_its_files_can_be_moved(study, tmp_path):
    moved = shutil.copytree(study.parent, tmp_path / "elsewhere")
    (moved / "one.wav").rename(moved / "first.wav")
    with serving(
        write_study(moved, tools=["likert"], clips=[{"file": "first.wav", "name": "one"}])
    ) as people:
        assert people["ana"].next() is None
    assert load(root=moved / "study.yaml").audio == {"one": moved / "first.wav"}


def test_events_of_a_take_that_a_restored_backup_lacks_go_to_no_other_clip(tmp_path):
    study = write_study(tmp_path, tools=["likert"])
    with serving(study) as people:
        people["ana"].finish(people["ana"].next())
    shutil.copy(tmp_path / "study.sqlite", tmp_path / "backup")
    with serving(study) as people:
        forgotten = people["ana"].next()
    shutil.copy(tmp_path / "backup", tmp_path / "study.sqlite")
    with serving(write_study(tmp_path, tools=["likert"], clips=["two.wav"])) as people:
        people["ana"].next()
        assert people["ana"].send(forgotten, ("mark", 1, 5)).status_code == 422


def test_one_study_has_one_server(study):
    with open_study(study), pytest.raises(InputError, match="being served already"), open_study(study):
        pass


def test_each_rater_has_a_seeded_order_with_the_tutorial_first(tmp_path):
    def orders(**settings):
        tools = ["affectrank", "feeltrace", "likert"]
        with open_study(write_study(tmp_path, 2, **{"raters": 30, "tools": tools} | settings)) as study:
            return [[(step.tool, step.role) for step in study.steps_of(name)] for name in study.plan.raters]

    first = orders()
    assert len({tuple(order) for order in first}) == 6
    assert all([role for _, role in order] == ["practice", "rating"] * 3 for order in first)
    assert orders() == first != orders(seed=1)
    assert orders(tools=["likert", "feeltrace"]) == [[s for s in o if s[0] != "affectrank"] for o in first]
