"""Open the MLflow dashboard on the runs of this folder. It is for this machine only. Ctrl-C stops it."""

import argparse
import os
import socket
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from raterfuse.app.tracking.experiments import ranked_page
from raterfuse.app.tracking.logged_runs import RunLog
from raterfuse.app.tracking.store import Tracking, file_uri
from raterfuse.errors import InputError, require

_HOST = "127.0.0.1"
_LEAN = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_ENABLE_AI_GATEWAY": "false"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--store", default=Tracking.uri, help="the store's file (default: %(default)s)")
    parser.add_argument("--port", type=int, default=5000, help="(default: %(default)s)")


def main(args: argparse.Namespace) -> int:
    tracking = Tracking(uri=args.store)
    require(not args.store.startswith("http"), f"{args.store} is a dashboard itself; open it in a browser.")
    tracking.require_runs()
    try:
        socket.create_server((_HOST, args.port)).close()
    except (OSError, OverflowError) as error:
        raise InputError(f"Port {args.port} cannot be used ({error}). Choose another with --port.") from None
    os.environ.update(_LEAN)
    print("Starting the dashboard, which takes a few seconds.", flush=True)
    pages = {experiment.name: ranked_page(experiment) for experiment in RunLog(tracking).experiments()}
    options = {
        "--backend-store-uri": tracking.address,
        "--registry-store-uri": tracking.address,
        "--host": _HOST,
        "--port": str(args.port),
        "--workers": "1",  # with the job runner off: a sixth of the default's memory
        "--uvicorn-opts": "--log-level warning",
    }
    if tracking.artifacts:
        options["--artifacts-destination"] = file_uri(tracking.artifacts)
    log = Path(f"{tracking.file or Tracking.uri}.log")
    threading.Thread(target=_announce, args=(args.port, pages, log), daemon=True).start()
    from mlflow.cli import server

    try:
        with _errors_into(log):
            server.main([word for pair in options.items() for word in pair], "mlflow server")
    except SystemExit as stop:
        require(not stop.code, f"The dashboard has stopped. MLflow's reasons are in {log}.")
    return 0


def _announce(port: int, pages: Mapping[str, str | None], log: Path) -> None:
    """Print the addresses once they answer. The bare one would lead to MLflow's pages for language models."""
    while True:
        try:
            socket.create_connection((_HOST, port)).close()
            break
        except OSError:
            time.sleep(0.2)
    links = {name: page for name, page in pages.items() if page}
    links["All experiments"] = "/#/experiments?workflowType=machine_learning"
    lines = [f"  {name}: http://{_HOST}:{port}{page}" for name, page in links.items()]
    print(
        "These open with the best run first:",
        *lines,
        f"MLflow's own messages go to {log}.",
        sep="\n",
        flush=True,
    )


@contextmanager
def _errors_into(log: Path) -> Iterator[None]:
    """MLflow's server reports an error for each artifact that is opened, though nothing is wrong."""
    terminal = os.dup(2)
    with log.open("wb") as file:
        os.dup2(file.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(terminal, 2)
        os.close(terminal)
