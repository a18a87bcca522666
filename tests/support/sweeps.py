"""A user's folder for `raterfuse run`, and ways to look at what a sweep left in it."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from raterfuse.app.cli import main
from raterfuse.app.tracking.logged_runs import RunLog
from raterfuse.app.tracking.store import Tracking
from raterfuse.simulation.raters import simulate

RATERFUSE = [sys.executable, "-m", "raterfuse"]
MINE = ["run", "--config-dir", "own", "data=mine"]


def make_project(parent, empty_store):
    """The folder has a name that URIs and Hydra both dislike."""
    folder = parent / "étude (1), 50% #2"
    files = {
        "data/mine.yaml": "_target_: plugin.load\nroot: clips",
        "fusion/median.yaml": "_target_: plugin.Median",
        "plugin.py": Path(__file__).with_name("sweeps_plugin.py").read_text(),
    }
    write_files(folder / "own", files)
    (folder / "clips").mkdir()
    corpus, truth = simulate(8, 40)
    for name, clip in corpus.items():
        np.savetxt(folder / "clips" / f"{name}.txt", np.vstack([truth[name], clip.values]))
    shutil.copy(empty_store, folder)
    return folder


def write_files(folder, texts):
    for name, text in texts.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text, encoding="utf-8")


def run(*arguments):
    return main([*MINE, *arguments])


def logged(uri="mlflow.db"):
    log = RunLog(Tracking(uri=uri))
    return log.client.search_runs([experiment.experiment_id for experiment in log.experiments()])


def scores(runs):
    return {run.data.tags["name"]: run.data.metrics for run in runs}


def jobs(pattern="*"):
    return sorted(file.parent for file in Path("multirun").glob(f"*/{pattern}/metrics.json"))


@contextmanager
def dashboard():
    """`raterfuse ui`, a real MLflow server on loopback: its address, its links, and its terminal's file."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command, terminal = [*RATERFUSE, "ui", "--port", str(port)], Path("terminal.txt").absolute()
    with (
        terminal.open("w") as errors,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=errors, text=True, start_new_session=True
        ) as ui,
    ):
        try:
            lines = iter(ui.stdout.readline, "")
            links = []
            while "own messages" not in (line := next(lines)):
                links += [word for word in line.split() if word.startswith("http")]
            yield f"http://127.0.0.1:{port}", links, terminal
        finally:
            os.killpg(ui.pid, 9)
