"""The tuned LSTM's scores against the plain loop's, over 20 seeds: ``python -m benchmarks.lstm_scores``."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from scipy.stats import ttest_ind
from tqdm import trange

from benchmarks.bench_prediction import trial_of
from benchmarks.harness import real_data
from raterfuse.acoustics.features import Auto
from raterfuse.dataset import Dataset
from raterfuse.datasets import demo, files
from raterfuse.prediction.lstm import LSTM
from tests.support.plain_lstm import Plain


def compare(dataset: Dataset, cache: Path) -> str:
    trial, lstm = trial_of(replace(dataset, features=Auto().extract(dataset, cache))), LSTM()
    problem = lstm.pose(trial, trial.folds[0])
    tuned = lstm.evaluate(trial).tables["seeds"]["ccc"].to_numpy()
    plain = np.array([Plain(problem, lstm.model, seed).fit() for seed in trange(lstm.seeds, leave=False)])
    low, high = ttest_ind(tuned, plain, equal_var=False).confidence_interval()
    scores = " | ".join(f"{seeds.mean():.3f} ± {seeds.std(ddof=1):.3f}" for seeds in (tuned, plain))
    return f"| {dataset.name} | {scores} | {tuned.mean() - plain.mean():+.3f} ({low:+.3f} to {high:+.3f}) |"


if __name__ == "__main__":
    torch.set_num_threads(1)
    print("| Data | Tuned | Plain | Difference (95% interval) |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        print(compare(demo.load(cache=Path(folder)), Path(folder)), flush=True)
        if root := real_data():
            print(compare(files.load(root=root / "tension", rate_hz=1.0), Path(folder)))
