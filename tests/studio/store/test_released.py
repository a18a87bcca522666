"""`released/` holds a study that version 0.1.0 stored, and the export that it wrote.

Zoë has finished all four tools. Ben stopped half-way through Likert's clip, and his tab is still open.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from raterfuse.datasets.study import load
from raterfuse.errors import InputError
from raterfuse.studio.open_study import open_study
from raterfuse.studio.store.export import export
from tests.support.scripted import serving, write_sound

RELEASED = Path(__file__).with_name("released")


@pytest.fixture
def study(tmp_path):
    for name in ("study.yaml", "study.sqlite"):
        shutil.copy(RELEASED / name, tmp_path)
    write_sound(tmp_path / "one.wav", 4, 200)
    write_sound(tmp_path / "practice.wav", 4, 400)
    return tmp_path / "study.yaml"


def query(study, sql):
    with closing(sqlite3.connect(study.with_suffix(".sqlite"))) as db:
        return db.execute(sql).fetchall()


@pytest.mark.parametrize("served", [False, True])
def test_it_exports_all_that_the_release_exported(study, served):
    if served:
        with open_study(study):
            pass
    export(study.with_suffix(".sqlite"), study.parent / "export")
    files = list((RELEASED / "export").rglob("*.csv"))
    assert len(files) == 16
    for file in files:
        name = str(file.relative_to(RELEASED / "export")).replace("Zoe", "Zoë")
        before, now = pd.read_csv(file), pd.read_csv(study.parent / "export" / name)
        pd.testing.assert_frame_equal(now[before.columns], before, check_dtype=False, obj=name)


def test_reading_it_leaves_it_as_it_was(study):
    clip = load(root=study, tool="likert").corpus["café"]
    np.testing.assert_array_equal(clip.values, [[1, 2, 3, 5], [1, 2, np.nan, np.nan]])
    assert study.with_suffix(".sqlite").read_bytes() == (RELEASED / "study.sqlite").read_bytes()


def test_it_goes_on_with_the_same_links_and_the_tab_that_was_open(study):
    tokens = dict(query(study, "SELECT rater, token FROM links"))
    ((take,),) = query(study, "SELECT takes.id FROM takes JOIN tasks ON task = tasks.id WHERE NOT done")
    with serving(study) as people:
        assert [people[name].base for name in ("Zoë", "ben")] == [f"/{tokens[n]}/" for n in ("Zoë", "ben")]
        assert people["Zoë"].next() is None
        people["ben"].send({"take": take}, ("mark", 3, 4), ("at", 4), ("done", 4), first_number=3)
        assert people["ben"].next() is None
    assert load(root=study, tool="likert").corpus["café"].values.tolist() == [[1, 2, 3, 5], [1, 2, 2, 4]]
    assert query(study, "PRAGMA user_version") == [(2,)]


def test_a_study_that_is_refused_is_not_migrated(study):
    write_sound(study.parent / "one.wav", 4, 300)
    with pytest.raises(InputError, match="not the recording that was rated"), open_study(study):
        pass
    assert query(study, "PRAGMA user_version") == [(1,)]
    assert not query(study, "SELECT * FROM sqlite_schema WHERE name = 'handouts'")
