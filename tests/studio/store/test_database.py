import os
import shutil
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from raterfuse.app.cli import main
from raterfuse.datasets.study import load
from raterfuse.studio.open_study import open_study
from raterfuse.studio.store.database import connect, snapshot
from tests.support.scripted import serving, trace, write_study

TIMES = np.arange(0, 10.01, 0.01)


@pytest.fixture(scope="module")
def rated(tmp_path_factory):
    study = write_study(tmp_path_factory.mktemp("rated"))
    with serving(study) as people:
        people["ana"].work_through(lambda _: trace(TIMES[::2], np.sin(TIMES[::2])))
    return study


@pytest.fixture
def study(rated, tmp_path):
    return shutil.copytree(rated.parent, tmp_path / "copy") / rated.name


def damage(study, table):
    store = study.with_suffix(".sqlite")
    with closing(sqlite3.connect(store)) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        (page,) = db.execute("SELECT rootpage FROM sqlite_schema WHERE name = ?", (table,)).fetchone()
    with store.open("r+b") as file:
        file.seek(4096 * (page - 1))
        file.write(b"\xff" * 4096)


@pytest.mark.parametrize("command", [["fuse", "--out"], ["check", "--out"], ["annotate"]])
def test_a_damaged_page_gets_one_line_from_the_server_and_the_readers(study, capsys, command):
    damage(study, "events")
    name, *option = command
    assert main([name, str(study), *([*option, str(study.parent / "out")] if option else [])]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "study.sqlite is damaged. Restore a backup" in line and not (study.parent / "out").exists()


def test_the_export_can_save_the_ratings_of_a_damaged_store(study):
    before = load(root=study).corpus["one"].values
    damage(study, "events")
    assert main(["annotate", str(study), "--export", str(study.parent / "saved")]) == 0
    saved = pd.read_csv(study.parent / "saved/feeltrace-arousal/ratings.csv")
    np.testing.assert_allclose(saved["value"], before[0])


def test_damage_under_a_running_server_is_reported(study, caplog):
    with serving(study) as people:
        damage(study, "tools")
        assert people["researcher"].get("api/progress").status_code == 503
    assert "study.sqlite is damaged" in caplog.text


@contextmanager
def read_only(folder):
    """Permissions do not bind root, so root becomes another user meanwhile."""
    for path in (*folder.iterdir(), folder):
        path.chmod(0o555)
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)
        folder.chmod(0o755)


@pytest.mark.parametrize("killed", [False, True])
def test_a_store_on_a_read_only_disk_is_read_with_its_log(study, killed):
    with tempfile.TemporaryDirectory() as disk, closing(connect(study.with_suffix(".sqlite"))) as db:
        with db:
            db.execute("UPDATE clips SET participant = 'newest'")
        if not killed:
            db.execute("PRAGMA wal_checkpoint")
        for name in ("study.sqlite", "study.sqlite-wal")[: 1 + killed]:
            shutil.copy(study.with_name(name), disk)
        with read_only(Path(disk)), snapshot(Path(disk, "study.sqlite")) as read:
            assert read.execute("SELECT participant FROM clips").fetchone()[0] == "newest"


def test_a_commit_asks_for_the_disk_itself_on_macos(study):
    with closing(connect(study.with_suffix(".sqlite"))) as db:
        assert [db.execute(f"PRAGMA {name}").fetchone()[0] for name in ("synchronous", "fullfsync")] == [2, 1]


def test_stored_traces_are_what_a_replay_gives_and_can_be_lost(study):
    stored = load(root=study).corpus["one"].values
    with closing(sqlite3.connect(study.with_suffix(".sqlite"))) as db:
        with db:
            assert db.execute("DELETE FROM summaries").rowcount == 1
        np.testing.assert_array_equal(load(root=study).corpus["one"].values, stored)
        with open_study(study):
            assert db.execute("SELECT count(*) FROM summaries").fetchone() == (1,)


def test_damage_inside_a_summary_changes_no_rating(study):
    before = load(root=study).corpus["one"].values
    with closing(sqlite3.connect(study.with_suffix(".sqlite"))) as db, db:
        (blob,) = db.execute("SELECT samples FROM summaries").fetchone()
        db.execute("UPDATE summaries SET samples = ?", (blob[:50] + bytes(50) + blob[100:],))
    np.testing.assert_array_equal(load(root=study).corpus["one"].values, before)


def test_a_stored_trace_is_not_used_once_the_rater_has_gone_on(tmp_path):
    study = write_study(tmp_path, 4, tools=["likert"])
    with serving(study) as people:
        people["ana"].send(people["ana"].first_clip(), ("mark", 1, 3), ("at", 4))
        people["ana"].send(people["ana"].next(), ("mark", 2, 5))
        assert load(root=study).corpus["one"].values.tolist() == [[1, 3, 5, 5]]
