"""A user's own file or folder of ratings, with whatever lies beside it."""

import inspect
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, TypeVar, get_type_hints

from raterfuse.dataset import Dataset
from raterfuse.errors import InputError, require
from raterfuse.formats import audio, folder, nova
from raterfuse.formats import vocabulary as said
from raterfuse.formats.account import Account, plural, some
from raterfuse.formats.cells import folded, key, label
from raterfuse.formats.options import Options
from raterfuse.formats.reading import read_traces, summary, to_corpus, with_progress
from raterfuse.formats.sidecar import Sidecar, read_comparisons, read_sidecar
from raterfuse.formats.signals import read_signals
from raterfuse.formats.tables import read_table
from raterfuse.ratings import Corpus, Ratings, Signal
from raterfuse.settings import configure

T = TypeVar("T")

_STUDIES = (".yaml", ".yml", ".sqlite")
_SLACK_S = 1.0  # by which a recording and its ratings may differ in length without remark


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


@dataclass(frozen=True)
class Found:
    name: str
    home: Path  # the folder that `ratings` are named relative to
    ratings: list[Path]
    beside: dict[str, Path]
    media: list[Path]
    others: list[Path]


def load(**settings: Any) -> Dataset:
    """The ratings at ``root``, with their audio, features, truth and so on. See `Files`."""
    return dataset(Files(**settings))


# The settings are written once, in `Files`; this shows them to whoever inspects `load`.
load.__signature__ = inspect.signature(Files).replace(return_annotation=Dataset)  # type: ignore[attr-defined]
load.__annotations__ = get_type_hints(Files) | {"return": Dataset}


def read(path: str | Path, *, quiet: bool = False, **settings: Any) -> dict[str, Ratings]:
    """The ratings in a file or folder, by clip. An account of the reading goes to stderr, unless `quiet`."""
    loaded = dataset(configure(Files, {"root": Path(path), **settings}), signals=False)
    if not quiet:
        print(*loaded.account, sep="\n", file=sys.stderr)
    return dict(loaded.corpus)


def sources(**settings: Any) -> list[Path]:
    """Every file and folder that `load` depends on."""
    files = Files(**settings)
    if files.root.suffix.lower() in _STUDIES:
        return [
            path
            for path in files.root.expanduser().parent.iterdir()
            if path.name.startswith(files.root.stem) or ".sqlite" in path.name
        ]
    found = _find(files)
    scores = [path.with_name(path.name + "~") for path in found.ratings if path.suffix == nova.SUFFIX]
    return [*found.ratings, *scores, *found.beside.values(), *found.media]


def dataset(files: Files, *, signals: bool = True) -> Dataset:
    """As `load`. Without `signals`, features, truth, EDA and the sidecar are read only if they are named."""
    if files.root.suffix.lower() in _STUDIES:
        from raterfuse.datasets import study

        given = {name: getattr(files, name) for name in ("tool", "dimension", "rate_hz")}
        return study.load(
            root=files.root.expanduser(), **{name: v for name, v in given.items() if v is not None}
        )
    found, account = _find(files), Account()
    account.name("Set aside, files of other kinds", *(path.name for path in found.others))
    beside = {
        role: path
        for role, path in found.beside.items()
        if signals or getattr(files, role) or role in ("calibration", "changes", "comparisons")
    }
    side = Options(encoding=files.encoding, decimal=files.decimal, dimension=files.dimension)
    corpus: dict[str, Ratings] = {}
    if found.ratings:
        corpus = to_corpus(read_traces(found.ratings, found.home, files, account), found.name, files, account)
    other_changes: Corpus = {}
    if "changes" in beside:
        rate_hz = next((clip.rate_hz for clip in corpus.values()), files.rate_hz)
        changes, other_changes = _changes(beside["changes"], replace(side, rate_hz=rate_hz), account)
        corpus = corpus or changes
        corpus |= {
            c: replace(corpus[c], changes=sums)
            for c, sums in _matched(changes, corpus, "changes", account).items()
        }
    if "comparisons" in beside:
        answers = _matched(
            read_comparisons(read_table(beside["comparisons"])), corpus, "comparisons", account
        )
        corpus |= {clip: replace(corpus[clip], comparisons=compared) for clip, compared in answers.items()}
    sidecar = (
        read_sidecar(read_table(beside["sidecar"]), files.self_report_column)
        if "sidecar" in beside
        else Sidecar()
    )
    timed = replace(side, source_hz=files.signal_hz, time_unit=files.signal_time_unit)
    features, truth, eda = (
        _signals(beside.get(role), role, corpus, timed, account) for role in ("features", "truth", "eda")
    )
    return Dataset(
        name=found.name,
        corpus=corpus,
        audio=_audio(found.media, corpus, account),
        features=features,
        truth=truth,
        eda=eda,
        participants=_matched(sidecar.participants, corpus, "participants", account),
        split=_matched(sidecar.split, corpus, "splits", account),
        self_reports=_matched(sidecar.self_reports, corpus, "self-reports", account),
        other_changes=other_changes,
        calibration=_calibration(beside["calibration"], side, account) if "calibration" in beside else None,
        account=(f"Read {files.root}: {summary(corpus)}", *(f"  {line}" for line in account.lines())),
    )


