import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from raterfuse.app.cli import main
from raterfuse.datasets.study import load
from raterfuse.errors import InputError
from tests.support.scripted import serving, write_study

EVENTS = {
    "feeltrace": [("play", 0, 0.5, -0.5), ("move", 1.1, 0, 0.5), ("at", 3)],
    "affectrank": [("mark", 1, 1, -1), ("mark", 2, 0, -1), ("at", 3)],
    "likert": [("mark", 1.5, 3), ("at", 3)],
    "comparisons": [("answer", 0, 0, 1)],
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    comparisons = {"dimensions": "arousal", "excerpt_s": 1, "count": 1}
    tools = {"comparisons": comparisons, "affectrank": {}, "feeltrace": {}, "likert": {}}
    clips = [{"file": "one.wav", "participant": "P7"}]
    path = write_study(tmp_path_factory.mktemp("study"), 3, tools=tools, clips=clips)
    with serving(path) as people:
        people["ana"].work_through(lambda step: EVENTS[step["tool"]["kind"]])
    return path


def test_the_default_is_the_first_trace_with_its_changes_and_comparisons(study):
    dataset = load(root=study)
    clip = dataset.corpus["one"]
    assert (clip.rate_hz, clip.scale, clip.raters) == (5, (-1, 1), ("ana",))
    np.testing.assert_allclose(clip.values[0], [0.5] * 5 + [0.25] + [0] * 9)
    assert clip.changes.values[0].tolist() == [0] * 5 + [1] * 10
    assert dataset.other_changes["one"].values[0].tolist() == [0] * 5 + [-1] * 5 + [-2] * 5
    assert (clip.comparisons.excerpt_s, clip.comparisons.raters) == (1, ("ana",))
    assert (dataset.audio, dataset.participants) == ({"one": study.parent / "one.wav"}, {"one": "P7"})
    assert "likert (stress)" in dataset.account[-1]


def test_a_method_that_needs_traces_refuses_comparisons_alone(study, tmp_path, capsys):
    assert main(["fuse", str(study), "--out", str(tmp_path / "out"), "data.tool=comparisons"]) != 0
    assert "found no trace" in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_another_dimension_does_not_get_these_comparisons(study):
    clip = load(root=study, dimension="valence").corpus["one"]
    assert (clip.values[0, 0], clip.changes.values[0, -1], clip.comparisons) == (-0.5, -2, None)


def test_likert_is_sampled_each_second(study):
    clip = load(root=study.with_suffix(".sqlite"), tool="likert").corpus["one"]
    assert (clip.values.tolist(), clip.scale, clip.changes) == ([[1, 2, 3]], (1, 5), None)


def test_an_unfinished_rating_ends_where_the_rater_stopped(tmp_path):
    with serving(write_study(tmp_path, 4, tools=["likert"])) as people:
        people["ana"].send(people["ana"].first_clip(), ("mark", 1, 4), ("at", 2))
        people["ben"].send(people["ben"].first_clip(), ("heard", 4))
    dataset = load(root=tmp_path / "study.yaml")
    np.testing.assert_array_equal(dataset.corpus["one"].values, [[1, 4, np.nan, np.nan]])
    assert "unfinished" in dataset.account[1]


def test_practice_is_no_rating(tmp_path):
    with serving(write_study(tmp_path)) as people:
        people["ana"].finish(people["ana"].next(), *EVENTS["feeltrace"])
    with pytest.raises(InputError, match="Nobody has rated"):
        load(root=tmp_path / "study.yaml")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tool": "likret"}, "Did you mean 'likert'"),
        ({"tool": "likert", "dimension": "arousal"}, "The choices are: stress"),
        ({"rate_hz": 1e9}, "rate_hz"),
    ],
)
def test_a_wrong_choice_is_named(study, settings, message):
    with pytest.raises(InputError, match=message):
        load(root=study, **settings)


def test_a_missing_foreign_or_newer_store_is_refused(tmp_path):
    study = write_study(tmp_path)
    store = tmp_path / "study.sqlite"
    with pytest.raises(InputError, match="does not exist"):
        load(root=study)
    with pytest.raises(InputError, match="is a folder"):
        load(root=Path())
    store.write_text("a page of notes" * 20)
    with pytest.raises(InputError, match="cannot be opened"):
        load(root=study)
    store.unlink()
    with serving(study):
        pass
    for pragma, message in (
        ("user_version = 3", "Upgrade raterfuse"),
        ("application_id = 0", "not a study's"),
    ):
        with closing(sqlite3.connect(store)) as db:
            db.execute(f"PRAGMA {pragma}")
        with pytest.raises(InputError, match=message):
            load(root=study)
