import shutil

import numpy as np
import pandas as pd
import pytest

from raterfuse.datasets import verbio, verbio_simulated
from raterfuse.errors import InputError
from raterfuse.formats.writers import write_table
from raterfuse.simulation.voice import AUDIO_HZ, write_wav

RATINGS = "Time (s),R1,R2,R4,R5\n0,1,1,1,1\n1,2,1,3,1\n2,2,4,3,5\n"
FIRST = "PRE/Annotation/PRE_P001_annotation.csv"
SMALL = {"participants": 5, "sessions": 2, "duration_s": 8.0}


@pytest.fixture
def root(tmp_path):
    """Version 2's layout, written by hand, in a folder whose name a glob would misread."""
    folder = tmp_path / "VerBIO [v2] é"
    files = {
        FIRST: RATINGS,
        "TEST01/annotation/p002_test01_Annotation.CSV": RATINGS,
        "TEST02/Annotation/TEST02_P067_annotation.csv": RATINGS,
        "PRE/Annotation/~$P001_PRE_annotation.xlsx": "lock",
        "PRE/Annotation/._P001_PRE_annotation.csv": "fork",
        "PRE/E4/P001/EDA_PPT.csv": "EDA\n0.5\n0.6\n",
        "PRE/Self_Reports/PRE_afterPPT.csv": f"PID,{verbio.SCORE}\nP001,61\nP009,40\n",
        "TEST01/Self_Reports/TEST01_afterPPT.csv": f"PID,{verbio.SCORE}\n1,\n2,35\n",
    }
    for name, text in files.items():
        put(folder / name, text)
    (folder / "PRE/Audio").mkdir()
    write_wav(folder / "PRE/Audio/PRE_P001_AUDIO_PPT.wav", np.zeros(3 * AUDIO_HZ))
    return folder


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def test_every_part_meets_its_clip(root):
    data = verbio.load(root=root)
    assert (data.name, data.simulated) == ("VerBIO", False)
    assert data.corpus["PRE_P001"].values.tolist() == [[1, 2, 2], [1, 1, 4], [1, 3, 3], [1, 1, 5]]
    assert data.participants == {"PRE_P001": "P001", "TEST01_P002": "P002"}
    assert data.split == {"PRE_P001": "train", "TEST01_P002": "test"}
    assert data.self_reports == {"PRE_P001": 61, "TEST01_P002": 35}
    assert list(data.audio) == list(data.eda) == ["PRE_P001"]
    assert data.eda["PRE_P001"].times.tolist() == [0, 0.25]
    assert data.account[1:] == ("Left out by data.skip: 'TEST02_P067'.",)


def test_the_published_list_has_32_participants():
    assert len(set(verbio.TRAINING)) == 32


def test_rows_meet_by_time_and_what_is_set_aside_is_said(root):
    put(root / FIRST, "time (s);R1;R2;Fused\n4;3;3;0,5\n1;0;2;0,5\n2;2;;0,5\n")
    put(root / "PRE/Annotation/PRE_P003_annotation (1).csv", RATINGS)
    put(root / "PRE/E4/P001/EDA_PPT.csv", "EDA\n")
    for name, seconds in (("PRE_P001", 12), ("PRE_P005", 1)):
        write_wav(root / f"PRE/Audio/{name}_AUDIO_PPT.wav", np.zeros(seconds * AUDIO_HZ))
    data = verbio.load(root=root)
    clip, account = data.corpus["PRE_P001"], " ".join(data.account)
    np.testing.assert_array_equal(clip.values, [[np.nan, 2, 2, 3], [2, np.nan, np.nan, 3]])
    assert (clip.raters, clip.start_s) == (("R1", "R2"), 1)
    for said in ("R1's ratings outside 1 to 5: 1.", "'Fused'", "annotation (1).csv", "PRE_P001 has no EDA"):
        assert said in account
    assert "Audio without ratings: 'PRE_P005'" in account
    assert "differ in length by over 5 s: 'PRE_P001'" in account


