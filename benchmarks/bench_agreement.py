"""The agreement statistics against their peers, `raterfuse check`, and how far its claims can be trusted."""

import tempfile
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

import raterfuse as rf
from benchmarks.harness import CLIP_S, RATERFUSE, VERBIO_CLIPS, Row, best_of, command, real_data
from raterfuse.agreement.krippendorff import LEVELS
from raterfuse.ratings import Array
from raterfuse.simulation import SimulatedRater, simulate, wander

Work = Callable[[], object]
PANELS = 400


def panels() -> dict[str, Array]:
    crowd = {f"sim{i}": SimulatedRater(noise=0.6) for i in range(80)}
    sliders = {f"sim{i}": SimulatedRater(likert=False) for i in range(6)}
    return {
        "4 x 238 Likert": simulate(1, CLIP_S)[0]["clip01"].values,
        "4 x 80,682 Likert": simulate(1, VERBIO_CLIPS * CLIP_S)[0]["clip01"].values,
        "80 x 2,000 Likert": simulate(1, 2000, raters=crowd)[0]["clip01"].values,
        "6 x 1,000 in 80 steps": (20 * simulate(1, 1000, raters=sliders)[0]["clip01"].values).round(),
    }


def contests(values: Array) -> Iterator[tuple[str, Work, Work]]:
    import audmetric
    import krippendorff
    import pingouin
    from scipy.stats import spearmanr

    wide = pd.DataFrame(values.T)
    long = wide.melt(ignore_index=False).reset_index()
    for level in LEVELS:
        peer = partial(krippendorff.alpha, values, level_of_measurement=level)
        yield f"Alpha, {level}, against krippendorff", partial(rf.krippendorff_alpha, values, level), peer
    peer = partial(pingouin.intraclass_corr, long, "index", "variable", "value")
    yield "Six ICCs against pingouin", partial(rf.icc, values), peer
    yield (
        "Cronbach against pingouin",
        partial(rf.cronbach_alpha, values),
        partial(pingouin.cronbach_alpha, wide),
    )
    yield "Spearman against SciPy", partial(rf.mean_spearman, values), partial(spearmanr, values, axis=1)
    yield (
        "CCC against audmetric",
        partial(rf.mean_ccc, values),
        lambda: [audmetric.concordance_cc(x, y) for x, y in combinations(values, 2)],
    )


def against_peers() -> Iterator[Row]:
    ratios: dict[str, dict[str, float]] = {}
    for size, values in panels().items():
        for what, ours, peer in contests(values):
            with warnings.catch_warnings(action="ignore"):
                once = best_of(peer, 1)
                repeats = int(np.clip(0.2 / once, 0, 50))
                theirs = best_of(peer, repeats) if repeats else once
            ratios.setdefault(what, {})[size] = theirs / best_of(ours, max(repeats, 10))
    for what, by_size in ratios.items():
        detail = "; ".join(f"{size}: {ratio:.1f}" for size, ratio in by_size.items())
        yield Row(f"{what}, least speed-up", min(by_size.values()), "x", detail, at_least=2)


def million_values() -> Iterator[Row]:
    values = np.random.default_rng(0).uniform(1, 5, (4, 250_000))
    for level in LEVELS:
        tracemalloc.start()
        seconds = best_of(partial(rf.krippendorff_alpha, values, level), 1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        what = f"Alpha, {level}, on a million distinct values: memory over the input's"
        yield Row(what, peak / values.nbytes, "x", f"{seconds:.3f} s", at_most=10)


def honesty() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    claims = []
    for seed in range(PANELS):
        unrelated = [SimulatedRater().rate(3 + wander(CLIP_S, 8.0, rng), 1.0, rng) for _ in range(4)]
        found = rf.measure_agreement(rf.Ratings(unrelated, rate_hz=1.0), draws=99, seed=seed)
        claims.append(found.overall["spearman"].beyond_chance)
    what = f"Panels of independent simulated raters said to agree, of {PANELS}"
    yield Row(what, 100 * float(np.mean(claims)), "%", at_least=2.5, at_most=7.5)


def whole_command() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder, inputs = Path(name), {}
        for label, clips in (
            ("one clip", 1),
            ("VerBIO's size", VERBIO_CLIPS),
            ("ten times that", 10 * VERBIO_CLIPS),
        ):
            inputs[label] = folder / f"{clips}.csv"
            tables = {
                name: pd.DataFrame(clip.values.T, pd.Index(clip.times, name="time"), clip.raters).stack()
                for name, clip in simulate(clips, CLIP_S)[0].items()
            }
            pd.concat(tables, names=["clip", "time", "rater"]).rename("value").to_csv(inputs[label])
        if data := real_data():
            inputs |= {
                path: data / path for path in ("pitch/ratings.csv", "films/valence.csv", "tension/ratings")
            }
        for label, path in inputs.items():
            cost = command([*RATERFUSE, "check", path, "--out", folder / "out"], cwd=folder)
            yield Row(f"raterfuse check, {label}", cost.seconds, "s", f"{cost.peak_mb:.0f} MB")


def rows() -> Iterator[Row]:
    # The commands come first: a child's peak memory starts from its parent's, which the peers inflate.
    yield from whole_command()
    yield from against_peers()
    yield from million_values()
    yield from honesty()
