"""What `fuse` and `check` do first: check the settings and read the files."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from raterfuse import fusion
from raterfuse.acoustics.features import Auto
from raterfuse.app.config.overrides import parse
from raterfuse.dataset import Dataset
from raterfuse.datasets import files
from raterfuse.errors import require
from raterfuse.fusion.method import Method
from raterfuse.ratings import Corpus, with_stimulus
from raterfuse.settings import configure
from raterfuse.storage.cache import FOLDER


@dataclass(frozen=True, kw_only=True)
class Job:
    command: str
    out: Path
    dataset: Dataset
    corpus: Corpus  # the data set's, with the stimulus if it is needed
    method: Method
    method_name: str
    settings: dict[str, dict[str, Any]]  # by group; those of data, fusion and features include the defaults
    inputs: list[Path]


def add_arguments(parser: argparse.ArgumentParser, out: str) -> None:
    parser.add_argument("path", type=Path, metavar="PATH", help="a file or folder of ratings")
    parser.add_argument("overrides", nargs="*", help="such as fusion=mean, fusion.w_d=4 or data.rate_hz=1")
    parser.add_argument("--out", type=Path, default=Path(out), metavar="DIR", help=f"where to write ({out})")


def prepare(
    args: argparse.Namespace,
    command: str,
    groups: Sequence[str] = (),
    *,
    stimulus: bool = False,
    also: Sequence[Path] = (),
) -> Job:
    """Check the settings, read the files and print the account. `also` are further inputs to protect."""
    name, given = parse(args.overrides, ("data", "fusion", "features", *groups))
    require("root" not in given["data"], "Give the path as the first argument, without data.root.")
    require("calibration" not in given["fusion"], "Name the calibration clip with data.calibration.")
    data = configure(files.Files, {"root": args.path, **given["data"]}, "data.")
    name = name or fusion.DEFAULT
    kind = fusion.find(name)
    method = fusion.build(kind, given["fusion"], "fusion.")
    features = configure(Auto, given["features"], "features.")
    out = args.out.expanduser()
    require(out.is_dir() or not out.exists(), f"{out} is a file; give --out a folder.")
    require(out.resolve() != data.root.resolve(), f"{out} is the folder of the ratings; give --out another.")

    stimulus = stimulus or method.needs_stimulus
    dataset = files.dataset(data, signals=stimulus)
    print(*dataset.account, sep="\n", file=sys.stderr)
    known = fusion.settings_of(kind)
    if dataset.calibration is not None and "calibration" in known:
        method = fusion.build(kind, {**given["fusion"], "calibration": dataset.calibration}, "fusion.")
    corpus = dataset.corpus
    if stimulus:
        corpus = with_stimulus(corpus, features.extract(dataset, FOLDER))
    resolved = {"data": vars(data), "fusion": known | given["fusion"], "features": vars(features)}
    return Job(
        command=command,
        out=out,
        dataset=dataset,
        corpus=corpus,
        method=method,
        method_name=name,
        settings=given | resolved,
        inputs=[*files.sources(**vars(data)), *also],
    )
