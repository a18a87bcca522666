"""released_runs/ holds a sweep on the simulated demo as version 0.1.0 stored it, and its targets."""

import tarfile
from pathlib import Path
from pkgutil import resolve_name

import pytest

from raterfuse.app.cli import main
from raterfuse.storage.runs import read_config, read_facts, read_metrics

RELEASED = Path(__file__).with_name("released_runs")


@pytest.fixture
def released_project(tmp_path, monkeypatch):
    with tarfile.open(RELEASED / "project.tar.xz") as archive:
        archive.extractall(tmp_path)  # our own archive; Python 3.11.2 has no `filter`
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("target", (RELEASED / "targets.txt").read_text().split())
def test_each_released_target_is_read_as_one_that_exists(target, tmp_path):
    """When this fails after a class has moved, add its old and new name to `MOVED_TARGETS`."""
    (tmp_path / "config.yaml").write_text(f"group: {{inner: {{_target_: {target}}}}}")
    assert callable(resolve_name(read_config(tmp_path)["group"]["inner"]["_target_"]))


def test_a_released_folder_opens_with_its_numbers(released_project):
    (folder,) = Path("multirun").glob("*/em*")
    assert read_facts(folder)["method"] == "em w_d=6 w_a=2"
    assert read_config(folder)["fusion"]["w_d"] == 6
    assert read_metrics(folder)["truth/r"] == pytest.approx(0.3083, abs=1e-4)


def test_a_released_store_still_reports(released_project, capsys):
    assert main(["report"]) == 0
    assert "from 3 runs" in capsys.readouterr().out
    page = Path("report/report.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("consensus", "em w_d=6 w_a=2", ".4637", ".3083"))


@pytest.mark.long
def test_a_released_run_can_be_repeated_and_its_store_takes_new_runs(released_project, capsys):
    (folder,) = Path("multirun").glob("*/mean*")
    assert main(["rerun", str(folder), "--out", "again"]) in (0, 1)
    assert "the run was made with raterfuse 0.1.0" in capsys.readouterr().out
    assert read_metrics(Path("again")).keys() >= read_metrics(folder).keys()
    assert main(["run", "fusion=ewe", "data.participants=2", "data.duration_s=12"]) == 0
    assert main(["report"]) == 0
    assert "from 4 runs" in capsys.readouterr().out
