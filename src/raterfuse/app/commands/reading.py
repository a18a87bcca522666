"""What `fuse` and `check` do first: check the settings and read the files."""

import argparse
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from raterfuse import fusion
from raterfuse.acoustics.features import Auto
from raterfuse.app.config.overrides import parse
from raterfuse.app.config.own_code import find_method
from raterfuse.dataset import Dataset
from raterfuse.datasets import files
from raterfuse.errors import require
from raterfuse.formats.writers import file_names
from raterfuse.fusion.method import Method
from raterfuse.ratings import Corpus, with_stimulus
from raterfuse.settings import configure
from raterfuse.storage.cache import FOLDER
from raterfuse.storage.results import RECORD_NAMES

RELEASE_FOLDER = "release"


@dataclass(frozen=True, kw_only=True)
class RatedDimension:
    """What was read of one dimension, such as valence."""

    name: str  # empty where the files name none
    dataset: Dataset
    corpus: Corpus  # the data set's, with the stimulus if it is needed
    method: Method
    folder: Path  # of its results, relative to `Request.out`


@dataclass(frozen=True, kw_only=True)
class Request:
    command: str
    out: Path
    dimensions: Sequence[RatedDimension]
    method_name: str
    settings: Mapping[str, Mapping[str, Any]]  # by group; data, fusion and features include their defaults
    changed: Mapping[str, Any]  # the method's settings that were given
    inputs: Sequence[Path]


def add_arguments(parser: argparse.ArgumentParser, out: str) -> None:
    parser.add_argument("path", type=Path, metavar="PATH", help="a file or folder of ratings")
    parser.add_argument("overrides", nargs="*", help="such as fusion=mean, fusion.w_d=4 or data.rate_hz=1")
    parser.add_argument("--out", type=Path, default=Path(out), metavar="DIR", help=f"where to write ({out})")
    parser.add_argument(
        "--config-dir", type=Path, metavar="DIR", help="a folder with your own fusion/NAME.yaml"
    )


def prepare(
    args: argparse.Namespace,
    command: str,
    groups: Sequence[str] = (),
    *,
    stimulus: bool = False,
    also: Sequence[Path] = (),
) -> Request:
    """Check the settings, read the files and print the summary. `also` are further inputs to protect."""
    name, given = parse(args.overrides, ("data", "fusion", "features", *groups))
    require("root" not in given["data"], "Give the path as the first argument, without data.root.")
    require("calibration" not in given["fusion"], "Name the calibration clip with data.calibration.")
    data = configure(files.Files, {"root": args.path, **given["data"]}, "data.")
    name, kind, changed = find_method(name, given["fusion"], args.config_dir)
    method = fusion.build(kind, changed, "fusion.")
    features = configure(Auto, given["features"], "features.")
    stimulus = stimulus or method.needs_stimulus
    require(stimulus or not given["features"], f"{name} uses no features here, so leave out features.*.")
    out = args.out.expanduser()
    require(out.is_dir() or not out.exists(), f"{out} is a file; give --out a folder.")
    require(out.resolve() != data.root.resolve(), f"{out} is the folder of the ratings; give --out another.")

    datasets = files.datasets(data, signals=stimulus)
    known, dimensions = fusion.settings_of(kind), []
    for dataset, folder in zip(datasets, _folders([each.dimension for each in datasets]), strict=True):
        print(*dataset.account, sep="\n", file=sys.stderr)
        corpus, own_method = dataset.corpus, method
        if dataset.calibration is not None and "calibration" in known:
            own_method = fusion.build(kind, {**changed, "calibration": dataset.calibration}, "fusion.")
        if stimulus:
            corpus = with_stimulus(corpus, features.extract(dataset, FOLDER))
        dimensions.append(
            RatedDimension(
                name=dataset.dimension, dataset=dataset, corpus=corpus, method=own_method, folder=folder
            )
        )
    return Request(
        command=command,
        out=out,
        dimensions=dimensions,
        method_name=name,
        settings=given | {"data": vars(data), "fusion": known | changed, "features": vars(features)},
        changed=changed,
        inputs=[*files.sources(**vars(data)), *also],
    )


def _folders(dimensions: Sequence[str]) -> list[Path]:
    if len(dimensions) == 1:
        return [Path()]
    taken = (RELEASE_FOLDER, *RECORD_NAMES)
    names = [f"{name} (dimension)" if name.casefold() in taken else name for name in dimensions]
    return [Path(stem) for stem in file_names(names).values()]
