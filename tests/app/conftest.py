import sys

import pytest


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    from raterfuse.app.tracking.store import Tracking

    file = tmp_path_factory.mktemp("store") / "mlflow.db"
    Tracking(uri=str(file)).connect()
    return file


@pytest.fixture
def project(tmp_path, monkeypatch, empty_store):
    """The working folder of a user with their own data, method and an empty MLflow store."""
    from tests.support.sweeps import make_project

    monkeypatch.chdir(folder := make_project(tmp_path, empty_store))
    monkeypatch.setattr(sys, "path", list(sys.path))
    return folder
