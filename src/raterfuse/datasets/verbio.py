"""The VerBIO corpus of public speaking, with the stress ratings of Nirjhar and Chaspari.

The layout is taken from descriptions of it; the corpus itself was not available to test on. So each
path is a setting: ``{S}`` stands for a session, ``{P}`` for a participant, ``*`` for any text within
one name, and ``|`` separates alternatives. Letter case does not matter.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from raterfuse.dataset import Dataset
from raterfuse.errors import InputError, require
from raterfuse.formats import audio as sound
from raterfuse.formats.account import Account
from raterfuse.formats.containers import files as tables
from raterfuse.ratings import Ratings, Signal
from raterfuse.simulation.raters import LIKERT
from raterfuse.timegrid import hold

RATINGS = "{S}/Annotation/{S}_{P}_annotation.*|{S}/Annotation/{P}_{S}_annotation.*"
AUDIO = "{S}/Audio/{S}_{P}_AUDIO_PPT.*"
EDA = "{S}/E4/{P}/EDA_PPT.*"
SELF_REPORTS = "{S}/Self_Reports/{S}_afterPPT.*"
TIME, PERSON, SCORE = "Time (s)", "PID", "State Anxiety Enthusiasm Score"
RATERS = ("R1", "R2", "R4", "R5")
RATE_HZ, EDA_HZ = 1.0, 4.0
TRAINING = tuple(  # as in the authors' code
    f"P{number:03}"
    for numbers in (
        (1, 3, 4, 6, 8, 9, 11, 13, 17, 18, 20, 21, 26, 27, 32, 38),
        (39, 40, 43, 44, 51, 53, 56, 57, 60, 61, 62, 63, 65, 66, 71, 73),
    )
    for number in numbers
)
SIMULATED = "SIMULATED.txt"  # at the root of a generated corpus

_MISMATCH_S = 5.0

Found = dict[tuple[str, str], Path]  # by session and participant


def load(
    *,
    root: Path,
    ratings: str = RATINGS,
    audio: str | None = AUDIO,
    eda: str | None = EDA,
    self_reports: str | None = SELF_REPORTS,
    raters: tuple[str, ...] = RATERS,
    score: str = SCORE,
    training: tuple[str, ...] = TRAINING,
    skip: tuple[str, ...] = ("TEST02_P067",),  # the one recording that the authors leave out
) -> Dataset:
    """A clip is called ``<session>_<participant>``. Whoever is not in `training` is listed for testing."""
    require(root.is_dir(), f"{root} is not a folder. Point data.root at the one that holds PRE and POST.")
    files = _find(root, "ratings", ratings, tables.SUFFIXES)
    require(
        files, f"{root} has no file like {ratings}. Check data.root, or give the pattern as data.ratings."
    )
    clips = {key: name for key in files if (name := "_".join(key)) not in skip}
    require(clips, "data.skip leaves no clip.")

    account = Account()
    progress = tqdm(clips.items(), desc="Reading VerBIO", unit="clip", delay=1, leave=False, disable=None)
    recordings = _find(root, "audio", audio, sound.SUFFIXES)
    wristbands = _find(root, "eda", eda, tables.SUFFIXES)
    corpus, skin = {}, {}
    for key, clip in progress:
        corpus[clip] = _ratings(files[key], raters, account)
        try:
            if key in wristbands:
                skin[clip] = Signal(tables.read_table(wristbands[key]).numbers("EDA"), rate_hz=EDA_HZ)
        except InputError as error:
            account.note(f"{clip} has no EDA: {error}")
    scores = _scores(_find(root, "self_reports", self_reports, tables.SUFFIXES), score)
    heard = {clip: recordings[key] for key, clip in clips.items() if key in recordings}
    reported = {clip: scores[key] for key, clip in clips.items() if key in scores}
    people = {clip: person for (_, person), clip in clips.items()}
    split = {clip: "train" if person in training else "test" for clip, person in people.items()}

    simulated = (root / SIMULATED).exists()
    name = "simulated VerBIO" if simulated else "VerBIO"
    summary = (
        f"Read {name} from {root}: {len(corpus)} clips of {len(set(people.values()))} participants; "
        f"{len(heard)} with audio, {len(skin)} with EDA and {len(reported)} with a self-report."
    )
    uneven = [
        c for c, path in heard.items() if abs(sound.duration_s(path) - corpus[c].duration_s) > _MISMATCH_S
    ]
    neighbours = {path for folder in {file.parent for file in files.values()} for path in folder.iterdir()}
    strays = sorted(path.name for path in neighbours - set(files.values()) if _usable(path, tables.SUFFIXES))
    account.name("Left out by data.skip", *["_".join(key) for key in files if key not in clips])
    account.name("Not read, as they do not match data.ratings", *strays)
    account.name("Audio without ratings", *["_".join(key) for key in recordings if key not in files])
    account.name(f"Audio and ratings differ in length by over {_MISMATCH_S:g} s", *uneven)
    if len(set(split.values())) < 2:
        split = {}
        account.note("data.training names all of these participants or none, so no split is listed.")
    return Dataset(
        name=name,
        corpus=corpus,
        simulated=simulated,
        audio=heard,
        eda=skin,
        participants=people,
        split=split,
        self_reports=reported,
        account=(summary, *account.lines()),
    )


def sources(*, root: Path, **settings: Any) -> Iterator[Path]:
    """What `load` depends on. Not all of `root`, which may be large, or hold the results."""
    yield root / SIMULATED
    patterns = {"ratings": RATINGS, "audio": AUDIO, "eda": EDA, "self_reports": SELF_REPORTS}
    for name, default in patterns.items():
        yield from sorted({path for _, path in _matches(root, name, settings.get(name, default))})


def _find(root: Path, setting: str, patterns: str | None, suffixes: Collection[str]) -> Found:
    found: Found = {}
    for key, path in _matches(root, setting, patterns):
        if _usable(path, suffixes) and found.setdefault(key, path) != path:
            raise InputError(
                f"{found[key]} and {path} are both for {' '.join(key).strip()}. Move one away, or narrow "
                f"data.{setting}."
            )
    return dict(sorted(found.items()))


def _matches(root: Path, setting: str, patterns: str | None) -> Iterator[tuple[tuple[str, str], Path]]:
    marks = ("{S}",) if setting == "self_reports" else ("{S}", "{P}")
    for pattern in patterns.split("|") if patterns else ():
        valid = all(mark in pattern for mark in marks) and not pattern.startswith("/") and "**" not in pattern
        require(valid, f"data.{setting} must be a path below data.root with {' and '.join(marks)} in it.")
        wide = re.sub(r"(\{[SP]\}|\*)+", "*", pattern)
        either_case = re.sub(r"[a-zA-Z\[?]", lambda letter: f"[{letter[0]}{letter[0].swapcase()}]", wide)
        exact = re.escape(pattern).replace(r"\*", "[^/]*")
        for mark in "SP":
            exact = exact.replace(rf"\{{{mark}\}}", f"(?P<{mark}>[^/]+?)", 1).replace(
                rf"\{{{mark}\}}", f"(?P={mark})"
            )
        for path in sorted(root.glob(either_case)):
            if match := re.fullmatch(exact, path.relative_to(root).as_posix(), re.IGNORECASE):
                yield (match["S"].upper(), match.groupdict().get("P", "").upper()), path


def _usable(path: Path, suffixes: Collection[str]) -> bool:
    """Not the lock files of Excel, nor the hidden files of macOS."""
    return path.suffix.lower() in suffixes and not path.name.startswith(("~$", "."))


def _ratings(path: Path, raters: Sequence[str], account: Account) -> Ratings:
    table = tables.read_table(path)
    clock = table.need(TIME, "Time")
    columns = {rater: column for rater in raters if (column := table.find(rater))}
    require(columns, f"{path} has no column {', '.join(raters)}. Name the raters' columns in data.raters.")
    account.name(
        "Set aside, columns not in data.raters",
        *(n for n in table.names if n not in (clock, *columns.values())),
    )

    times, values = table.times(clock)[0], np.array([table.numbers(column) for column in columns.values()])
    if (wrong := ~(np.abs(times) <= sound.MAX_HOURS * 3600)).any():
        place = table.place(int(wrong.argmax()))
        raise InputError(f"{place}: the time is empty or past {sound.MAX_HOURS} hours. Give it in seconds.")
    outside = (values < LIKERT[0]) | (values > LIKERT[1])
    for rater, count in zip(columns, outside.sum(axis=1).tolist(), strict=True):
        account.count(f"{rater}'s ratings outside 1 to 5", count)
    order = np.argsort(times, kind="stable")
    times, values = times[order], np.where(outside, np.nan, values)[:, order]
    samples = round((times[-1] - times[0]) * RATE_HZ) + 1
    held = hold(times, values, times[-1] + 1 / RATE_HZ, rate_hz=RATE_HZ, start_s=times[0], samples=samples)
    return Ratings(held, raters=tuple(columns), rate_hz=RATE_HZ, start_s=times[0], scale=LIKERT)


def _scores(files: Mapping[tuple[str, str], Path], column: str) -> dict[tuple[str, str], float]:
    scores: dict[tuple[str, str], float] = {}
    for (session, _), path in files.items():
        table = tables.read_table(path)
        for row, (person, score) in enumerate(zip(table.texts(PERSON), table.numbers(column), strict=True)):
            key = (session, f"P{person:0>3}" if person.isdigit() else person.upper())
            if person and not np.isnan(score) and scores.setdefault(key, float(score)) != score:
                raise InputError(f"{table.place(row)}: {person} has a second, different score. Delete one.")
    return scores
