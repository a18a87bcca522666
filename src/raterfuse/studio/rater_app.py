"""What a rater's link leads to: their steps, the media, and a place to send events."""

import json
import logging
import math
import sqlite3
from pathlib import Path
from typing import Annotated, Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, JSONResponse, Response
from pydantic import Field, ValidationError

from raterfuse.errors import InputError
from raterfuse.studio.media import CONTENT_TYPES, LONGEST_S, stamp_of
from raterfuse.studio.pages import page_app
from raterfuse.studio.protocol import Step, Study
from raterfuse.studio.questions import ask
from raterfuse.studio.recorder import Questions, Recorder
from raterfuse.studio.store import replay
from raterfuse.studio.store.collected import Collected, Memory
from raterfuse.studio.store.database import snapshot
from raterfuse.studio.store.tools import Record, Tool

_Count = Annotated[int, Field(ge=0, lt=2**53)]
_Time = Annotated[float, Field(ge=0, le=LONGEST_S)]
_Value = Annotated[float, Field(ge=-1e9, le=1e9)]


class _Batch(Record):
    take: _Count
    events: list[tuple[_Count, replay.EventKind, _Time, _Value, _Value]] = Field(
        min_length=1, max_length=1000
    )


def rater_app(study: Study, recorder: Recorder, memory: Memory) -> FastAPI:
    app = page_app("rater")
    media = {step.key: step.media for steps in study.steps.values() for step in steps}
    changed: set[Path] = set()

    def steps_and_tasks(rater: str) -> list[tuple[Step, sqlite3.Row | None]]:
        tasks = recorder.tasks_of(rater)
        return [(step, tasks.get((step.tool, step.role, step.clip))) for step in study.steps_of(rater)]

    def new_questions(rater: str, step: Step) -> Questions:
        with snapshot(study.store) as db:
            return ask(study, Collected(db, memory), rater, step)

    async def save(request: Request) -> Response:
        try:
            batch = _Batch.model_validate_json(await request.body())
        except ValidationError as error:
            raise InputError(f"These are not events: {error.errors()[0]['msg']}.") from None
        await recorder.save(request.state.rater, batch.take, batch.events)
        return JSONResponse({"saved": len(batch.events), "superseded": recorder.superseded(batch.take)})

    # A plain route: it is asked a thousand times a second, and needs none of FastAPI's injection.
    app.add_route("/api/events", save, methods=["POST"])

    @app.get("/api/overview")
    async def overview(request: Request) -> dict[str, Any]:
        steps = steps_and_tasks(request.state.rater)
        parts: dict[str, dict[str, Any]] = {}
        for step, task in steps:
            tool = study.plan.tools[step.tool]
            part = parts.setdefault(step.tool, {"tool": tool.meaning, "steps": 0, "done": 0})
            part["steps"] += 1
            part["done"] += bool(task and task["done"])
        finished = all(task and task["done"] for _, task in steps)
        return {
            "title": study.plan.title,
            "rater": request.state.rater,
            "instructions": study.plan.instructions,
            "parts": list(parts.values()),
            "begun": any(task for _, task in steps),
            "farewell": study.plan.farewell if finished else None,
        }

    @app.post("/api/next")
    async def next_step(request: Request) -> dict[str, Any] | None:
        """Begin a take of the rater's first unfinished step."""
        rater = request.state.rater
        steps = steps_and_tasks(rater)
        unfinished = [(step, task) for step, task in steps if not (task and task["done"])]
        if not unfinished:
            return None
        step, task = unfinished[0]
        tool, questions = study.tool_of(step), []
        if tool.kind == "comparisons" and (task is None or step.role == "practice"):
            questions = await run_in_threadpool(new_questions, rater, step)
        take, task = recorder.begin_take(rater, step, questions)
        clips = [other for other, _ in steps if (other.tool, other.role) == (step.tool, "rating")]
        return {
            "take": take,
            "role": step.role,
            "tool": tool.model_dump(exclude={"clips", "practice"}),
            "media": f"media/{step.key}",
            "has_video": step.media.has_video,
            "clip": clips.index(step) + 1 if step in clips else None,
            "clips": len(clips),
            "progress": 1 - len(unfinished) / len(steps),
            **(
                _work_so_far(tool, [], 0, 0, questions)  # practice starts afresh
                if step.role == "practice"
                else await run_in_threadpool(_resumed, study, tool, task)
            ),
        }

    @app.get("/media/{key}")
    def play(key: str) -> Response:
        if key not in media:
            raise HTTPException(404)
        path = media[key].path
        if not path.is_file() or stamp_of(path) != media[key].stamp:
            if path not in changed:  # the page asks again every second
                changed.add(path)
                logging.getLogger(__name__).error(
                    "%s has changed, and is held back. Restart the server.", path
                )
            raise HTTPException(409, "This file has changed since the server started. Restart it.")
        return FileResponse(path, media_type=CONTENT_TYPES[path.suffix.lower()])

    return app


def _resumed(study: Study, tool: Tool, task: sqlite3.Row) -> dict[str, Any]:
    with snapshot(study.store) as db:
        events = list(replay.events_of(db, task["id"]))
    return _work_so_far(tool, events, task["heard_s"], task["reached_s"], json.loads(task["questions"]))


def _work_so_far(
    tool: Tool, events: list[replay.Event], heard_s: float, reached_s: float, questions: Questions
) -> dict[str, Any]:
    return {
        "heard_s": heard_s,
        "reached_s": reached_s,
        "marks": replay.marks(tool, events),
        "path": [point for point in replay.path(events) if not math.isnan(point[1])],  # JSON has no NaN
        "questions": questions,
        "answered": list(replay.answers(events)),
    }
