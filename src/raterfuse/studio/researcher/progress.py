"""How far each rater and the whole study have come. Tutorials and calibration clips are not counted."""

import json
import sqlite3
import time
from collections import Counter
from collections.abc import Collection
from typing import Any

from raterfuse.messages import plural
from raterfuse.studio.dispatch import roster
from raterfuse.studio.protocol import Study


def progress(study: Study, db: sqlite3.Connection, away: Collection[str]) -> dict[str, Any]:
    by_rater, by_clip = _handed_in(study, db, "rater"), _handed_in(study, db, "clip")
    entries = roster.entries(db)
    query = "SELECT rater, max(active_at), max(role = 'rating') FROM tasks GROUP BY rater"
    activity = {rater: (active_at, past_tutorial) for rater, active_at, past_tutorial in db.execute(query)}
    quotas = {tool: study.clips_per_rater(tool) for tool in study.clips}

    def row(rater: str) -> dict[str, Any]:
        entry, clips = entries.get(rater, roster.Entry()), [by_rater[tool, rater] for tool in quotas]
        active_at, past_tutorial = activity.get(rater, (None, False))
        if entry.ending and (entry.is_member or study.plan.design):
            status: str = entry.ending
        elif all(count >= quota for count, quota in zip(clips, quotas.values(), strict=True)):
            status = "finished"
        elif rater in away:
            status = "away"
        elif rater not in activity:
            status = "not started"
        else:
            status = "rating" if past_tutorial else "in the tutorial"
        idle_s = time.time() - active_at if active_at else None
        return {
            "name": rater,
            "worker_id": entry.worker_id,
            "status": status,
            "done": clips,
            "idle_s": idle_s,
        }

    crowd = study.plan.crowd
    return {
        "tools": [
            {"name": tool, "clips": quota, "summary": _summary(study, tool, by_clip)}
            for tool, quota in quotas.items()
        ],
        "raters": [row(rater) for rater in (*study.plan.raters, *(roster.members(db) if crowd else ()))],
        "crowd": crowd
        and {"places": crowd.places, "taken": roster.places_taken(db), "worker_id": crowd.worker_id},
    }


def _handed_in(study: Study, db: sqlite3.Connection, column: str) -> Counter[tuple[str, str]]:
    """For each tool and each rater or clip, the finished ratings of clips that are still in the study."""
    query = f"""SELECT tool, {column}, count(*) FROM tasks WHERE tool = ? AND role = 'rating' AND done
                AND clip IN (SELECT value FROM json_each(?)) GROUP BY {column}"""
    rows = (
        row for tool, clips in study.clips.items() for row in db.execute(query, (tool, json.dumps([*clips])))
    )
    return Counter({(tool, name): count for tool, name, count in rows})


def _summary(study: Study, tool: str, by_clip: Counter[tuple[str, str]]) -> str:
    counts = [by_clip[tool, clip] for clip in study.clips[tool]]
    fewest, most = min(counts), max(counts)
    each = f"{fewest} to {most}" if fewest < most else most
    text = f"{plural(sum(counts), 'rating')} handed in, {each} for each of {plural(len(counts), 'clip')}"
    if not (per_clip := study.plan.design and study.plan.design.raters_per_clip):
        return f"{text}."
    if study.is_adaptive(tool):
        return f"{text}. The budget is {per_clip * len(counts):,}."
    return f"{text}. Clips that have their {plural(per_clip, 'rater')}: {sum(n >= per_clip for n in counts)}."
