"""A user's own file, folder or data frame of ratings, with whatever lies beside it."""

import inspect
import os
import sys
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, get_type_hints

import numpy as np

from raterfuse.dataset import Dataset
from raterfuse.datasets import export, frames
from raterfuse.errors import InputError, require
from raterfuse.formats import clip_tables, folder, participants
from raterfuse.formats.account import Account
from raterfuse.formats.companions import Companions
from raterfuse.formats.containers.cells import folded
from raterfuse.formats.containers.frames import FRAME
from raterfuse.formats.options import Options
from raterfuse.formats.reading import Dimension, read_files, summary
from raterfuse.formats.signals import SignalOptions
from raterfuse.formats.tools import studio
from raterfuse.messages import some
from raterfuse.ratings import Clips, Ratings, as_corpus
from raterfuse.settings import configure, defaults

_STUDIES = (".yaml", ".yml", ".sqlite")
_OF_STUDIES = ("root", "tool", "dimension", "rate_hz", "raters", "ignore")
_OF_EXPORTS = (
    *(*_OF_STUDIES, *folder.BESIDE, "scale", "signal_hz", "signal_time_unit"),
    *("self_report_column", "participant_column", "participant_pattern"),
)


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
    participant_column: str | None = None  # of the ratings or the table of clips; "none" if there is none
    participant_pattern: str | None = None  # of the clips' names, such as "{participant}_*"
    tool: str | None = None  # which of a study's tools to read

    @property
    def is_study(self) -> bool:
        return self.root.suffix.lower() in _STUDIES

    @property
    def companions(self) -> dict[str, Path | None]:
        return {role: getattr(self, role) for role in folder.BESIDE}


def load(**settings: Any) -> Dataset:
    """The ratings at ``root``, with their audio, features, truth and so on. See `Files`."""
    return dataset(Files(**settings))


# The settings are written once, in `Files`; this shows them to whoever inspects `load`.
load.__signature__ = inspect.signature(Files).replace(return_annotation=Dataset)  # type: ignore[attr-defined]
load.__annotations__ = get_type_hints(Files) | {"return": Dataset}


def read(path: Any, *, quiet: bool = False, **settings: Any) -> Clips:
    """Read ratings from a file, a folder or a data frame.

    Args:
        path: A table, an array, an annotation tool's export, a study, or a folder of them; a pandas
            DataFrame that is laid out like a file, long or wide; or what this function returned.
        quiet: Do not print the reading summary on stderr.
        **settings: Those of ``data=files``, such as ``rate_hz=1`` or ``dimension="arousal"``.

    Returns:
        Each clip's name with its `Ratings`. A clip that a data frame does not name is called "clip".

    Example:
        >>> import pandas as pd
        >>> frame = pd.DataFrame({"time": [0, 1, 2], "ana": [1, 2, 4], "ben": [1, 3, 4]})
        >>> read(frame, quiet=True)["clip"].raters
        ('ana', 'ben')
    """
    for name in {"raters", "ignore", "keep", "missing", "scale", "levels"} & {*settings}:
        if (items := settings.pop(name)) is not None:  # one needs no list
            many = isinstance(items, Iterable) and not isinstance(items, str)
            settings[name] = np.array([*items] if many else [items]).tolist()
    if isinstance(path, str | os.PathLike):
        loaded = dataset(configure(Files, {"root": Path(path), **settings}), signals=False)
    elif hasattr(path, "columns") and hasattr(path, "iloc"):
        loaded = _only(_from_frame(path, configure(Options, settings)), FRAME)
    else:
        given = f"not {type(path).__name__}. An array goes to rf.Ratings."
        require(isinstance(path, Mapping | Ratings), f"rf.read takes a path or a DataFrame, {given}")
        require(not settings, f"{some(settings)} cannot apply to ratings that are read; give .to_frame().")
        return Clips(as_corpus(path))
    if not quiet:
        print(*loaded.account, sep="\n", file=sys.stderr)
    return Clips(loaded.corpus)


def as_ratings(frame: Any) -> Clips:
    """A data frame for a statistic, read quietly. If it has no times, its rows count as one a second."""
    return Clips(_only(_from_frame(frame, Options(), timeless_hz=1.0), FRAME).corpus)


def sources(**settings: Any) -> list[Path]:
    """Every file and folder that `load` depends on."""
    files = Files(**settings)
    if files.is_study:
        root = files.root.expanduser()  # the plan, the store and its write-ahead log
        return sorted(path for path in root.parent.iterdir() if path.stem == root.stem and path.is_file())
    if exported := studio.files_of(files.root.expanduser()):
        return [*exported, *folder.beside_export(files.root, files.companions).paths]
    return folder.find(files.root, files.companions, files.ignore).paths


def dataset(files: Files, *, signals: bool = True) -> Dataset:
    """As `datasets`, where one dimension is wanted. A study gives its first."""
    found = datasets(files, signals=signals)
    return found[0] if files.is_study else _only(found, files.root)


