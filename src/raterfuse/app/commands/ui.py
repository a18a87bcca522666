"""Open the MLflow dashboard on the runs of this folder. It is for this machine only. Ctrl-C stops it."""

import argparse
import os
import socket
import sys

from raterfuse.app.tracking.logged_runs import VIEW, VIEW_TAG, RunLog
from raterfuse.app.tracking.store import Tracking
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
    print(f"The dashboard starts at http://{_HOST}:{args.port} in a few seconds. These open ranked:")
    for experiment in RunLog(tracking).experiments():
        page = f"http://{_HOST}:{args.port}/#/experiments/{experiment.experiment_id}/runs"
        if VIEW_TAG in experiment.tags:
            print(f"  {experiment.name}: {page}?viewStateShareKey={VIEW}&workflowType=machine_learning")
    sys.stdout.flush()
    options = {
        "--backend-store-uri": tracking.address,
        "--host": _HOST,
        "--port": str(args.port),
        "--workers": "1",  # with the job runner off: a sixth of the default's memory
        "--uvicorn-opts": "--log-level warning",
    }
    if tracking.artifacts:
        options["--artifacts-destination"] = tracking.artifacts.as_uri()
    command = [sys.executable, "-m", "mlflow", "server", *(word for pair in options.items() for word in pair)]
    os.execve(sys.executable, command, {"PYTHONWARNINGS": "ignore", **os.environ, **_LEAN})
