"""The viewer, reading VerBIO, and the report."""

import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import CLIP_S, RATERFUSE, VERBIO_CLIPS, Row, best_of, command, released
from raterfuse.datasets import verbio, verbio_simulated
from tests.support.pages import WIDE
from tests.support.studio_browser import CHROMIUM, chromium

_PAINTED = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        yield from many_clips(folder)
        yield from long_clip(folder)
        yield _reading(_full_size(folder))
        yield from _report(folder)


def many_clips(folder: Path) -> Iterator[Row]:
    clips, rng = 10 * VERBIO_CLIPS, np.random.default_rng(0)
    (folder / "many").mkdir()
    for clip in range(clips):
        _ratings(rng, 4, CLIP_S, 1).round().to_csv(folder / "many" / f"P{clip}.csv")
    with released() as before:
        for method in ("consensus", "mean"):
            old, new = (
                command([*program, "fuse", "many", "--out", out, f"fusion={method}"], folder)
                for program, out in ((before, "old"), (RATERFUSE, "new"))
            )
            what = f"`fuse fusion={method}` of {clips:,} clips with the viewer, against 0.1.0 with its plots"
            detail = ", against ".join(
                f"{cost.seconds:.1f} s and {cost.peak_mb:.0f} MB" for cost in (new, old)
            )
            yield Row(what, new.seconds / old.seconds, "x", detail, at_most=1.2)
    yield from _opening(f"The viewer of those {clips:,} clips opens", folder / "new/index.html")


def long_clip(folder: Path) -> Iterator[Row]:
    _ratings(np.random.default_rng(0), 80, 3600, 10).round(2).to_csv(folder / "hour.csv")
    command([*RATERFUSE, "fuse", "hour.csv", "--out", "hour"], folder)
    yield from _opening("The viewer of an hour by 80 raters at 10 Hz opens", folder / "hour/index.html")


def _ratings(rng: np.random.Generator, raters: int, seconds: int, rate_hz: int) -> pd.DataFrame:
    """A course that all follow from 1 to 5, with each rater's own drift and jitter."""
    times = pd.Index(np.arange(seconds * rate_hz) / rate_hz, name="time")
    drifts = np.sin(rng.normal(0, 0.15 / rate_hz**0.5, (len(times), raters + 1)).cumsum(axis=0))
    values = 3 + 1.3 * drifts[:, :1] + 0.6 * drifts[:, 1:] + rng.normal(0, 0.1, (len(times), raters))
    return pd.DataFrame(values.clip(1, 5), times, [f"R{rater + 1}" for rater in range(raters)])


def _opening(what: str, page_file: Path) -> Iterator[Row]:
    """From asking for the page until its first clip is painted; the best of three."""
    if not CHROMIUM:
        return
    times = []
    with chromium() as browser:
        for _ in range(3):
            with browser.new_context(viewport=WIDE) as context:
                page, start = context.new_page(), time.perf_counter()
                page.goto(page_file.as_uri())
                page.wait_for_selector("#viewer[data-shown]")
                page.evaluate(_PAINTED)
                times.append(time.perf_counter() - start)
    yield Row(what, min(times), "s", f"a page of {page_file.stat().st_size / 1e6:.0f} MB", at_most=2)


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


def _reading(root: Path) -> Row:
    ours = best_of(lambda: verbio.load(root=root), 2)
    pandas = best_of(lambda: [pd.read_excel(path) for path in root.rglob("*.xlsx")], 1)
    detail = f"{ours:.2f} s with the checks of the audio, against {pandas:.2f} s"
    return Row(
        "Reading VerBIO's workbooks, against pandas.read_excel", pandas / ours, "x", detail, at_least=2
    )


def _report(folder: Path) -> Iterator[Row]:
    tiny = ["model.layers=1", "model.hidden=4", "model.max_epochs=1", "features.hop_s=2"]
    data = ["data=verbio_simulated", "data.participants=10", "data.sessions=1", "data.duration_s=40"]
    grid = ["fusion.distribution=gaussian", "evaluation.lstm.seeds=3", "evaluation.crowd.seeds=3"]
    command([*RATERFUSE, "run", "-m", "experiment=paper", *data, *tiny, *grid], folder)
    cost = command([*RATERFUSE, "report"], folder)
    runs = len(list(folder.glob("multirun/*/*/metrics.json")))
    yield Row(f"raterfuse report, every part from {runs} runs", cost.seconds, "s", f"{cost.peak_mb:.0f} MB")
