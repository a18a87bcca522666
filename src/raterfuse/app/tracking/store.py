"""The MLflow store: a server's, or SQLite in a file that is safe to create, kill and move."""

from __future__ import annotations

import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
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
    uri: str = "mlflow.db"  # a file, or any MLflow tracking URI
    experiment: str | None = None  # by default, named after the preset and the data

    @property
    def file(self) -> Path | None:
        if self.uri.startswith(_SQLITE):
            return Path(unquote(self.uri.removeprefix(_SQLITE))).absolute()
        return (
            None if "://" in self.uri or self.uri == "databricks" else Path(self.uri).expanduser().absolute()
        )

    @property
    def address(self) -> str:
        return _address(self.file) if self.file else self.uri

    @property
    def artifacts(self) -> Path | None:
        return self.file.with_name("mlartifacts") if self.file else None

    def require_runs(self) -> None:
        remedy = "Start with `raterfuse run`, or go to the folder where it ran."
        require(self.file is None or self.file.is_file(), f"There is no store at {self.file}. {remedy}")

    def connect(self) -> MlflowClient:
        os.environ.update(_UNLESS_SET | dict(os.environ) | OFFLINE)
        from mlflow import MlflowClient

        logging.getLogger("alembic").setLevel(logging.WARNING)
        with self.explained():
            if self.file:
                self.prepare()
            return MlflowClient(self.address)

    def prepare(self) -> None:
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


def _address(file: Path) -> str:
    return _SQLITE + quote(file.as_posix())


def _create(file: Path, artifacts: Path) -> None:
    """MLflow's migrations, if they are killed, leave a database that never opens. So they work on a draft."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    with replacing(file) as draft:
        SqlAlchemyStore(_address(draft), artifacts.as_uri()).engine.dispose()


def _follow_move(file: Path, artifacts: Path) -> None:
    """MLflow stores absolute paths, which break when the folder is moved, renamed or sent to a colleague."""
    with closing(sqlite3.connect(file, timeout=60)) as database, database:
        for number, old in database.execute(
            "SELECT experiment_id, artifact_location FROM experiments"
        ).fetchall():
            home = artifacts / old.rpartition("/")[2]
            if old.startswith("file:") and old != home.as_uri() and home.is_dir():
                database.execute(
                    "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?",
                    (home.as_uri(), number),
                )
                database.execute(
                    "UPDATE runs SET artifact_uri = replace(artifact_uri, ?, ?) WHERE experiment_id = ?",
                    (old, home.as_uri(), number),
                )
