"""Write one HTML page of tables and figures from the logged runs, with each as CSV, LaTeX or PDF too."""

import argparse
import tempfile
from pathlib import Path

from raterfuse.app.tracking.logged_runs import RunLog
from raterfuse.app.tracking.store import Tracking
from raterfuse.errors import require, unknown
from raterfuse.report import write_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("experiments", nargs="*", help="names of MLflow experiments (default: all)")
    parser.add_argument("--out", type=Path, default=Path("report"), help="(default: %(default)s)")
    parser.add_argument("--store", default=Tracking.uri, help="a file or tracking URI (default: %(default)s)")


def main(args: argparse.Namespace) -> int:
    tracking = Tracking(uri=args.store)
    tracking.require_runs()
    run_log = RunLog(tracking)
    known = {experiment.name: experiment for experiment in run_log.experiments()}
    for name in args.experiments:
        if name not in known:
            raise unknown("experiment", name, known)
    with tempfile.TemporaryDirectory() as scratch:
        runs = run_log.runs([known[name] for name in args.experiments or known], Path(scratch))
        require(runs, f"{args.store} holds no finished run. Start with `raterfuse run`.")
        print(f"Wrote {write_report(runs, args.out)} from {len(runs)} runs.")
    return 0
