"""Replay the race of ``experiment=screen`` on the scores of a finished ``experiment=grid``.

    python -m benchmarks.screen_replay multirun/grid_tension

A replay takes the seeds in a new random order, the same for all cells, as another `seed` would.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from raterfuse.prediction.race import rounds

FINALISTS, REPLAYS = 4, 1000


def race(scores: np.ndarray, baseline: int) -> tuple[int, int]:
    """The cell that wins on `scores`, which are (cells, seeds), and the number of fits that it took."""
    alive, trained = np.arange(len(scores)), np.zeros(len(scores), int)
    for step in rounds(*scores.shape, FINALISTS):
        alive = alive[: step.cells]
        trained[alive] = step.seeds
        alive = alive[np.argsort(-scores[alive, : step.seeds].mean(axis=1), kind="stable")]
    trained[baseline] = scores.shape[1]  # the mean always trains every seed
    return int(alive[0]), int(trained.sum())


def replay(experiment: Path) -> str:
    tables = sorted(experiment.glob("[!.]*/tables/lstm/seeds.csv"))
    scores = np.array([pd.read_csv(table)["validation_ccc"] for table in tables])
    baseline = next(number for number, table in enumerate(tables) if table.parts[-4].startswith("mean-"))
    order = np.argsort(-scores.mean(axis=1))
    share, fits = success(scores, baseline)
    harder = [success(scores[order[gone:]], 0)[0] for gone in range(1, 11)]
    return (
        f"{experiment.name}, {len(scores)} cells x {scores.shape[1]} seeds: the full grid's choice wins "
        f"{share:.1%} of {REPLAYS} replays, with at most {fits} of {scores.size} fits. Without the best 1 to "
        f"10 cells, the best that is left wins {min(harder):.0%} to {max(harder):.0%}."
    )


def success(scores: np.ndarray, baseline: int) -> tuple[float, int]:
    """The share of replays that the best cell wins, and the most fits that one took."""
    rng = np.random.default_rng(0)
    winners, fits = np.array([race(rng.permutation(scores, axis=1), baseline) for _ in range(REPLAYS)]).T
    return float(np.mean(winners == scores.mean(axis=1).argmax())), int(fits.max())


if __name__ == "__main__":
    for folder in sys.argv[1:]:
        print(replay(Path(folder)))
