"""From what a user calls a run, an MLflow id or a folder, to its files."""

import argparse
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from raterfuse.app.tracking.store import Tracking
from raterfuse.errors import require


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    """The arguments ``run`` and ``--store``, for `run_folder`."""
    parser.add_argument("run", metavar="RUN", help="a run's folder, or its id in MLflow")
    parser.add_argument(
        "--store",
        default=Tracking.uri,
        help="the file or tracking URI that has the id (default: %(default)s)",
    )


@contextmanager
def run_folder(run: str, store: str = Tracking.uri) -> Iterator[Path]:
    """The folder of a run's files. Those on a server are fetched, and are gone after the block."""
    folder = Path(run).expanduser()
    if folder.is_dir():
        inside = sorted(folder.glob("*/run.json"))
        remedy = (
            f"Give one of the folders in it, such as {inside[0].parent}." if inside else "It has no run.json."
        )
        require((folder / "run.json").exists(), f"{folder} is not the folder of a run. {remedy}")
        yield folder
        return
    number = run.removeprefix("runs:/").partition("/")[0]
    require(re.fullmatch("[0-9a-f]{32}", number), f"{run!r} is neither a folder nor an MLflow run id.")
    from raterfuse.app.tracking.logged_runs import RunLog

    tracking = Tracking(uri=store)
    tracking.require_runs()
    log = RunLog(tracking)
    with tempfile.TemporaryDirectory() as scratch:
        with tracking.explained():
            folder = log.folder(log.client.get_run(number), Path(scratch))
        require(
            (folder / "run.json").exists(), f"The files of run {number} are gone, or it is not one of ours."
        )
        yield folder
