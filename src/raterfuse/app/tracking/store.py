"""The MLflow store: a server's, or SQLite in a file that is safe to create, kill and move."""

from __future__ import annotations

import gc
import logging
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path, PurePath
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from filelock import FileLock

from raterfuse.errors import InputError, require
from raterfuse.settings import Settings
from raterfuse.storage.atomic import replacing

if TYPE_CHECKING:
    from mlflow import MlflowClient

# MLflow reads these as it is imported. Without the first two it reports its use to its makers.
OFFLINE = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}
_UNLESS_SET = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # the default waits four minutes for a server that is down
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
}
_SQLITE = "sqlite:///"


@dataclass(frozen=True, kw_only=True)
class Tracking(Settings):
    """Where runs are logged, and under which names. None of this changes a result."""

    uri: str = "mlflow.db"  # a file, or any MLflow tracking URI
    experiment: str | None = None  # by default, named after the preset and the data
    run_name: str | None = None  # in a sweep, it goes before each run's own name
    tags: dict[str, str] = field(default_factory=dict)

    def validate(self) -> None:
        for key in self.tags:
            sound = re.fullmatch(r"[\w-]+([ ./][\w-]+)*", key, re.ASCII) and len(key) <= 250
            require(sound, f"MLflow takes no tag called {key!r}. Use letters, digits, _ and -.")
            require(
                key != "name" and not key.startswith("raterfuse."), f"raterfuse needs the tag {key!r} itself."
            )

    def absolute(self) -> Tracking:
        """The same store, from any working folder."""
        return replace(self, uri=str(self.file)) if self.file else self

    @property
    def file(self) -> Path | None:
        if self.uri.startswith(_SQLITE):
            return Path(unquote(self.uri.removeprefix(_SQLITE))).absolute()
        return (
            None if "://" in self.uri or self.uri == "databricks" else Path(self.uri).expanduser().absolute()
        )

    @property
    def address(self) -> str:
        return sqlite_address(self.file) if self.file else self.uri

    @property
    def artifacts(self) -> Path | None:
        return self.file.with_name("mlartifacts") if self.file else None

    def require_runs(self) -> None:
        remedy = "Start with `raterfuse run`, or go to the folder where it ran."
        require(self.file is None or self.file.is_file(), f"There is no store at {self.file}. {remedy}")

    def connect(self) -> MlflowClient:
        os.environ.update(_UNLESS_SET | dict(os.environ) | OFFLINE)
        _import_mlflow()
        from mlflow import MlflowClient

        logging.getLogger("alembic").setLevel(logging.WARNING)
        with self.explained():
            if self.file:
                self._prepare()
            return MlflowClient(self.address)

    def _prepare(self) -> None:
        assert self.file and self.artifacts
        with FileLock(self.file.with_name(f"{self.file.name}.lock")):
            if not self.file.exists():
                _create(self.file, self.artifacts)
            _follow_move(self.file, self.artifacts)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """The store's errors as one line."""
        from mlflow.exceptions import MlflowException
        from sqlalchemy.exc import SQLAlchemyError

        try:
            yield
        except (MlflowException, SQLAlchemyError, sqlite3.Error) as error:
            place = self.file or self.uri.rpartition("@")[2]  # without a password
            raise InputError(f"The MLflow store at {place} failed: {str(error)[:400]}") from None


def sqlite_address(file: PurePath) -> str:
    """The URI of a database file. A drive letter keeps its colon."""
    return _SQLITE + quote(file.as_posix(), safe="/:")


def file_uri(folder: PurePath) -> str:
    """The URI of a folder. MLflow refuses ``file://host/``, so a network share's host goes into the path."""
    return "file://" + quote(
        folder.as_posix() if folder.as_posix()[0] == "/" else f"/{folder.as_posix()}", "/:"
    )


def local_folder(uri: str) -> Path | None:
    """The folder that a ``file:`` URI names, as MLflow itself finds it."""
    from mlflow.utils.file_utils import local_file_uri_to_path

    return Path(local_file_uri_to_path(uri)) if uri.startswith("file:") else None


@cache
def _import_mlflow() -> None:
    """The garbage collector would take a quarter of this import's time, and find nothing."""
    gc.disable()
    try:
        import mlflow.store.tracking.sqlalchemy_store  # noqa: F401
    finally:
        gc.freeze()
        gc.enable()


def _create(file: Path, artifacts: Path) -> None:
    """MLflow's migrations, if they are killed, leave a database that never opens. So they work on a draft."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    with replacing(file) as draft:
        SqlAlchemyStore(sqlite_address(draft), file_uri(artifacts)).engine.dispose()


def _follow_move(file: Path, artifacts: Path) -> None:
    """MLflow stores absolute paths, which break when the folder is moved, renamed or sent to a colleague."""
    with closing(sqlite3.connect(file, timeout=60)) as database, database:
        for number, old in database.execute(
            "SELECT experiment_id, artifact_location FROM experiments"
        ).fetchall():
            home = artifacts / old.rpartition("/")[2]
            if old.startswith("file:") and old != file_uri(home) and home.is_dir():
                database.execute(
                    "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?",
                    (file_uri(home), number),
                )
                database.execute(
                    "UPDATE runs SET artifact_uri = replace(artifact_uri, ?, ?) WHERE experiment_id = ?",
                    (old, file_uri(home), number),
                )
