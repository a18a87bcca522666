"""Creating and opening the SQLite file that holds all that a study collected."""

import logging
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Literal

from raterfuse.errors import InputError, require
from raterfuse.storage.atomic import replacing
from raterfuse.studio.store.schema import FORMAT_VERSION, migrate, version_of

Role = Literal["practice", "calibration", "rating"]

_APPLICATION_ID = int.from_bytes(b"RFst")
_SLOW_TO_CHECK = 2**29  # bytes
_NEEDS_WRITING = ("SQLITE_CANTOPEN", "SQLITE_READONLY")


class StoreError(InputError):
    """SQLite could not read or write the store."""


def store_of(study: Path) -> Path:
    require(not study.is_dir(), f"{study} is a folder. Name the study's YAML file.")
    return study.with_suffix(".sqlite")


def create(path: Path) -> None:
    with replacing(path) as draft:
        draft.touch(mode=0o600)  # it holds everyone's link
        with closing(sqlite3.connect(draft)) as db:
            with db:
                db.execute("BEGIN")
                db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                migrate(db)
            db.execute("PRAGMA journal_mode = WAL")


def connect(path: Path) -> sqlite3.Connection:
    """Open an existing store. A commit returns only when the disk has it."""
    require(path.is_file(), f"{path} does not exist. Collect ratings with `raterfuse annotate` first.")
    with ExitStack() as on_failure:
        db = on_failure.enter_context(closing(sqlite3.connect(path, check_same_thread=False)))
        owner, version = db.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
        require(
            owner == _APPLICATION_ID, f"{path} is not a study's store. Move it away, or rename the study."
        )
        require(
            version <= FORMAT_VERSION,
            f"{path} has format {version}, and this raterfuse reads up to {FORMAT_VERSION}. "
            "Upgrade raterfuse.",
        )
        db.execute("PRAGMA synchronous = FULL")
        db.execute("PRAGMA fullfsync = ON")  # macOS otherwise leaves a commit in the drive's cache
        on_failure.pop_all()
    db.row_factory = sqlite3.Row
    return db


@contextmanager
def snapshot(path: Path) -> Iterator[sqlite3.Connection]:
    """The store in the current format as it is at one instant, while raters go on. It is never changed."""
    with explaining_failures(path), ExitStack() as stack:

        def scratch_file() -> Path:
            return Path(stack.enter_context(tempfile.TemporaryDirectory())) / path.name

        try:
            db = stack.enter_context(closing(connect(path)))
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith(_NEEDS_WRITING):
                raise
            # Even to read, SQLite makes an index beside the store, which a read-only disk does not allow.
            db = stack.enter_context(closing(connect(_copy_with_log(path, scratch_file()))))
        if version_of(db) < FORMAT_VERSION:
            copy = stack.enter_context(closing(sqlite3.connect(scratch_file(), check_same_thread=False)))
            db.backup(copy)
            db, copy.row_factory = copy, sqlite3.Row
            with db:
                db.execute("BEGIN")
                migrate(db)
        db.execute("BEGIN")
        yield db


def require_undamaged(db: sqlite3.Connection, path: Path) -> None:
    """Look at every page of the store, which takes a few seconds for each gigabyte."""
    if path.stat().st_size > _SLOW_TO_CHECK:
        logging.getLogger(__name__).warning("Checking %s for damage...", path)
    (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
    require(verdict == "ok", _damaged(path))


@contextmanager
def explaining_failures(path: Path) -> Iterator[None]:
    """Turn SQLite's errors into one line that names the store and the remedy."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "").startswith("SQLITE_CORRUPT"):
            raise StoreError(_damaged(path)) from None
        raise StoreError(f"{path} cannot be opened as a study's store: {error}.") from None


def _damaged(path: Path) -> str:
    return (
        f"{path} is damaged. Restore a backup. Without one, `raterfuse annotate {path} --export DIR` "
        "saves the ratings unless it meets the damage too."
    )


def _copy_with_log(path: Path, copy: Path) -> Path:
    if (log := Path(f"{path}-wal")).exists():
        shutil.copyfile(log, f"{copy}-wal")
    return shutil.copyfile(path, copy)
