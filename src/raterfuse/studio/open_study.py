"""Opening a study: its YAML file, its media and its store are brought into agreement.

Raters, tools and clips are known by name. Once a rater has opened a clip with a tool, both keep their
meaning for good, and an edit that would change it is refused. No rating is ever removed from the store.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout
from tqdm import tqdm

from raterfuse.errors import InputError, require
from raterfuse.formats.writers import as_text
from raterfuse.storage.cache import digest
from raterfuse.studio import generated
from raterfuse.studio.dispatch import roster
from raterfuse.studio.media import Media, below, find, for_browsers, probe, stamp_of
from raterfuse.studio.protocol import Step, Study
from raterfuse.studio.store import database
from raterfuse.studio.store.collected import Collected, calibration_truth, store_summaries
from raterfuse.studio.store.links import OPEN_LINK, RESEARCHER, register_links
from raterfuse.studio.store.schema import migrate
from raterfuse.studio.store.tools import Tool, is_plain
from raterfuse.studio.study_file.cautions import cautions
from raterfuse.studio.study_file.plan import StudyPlan
from raterfuse.studio.study_file.reading import read_plan

_PRACTICE_S = 15
Files = dict[str, tuple[Path, str | None]]  # for each clip, its file and its participant


@contextmanager
def open_study(path: Path) -> Iterator[Study]:
    """The study, for this process alone. If anything is wrong with it, its store stays as it was."""
    plan = read_plan(path)
    files, clips_of, passed_over = _find_clips(plan, path)
    file = database.store_of(path)
    try:
        lock = FileLock(path.with_name(f".{path.stem}.lock")).acquire(timeout=0)
    except Timeout:
        raise InputError(f"{path} is being served already. Stop that server first.") from None
    with lock:
        if not file.exists():
            database.create(file)
        with database.explaining_failures(file), closing(database.connect(file)) as db, db:
            database.require_undamaged(db, file)
            db.execute("BEGIN")
            migrate(db)
            _register_tools(db, plan, path)
            clips = _register_clips(db, files, path)
            steps = {
                tool: _steps(db, plan, tool, {name: clips[name] for name in names}, path.parent)
                for tool, names in clips_of.items()
            }
            tokens = _register_raters(db, plan, path)
            _store_summaries(db)
            unlisted = _no_longer_listed(db, rater=set(tokens), tool=set(plan.tools), clip=set(clips))
        study = Study(plan, file, tokens, steps)
        yield replace(study, notes=(*dict.fromkeys(passed_over), *unlisted, *cautions(study)))


def _find_clips(plan: StudyPlan, path: Path) -> tuple[Files, dict[str, list[str]], list[str]]:
    """The files, each tool's clips, and notes on what was passed over."""
    folder, files, passed_over = path.parent, Files(), []
    practice_names = plan.practice, *(tool.practice for tool in plan.tools.values())
    practice = {below(folder, name) for name in practice_names if name}
    for file in practice:
        require(file.is_file(), f"{path}: the practice clip {file} is not a file.")
    clips_of: dict[str, list[str]] = {}
    for tool, settings in plan.tools.items():
        names = []
        for source in settings.clips or plan.clips:
            try:
                found, notes = find(folder, source.file, but=practice)
            except InputError as error:
                raise InputError(f"{path}: {error}") from None
            passed_over += notes
            one = len(found) == 1 or source.name is None
            require(one, f"{path}: {source.file!r} matches {len(found)} files, which cannot share a `name`.")
            for file in found:
                name = source.name or file.stem.strip()
                require(name and is_plain(str(file)), f"{path}: {str(file)!r} cannot name a clip; rename it.")
                earlier, participant = files.get(name, (file, None))
                require(
                    earlier.samefile(file),
                    f"{path}: {earlier} and {file} would both be the clip {name!r}. "
                    "List one as {file: ..., name: ...}.",
                )
                files[name] = file, source.participant or participant
                names.append(name)
        require(names, f"{path}: the tool {tool!r} has no clips. List media files under `clips:`.")
        clips_of[tool] = list(dict.fromkeys(names))
    for name in files:
        alike = as_text(name) != name and as_text(name) in files
        require(
            not alike,
            f"{path}: the clips {name!r} and {as_text(name)!r} look alike in an export; rename one.",
        )
    return files, clips_of, passed_over


def _in_use(db: sqlite3.Connection, column: str) -> set[str]:
    query = f"SELECT DISTINCT {column} FROM tasks WHERE role != 'practice' AND {column} != ''"
    return {name for (name,) in db.execute(query)}


def _register_tools(db: sqlite3.Connection, plan: StudyPlan, path: Path) -> None:
    stored = {
        row["name"]: Tool.model_validate_json(row["meaning"]) for row in db.execute("SELECT * FROM tools")
    }
    db.execute("UPDATE tools SET position = position + ?", (len(plan.tools),))  # unlisted ones go last
    for position, (name, tool) in enumerate(plan.tools.items()):
        now = tool.meaning
        if (before := stored.get(name, now)) != now:
            setting = next(
                field for field in Tool.model_fields if getattr(before, field) != getattr(now, field)
            )
            require(
                name not in _in_use(db, "tool"),
                f"{path}: the tool {name!r} is in use with {setting}: "
                f"{json.dumps(before.model_dump()[setting], ensure_ascii=False)}. Restore that, or give the "
                f"changed tool a new name, or move {database.store_of(path)} away to start afresh.",
            )
            db.execute("UPDATE tasks SET done = 0 WHERE tool = ?", (name,))  # repeat the changed tutorial
        db.execute("REPLACE INTO tools VALUES (?, ?, ?)", (name, now.model_dump_json(), position))