def datasets(files: Files, *, signals: bool = True) -> list[Dataset]:
    """Each dimension of the files, or the one that is chosen.

    Without `signals`, features, truth and EDA are read only if a setting names them.
    """
    if files.is_study:
        return _study(files)
    account = Account()
    with studio.opened(files.root.expanduser()) as parts:
        if parts:
            _require_only(files, _OF_EXPORTS, "the studio's export, which describes itself")
            dimensions = export.dimensions(parts, files.tool, files, account)
            found = folder.beside_export(files.root, files.companions)
    if not parts:
        require(files.tool is None, f"data.tool chooses among a study's tools, and {files.root} is no study.")
        found = folder.find(files.root, files.companions, files.ignore)
    account.met |= {("ignore", name) for name in files.ignore if folded(name) in found.ignored}
    account.name("Set aside, other files", *(path.name for path in found.others))
    companions = _companions(files, found, account, signals=signals)
    if not parts and found.ratings:
        dimensions = read_files(found.ratings, found.home, found.name, files, account)
    elif not parts:
        dimensions = companions.changes_as_ratings(files, account)
    files.require_effect(account)
    return [_with_companions(one, len(dimensions), found.name, files, companions) for one in dimensions]


def _companions(files: Files, found: folder.Found, account: Account, *, signals: bool) -> Companions:
    paths = dict(found.beside)
    timed = files.signal_hz or files.signal_time_unit != "auto"
    require(
        not timed or {*folder.SIGNALS} & {*paths}, "The data.signal_ settings need features, truth or EDA."
    )
    for role in () if signals else folder.SIGNALS:
        if role in paths and not getattr(files, role):
            account.name("Not ratings, and not needed here", paths.pop(role).name)
    plain = Options(encoding=files.encoding, decimal=files.decimal)
    given = {role for role in folder.BESIDE if getattr(files, role)}
    return Companions(paths, found.media, given, plain, SignalOptions.of(vars(files)))


def _with_companions(read: Dimension, among: int, name: str, files: Files, companions: Companions) -> Dataset:
    account = read.account
    corpus, other_changes = companions.with_answers(read, alone=among == 1)
    facts, self_reports = companions.about_clips(corpus, files.self_report_column, account)
    facts = read.facts | facts
    if files.participant_pattern:
        require(not files.participant_column, "Give data.participant_column or its pattern, not both.")
        people = participants.from_names(corpus, files.participant_pattern)
    else:
        people = participants.from_columns(facts, files.participant_column)
    if people:
        account.note(f"People in the clips: {len(set(people.values()))}, in {len(people)} of the clips.")
    features, truth, eda = (companions.signals(role, read, account) for role in folder.SIGNALS)
    audio, recordings = companions.recordings(corpus, account)
    calibration = companions.calibration(account) or read.calibration
    return Dataset(
        name=name,
        dimension=read.name,
        corpus=corpus,
        audio=audio,
        recordings=recordings,
        features=features,
        truth=truth,
        eda=eda,
        participants=people,
        groupings={} if people or files.participant_column else participants.groupings(facts),
        independent_clips=files.participant_column == participants.NOBODY,
        split=clip_tables.split_in(facts),
        self_reports=self_reports,
        other_changes=other_changes or read.other_changes,
        calibration=calibration,
        settings=_given(files) | read.settings,
        account=_account(files.root, read),
    )


def _from_frame(frame: Any, options: Options, timeless_hz: float | None = None) -> list[Dataset]:
    dimensions = frames.dimensions(frame, options, timeless_hz)
    return [
        Dataset(name=str(FRAME), dimension=read.name, corpus=read.corpus, account=_account(FRAME, read))
        for read in dimensions
    ]


def _account(source: Path, read: Dimension) -> tuple[str, ...]:
    what = f"{source}, dimension {read.name!r}" if read.name else source
    return (f"Read {what}: {summary(read.corpus)}", *(f"  {line}" for line in read.account.lines()))


def _only(found: list[Dataset], source: Path) -> Dataset:
    if len(found) > 1:
        names = some(one.dimension for one in found)
        raise InputError(
            f"{source}: the ratings have the dimensions {names}. Choose one with data.dimension."
        )
    return found[0]


def _require_only(files: Files, allowed: Collection[str], what: str) -> None:
    for name, default in defaults(Files).items():
        in_seconds = (name, files.time_unit) == ("time_unit", "s")
        require(
            name in allowed or in_seconds or getattr(files, name) == default,
            f"data.{name} does not apply to {what}.",
        )


def _study(files: Files) -> list[Dataset]:
    from raterfuse.datasets import study

    _require_only(files, _OF_STUDIES, "a study. Export it, and read that")
    root, account = files.root.expanduser(), Account()
    found = study.load_all(root=root, tool=files.tool, dimension=files.dimension, rate_hz=files.rate_hz)
    if files.raters or files.ignore:
        left = [export.narrowed(one.corpus, files, account) for one in found]
        notes = [f"data.raters and data.ignore leave {summary(corpus)}" for corpus in left]
        found = [
            replace(one, corpus=c, account=(*one.account, n))
            for one, c, n in zip(found, left, notes, strict=True)
        ]
    files.require_effect(account)
    return [replace(one, settings=_given(files) | {"dimension": one.dimension}) for one in found]


def _given(files: Files) -> dict[str, Any]:
    changed = {
        name: value
        for name, value in vars(files).items()
        if name != "root" and value != defaults(Files)[name]
    }
    return {name: str(value) if isinstance(value, Path) else value for name, value in changed.items()}
