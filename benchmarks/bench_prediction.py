"""The LSTM's epoch against plainer loops, the ridge probe, and feature extraction."""

import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from timeit import timeit
from typing import Any

import numpy as np

from benchmarks.harness import CLIP_S, RATERFUSE, TRAINING_CLIPS, VERBIO_CLIPS, Row, best_of, command, python
from raterfuse import fusion
from raterfuse.acoustics.extraction import AUDIO_HZ
from raterfuse.acoustics.features import EGeMAPS
from raterfuse.acoustics.smile import windows
from raterfuse.dataset import Dataset
from raterfuse.datasets import demo
from raterfuse.evaluation.splits import ListedOrHoldout
from raterfuse.evaluation.trial import Fold, Trial
from raterfuse.formats.audio import decode
from raterfuse.prediction.lstm import LSTM
from raterfuse.prediction.model import Model
from raterfuse.prediction.ridge import Ridge
from raterfuse.ratings import Signal
from raterfuse.simulation.raters import simulate

ROOT = Path(__file__).parents[1]
EPOCHS = 80


def rows() -> Iterator[Row]:
    for measure in (epochs, growth, extraction, gpu):
        with tempfile.TemporaryDirectory() as folder:
            yield from measure(Path(folder))


def paper_size(*, times: int = 1) -> Dataset:
    """203 training clips, 41 for validation and 95 for the test, with 88 features that follow the truth."""
    corpus, truth = simulate(times * VERBIO_CLIPS, CLIP_S)
    rng = np.random.default_rng(0)
    loadings = rng.normal(0, 0.15, (88, 1))
    parts = ["train"] * TRAINING_CLIPS + ["validation"] * 41 + ["test"] * 95
    return Dataset(
        name="paper_size",
        corpus=corpus,
        simulated=True,
        features={name: Signal(rng.normal(loadings * trace), rate_hz=1.0) for name, trace in truth.items()},
        split=dict(zip(corpus, parts * times, strict=True)),
    )


def trial_of(dataset: Dataset, cache: Path | None = None) -> Trial:
    """The mean of the raters, under the default split."""
    gold = fusion.fuse(dataset.corpus, "mean")
    folds = tuple(Fold(split=split, gold=gold) for split in ListedOrHoldout().split(dataset))
    return Trial(dataset=dataset, method=fusion.build("mean", {}), gold=gold, folds=folds, cache=cache)


