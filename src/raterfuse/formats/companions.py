"""What comes with the ratings, matched to the clips by name. Every mismatch goes into the summary."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from raterfuse.errors import InputError, require
from raterfuse.formats import audio, clip_tables, listing, vocabulary
from raterfuse.formats.account import Account
from raterfuse.formats.containers.cells import key, label
from raterfuse.formats.containers.files import bare
from raterfuse.formats.options import Options
from raterfuse.formats.reading import Dimension, read_files
from raterfuse.formats.signals import SignalOptions, read_signals
from raterfuse.messages import plural, some, with_progress
from raterfuse.ratings import Corpus, Ratings, Signal

T = TypeVar("T")

_SLACK_S = 1.0  # by which a recording and its ratings may differ in length without remark
_VIDEOS = (".mp4", ".webm", ".m4v", ".mov", ".mkv")  # that browsers play, the surest first


@dataclass
class Companions:
    """The files beside the ratings. One that a setting names must match a clip."""

    paths: Mapping[str, Path]  # by role; see `folder.BESIDE`
    media: Sequence[Path]
    given: Collection[str]  # the roles that settings name
    options: Options
    signal_options: SignalOptions
    _signals: dict[str, dict[str, tuple[Signal, Path]]] = field(default_factory=dict)

    def changes_as_ratings(self, options: Options, account: Account) -> list[Dimension]:
        """AffectRank's running sums, for each dimension."""
        path = self.paths["changes"]
        return read_files(
            listing.tables_at(path), path if path.is_dir() else path.parent, path.stem, options, account
        )

    def with_answers(self, read: Dimension, *, alone: bool) -> tuple[dict[str, Ratings], dict[str, Ratings]]:
        """The clips with their changes and comparisons, and the changes of a second dimension.

        A file that names no dimension belongs to this one only if it is read `alone`.
        """
        corpus, others = dict(read.corpus), dict[str, Ratings]()
        unclear = (
            "does not say which dimension it is about. Choose one with data.dimension, or add that column."
        )
        if path := self.paths.get("changes"):
            rate_hz = next(iter(corpus.values())).rate_hz
            found = self.changes_as_ratings(replace(self.options, rate_hz=rate_hz), Account())
            own = [one for one in found if not (one.name and read.name) or key(one.name) == key(read.name)]
            require(len(own) < 2, f"{path} has several dimensions. Choose one with data.dimension.")
            require(alone or found[0].name, f"{path} {unclear}")
            sums = self._matched(own[0].corpus if own else {}, corpus, "changes", read.account)
            corpus |= {clip: replace(corpus[clip], changes=sums[clip]) for clip in sums}
            if own and len(found) == 2:
                others = next(one.corpus for one in found if one is not own[0])
        if path := self.paths.get("comparisons"):
            table = self.options.tables(path)[0]
            column = table.find("dimension")
            require(alone or column, f"{path} {unclear}")
            if column and read.name:
                table = table.take(np.array([key(text) == key(read.name) for text in table.texts(column)]))
            elif column:
                require(
                    len(table.labels(column)[1]) == 1,
                    f"{path} has several dimensions, but the ratings name none.",
                )
            found_answers = clip_tables.read_comparisons(table) if len(table) else {}
            answers = self._matched(found_answers, corpus, "comparisons", read.account, lone=True)
            corpus |= {clip: replace(corpus[clip], comparisons=answers[clip]) for clip in answers}
        return corpus, others

    def about_clips(
        self, corpus: Corpus, self_report: str | None, account: Account
    ) -> tuple[clip_tables.Facts, dict[str, float]]:
        """What the table of clips says, and the self-reports in it."""
        if not (path := self.paths.get("sidecar")):
            require(
                not self_report, "data.self_report_column needs a table of clips; name it with data.sidecar."
            )
            return {}, {}
        table, known = self.options.tables(path)[0], set(map(_loosely, corpus))
        if not (column := clip_tables.clip_column(table, lambda name: _loosely(name) in known)):
            require(
                "sidecar" not in self.given, f"{path} names none of the clips, such as {some(corpus, 3)}."
            )
            account.name("Set aside, tables that name none of the clips", path.name)
            return {}, {}
        facts, names = clip_tables.read_facts(table, column), table.texts(column)
        listed = matched(dict(zip(names, names, strict=True)), corpus, f"rows in {path.name}", account)
        report = clip_tables.self_report_column(table, self_report)
        scores = dict(zip(names, table.numbers(report).tolist(), strict=True)) if report else {}
        facts.pop(report or "", None)
        return (
            {fact: {c: cells[n] for c, n in listed.items() if n in cells} for fact, cells in facts.items()},
            {clip: scores[name] for clip, name in listed.items() if not np.isnan(scores.get(name, np.nan))},
        )

    def recordings(self, corpus: Corpus, account: Account) -> tuple[dict[str, Path], dict[str, Path]]:
        """For each clip, the recording to decode, lossless if possible, and the one to play."""
        homes = Counter(
            path.name for path in {path.with_suffix("") for path in self.media if not _is_video(path)}
        )
        by_name: dict[str, list[Path]] = {}
        for path in sorted(self.media, key=lambda path: audio.SUFFIXES.index(path.suffix.lower())):
            shared = homes[path.stem] > 1 and path.stem not in corpus
            by_name.setdefault(f"{path.parent.name}_{path.stem}" if shared else path.stem, []).append(path)
        found, lengths = self._matched(by_name, corpus, "audio", account, lone=True), {}
        played = {clip: next(filter(_is_video, paths), paths[0]) for clip, paths in found.items()}
        for clip, (sound, *others) in found.items():
            account.name(
                "Set aside, second recordings of one name", *(p.name for p in others if p != played[clip])
            )
            try:
                lengths[clip] = audio.duration_s(sound)
            except InputError as error:  # it stops only the work that needs the sound
                account.note(str(error))
        _compare_lengths(lengths, corpus, "audio", account)
        return {clip: paths[0] for clip, paths in found.items()}, played

    def signals(self, role: str, read: Dimension, account: Account) -> dict[str, Signal]:
        """The features, truth or EDA in a folder with a file for each clip, or in one table."""
        if role not in self.paths:
            return {}
        if role not in self._signals:
            self._signals[role] = self._read_signals(role, read.corpus, account)
        found: dict[str, Signal] = {}
        for clip, (signal, file) in self._matched(
            self._signals[role], read.corpus, role, account, lone=True
        ).items():
            if role == "features":
                found[clip] = _in_order_of(next(iter(found.values()), signal), signal, file)
            else:
                found[clip] = _one_channel(signal, role, read.name, file)
        _compare_lengths(
            {clip: s.start_s + s.duration_s for clip, s in found.items()}, read.corpus, role, account
        )
        return found

    def calibration(self, account: Account) -> Ratings | None:
        """A wide table whose column ``truth`` is the trace that the raters had to follow."""
        if not (path := self.paths.get("calibration")):
            return None
        table = self.options.tables(path)[0]
        target = table.need("truth", "target")
        signal, *more = read_signals(path, self.options, Account()).values()
        require(not more, f"{path} holds several clips; keep one for the calibration.")
        raters = tuple(name for name in signal.names if name != target)
        options = replace(self.options, format="wide", value_column=raters)
        clip, *_ = read_files([path], path.parent, path.stem, options, Account())[0].corpus.values()
        account.note(f"Calibration clip: {plural(len(clip.raters), 'rater')}, {clip.duration_s:g} s.")
        return replace(clip, stimulus=_one_channel(signal, "truth", target, path))

    def _read_signals(self, role: str, corpus: Corpus, account: Account) -> dict[str, tuple[Signal, Path]]:
        path, by_name = self.paths[role], dict[str, tuple[Signal, Path]]()
        lengths = {_loosely(name): clip.start_s + clip.duration_s for name, clip in corpus.items()}
        for file in with_progress(listing.tables_at(path), f"Reading {role}"):
            stem = bare(file).name
            own = file.parent.name if key(stem) == role and file != path else stem  # P01/EDA.csv
            rated = lengths.get(_loosely(own))
            for clip, signal in read_signals(file, self.signal_options, account, rated).items():
                name = clip or own
                require(name not in by_name, f"{file}: {name!r} has another file of {role}. Remove one.")
                by_name[name] = signal, file
        if not by_name:
            account.name("Set aside, folders that hold nothing readable", path.name)
        return by_name

    def _matched(
        self, found: Mapping[str, T], corpus: Corpus, role: str, account: Account, *, lone: bool = False
    ) -> dict[str, T]:
        pairs = matched(found, corpus, role, account, lone=lone)
        if role in self.given and not pairs:
            holds = f"names such as {some(found, 3)}" if found else "nothing that can be read"
            raise InputError(
                f"data.{role} is {self.paths[role]}, which holds {holds}. "
                f"It needs files or rows named after the clips, such as {some(corpus, 3)}."
            )
        return pairs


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


def _is_video(path: Path) -> bool:
    return path.suffix.lower() in _VIDEOS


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
