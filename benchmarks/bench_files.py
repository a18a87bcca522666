"""Reading users' files, and the start-up of `raterfuse fuse`."""

import json
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks.harness import CLIP_S, RATERFUSE, VERBIO_CLIPS, Row, command, python, released

RATERS = ("R1", "R2", "R4", "R5")

_NOISE = 0.1  # between two runs of the same code

# User CPU time, in a process of its own and after the imports. The peak memory is then the reader's alone.
_TIMED = """
import json, os, pathlib, sys, pandas as pd, raterfuse as rf
rf.read
path = pathlib.Path(sys.argv[1])
start = os.times().user
{}
pathlib.Path(sys.argv[2]).write_text(json.dumps(os.times().user - start))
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


def against_release(what: str, path: Path, release: Sequence[str], theirs: str, repeats: int = 3) -> Row:
    def measure(code: str, before: Sequence[str] = ()) -> tuple[float, float]:
        result = path.with_suffix(".json")
        cost = command([*before, sys.executable, "-c", _TIMED.format(code), path, result])
        return json.loads(result.read_text()), cost.peak_mb

    reading = "rf.read(path, quiet=True)"
    runs = [(measure(reading), measure(reading, release[:-1])) for _ in range(repeats)]
    (ours_s, ours_mb), (released_s, released_mb) = map(min, zip(*runs, strict=True))
    detail = f"{ours_s:.2f} s, {ours_mb:.0f} MB; 0.1.0 {released_s:.2f} s, {released_mb:.0f} MB"
    detail += f"; pandas {measure(theirs)[0]:.2f} s"
    return Row(f"`rf.read` of {what}, against 0.1.0", ours_s / released_s, "x", detail, at_most=1 + _NOISE)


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


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name, released() as release:
        folder = Path(name)
        yield start_up(folder)
        many = wide_folder(folder / "many", 10 * VERBIO_CLIPS)
        each = "[pd.read_csv(file) for file in path.iterdir()]"
        yield against_release(f"{10 * VERBIO_CLIPS} wide files", many, release, each)
        write_big_tables(folder)
        for kind in ("long", "in short clips", "shuffled", "wide"):
            yield against_release(
                f"ten million rows, {kind}", folder / f"{kind}.csv", release, "pd.read_csv(path)"
            )
        yield against_release(
            "a workbook of 100,000 rows", folder / "long.xlsx", release, "pd.read_excel(path)", repeats=9
        )