def apart(work: Callable[..., Any], *arguments: object) -> Any:
    """In a new process, whose imports and memory allocator owe nothing to other measurements."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(work, arguments)


def epochs(folder: Path) -> Iterator[Row]:
    (folder / "data").mkdir()
    (folder / "data/paper_size.yaml").write_text(f"_target_: {__name__}.paper_size\n")
    (folder / "benchmarks").symlink_to(ROOT / "benchmarks")
    run = (*RATERFUSE, "run", "--config-dir", folder, "data=paper_size", "fusion=mean", "evaluation=lstm")
    run += ("evaluation.lstm.seeds=1", "model.device=cpu", "model.patience=1000")
    spent = []
    for count in (1, 2, 2 + EPOCHS):  # the first run makes the store; the other two differ by their epochs
        before = sum(os.times()[2:4])
        cost = command((*run, "launcher=serial", f"model.max_epochs={count}"), folder)
        spent.append(sum(os.times()[2:4]) - before)
    ours = (spent[2] - spent[1]) / EPOCHS
    detail = f"with validation; the rest of the run {spent[1] - 2 * ours:.1f} s; {cost.peak_mb:.0f} MB"
    yield Row("CPU time of an LSTM epoch at the paper's size, through `raterfuse run`", ours, "s", detail)
    for what, packed, target in (("packed sequences", True, 25), ("a plain padded float32 loop", False, 2)):
        theirs = apart(plain_epoch, packed)
        yield Row(f"That epoch against {what}", theirs / ours, "x", f"{theirs:.2f} s", at_least=target)
    yield Row("That epoch in Python", apart(tuned_epoch, "auto"), "s")
    yield Row("That epoch in Python, with `precision=float32`", apart(tuned_epoch, "float32"), "s")


def plain_epoch(packed: bool) -> float:
    import torch

    from tests.support.plain_lstm import Plain

    torch.set_num_threads(1)
    trial, count = trial_of(paper_size()), 2 if packed else 8
    plain = Plain(LSTM().pose(trial, trial.folds[0]), Model(), 0, packed=packed)
    plain.epoch()
    return timeit(plain.epoch, timer=time.process_time, number=count) / count


def tuned_epoch(precision: str) -> float:
    trial, spent = trial_of(paper_size()), []
    for count in (5, 1, 16):
        lstm = LSTM(model=Model(max_epochs=count, precision=precision, device="cpu"), seeds=1)
        spent.append(timeit(partial(lstm.evaluate, trial), timer=time.process_time, number=1))
    return (spent[2] - spent[1]) / 15


def gpu(folder: Path) -> Iterator[Row]:
    import torch

    if not torch.cuda.is_available():
        return
    trial, model = trial_of(paper_size()), Model(max_epochs=30, patience=30)
    alone, together = LSTM(model=model), LSTM(model=model)
    same = alone.evaluate(trial).curves == together.evaluate(trial).curves
    slow, fast = (best_of(partial(lstm.evaluate, trial), 1) for lstm in (alone, together))
    detail = f"{fast:.1f} s and {slow:.1f} s for 20 seeds of 30 epochs; {torch.cuda.get_device_name()}"
    yield Row("Seeds side by side on a GPU, against one at a time", slow / fast, "x", detail)
    yield Row("Whether the two give the same curves", same, "", at_least=1)


def growth(folder: Path) -> Iterator[Row]:
    for times, size in ((1, "VerBIO's size"), (10, "ten times VerBIO's size")):
        first, later = apart(probe, times, folder)
        detail = f"the first, which factorizes, {first:.1f} s"
        yield Row(f"The probe on a further target in Python, {size}", later, "s", detail, at_most=times / 2)
        cost = python(
            f"from {__name__} import *\n"
            f"trial = trial_of(paper_size(times={times}))\n"
            "LSTM(model=Model(max_epochs=3, device='cpu'), seeds=1).evaluate(trial)"
        )
        yield Row(
            f"Three LSTM epochs in Python with imports, {size}", cost.seconds, "s", f"{cost.peak_mb:.0f} MB"
        )


def probe(times: int, cache: Path) -> tuple[float, float]:
    trial = trial_of(paper_size(times=times), cache)
    return best_of(lambda: Ridge().evaluate(trial), 1), best_of(lambda: Ridge().evaluate(trial), 2)


def extraction(folder: Path) -> Iterator[Row]:
    import opensmile

    data, settings = demo.load(cache=folder, participants=3), EGeMAPS()
    start = time.perf_counter()
    smile = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)
    expected = {}
    for name, path in data.audio.items():
        pieces = windows(decode(path, AUDIO_HZ), settings.window_s, settings.hop_s)
        expected[name] = [smile.process_signal(piece, AUDIO_HZ).values[0] for piece in pieces]
    theirs, start = time.perf_counter() - start, time.perf_counter()
    # On a clock of one sample for each hop, nothing is averaged and the values can be compared.
    clocks = {
        name: replace(clip, values=clip.values.repeat(2, 1), rate_hz=2.0)
        for name, clip in data.corpus.items()
    }
    found = settings.extract(replace(data, corpus=clocks), folder)
    ours = time.perf_counter() - start
    audio_s = sum(clip.duration_s for clip in data.corpus.values())
    detail = f"{ours:.1f} s and {theirs:.1f} s for {audio_s:.0f} s of speech"
    yield Row("eGeMAPS against a loop over `process_signal`", theirs / ours, "x", detail, at_least=2)
    different = sum(np.count_nonzero(values != found[name].values.T) for name, values in expected.items())
    yield Row("Values that differ from that loop's", different, "", at_most=0)
    yield Row("The same features from the cache", best_of(lambda: settings.extract(data, folder)), "s")

    few, many = (
        python(
            f"from {__name__} import *\n"
            f"cache = Path({str(folder / str(people))!r})\n"
            f"EGeMAPS().extract(demo.load(cache=cache, participants={people}), cache)"
        )
        for people in (2, 20)
    )
    detail = f"{few.peak_mb:.0f} MB for 4 clips and {many.peak_mb:.0f} MB for 40"
    yield Row(
        "Peak memory of eGeMAPS on ten times the audio", many.peak_mb / few.peak_mb, "x", detail, at_most=1.15
    )
