"""The LSTM's epoch against plainer loops, and feature extraction."""

import json
import multiprocessing
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from timeit import timeit
from typing import Any

import numpy as np

from benchmarks.harness import CLIP_S, RATERFUSE, TRAINING_CLIPS, VERBIO_CLIPS, Row, command, python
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
from raterfuse.ratings import Signal
from raterfuse.simulation.raters import simulate

ROOT = Path(__file__).parents[1]
EPOCHS = 15


def rows() -> Iterator[Row]:
    for measure in (epochs, growth, extraction):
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
    import torch

    (folder / "data").mkdir()
    (folder / "data/paper_size.yaml").write_text(f"_target_: {__name__}.paper_size\n")
    (folder / "benchmarks").symlink_to(ROOT / "benchmarks")
    run = (*RATERFUSE, "run", "--config-dir", folder, "data=paper_size", "fusion=mean", "evaluation=lstm")
    run += ("evaluation.lstm.seeds=1", "trainer=cpu", f"trainer.max_epochs={EPOCHS}")
    run += ("+callbacks.watch._target_=benchmarks.lstm_stopwatch.Stopwatch",)
    packed, targets = apart(packed_epoch), {"float32": 7}
    if torch.cpu._is_avx512_bf16_supported():
        targets["bfloat16"] = 15
    for precision, times in targets.items():
        cost = command((*run, f"model.precision={precision}"), folder)
        ours, bare = json.loads((folder / "epochs.json").read_text())
        what = f"An epoch at the paper's size through `raterfuse run`, {precision}"
        detail = f"{ours:.3f} s and {bare:.3f} s of CPU time, with validation; {cost.peak_mb:.0f} MB"
        yield Row(f"{what}, against a bare torch loop", ours / bare, "x", detail, at_most=1.1)
        yield Row(
            "Packed sequences against that epoch", packed / ours, "x", f"{packed:.1f} s", at_least=times
        )


def packed_epoch() -> float:
    import torch

    from tests.support.plain_lstm import Plain

    torch.set_num_threads(1)
    trial = trial_of(paper_size())
    plain = Plain(LSTM().pose(trial, trial.folds[0]), Model(), 0, packed=True)
    return timeit(plain.epoch, timer=time.process_time, number=1)


def growth(folder: Path) -> Iterator[Row]:
    usual, large = (
        python(
            f"from {__name__} import *\n"
            f"trial = trial_of(paper_size(times={times}))\n"
            "LSTM(model=Model(max_epochs=2, device='cpu'), seeds=1).evaluate(trial)"
        )
        for times in (1, 10)
    )
    detail = " and ".join(f"{cost.seconds:.0f} s in {cost.peak_mb:.0f} MB" for cost in (usual, large))
    what = "Two epochs with imports on ten times the paper's clips, against its size"
    yield Row(what, large.seconds / usual.seconds, "x", detail, at_most=11)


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
