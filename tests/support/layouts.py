"""Random corpora in every layout, named after the reader's keywords, and a user who follows its advice."""

import re
import shlex
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from raterfuse.app.config.overrides import parse
from raterfuse.datasets import files
from raterfuse.errors import InputError
from raterfuse.formats import folder, vocabulary
from raterfuse.formats.containers import cells, time_headers
from raterfuse.settings import configure

ROLES = ("dimension", "clip", "rater")
PLACES = ("column", "header", "folder", "file")
# The manual reserves these for folders and files beside the ratings.
RESERVED = {
    "multirun",
    "mlruns",
    "mlartifacts",
    *folder.BESIDE["truth"],
    "features",
    "eda",
    "changes",
    "ratings",
    "annotations",
    "labels",
    "backup",
    "backups",
}
TITLES = {
    "dimension": ("dimension", "Measure", "scale", "q"),
    "clip": ("clip", "Video ID", "trial", "k"),
    "rater": ("rater", "coder_id", "participant", "wer"),
}


def _words_in(value):
    if isinstance(value, str):
        return {value} if re.fullmatch("[a-z]+", value) else set()
    return set().union(*map(_words_in, value)) if isinstance(value, set | frozenset | tuple | dict) else set()


_LISTS = [
    v for module in (vocabulary, time_headers, folder) for name, v in vars(module).items() if name.isupper()
]
KEYWORDS = sorted(_words_in((*_LISTS, cells.TIME_UNITS, *folder.BESIDE.values())))


@dataclass
class Written:
    names: dict  # by role
    places: dict
    values: dict  # by (dimension, clip, rater)
    rate_hz: float


def write(root, seed):
    """Raters who follow one course for each clip and dimension, laid out at random, with stray columns."""
    rng = np.random.default_rng(seed)
    counts = {"dimension": rng.choice([1, 1, 2, 3]), "clip": rng.integers(1, 5), "rater": rng.integers(2, 6)}
    counts["clip"] += counts["clip"] == 1 < counts["dimension"]  # or nothing would tell dimensions from clips
    places = {role: str(rng.choice(PLACES)) if counts[role] > 1 else None for role in ROLES}
    titles = {role: str(rng.choice(TITLES[role])) for role in ROLES}
    time, value = (
        str(rng.choice(["time", "Time (s)", "seconds", "t"])),
        str(rng.choice(["value", "Rating", "y"])),
    )
    taken = {cells.key(name) for name in (time, value, *titles.values(), "frame", "pulse", "remark", "avg")}
    words = [word for word in map(str, rng.permutation(KEYWORDS)) if word not in taken]
    names = {}
    for role in ROLES:
        usable = [word for word in words if places[role] in ("column", "header") or word not in RESERVED]
        names[role] = [word.title() if rng.random() < 0.5 else word for word in usable[: counts[role]]]
        words = [word for word in words if word not in usable[: counts[role]]]
    written = Written(names, places, _ratings(rng, names), float(rng.choice([1, 2, 25])))
    strays = [kind for kind in ("frame", "pulse", "remark", "avg") if rng.random() < 0.25]
    order, separator = [str(role) for role in rng.permutation(ROLES)], str(rng.choice(["_", "-", " "]))
    tables = {}
    for key, trace in written.values.items():
        named = dict(zip(ROLES, key, strict=True))
        at = {place: [named[role] for role in order if places[role] == place] for place in PLACES}
        path = "/".join([*at["folder"], separator.join(at["file"]) or "study"])
        labels = tuple((titles[role], named[role]) for role in order if places[role] == "column")
        tables.setdefault(path, {}).setdefault(labels, {})["_".join(at["header"]) or value] = pd.Series(trace)
    shuffled, suffix = rng.random() < 0.15, str(rng.choice([".csv"] * 5 + [".csv.gz", ".json", ".feather"]))
    for path, blocks in tables.items():
        table = pd.concat(
            _block(rng, written, time, dict(labels), block, strays) for labels, block in blocks.items()
        )
        table = (table.sample(frac=1, random_state=0) if shuffled else table).reset_index(drop=True)
        (file := root / f"{path}{suffix}").parent.mkdir(parents=True, exist_ok=True)
        if suffix == ".json":
            table.to_json(file, orient="records")
        else:
            table.to_feather(file) if suffix == ".feather" else table.to_csv(file, index=False)
    return written


def _ratings(rng, names):
    low, high, decimals = [(1, 7, 0), (0, 100, 1), (-1, 1, 3)][rng.integers(3)]
    values = {}
    for clip, samples in zip(names["clip"], rng.permutation([80, 110, 150, 200]), strict=False):
        for dimension in names["dimension"]:
            course = np.convolve(rng.normal(size=samples + 7), np.hanning(8), "valid")
            for rater in names["rater"]:
                own = course / course.std() + rng.normal(0, 0.2) + rng.normal(0, 0.45, samples)
                values[dimension, clip, rater] = (low + (high - low) * (0.5 + own / 5).clip(0, 1)).round(
                    decimals
                )
    return values


def _block(rng, written, time, labels, columns, strays):
    table = pd.DataFrame(columns)
    rows = np.arange(len(table))
    extras = {
        "frame": rows + 1,
        "pulse": (800 + rng.normal(0, 9, len(rows)).cumsum()).round(),  # between heartbeats, in milliseconds
        "remark": np.where(rows % 37 == 5, "laughs", None),
    }
    if [role for role, place in written.places.items() if place == "header"] == ["rater"]:
        extras["avg"] = table.mean(axis=1).round(3)
    added = {kind: extras[kind] for kind in strays if kind in extras}
    return pd.DataFrame({**labels, time: rows / written.rate_hz, **table, **added})


def read(root, overrides=()):
    settings = parse(list(overrides), ["data"])[1]["data"]
    return files.datasets(configure(files.Files, {"root": root, **settings}, "data."))


def outcomes(root, overrides=(), depth=0):
    """Each reading that following the advice can lead to."""
    try:
        yield read(root, overrides)
    except InputError as error:
        for advice in re.findall("`(.*?)`", str(error)) if depth < 6 else ():
            if not {*shlex.split(advice)} <= {*overrides}:
                yield from outcomes(root, (*overrides, *shlex.split(advice)), depth + 1)


def is_right(datasets, written):
    """Whether every trace is there under its own names. A role with one member may be called anything."""
    found = {}
    for data in datasets:
        for (clip, ratings), row in (
            (item, row) for item in data.corpus.items() for row in range(len(item[1].raters))
        ):
            own = zip(ROLES, (data.dimension, clip, ratings.raters[row]), strict=True)
            key = tuple(name if written.places[role] else written.names[role][0] for role, name in own)
            if key in found or ratings.rate_hz != written.rate_hz:
                return False
            found[key] = ratings.values[row]
    keys = set(product(*(written.names[role] for role in ROLES)))
    return found.keys() == keys and all(np.array_equal(found[key], written.values[key]) for key in keys)
