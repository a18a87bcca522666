import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from raterfuse.errors import InputError
from raterfuse.storage.swap import swapping

OLD = {"gold/a.csv": "old", "gold/b.csv": "old", "record": "old", "stale/c.csv": "old"}
NEW = {"gold/a.csv": "new", "gold/d.csv": "new", "record": "new"}
FOREIGN = [{}, {"mine.txt": "mine"}, {"gold/mine.csv": "mine"}]

KILLED_AT_A_RENAME = """
import json, os, pathlib, sys
from raterfuse.storage.swap import swapping
out, old, new, left = pathlib.Path(sys.argv[1]), *map(json.loads, sys.argv[2:])
rename, renames = pathlib.Path.rename, iter(range(left, -1, -1))
pathlib.Path.rename = lambda *paths: rename(*paths) if next(renames) else os._exit(9)
with swapping(out) as swap:
    for name, text in new.items():
        (swap.draft / name).parent.mkdir(exist_ok=True)
        (swap.draft / name).write_text(text)
    swap.commit(old)
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def read(folder):
    return {p.relative_to(folder).as_posix(): p.read_text() for p in folder.rglob("*") if p.is_file()}


def publish(out, files, old=OLD):
    with swapping(out) as swap:
        write(swap.draft, files)
        swap.commit(old)


@pytest.mark.parametrize("foreign", FOREIGN)
def test_new_results_replace_the_old_and_leave_nothing_behind(tmp_path, foreign):
    write(tmp_path / "out", OLD | foreign)
    publish(tmp_path / "out", NEW)
    assert read(tmp_path / "out") == NEW | foreign and [*tmp_path.iterdir()] == [tmp_path / "out"]


@pytest.mark.parametrize("foreign", FOREIGN)
def test_a_kill_at_any_rename_loses_none_of_the_old_results(tmp_path, foreign):
    out = tmp_path / "out"
    write(out, OLD | foreign)
    for renames in range(20):
        arguments = [str(out), *map(json.dumps, (list(OLD), NEW, renames))]
        if subprocess.run([sys.executable, "-c", KILLED_AT_A_RENAME, *arguments]).returncode != 9:
            break
        if not foreign:
            assert read(out) in (OLD, {})  # never a part of them
        with swapping(out):
            assert read(out) == OLD | foreign
    assert renames >= 2 and read(out) == NEW | foreign


def test_a_rename_that_fails_takes_the_others_back(tmp_path, monkeypatch):
    write(out := tmp_path / "out", OLD | FOREIGN[1])
    rename = Path.rename

    def in_use(source, target):
        if source.parts[-2:] == ("new", "record"):
            raise PermissionError("open in a spreadsheet")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", in_use)
    with pytest.raises(PermissionError):
        publish(out, NEW)
    assert read(out) == OLD | FOREIGN[1]


def test_writers_at_the_same_time_never_mix_their_files(tmp_path):
    out, seen = tmp_path / "out", []

    def writer(name):
        for _ in range(10):
            with swapping(out) as swap:
                seen.append(read(out))
                write(swap.draft, {f"{name}/{i}": name for i in range(5)} | {"record": name})
                swap.commit(seen[-1])

    threads = [threading.Thread(target=writer, args=(name,)) for name in "abc"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(seen) == 30 and all(len(files) == 6 and len(set(files.values())) == 1 for files in seen[1:])


def test_the_folder_keeps_its_permissions_and_the_working_folder_stays(tmp_path, monkeypatch):
    write(out := tmp_path / "out", OLD)
    out.chmod(0o700)
    publish(out, OLD)
    assert out.stat().st_mode & 0o777 == 0o700
    monkeypatch.chdir(out / "gold")
    publish(out, NEW)
    assert sorted(read(Path())) == ["a.csv", "d.csv"]


def test_a_left_over_list_of_renames_cannot_move_other_files(tmp_path):
    plan = json.dumps({"leaving": [], "arriving": ["../secret"]})
    write(tmp_path, {"secret": "kept", ".out.part/renames.json": plan})
    with pytest.raises(InputError, match="outside"):
        publish(tmp_path / "out", NEW)
    assert (tmp_path / "secret").exists()
