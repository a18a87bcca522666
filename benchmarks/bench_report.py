"""Reading VerBIO, the analyses of its ratings, and the report."""

import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import raterfuse as rf
from benchmarks.harness import CLIP_S, RATERFUSE, VERBIO_CLIPS, Row, best_of, command
from raterfuse.datasets import verbio, verbio_simulated
from raterfuse.evaluation.corpus import Profile
from raterfuse.evaluation.trial import Trial
from raterfuse.fusion.mean import Mean
from raterfuse.physiology.association import Association


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        yield from _analyses(_full_size(folder), folder / "cache")
        yield from _report(folder)


def _full_size(folder: Path) -> Path:
    """Five simulated participants' files, linked under as many names as VerBIO has clips."""
    seed, root = folder / "seed", folder / "VerBIO"
    verbio_simulated.generate(seed, verbio_simulated.Size(participants=5, sessions=1, duration_s=CLIP_S))
    people = sorted(path.name for path in (seed / "PRE/E4").iterdir())
    for number in range(VERBIO_CLIPS):
        person = people[number % len(people)]
        for path in (path for path in seed.rglob("*.*") if person in str(path.relative_to(seed))):
            link = root / str(path.relative_to(seed)).replace(person, f"P{number:03}")
            link.parent.mkdir(parents=True, exist_ok=True)
            os.link(path, link)
    return root


def _analyses(root: Path, cache: Path) -> Iterator[Row]:
    dataset = verbio.load(root=root)
    ours = best_of(lambda: verbio.load(root=root), 2)
    pandas = best_of(lambda: [pd.read_excel(path) for path in root.rglob("*.xlsx")], 1)
    detail = f"{ours:.2f} s with the checks of the audio, against {pandas:.2f} s"
    yield Row("Reading VerBIO's workbooks, against pandas.read_excel", pandas / ours, "x", detail, at_least=2)

    for copies in (1, 10):
        names = {f"{clip}-{copy}": clip for clip in dataset.corpus for copy in range(copies)}
        large = replace(
            dataset,
            corpus={name: dataset.corpus[clip] for name, clip in names.items()},
            eda={name: dataset.eda[clip] for name, clip in names.items()},
            self_reports=dict(zip(names, np.random.default_rng(0).normal(size=len(names)), strict=True)),
        )
        trial = Trial(dataset=large, method=Mean(), gold=rf.fuse(large.corpus, "mean"), folds=(), cache=cache)
        for name, evaluation in (("corpus", Profile()), ("association", Association())):
            seconds = best_of(lambda: evaluation.evaluate(trial), 2)  # noqa: B023 (called at once)
            cached = "the skin conductance level is cached" if name == "association" else ""
            yield Row(f"evaluation={name}, {len(names)} clips", seconds, "s", cached)


def _report(folder: Path) -> Iterator[Row]:
    tiny = ["model.layers=1", "model.hidden=4", "model.max_epochs=1", "features.hop_s=2"]
    data = ["data=verbio_simulated", "data.participants=10", "data.sessions=1", "data.duration_s=40"]
    grid = ["fusion.distribution=gaussian", "evaluation.lstm.seeds=3", "evaluation.crowd.seeds=3"]
    command([*RATERFUSE, "run", "-m", "experiment=paper", *data, *tiny, *grid], folder)
    cost = command([*RATERFUSE, "report"], folder)
    runs = len(list(folder.glob("multirun/*/*/metrics.json")))
    yield Row(f"raterfuse report, every part from {runs} runs", cost.seconds, "s", f"{cost.peak_mb:.0f} MB")