def test_patterns_and_columns_are_settings(tmp_path):
    put(tmp_path / "labels/S7/day-1 (final).csv", "Time,ana,ben\n0,1,2\n1,3,4\n")
    data = verbio.load(root=tmp_path, ratings="labels/{P}/day-{S} (*).csv", raters=("ana", "ben"), audio=None)
    assert data.corpus["1_S7"].raters == ("ana", "ben")
    assert data.split == {}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (FIRST, RATINGS + "3,high,1,1,1\n", "line 5.*'high'"),
        (FIRST, RATINGS + "1e12,1,1,1,1\n", "line 5.*past 6 hours"),
        (FIRST, RATINGS + ",1,1,1,1\n", "line 5.*time is empty"),
        (FIRST, "Time (s),A\n0,1\n1,2\n", "data.raters"),
        (FIRST, "", "empty"),
        ("PRE/Annotation/P001_PRE_annotation.csv", RATINGS, "both for PRE P001"),
        ("PRE/Self_Reports/PRE_afterPPT.csv", f"PID,{verbio.SCORE}\nP001,61\np001,40\n", "line 3.*second"),
    ],
)
def test_a_bad_file_is_named(root, name, text, message):
    put(root / name, text)
    with pytest.raises(InputError, match=message) as raised:
        verbio.load(root=root)
    assert str(root / name) in str(raised.value)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ratings": "{S}/{P}.csv"}, "has no file like"),
        ({"eda": "{S}/EDA.csv"}, "data.eda must be"),
        ({"audio": "/{S}/{P}.wav"}, "below data.root"),
        ({"skip": ("PRE_P001", "TEST01_P002", "TEST02_P067")}, "leaves no clip"),
    ],
)
def test_a_bad_setting_is_named(root, settings, message):
    with pytest.raises(InputError, match=message):
        verbio.load(root=root, **settings)


def test_sources_hold_every_file_that_changes_the_result(root):
    listed, before = set(verbio.sources(root=root)), verbio.load(root=root).account
    for path in [path for path in root.rglob("*") if path.is_file() and path not in listed]:
        path.unlink()
    assert verbio.load(root=root).account == before
    put(root / "PRE/Annotation/P003_PRE_annotation.csv", RATINGS)
    assert set(verbio.sources(root=root)) - listed == {root / "PRE/Annotation/P003_PRE_annotation.csv"}


def test_a_workbook_reads_as_its_csv_does(root):
    expected = verbio.load(root=root).corpus["PRE_P001"].values
    write_table(pd.read_csv(root / FIRST), (root / FIRST).with_suffix(".xlsx"))
    (root / FIRST).unlink()
    np.testing.assert_array_equal(verbio.load(root=root).corpus["PRE_P001"].values, expected)


def test_the_generated_corpus_has_the_layout_and_stays_simulated_when_copied(tmp_path):
    data = verbio_simulated.load(cache=tmp_path, **SMALL)
    (folder,) = (path for path in (tmp_path / "verbio_simulated").iterdir() if path.is_dir())
    for name in (
        "PRE/Annotation/PRE_P001_annotation.xlsx",
        "TEST01/Audio/TEST01_P002_AUDIO_PPT.wav",
        "PRE/E4/P001/EDA_PPT.xlsx",
        "PRE/Self_Reports/PRE_afterPPT.xlsx",
    ):
        assert (folder / name).is_file()
    for part in (data.audio, data.eda, data.self_reports, data.split, data.truth):
        assert part.keys() == data.corpus.keys()
    assert len(data.account) == 1
    copy = verbio.load(root=shutil.copytree(folder, tmp_path / "copy"))
    assert (copy.name, copy.simulated) == ("simulated VerBIO", True)

    written = folder.stat().st_ctime_ns
    verbio_simulated.load(cache=tmp_path, **SMALL)
    assert folder.stat().st_ctime_ns == written


def test_the_generator_keeps_to_its_limits_and_overwrites_nothing(tmp_path):
    with pytest.raises(InputError, match=r"data\.participants is 54"):
        verbio_simulated.load(cache=tmp_path, participants=54)
    with pytest.raises(InputError, match="exists already"):
        verbio_simulated.generate(tmp_path, verbio_simulated.Size(**SMALL))
