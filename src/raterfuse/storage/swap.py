"""New results in place of the old ones, all or nothing, in a folder that may hold other people's files too.

The results are written to a hidden draft, and then exchanged for the old ones by as few renames as will do:
two, where the folder holds nothing else. The renames are listed first, so that an exchange which fails or is
killed can be taken back.
"""

import json
import os
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from raterfuse.errors import InputError
from raterfuse.storage.atomic import write_text


@dataclass(frozen=True)
class Swap:
    out: Path
    workspace: Path  # hidden, and on the file system of `out`

    @property
    def draft(self) -> Path:
        """The empty folder in which to write the new results."""
        return self.workspace / "new"

    @property
    def _journal(self) -> Path:
        return self.workspace / "renames.json"

    def commit(self, old_files: Collection[str]) -> None:
        """Exchange `old_files` for the draft's. Raises `FileExistsError` if another file is in the way."""
        files = {self.out / name for name in old_files}
        folders = {self.out, *(above for folder in {f.parent for f in files} for above in folder.parents)}
        leaving = _owned(self.out, files, folders | {file.parent for file in files})
        arriving = _arriving(self.draft, self.out, {_identity(path) for path in leaving})
        plan = {
            "leaving": [str(path.relative_to(self.out)) for path in leaving],
            "arriving": [str(path.relative_to(self.draft)) for path in arriving],
        }
        if leaving == [self.out]:
            shutil.copystat(self.out, self.draft)
        write_text(self._journal, json.dumps(plan))
        for source, target in self._renames(plan):
            source.rename(target)
        self._journal.unlink()

    def clear(self) -> None:
        """Take back an unfinished exchange, and remove the workspace."""
        if self._journal.exists():
            for source, target in reversed(self._renames(json.loads(self._journal.read_bytes()))):
                if os.path.lexists(target) and not os.path.lexists(source):
                    target.rename(source)
            self._journal.unlink()
        shutil.rmtree(self.workspace, ignore_errors=True)

    def _renames(self, plan: dict[str, list[str]]) -> list[tuple[Path, Path]]:
        if any(Path(name).anchor or ".." in Path(name).parts for names in plan.values() for name in names):
            raise InputError(f"{self._journal} names files outside {self.out}. Delete {self.workspace}.")
        return [
            *((self.out / name, self.workspace / f"old{i}") for i, name in enumerate(plan["leaving"])),
            *((self.draft / name, self.out / name) for name in plan["arriving"]),
        ]


@contextmanager
def swapping(out: Path) -> Iterator[Swap]:
    """Yield a `Swap` for the folder `out`. Other writers wait until the block ends."""
    out = out.resolve()
    beside = not out.exists() or (os.access(out.parent, os.W_OK) and not os.path.ismount(out))
    home = out.parent if beside else out
    made = [folder for folder in (home, *home.parents) if not folder.exists()]
    swap = Swap(out, home / f".{out.name}.part")
    try:
        with _locked(home / f".{out.name}.lock", out):
            swap.clear()
            swap.workspace.mkdir(mode=0o700 if os.name == "posix" else 0o777)
            try:
                swap.draft.mkdir()
                yield swap
            finally:
                swap.clear()
    finally:
        for folder in made:
            with suppress(OSError):  # it holds the results
                folder.rmdir()


@contextmanager
def _locked(file: Path, out: Path) -> Iterator[None]:
    lock = FileLock(file)
    try:
        lock.acquire(timeout=1)
    except Timeout:
        print(f"Waiting for another command that is writing to {out}.", file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        with suppress(OSError):  # on Windows, releasing the lock removes the file
            file.unlink()
        lock.release()


def _owned(path: Path, files: Collection[Path], folders: Collection[Path]) -> list[Path]:
    """The `files` at or below `path`. A folder that holds nothing else stands for its content."""
    if path in files and not path.is_dir():
        return [path]
    if path not in folders or not path.is_dir():
        return []
    entries = sorted(path.iterdir())
    owned = [found for entry in entries for found in _owned(entry, files, folders)]
    stays = path.is_symlink() or Path.cwd().is_relative_to(path)
    return [path] if owned == entries and not stays else owned


def _arriving(new: Path, place: Path, leaving: Collection[tuple[int, int]]) -> list[Path]:
    """The fewest files and folders whose renaming brings all of `new` to `place`."""
    if not os.path.lexists(place) or _identity(place) in leaving:
        return [new]
    if not (new.is_dir() and place.is_dir()):
        raise FileExistsError(place)
    return [
        found for entry in sorted(new.iterdir()) for found in _arriving(entry, place / entry.name, leaving)
    ]


def _identity(path: Path) -> tuple[int, int]:
    """The same for two spellings of one file's name, where the file system ignores letter case."""
    status = path.lstat()
    return status.st_dev, status.st_ino
