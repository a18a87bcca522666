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
from benchmarks.harness import CLIP_S, RATERFUSE, VERBIO_CLIPS, Row, best_of, command, python, real_data
from raterfuse.agreement.krippendorff import LEVELS, Interval
from raterfuse.agreement.summary import estimate
from raterfuse.ratings import Array
from raterfuse.simulation.raters import SimulatedRater, simulate, wander

Work = Callable[[], object]
PANELS = 1000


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


def likert_panel(width_s: float, shared: float, rng: np.random.Generator, samples: int = CLIP_S) -> Array:
    """Four simulated raters, who see one trace with the weight `shared` and each their own beside it."""
    own = np.array([wander(samples, width_s, rng) for _ in range(4)])
    return np.rint(3 + shared * wander(samples, width_s, rng) + 0.7 * own).clip(1, 5)


def false_claims() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    kinds: dict[str, tuple[Callable[[], list[Array]], int]] = {
        "one Likert clip": (lambda: [likert_panel(8, 0, rng)], PANELS),
        "ten Likert clips": (lambda: [likert_panel(8, 0, rng) for _ in range(10)], PANELS // 2),
        "one clip of random walks": (lambda: [rng.normal(size=(4, CLIP_S)).cumsum(axis=1)], PANELS),
    }
    for kind, (clips, count) in kinds.items():
        corpora = ({str(i): rf.Ratings(v, rate_hz=1.0) for i, v in enumerate(clips())} for _ in range(count))
        found = [rf.measure_agreement(corpus, seed=seed).overall for seed, corpus in enumerate(corpora)]
        share = 100 * float(np.mean([each["spearman"].beyond_chance for each in found]))
        limits = {} if "walks" in kind else {"at_least": 2.5, "at_most": 7.5}
        yield Row(
            f"Independent simulated raters said to agree, {kind}", share, "%", f"{count} panels", **limits
        )


def coverage() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    for width_s in (3, 12):
        true = rf.krippendorff_alpha(likert_panel(width_s, 0.7, rng, 1_000_000))
        found = [estimate(Interval(likert_panel(width_s, 0.7, rng)), rng) for _ in range(PANELS)]
        share = 100 * float(np.mean([each.lower <= true <= each.upper for each in found]))
        what = f"95% intervals that hold the true alpha, one clip smoothed over {width_s} s"
        yield Row(what, share, "%", f"{PANELS} panels")


def write_corpus(clips: int, path: str) -> None:
    tables = {
        name: pd.DataFrame(clip.values.T, pd.Index(clip.times, name="time"), clip.raters).stack()
        for name, clip in simulate(clips, CLIP_S)[0].items()
    }
    pd.concat(tables, names=["clip", "time", "rater"]).rename("value").to_csv(path)


def whole_command() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder, inputs = Path(name), {}
        for label, clips in (
            ("one clip", 1),
            ("VerBIO's size", VERBIO_CLIPS),
            ("ten times that", 10 * VERBIO_CLIPS),
        ):
            inputs[label] = folder / f"{clips}.csv"
            # In a process of its own: a child's peak memory is counted from that of its parent.
            python(f"from {__name__} import write_corpus; write_corpus({clips}, {str(inputs[label])!r})")
        if data := real_data():
            inputs |= {
                path: data / path for path in ("pitch/ratings.csv", "films/valence.csv", "tension/ratings")
            }
        for label, path in inputs.items():
            cost = command([*RATERFUSE, "check", path, "--out", folder / "out"], cwd=folder)
            yield Row(f"raterfuse check, {label}", cost.seconds, "s", f"{cost.peak_mb:.0f} MB")


def rows() -> Iterator[Row]:
    yield from whole_command()  # first, while this process is small
    yield from against_peers()
    yield from million_values()
    yield from false_claims()
    yield from coverage()
