import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from raterfuse.app.cli import main
from tests.support.sweeps import RATERFUSE, jobs, logged, run


def test_a_run_comes_back_in_an_empty_folder_without_its_cache_and_leaves_nothing(
    project, monkeypatch, capsys
):
    run("fusion=median", "evaluation=[truth,ridge]")
    folder, empty = jobs()[0].absolute(), project.with_name("empty")
    empty.mkdir()
    monkeypatch.chdir(empty)
    capsys.readouterr()
    assert main(["rerun", str(folder)]) == 0
    verdict, *causes = capsys.readouterr().out.splitlines()
    assert verdict.startswith("median came back the same")
    assert causes == ["Data: the same.", "Code: the same.", "Libraries: the same."]
    assert (project / "reads").read_text() == ".."
    assert not list(empty.iterdir())


def test_changed_data_are_named_with_each_number_that_differs(project, capsys):
    run("fusion=mean")
    (stored,) = logged()
    shutil.copytree("clips", "kept")
    table = np.loadtxt("clips/clip03.txt")
    table[1:, 5] = np.where(table[1:, 5].mean() > 3, table[1:, 5] - 0.25, table[1:, 5] + 0.25)
    np.savetxt("clips/clip03.txt", table)
    capsys.readouterr()
    assert main(["rerun", stored.info.run_id, "--out", "again"]) == 1
    output = capsys.readouterr().out
    assert f"truth/r: was {stored.data.metrics['truth/r']:.6g}, is " in output
    assert [line for line in output.splitlines() if "gold/" in line] == [
        "  gold/clip03.csv: gold differs in 1 row, by up to 0.25"
    ]
    assert "Data: changed (the ratings" in output
    assert Path("again/gold/clip03.csv").exists()
    assert main(["rerun", stored.info.run_id, "data.root=kept"]) == 0


def test_changed_code_and_libraries_are_named(project):
    run("fusion=median")
    source, facts = Path("own/plugin.py"), jobs()[0] / "run.json"
    source.write_text(source.read_text().replace("np.median", "np.max"))
    facts.write_text(facts.read_text().replace(f'"numpy": "{np.__version__}"', '"numpy": "1.0"'))
    repeat = subprocess.run([*RATERFUSE, "rerun", jobs()[0]], capture_output=True, text=True)
    assert repeat.returncode == 1
    assert repeat.stdout.splitlines()[-3:] == [
        "Data: the same.",
        "Code: changed (your own modules).",
        f"Libraries: changed (numpy 1.0 to {np.__version__}).",
    ]


@pytest.mark.parametrize(
    ("name", "message"),
    [("clips", "is not the folder of a run"), ("nothing", "neither a folder nor"), ("0" * 32, "not found")],
)
def test_what_is_no_run_gets_one_line(project, capsys, name, message):
    assert main(["rerun", name]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