def _find(files: Files) -> Found:
    root = files.root.expanduser()
    root = root.with_suffix(nova.SUFFIX) if root.suffix == nova.SUFFIX + "~" else root
    require(root.exists(), f"{root} does not exist; check the path.")
    called = root.resolve().stem if root.is_file() else root.resolve().name
    # Only in a project's own folder do names like "truth" and "audio" mean anything.
    inner = key(called) in (*folder.RATINGS, "changes")
    base = (
        (root.parent if root.name not in ("", "..") else root / "..")
        if inner
        else root
        if root.is_dir()
        else None
    )
    beside = {}
    for role, names in folder.BESIDE.items():
        given = getattr(files, role)
        require(
            given is None or given.expanduser().exists(), f"data.{role} is {given}, which does not exist."
        )
        places = [place for place in (root, base) if place and place.is_dir()]
        if (
            path := given.expanduser()
            if given
            else next(filter(None, (folder.named(p, names) for p in places)), None)
        ):
            if given or not (path.is_dir() and role in ("sidecar", "calibration", "comparisons")):
                beside[role] = path
    home = root if root.is_dir() else root.parent
    if root.is_dir() and (own := folder.named(root, folder.RATINGS)) and own.is_dir():
        home = own
    listed = list(folder.walk(home, {*beside.values()})) if root.is_dir() else [root]
    taken = {path.resolve() for role, path in beside.items()}
    ignored = set(map(folded, files.ignore))
    listed = [
        p
        for p in listed
        if not {folded(p.name), *map(folded, p.relative_to(home).with_suffix("").parts)} & ignored
    ]
    ratings = [
        p
        for p in listed
        if (p == root or folder.is_table(p) or p.suffix == nova.SUFFIX) and p.resolve() not in taken
    ]
    require(
        ratings or "changes" in beside,
        f"{root} holds no ratings. Give a CSV, XLSX or Parquet file or a tool's export, or a folder of them.",
    )
    require(not folder.is_media(root), f"{root} is a recording. Give the ratings, and this as data.audio.")
    if "audio" in beside:
        near = list(folder.walk(beside["audio"])) if beside["audio"].is_dir() else [beside["audio"]]
    else:
        near = [
            *listed,
            *(sorted(base.iterdir()) if base else (p for p in home.iterdir() if p.stem == root.stem)),
        ]
    media = [path for path in dict.fromkeys(near) if folder.is_media(path) and not path.name.startswith(".")]
    others = [
        p
        for p in listed
        if not (folder.is_table(p) or folder.is_media(p) or nova.SUFFIX in p.suffix or p == root)
    ]
    name = label(root.resolve().parent.name if inner else called) or "ratings"
    return Found(name, home, ratings, beside, media, others)


def _tables_at(path: Path) -> tuple[list[Path], Path]:
    return (
        ([file for file in folder.walk(path) if folder.is_table(file)], path)
        if path.is_dir()
        else ([path], path.parent)
    )


def _changes(path: Path, options: Options, account: Account) -> tuple[dict[str, Ratings], dict[str, Ratings]]:
    """AffectRank's running sums for the chosen dimension, and for the other if there is one."""
    traces = read_traces(*_tables_at(path), options, account)
    chosen = to_corpus(traces, path.stem, options, account)
    others = sorted(
        {
            t.dimension
            for t in traces
            if t.dimension and key(t.dimension) != key(options.dimension or t.dimension)
        }
    )
    return chosen, to_corpus(traces, path.stem, replace(options, dimension=others[0]), Account()) if len(
        others
    ) == 1 else {}


def _calibration(path: Path, options: Options, account: Account) -> Ratings:
    """A wide table whose column ``truth`` is the trace that the raters had to follow."""
    table = read_table(path)
    target = table.need("truth", "target")
    signal = read_signals(path, options, Account())[""]
    options = replace(options, ignore=(target,), format="wide")
    clip = next(
        iter(
            to_corpus(
                read_traces([path], path.parent, options, account), path.stem, options, account
            ).values()
        )
    )
    account.note(f"Calibration clip: {plural(len(clip.raters), 'rater')}, {clip.duration_s:g} s.")
    return replace(
        clip, stimulus=replace(signal, values=signal.values[signal.names.index(target)], names=("truth",))
    )


