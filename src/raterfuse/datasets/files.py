"""A user's own file or folder of ratings, with whatever lies beside it."""

import inspect
import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, get_type_hints

import numpy as np

from raterfuse.dataset import Dataset
from raterfuse.errors import require
from raterfuse.formats import companions, folder
from raterfuse.formats.account import Account
from raterfuse.formats.clip_tables import Sidecar, read_comparisons, read_sidecar
from raterfuse.formats.containers.cells import folded
from raterfuse.formats.options import Options
from raterfuse.formats.reading import read_traces, summary, to_corpus
from raterfuse.formats.signals import SignalOptions
from raterfuse.ratings import Ratings
from raterfuse.settings import configure, defaults

_STUDIES = (".yaml", ".yml", ".sqlite")
_SIGNALS = ("features", "truth", "eda")


@dataclass(frozen=True, kw_only=True)
class Files(Options):
    """The settings of ``data=files``. A path left at None is looked for beside the ratings."""

    root: Path
    audio: Path | None = None
    features: Path | None = None
    truth: Path | None = None
    eda: Path | None = None
    sidecar: Path | None = None
    calibration: Path | None = None
    changes: Path | None = None
    comparisons: Path | None = None
    signal_hz: float | None = None  # of features, truth or EDA whose files have no times
    signal_time_unit: Literal["auto", "s", "ms", "frames"] = "auto"
    self_report_column: str | None = None
    tool: str | None = None  # which of a study's tools to read

    @property
    def is_study(self) -> bool:
        return self.root.suffix.lower() in _STUDIES

    def find(self) -> folder.Found:
        return folder.find(self.root, {role: getattr(self, role) for role in folder.BESIDE}, self.ignore)


def load(**settings: Any) -> Dataset:
    """The ratings at ``root``, with their audio, features, truth and so on. See `Files`."""
    return dataset(Files(**settings))


# The settings are written once, in `Files`; this shows them to whoever inspects `load`.
load.__signature__ = inspect.signature(Files).replace(return_annotation=Dataset)  # type: ignore[attr-defined]
load.__annotations__ = get_type_hints(Files) | {"return": Dataset}


def read(path: str | Path, *, quiet: bool = False, **settings: Any) -> dict[str, Ratings]:
    """Read the ratings in a file or folder.

    Args:
        path: A table, an annotation tool's export, a study, or a folder of them.
        quiet: Do not print the reading summary on stderr.
        **settings: Those of ``data=files``, such as ``rate_hz=1`` or ``dimension="arousal"``.

    Returns:
        Each clip's name with its `Ratings`.
    """
    given = f"not {type(path).__name__}. Ratings in memory go to rf.Ratings."
    require(isinstance(path, str | os.PathLike), f"rf.read takes the path of a file or folder, {given}")
    for name in {"raters", "ignore", "missing", "scale"} & {*settings}:
        if (items := settings.pop(name)) is not None:  # one needs no list
            many = isinstance(items, Iterable) and not isinstance(items, str)
            settings[name] = np.array([*items] if many else [items]).tolist()
    loaded = dataset(configure(Files, {"root": Path(path), **settings}), signals=False)
    if not quiet:
        print(*loaded.account, sep="\n", file=sys.stderr)
    return dict(loaded.corpus)


def sources(**settings: Any) -> list[Path]:
    """Every file and folder that `load` depends on."""
    files = Files(**settings)
    if files.is_study:
        root = files.root.expanduser()  # the plan, the store and its write-ahead log
        return sorted(path for path in root.parent.iterdir() if path.stem == root.stem and path.is_file())
    return files.find().paths


def dataset(files: Files, *, signals: bool = True) -> Dataset:
    """As `load`. Without `signals`, features, truth, EDA and the sidecar are read only if they are named."""
    if files.is_study:
        return _study(files)
    found, account = files.find(), Account()
    account.name("Set aside, other files", *(path.name for path in found.others))
    paths = dict(found.beside)
    for role in () if signals else (*_SIGNALS, "sidecar"):
        if role in paths and not getattr(files, role):
            account.name("Not ratings, and not needed here", paths.pop(role).name)
    plain = Options(encoding=files.encoding, decimal=files.decimal, dimension=files.dimension)
    timed = SignalOptions(**vars(plain) | {"source_hz": files.signal_hz, "time_unit": files.signal_time_unit})

    corpus: dict[str, Ratings] = {}
    other_changes: dict[str, Ratings] = {}
    if found.ratings:
        corpus = to_corpus(read_traces(found.ratings, found.home, files, account), found.name, files, account)
    unmet = (name for name in files.ignore if folded(name) not in found.ignored | account.ignored)
    account.name("In data.ignore, but not in the files", *unmet)
    if path := paths.get("changes"):
        rate_hz = next((clip.rate_hz for clip in corpus.values()), files.rate_hz)
        changes, other_changes = companions.changes(path, replace(plain, rate_hz=rate_hz), account)
        corpus = corpus or dict(changes)
        for clip, sums in companions.matched(changes, corpus, "changes", account).items():
            corpus[clip] = replace(corpus[clip], changes=sums)
    if path := paths.get("comparisons"):
        answers = read_comparisons(plain.tables(path)[0])
        for clip, compared in companions.matched(answers, corpus, "comparisons", account).items():
            corpus[clip] = replace(corpus[clip], comparisons=compared)
    path = paths.get("sidecar")
    sidecar = read_sidecar(plain.tables(path)[0], files.self_report_column) if path else Sidecar()
    features, truth, eda = (
        companions.signals(paths.get(role), role, corpus, timed, account) for role in _SIGNALS
    )
    path = paths.get("calibration")
    return Dataset(
        name=found.name,
        corpus=corpus,
        audio=companions.recordings(found.media, corpus, account),
        features=features,
        truth=truth,
        eda=eda,
        participants=companions.matched(sidecar.participants, corpus, "participants", account),
        split=companions.matched(sidecar.split, corpus, "splits", account),
        self_reports=companions.matched(sidecar.self_reports, corpus, "self-reports", account),
        other_changes=other_changes,
        calibration=companions.calibration(path, plain, account) if path else None,
        account=(f"Read {files.root}: {summary(corpus)}", *(f"  {line}" for line in account.lines())),
    )


def _study(files: Files) -> Dataset:
    from raterfuse.datasets import study

    for name, default in defaults(Files).items():
        applies = name in defaults(study.load) or getattr(files, name) == default
        require(applies, f"data.{name} does not apply to a study. Export it, and read that.")
    root = files.root.expanduser()
    return study.load(root=root, tool=files.tool, dimension=files.dimension, rate_hz=files.rate_hz)