def _register_clips(db: sqlite3.Connection, files: Files, path: Path) -> dict[str, Media]:
    stored, in_use = {row["name"]: row for row in db.execute("SELECT * FROM clips")}, _in_use(db, "clip")
    clips = {}
    for name in tqdm(files, desc="Checking the media", unit="clip", leave=False, delay=1, disable=None):
        (file, participant), before = files[name], stored.get(name)
        untouched = before is not None and before["stamp"] == stamp_of(file)
        if before and untouched and before["encoding"]:
            kinds = bool(before["has_video"]), bool(before["has_audio"])
            media = Media(file, before["duration_s"], *kinds, before["stamp"], before["encoding"])
        else:
            media = probe(file)
        content = before["digest"] if before and untouched else digest(file)
        require(
            name not in in_use or stored[name]["digest"] == content,
            f"{path}: {file} is not the recording that was rated as the clip {name!r}. "
            "Restore that file, or give the new one another name.",
        )
        place = file.relative_to(path.parent) if file.is_relative_to(path.parent) else file
        facts = media.stamp, content, media.duration_s, media.has_video, media.has_audio, media.encoding
        db.execute(
            "REPLACE INTO clips VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (name, str(place), participant, *facts)
        )
        clips[name] = media
    return clips


def _steps(
    db: sqlite3.Connection, plan: StudyPlan, name: str, clips: dict[str, Media], folder: Path
) -> list[Step]:
    tool, made = plan.tools[name], folder / ".raterfuse-cache" / "studio"
    video = any(media.has_video for media in clips.values())
    suffix = ".mp4" if video else ".wav"
    if own := tool.practice or plan.practice:
        practice = below(folder, own)
    else:
        duration_s = max(_PRACTICE_S, round(4 * tool.excerpt_s))
        write = partial(
            generated.write_face if video else generated.write_voice, duration_s=duration_s, seed=0
        )
        practice = generated.once(made / f"practice-{duration_s}{suffix}", write)
    steps = [Step(name, "practice", "", probe(practice))]
    if plan.calibration and tool.gives_traces:
        if not db.execute("SELECT 1 FROM calibration").fetchone():
            trace = generated.calibration_trace()
            db.execute(
                "INSERT INTO calibration VALUES (?, ?)", (trace.rate_hz, json.dumps([*trace.values[0]]))
            )
        truth = calibration_truth(db)  # the stored one, so that every rater of a study follows the same
        write = partial(generated.write_bar if video else generated.write_tone, truth=truth)
        file = generated.once(made / f"calibration-{digest(truth)[:12]}{suffix}", write)
        steps.append(Step(name, "calibration", "", probe(file)))
    steps += [Step(name, "rating", clip, media) for clip, media in clips.items()]
    for step in steps if tool.kind == "comparisons" else ():
        require(
            step.media.duration_s >= 3 * tool.excerpt_s,
            f"{step.media.path} is too short for three excerpts of {tool.excerpt_s:g} s. "
            f"Lower tools.{name}.excerpt_s.",
        )
    return [replace(step, media=for_browsers(step.media, made)) for step in steps]


def _register_raters(db: sqlite3.Connection, plan: StudyPlan, path: Path) -> dict[str, str]:
    """Every valid link's token. Clips that were opened before the study had a design count towards it."""
    members = roster.members(db)
    for name in set(members) & set(plan.raters):
        raise InputError(f"{path}: {name!r} is someone who joined through the open link; list another name.")
    if plan.design:
        db.execute(
            "INSERT OR IGNORE INTO handouts SELECT rater, tool, clip, 0 FROM tasks WHERE role = 'rating'"
        )
        db.execute("INSERT OR IGNORE INTO raters (name, seen_at) SELECT rater, 0 FROM handouts")
    else:  # whoever can still work has every clip again
        db.execute(
            "DELETE FROM handouts WHERE rater NOT IN "
            "(SELECT name FROM raters WHERE joined_at AND ending NOT NULL)"
        )
    return register_links(db, [RESEARCHER, *plan.raters, *([OPEN_LINK, *members] if plan.crowd else [])])


def _store_summaries(db: sqlite3.Connection) -> None:
    collected = Collected(db)
    tasks = tqdm(
        collected.unsummarized_tasks(), desc="Reading the ratings", leave=False, delay=1, disable=None
    )
    store_summaries(db, map(collected.summary, tasks))


def _no_longer_listed(db: sqlite3.Connection, **listed: set[str]) -> tuple[str, ...]:
    return tuple(
        f"The {kind} {name!r} is no longer in the study. Its ratings are kept, and exported under that name."
        for kind, names in listed.items()
        for name in sorted(_in_use(db, kind) - names)
    )
