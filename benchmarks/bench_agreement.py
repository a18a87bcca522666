"""The agreement statistics against their peers, `raterfuse check`, and how far its claims can be trusted."""

import tempfile
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

import raterfuse as rf
from benchmarks.harness import CLIP_S, RATERFUSE, VERBIO_CLIPS, Row, best_of, command, python
from raterfuse.agreement.krippendorff import LEVELS
from raterfuse.checking.camps import find_camps
from raterfuse.messages import plural
from raterfuse.ratings import Array
from raterfuse.simulation.raters import SimulatedRater, simulate
from tests.support.panels import as_corpus, camp_panel, drifting, from_level_one, likert_panel, random_walks

Work = Callable[[], object]
PANELS = 300


def panels() -> dict[str, Array]:
    crowd = {f"sim{i}": SimulatedRater(noise=0.6) for i in range(80)}
    sliders = {f"sim{i}": SimulatedRater(likert=False) for i in range(6)}
    return {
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


def false_claims() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    kinds: dict[str, tuple[int, Callable[[], Array]]] = {
        "one Likert clip": (1, lambda: likert_panel(rng, 0)),
        "ten Likert clips": (10, lambda: likert_panel(rng, 0)),
        "one clip of random walks": (1, lambda: random_walks(rng)),
        "one clip, all from level 1": (1, lambda: from_level_one(rng)),
        "ten clips, all from level 1": (10, lambda: from_level_one(rng)),
        "ten clips, all drifting upwards": (10, lambda: drifting(rng)),
    }
    for kind, (clips, make) in kinds.items():
        count = PANELS if clips == 1 else PANELS // 2
        checks = [rf.check(as_corpus(make() for _ in range(clips)), seed=seed) for seed in range(count)]
        verdict = 100 * np.mean([each.verdicts[0].rho.beyond_chance for each in checks])
        given = 100 * np.mean([each.agreement.overall["spearman"].beyond_chance for each in checks])
        detail = f"{given:.1f}% for the ratings as given; {count} panels"
        yield Row(f"Independent simulated raters said to agree, {kind}", verdict, "%", detail, at_most=8)


def coverage() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    for width_s in (3, 12):
        true = rf.krippendorff_alpha(likert_panel(rng, 0.7, width_s, 1_000_000))
        corpora = (as_corpus([likert_panel(rng, 0.7, width_s)]) for _ in range(PANELS))
        found = [rf.measure_agreement(corpus).overall["alpha_interval"] for corpus in corpora]
        share = 100 * float(np.mean([each.lower <= true <= each.upper for each in found]))
        what = f"95% intervals that hold the true alpha, one clip smoothed over {width_s} s"
        yield Row(what, share, "%", f"{PANELS} panels", at_least=92)


def camps() -> Iterator[Row]:
    rng = np.random.default_rng(0)

    def share(sizes: list[int], **settings: int) -> float:
        found = [find_camps(camp_panel(rng, sizes, **settings)).members for _ in range(PANELS)]
        return 100 * float(np.mean([len(members) == 2 if sizes[1:] else bool(members) for members in found]))

    for clips in (1, 5):
        yield Row(
            f"Camps of 6 and 5 found, {clips} simulated clips", share([6, 5], clips=clips), "%", at_least=90
        )
        yield Row(f"Camps claimed in one camp of 11, {clips} clips", share([11], clips=clips), "%", at_most=5)
        yield Row(
            f"The same, if 5 are random, {clips} clips", share([6], clips=clips, random=5), "%", at_most=5
        )
    for raters, clips in ((4, 10 * VERBIO_CLIPS), (500, 20)):
        corpus = simulate(clips, CLIP_S, raters=simulated_raters(raters))[0]
        # Copies, because the search remembers the clips that it has measured.
        search = best_of(partial(find_camps, {name: replace(clip) for name, clip in corpus.items()}), 1)
        fusing = best_of(partial(rf.fuse, corpus), 1)
        what = f"The search for camps over rf.fuse, {raters} raters on {clips:,} clips"
        yield Row(what, search / fusing, "x", f"{search:.2f} s and {fusing:.2f} s", at_most=0.2)


def simulated_raters(count: int) -> dict[str, SimulatedRater]:
    return {f"sim{i}": SimulatedRater(lag_s=i % 3, noise=0.4, likert=False) for i in range(count)}


def write_corpus(clips: int, raters: int, path: str) -> None:
    rf.Clips(simulate(clips, CLIP_S, raters=simulated_raters(raters))[0]).to_frame().round(3).to_csv(
        path, index=False
    )


def whole_command() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder, seconds = Path(name), {}
        for clips, raters in ((1, 4), (VERBIO_CLIPS, 4), (10 * VERBIO_CLIPS, 4), (20, 50), (20, 500)):
            path = folder / f"{clips}x{raters}.csv"
            python(f"from {__name__} import write_corpus; write_corpus({clips}, {raters}, {str(path)!r})")
            cost = command([*RATERFUSE, "check", path, "--out", folder / path.stem], cwd=folder)
            seconds[raters] = cost.seconds
            what = f"raterfuse check, {raters} raters on {plural(clips, 'clip')}"
            yield Row(what, cost.seconds, "s", f"{cost.peak_mb:.0f} MB")
        yield Row("raterfuse check, 500 raters over 50", seconds[500] / seconds[50], "x", at_most=12)


def rows() -> Iterator[Row]:
    yield from whole_command()
    yield from against_peers()
    yield from million_values()
    yield from camps()
    yield from false_claims()
    yield from coverage()
