"""Whole sweeps through `raterfuse run`, MLflow included: their cost, and what a kill does to them."""

import os
import random
import signal
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import CLIP_S, RATERFUSE, VERBIO_CLIPS, Cost, Row, command, released
from raterfuse.app.tracking.logged_runs import RunLog
from raterfuse.app.tracking.store import Tracking
from raterfuse.simulation.raters import simulate

FILES = ("run", "data=files", "data.root=../corpus")
RUN = (*RATERFUSE, *FILES)
SMALL_SWEEP = (*FILES, "-m", "fusion=em", "fusion.w_d=2,4,6", "evaluation=ridge")
GRID = (*FILES, "-m", "experiment=grid", "evaluation=ridge")
KILLS = 20


def rows() -> Iterator[Row]:
    for measure in (small_sweep, grid, growth, kills):
        with tempfile.TemporaryDirectory() as folder:
            yield from measure(Path(folder))


def small_sweep(folder: Path) -> Iterator[Row]:
    write_corpus(folder, 12, 60)
    with released() as old:
        costs = [
            [
                command((*program, *SMALL_SWEEP), Path(tempfile.mkdtemp(dir=folder)))
                for program in (RATERFUSE, old)
            ]
            for _ in range(3)
        ]
    yield against_release("A sweep of four runs on 12 clips, new store", costs)


def grid(folder: Path) -> Iterator[Row]:
    work = write_corpus(folder, VERBIO_CLIPS, CLIP_S)
    with released() as old:
        places = {RATERFUSE: work, old: Path(tempfile.mkdtemp(dir=folder))}
        first, *again = (
            [command((*program, *GRID), place) for program, place in places.items()] for _ in range(4)
        )
    yield against_release("The grid of 65 runs at VerBIO's size, `evaluation=ridge`", [first])
    yield against_release("The finished grid again", again)
    report = command((*RATERFUSE, "report"), work)
    yield Row("`raterfuse report` on that grid", report.seconds, "s", f"{report.peak_mb:.0f} MB")


def against_release(what: str, costs: list[list[Cost]]) -> Row:
    """`costs` holds a pair for each repeat: this version's, then that of version 0.1.0."""
    new, old = (min(column, key=lambda cost: cost.seconds) for column in zip(*costs, strict=True))
    detail = " against ".join(f"{cost.seconds:.1f} s and {cost.peak_mb:.0f} MB" for cost in (new, old))
    return Row(f"{what}, against 0.1.0", new.seconds / old.seconds, "x", detail, at_most=1.15)


def growth(folder: Path) -> Iterator[Row]:
    costs = {}
    for clips in (4, VERBIO_CLIPS, 10 * VERBIO_CLIPS):
        work = write_corpus(folder / str(clips), clips, CLIP_S)
        costs[clips] = cost = command((*RUN, "fusion=em", "evaluation=ridge"), work)
        yield Row(
            f"One `em` run with the ridge model, {clips} clips, new store",
            cost.seconds,
            "s",
            f"{cost.peak_mb:.0f} MB",
        )
    ratio = costs[10 * VERBIO_CLIPS].seconds / costs[VERBIO_CLIPS].seconds
    yield Row("Ten times the clips, against VerBIO's size", ratio, "x", at_most=11)


def kills(folder: Path) -> Iterator[Row]:
    calm = write_corpus(folder, 12, 60)
    small = ("evaluation=[lstm,ridge]", "evaluation.lstm.seeds=2", "model.max_epochs=10")
    sweep = (*RUN, "-m", "fusion=em", "fusion.w_d=2,4,6", *small)
    seconds, expected = command(sweep, calm).seconds, logged(calm)
    rng, wrong, stages = random.Random(0), 0, Counter[str]()
    for trial in range(KILLS):
        # One moment in each twentieth of the sweep, so that no stage is missed.
        moment_s = seconds * (trial + rng.random()) / KILLS
        while not killed(sweep, work := Path(tempfile.mkdtemp(dir=folder)), moment_s, bool(trial % 2)):
            moment_s *= 0.9
            assert moment_s > 0.01, "The sweep ends at once."
        stages[stage(work)] += 1
        command(sweep, work)
        wrong += logged(work) != expected
    detail = ", ".join(f"{count} {name}" for name, count in stages.items())
    yield Row(
        f"Of {KILLS} sweeps killed and run again, those with other runs or numbers",
        wrong,
        "",
        detail,
        at_most=0,
    )


def killed(sweep: tuple[str, ...], work: Path, moment_s: float, with_workers: bool) -> bool:
    """False if the sweep ended first."""
    process = subprocess.Popen(
        sweep, cwd=work, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True
    )
    try:
        process.wait(moment_s)
    except subprocess.TimeoutExpired:
        (os.killpg if with_workers else os.kill)(process.pid, signal.SIGKILL)
    return process.wait() == -signal.SIGKILL


def stage(work: Path) -> str:
    if (work / "mlflow.db").exists():
        return "among the jobs"
    return "while the store was made" if (work / "mlflow.db.lock").exists() else "before the store"


def logged(work: Path) -> list[tuple[str, str, dict[str, float]]]:
    run_log = RunLog(Tracking(uri=str(work / "mlflow.db")))
    runs = run_log.client.search_runs([experiment.experiment_id for experiment in run_log.experiments()])
    return sorted(
        ((run.info.run_name, run.info.status, run.data.metrics) for run in runs), key=lambda run: run[:2]
    )


def write_corpus(folder: Path, clips: int, duration_s: float) -> Path:
    """Simulated ratings, and 88 features that follow their truth. Returns an empty folder beside them."""
    corpus, truth = simulate(clips, duration_s)
    rng = np.random.default_rng(0)
    loadings = rng.normal(0, 0.3, 88)
    for name in ("corpus/ratings", "corpus/features", "work"):
        (folder / name).mkdir(parents=True)
    for name, clip in corpus.items():
        time = pd.Index(clip.times, name="time")
        pd.DataFrame(clip.values.T, time, clip.raters).to_csv(folder / "corpus/ratings" / f"{name}.csv")
        features = np.outer(truth[name], loadings) + rng.standard_normal((clip.samples, len(loadings)))
        table = pd.DataFrame(features, time).add_prefix("feature").reset_index()
        table.to_parquet(folder / "corpus/features" / f"{name}.parquet")
    return folder / "work"
