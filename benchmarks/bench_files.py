"""Reading users' files, writing results, and the start-up of `raterfuse fuse`."""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import raterfuse as rf
from benchmarks.harness import CLIP_S, RATERFUSE, VERBIO_CLIPS, Row, best_of, command, python
from raterfuse.formats.writers import write_gold

RATERS = ("R1", "R2", "R4", "R5")

# Timed inside a process of its own, after the imports, so that the peak memory is the reader's alone.
_TIMED = """
import json, pathlib, sys, time, pandas as pd, raterfuse as rf
rf.read
path = pathlib.Path(sys.argv[1])
start = time.perf_counter()
{}
pathlib.Path(sys.argv[2]).write_text(json.dumps(time.perf_counter() - start))
"""


def long_table(clips: int, raters: int, samples: int) -> pa.Table:
    rng = np.random.default_rng(0)
    clip, rater, sample = np.indices((clips, raters, samples), np.int32).reshape(3, -1)
    return pa.table(
        {
            "clip": pa.array([f"clip{n}" for n in range(clips)]).take(clip),
            "rater": pa.array([f"rater{n}" for n in range(raters)]).take(rater),
            "time": sample / 25,
            "value": rng.uniform(-1, 1, len(clip)).round(3),
        }
    )


def save(table: pa.Table, path: Path) -> Path:
    pa.csv.write_csv(table, path, pa.csv.WriteOptions(quoting_style="none"))
    return path


def wide_folder(folder: Path, clips: int) -> Path:
    rng = np.random.default_rng(0)
    folder.mkdir()
    for clip in range(clips):
        levels = (
            (3 + rng.normal(0, 0.2, CLIP_S).cumsum() + rng.normal(0, 0.5, (4, CLIP_S))).clip(1, 5).round()
        )
        save(
            pa.table({"time": np.arange(CLIP_S), **dict(zip(RATERS, levels, strict=True))}),
            folder / f"P{clip}.csv",
        )
    return folder


def against_pandas(what: str, path: Path, theirs: str, at_most: float | None = None) -> Row:
    def measure(code: str) -> tuple[float, float]:
        result = path.with_suffix(".json")
        cost = command([sys.executable, "-c", _TIMED.format(code), path, result])
        return json.loads(result.read_text()), cost.peak_mb

    runs = [(measure("rf.read(path, quiet=True)"), measure(theirs)) for _ in range(2)]
    (ours_s, ours_mb), (pandas_s, pandas_mb) = map(min, zip(*runs, strict=True))
    detail = f"{ours_s:.2f} s, {ours_mb:.0f} MB; pandas {pandas_s:.2f} s, {pandas_mb:.0f} MB"
    return Row(f"`rf.read` of {what}, against pandas", ours_s / pandas_s, "x", detail, at_most=at_most)


def start_up(folder: Path) -> Row:
    arguments = [*RATERFUSE, "fuse", wide_folder(folder / "one", 1) / "P0.csv", "--out", folder / "small"]
    runs = [(command(arguments), python("import pandas, scipy.linalg")) for _ in range(5)]
    ours, floor = (min(costs, key=lambda cost: cost.seconds) for costs in zip(*runs, strict=True))
    detail = f"{ours.seconds:.2f} s, {ours.peak_mb:.0f} MB; the imports {floor.seconds:.2f} s"
    return Row(
        "`fuse` of one clip, against importing pandas and SciPy",
        ours.seconds / floor.seconds,
        "x",
        detail,
        at_most=2,
    )


def write_big_tables(folder: Path) -> None:
    table = long_table(200, 10, 5000)
    save(table, folder / "long.csv")
    save(long_table(10_000, 4, 250), folder / "in short clips.csv")
    save(table.take(np.random.default_rng(0).permutation(len(table))), folder / "shuffled.csv")
    wide = {
        "clip": np.arange(len(table)) // 5000,
        "time": table["time"],
        "R1": table["value"],
        "R2": table["value"],
    }
    save(pa.table(wide), folder / "wide.csv")
    long_table(10, 4, 2500).to_pandas().to_excel(folder / "long.xlsx", index=False, engine="xlsxwriter")


def big_tables(folder: Path) -> Iterator[Row]:
    write_big_tables(folder)
    for name in ("long", "in short clips", "shuffled", "wide"):
        yield against_pandas(
            f"ten million rows, {name}", folder / f"{name}.csv", "pd.read_csv(path)", at_most=3
        )
    yield against_pandas("a workbook of 100,000 rows", folder / "long.xlsx", "pd.read_excel(path)")


def many_files(folder: Path) -> Iterator[Row]:
    ratings = wide_folder(folder / "many", 10 * VERBIO_CLIPS)
    yield against_pandas(
        f"{10 * VERBIO_CLIPS} wide files", ratings, "[pd.read_csv(file) for file in path.iterdir()]"
    )
    cost = command([*RATERFUSE, "fuse", ratings, "--out", folder / "large", "fusion=mean"])
    yield Row("`fuse fusion=mean` of those files, with plots", cost.seconds, "s", f"{cost.peak_mb:.0f} MB")

    rng, names = np.random.default_rng(0), iter(range(100))
    golds = {f"P{n}": rf.Gold(rng.uniform(1, 5, CLIP_S), rate_hz=1) for n in range(VERBIO_CLIPS)}

    def with_pandas() -> None:
        for clip, gold in golds.items():
            pd.DataFrame({"time": gold.times, "gold": gold.values}).to_csv(
                folder / f"{clip}.csv", index=False
            )

    ours_s, pandas_s = (
        best_of(lambda: write_gold(golds, folder / f"gold{next(names)}")),
        best_of(with_pandas, 2),
    )
    detail = f"{ours_s * 1000:.0f} ms; pandas {pandas_s * 1000:.0f} ms"
    yield Row(
        f"Writing {VERBIO_CLIPS} gold standards, against pandas", ours_s / pandas_s, "x", detail, at_most=0.5
    )


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        yield start_up(Path(name))
        yield from many_files(Path(name))
        yield from big_tables(Path(name))