def _signals(
    path: Path | None, role: str, corpus: Corpus, options: Options, account: Account
) -> dict[str, Signal]:
    if path is None:
        return {}
    found: dict[str, Signal] = {}
    for file in with_progress(_tables_at(path)[0], f"Reading {role}"):
        own = file.parent.name if key(file.stem) == role and file != path else file.stem  # as in P01/EDA.csv
        for clip, signal in read_signals(file, options, account).items():
            require(
                (clip or own) not in found, f"{file}: {clip or own!r} has another file of {role}. Remove one."
            )
            found[clip or own] = signal if role == "features" else _one_channel(signal, role, options, file)
    first = next(iter(found.values()), None)
    for name, signal in found.items():
        if role == "features" and first and signal.names != first.names:
            same = set(signal.names) == set(first.names)
            require(
                same,
                f"{path}: {name!r} and {next(iter(found))!r} have different features. Give all the same columns.",
            )
            found[name] = replace(
                signal, values=signal.values[list(map(signal.names.index, first.names))], names=first.names
            )
    matched = _matched(found, corpus, role, account, lone=True)
    _compare_lengths({clip: s.start_s + s.duration_s for clip, s in matched.items()}, corpus, role, account)
    return matched


def _one_channel(signal: Signal, role: str, options: Options, file: Path) -> Signal:
    for wanted in (
        {key(name) for name in signal.names[:1] * (len(signal.names) == 1)},
        {key(options.dimension or role)},
        {role, "gsr", *said.VALUE},
    ):
        if rows := [row for row, name in enumerate(signal.names) if key(name) in wanted]:
            return replace(signal, values=signal.values[rows[0]], names=(role,))
    raise InputError(f"{file} has the columns {some(signal.names)}. Call the one that counts {role!r}.")


def _audio(media: Iterable[Path], corpus: Corpus, account: Account) -> dict[str, Path]:
    by_name: dict[str, Path] = {}
    for path in sorted(media, key=lambda path: audio.SUFFIXES.index(path.suffix.lower())):  # lossless first
        if by_name.setdefault(path.stem, path) != path:
            account.name("Set aside, second recordings of one name", path.name)
    matched, lengths = _matched(by_name, corpus, "audio", account, lone=True), {}
    for clip, path in matched.items():
        try:
            lengths[clip] = audio.duration_s(path)
        except InputError as error:  # it stops only the work that needs the sound
            account.note(str(error))
    _compare_lengths(lengths, corpus, "audio", account)
    return matched


def _matched(
    found: Mapping[str, T], corpus: Corpus, what: str, account: Account, *, lone: bool = False
) -> dict[str, T]:
    """`found` by the names of the clips. With `lone`, the only one belongs to the only clip."""
    if not found:
        return {}
    exact = {label(name): name for name in found}
    loose: dict[str, list[str]] = {}
    for name in found:
        if label(name) not in corpus:
            loose.setdefault(_loosely(name), []).append(name)
    pairs = {clip: exact[clip] for clip in corpus if clip in exact}
    for clip in corpus:
        if clip not in pairs and len(loose.get(_loosely(clip), ())) == 1:
            pairs[clip] = loose.pop(_loosely(clip))[0]
    if lone and not pairs and len(found) == len(corpus) == 1:
        pairs = dict(zip(corpus, found, strict=True))
        account.name(f"Taken as the {what} of the only clip", *found)
    account.note(f"With {what}: {len(pairs)} of {plural(len(corpus), 'clip')}.")
    account.name(f"Clips without {what}", *(clip for clip in corpus if clip not in pairs))
    used = set(pairs.values())
    account.name(
        f"No clip has the name of these, among the {what}", *(name for name in found if name not in used)
    )
    return {clip: found[pairs[clip]] for clip in corpus if clip in pairs}


def _loosely(name: str) -> str:
    return key(folder.without_media_suffix(name.replace("\\", "/").rpartition("/")[2])) or name


def _compare_lengths(ends: Mapping[str, float], corpus: Corpus, what: str, account: Account) -> None:
    gaps = {clip: end_s - corpus[clip].start_s - corpus[clip].duration_s for clip, end_s in ends.items()}
    uneven = [clip for clip, gap in gaps.items() if abs(gap) > _SLACK_S + 1 / corpus[clip].rate_hz]
    if uneven:
        worst = max(uneven, key=lambda clip: abs(gaps[clip]))
        account.note(
            f"In {plural(len(uneven), 'clip')} the {what} and the ratings differ in length, most in {worst!r} "
            f"({ends[worst]:.1f} s against {ends[worst] - gaps[worst]:.1f} s). They are matched from time 0."
        )
