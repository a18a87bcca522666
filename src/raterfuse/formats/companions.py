"""What comes with the ratings, matched to the clips by name. Every mismatch goes into the account."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from raterfuse.errors import InputError, require
from raterfuse.formats import audio, folder, vocabulary
from raterfuse.formats.account import Account
from raterfuse.formats.containers.cells import key, label
from raterfuse.formats.containers.files import read_table
from raterfuse.formats.options import Options
from raterfuse.formats.reading import read_traces, to_corpus
from raterfuse.formats.signals import read_signals
from raterfuse.messages import plural, some, with_progress
from raterfuse.ratings import Corpus, Ratings, Signal

T = TypeVar("T")

_SLACK_S = 1.0  # by which a recording and its ratings may differ in length without remark


def matched(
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
    used = set(pairs.values())
    account.note(f"With {what}: {len(pairs)} of {plural(len(corpus), 'clip')}.")
    account.name(f"Clips without {what}", *(clip for clip in corpus if clip not in pairs))
    account.name(f"Among the {what}, names of no clip", *(name for name in found if name not in used))
    return {clip: found[pairs[clip]] for clip in corpus if clip in pairs}


def recordings(media: Sequence[Path], corpus: Corpus, account: Account) -> dict[str, Path]:
    homes = Counter(path.name for path in {path.with_suffix("") for path in media})
    by_name: dict[str, Path] = {}
    for path in sorted(media, key=lambda path: audio.SUFFIXES.index(path.suffix.lower())):  # lossless first
        shared = homes[path.stem] > 1 and path.stem not in corpus
        name = f"{path.parent.name}_{path.stem}" if shared else path.stem
        if by_name.setdefault(name, path) != path:
            account.name("Set aside, second recordings of one name", path.name)
    found, lengths = matched(by_name, corpus, "audio", account, lone=True), {}
    for clip, path in found.items():
        try:
            lengths[clip] = audio.duration_s(path)
        except InputError as error:  # it stops only the work that needs the sound
            account.note(str(error))
    _compare_lengths(lengths, corpus, "audio", account)
    return found


def signals(
    path: Path | None, role: str, corpus: Corpus, options: Options, account: Account
) -> dict[str, Signal]:
    """The features, truth or EDA in a folder with a file for each clip, or in one table."""
    by_name: dict[str, Signal] = {}
    for file in with_progress(folder.tables_at(path) if path else [], f"Reading {role}"):
        own = file.parent.name if key(file.stem) == role and file != path else file.stem  # as in P01/EDA.csv
        for clip, signal in read_signals(file, options, account).items():
            name = clip or own
            require(name not in by_name, f"{file}: {name!r} has another file of {role}. Remove one.")
            if role == "features":
                by_name[name] = _in_order_of(next(iter(by_name.values()), signal), signal, file)
            else:
                by_name[name] = _one_channel(signal, role, options.dimension, file)
    found = matched(by_name, corpus, role, account, lone=True)
    _compare_lengths({clip: s.start_s + s.duration_s for clip, s in found.items()}, corpus, role, account)
    return found


def changes(path: Path, options: Options, account: Account) -> tuple[dict[str, Ratings], dict[str, Ratings]]:
    """AffectRank's running sums for the chosen dimension, and for the other if there is one."""
    traces = read_traces(folder.tables_at(path), path if path.is_dir() else path.parent, options, account)
    chosen = to_corpus(traces, path.stem, options, account)
    others = {key(trace.dimension) for trace in traces} - {"", key(options.dimension or "")}
    if not options.dimension or len(others) != 1:
        return chosen, {}
    return chosen, to_corpus(traces, path.stem, replace(options, dimension=others.pop()), Account())


def calibration(path: Path, options: Options, account: Account) -> Ratings:
    """A wide table whose column ``truth`` is the trace that the raters had to follow."""
    target = read_table(path).need("truth", "target")
    signal, *more = read_signals(path, options, Account()).values()
    require(not more, f"{path} holds several clips; keep one for the calibration.")
    options = replace(options, ignore=(target,), format="wide")
    traces = read_traces([path], path.parent, options, account)
    clip, *_ = to_corpus(traces, path.stem, options, account).values()
    account.note(f"Calibration clip: {plural(len(clip.raters), 'rater')}, {clip.duration_s:g} s.")
    return replace(clip, stimulus=_one_channel(signal, "truth", target, path))


def _in_order_of(first: Signal, signal: Signal, file: Path) -> Signal:
    if signal.names == first.names:
        return signal
    odd = sorted(set(signal.names) ^ set(first.names))
    require(not odd, f"{file} and the first clip differ in the features {some(odd)}. Give all the same ones.")
    return replace(
        signal, values=signal.values[list(map(signal.names.index, first.names))], names=first.names
    )


def _one_channel(signal: Signal, role: str, preferred: str | None, file: Path) -> Signal:
    keys = [key(name) for name in signal.names]
    for wanted in (
        key(preferred or role),
        role,
        "gsr",
        *sorted(vocabulary.VALUE),
        *(keys if len(keys) == 1 else ()),
    ):
        if wanted in keys:
            return replace(signal, values=signal.values[keys.index(wanted)], names=(role,))
    raise InputError(f"{file} has the columns {some(signal.names)}. Call the one that counts {role!r}.")


def _loosely(name: str) -> str:
    return key(vocabulary.media_name(name)) or name


def _compare_lengths(ends: Mapping[str, float], corpus: Corpus, what: str, account: Account) -> None:
    gaps = {clip: end_s - corpus[clip].start_s - corpus[clip].duration_s for clip, end_s in ends.items()}
    if uneven := [clip for clip, gap in gaps.items() if abs(gap) > _SLACK_S + 1 / corpus[clip].rate_hz]:
        worst = max(uneven, key=lambda clip: abs(gaps[clip]))
        account.note(
            f"In {plural(len(uneven), 'clip')} the {what} and the ratings differ in length, most in "
            f"{worst!r} ({ends[worst]:.1f} s against {ends[worst] - gaps[worst]:.1f} s). "
            "They are matched from time 0."
        )
