import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import raterfuse
from raterfuse import Gold, Ratings, Signal
from raterfuse.dataset import Dataset
from raterfuse.storage.atomic import replacing
from raterfuse.storage.cache import digest, library_versions, software_version
from raterfuse.storage.snapshot import snapshot


def test_values_that_differ_have_different_digests():
    values = [
        1,
        1.0,
        "1",
        [1],
        [[1]],
        (1, 2),
        ("a", "b"),
        ("ab",),
        np.ones(2),
        np.ones((1, 2)),
        {"a": 1},
        None,
    ]
    assert len(set(map(digest, values))) == len(values)


def test_a_path_stands_for_its_bytes(tmp_path):
    for name, text in {"a": "same", "b": "same", "c": "other"}.items():
        (tmp_path / name).write_text(text)
    assert digest(tmp_path / "a") == digest(tmp_path / "b") != digest(tmp_path / "c")


def test_a_snapshot_comes_back_whole_without_computing_again(tmp_path):
    signal = Signal([[1, np.nan]], rate_hz=4, start_s=2, names=("é",))
    clip = Ratings([[1, 2], [np.nan, 3]], raters=("a", "b"), rate_hz=2, scale=(1, 5), stimulus=signal)
    value = (
        Dataset(name="x", corpus={"array": clip}, truth={"array": signal}, self_reports={"array": 3.0}),
        Gold([1, 2], rate_hz=1, lower=np.zeros(2), upper=np.ones(2), notes=("a note",)),
    )
    snapshot(tmp_path, "key", lambda: value)
    assert digest(snapshot(tmp_path, "key", pytest.fail)) == digest(value)


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    path = tmp_path / "result"
    path.write_text("old")
    with pytest.raises(OSError, match="full"), replacing(path) as draft:
        draft.write_text("half")
        raise OSError("full")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("kept", [0, 3, 100])
def test_a_cache_file_that_was_cut_off_is_computed_again(tmp_path, kept):
    snapshot(tmp_path, "key", lambda: "first")
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:kept])
    assert snapshot(tmp_path, "key", lambda: "second") == "second"


def test_the_key_holds_indirect_dependencies_but_not_the_tools_for_development():
    versions = library_versions()
    assert versions["numpy"] == np.__version__
    assert "python-dateutil" in versions  # which pandas needs
    assert "pytest" not in versions


def test_an_edit_to_any_source_file_changes_the_key(tmp_path):
    copy = shutil.copytree(Path(raterfuse.__file__).parent, tmp_path / "raterfuse")
    with (copy / "acoustics/smile.py").open("a") as file:
        file.write("# edited\n")
    code = "from raterfuse.storage.cache import software_version; print(software_version())"
    edited = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).strip()
    assert len(edited) == len(software_version())
    assert edited != software_version()
