"""What a rater's link leads to: their steps, the media, and a place to send events."""

import json
import logging
from pathlib import Path
from typing import Annotated, Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, JSONResponse, Response
from pydantic import BaseModel, Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator
from pydantic_core import to_json

from raterfuse.errors import InputError
from raterfuse.studio.dispatch.dispatcher import Dispatcher
from raterfuse.studio.media import CONTENT_TYPES, content_types, stamp_of
from raterfuse.studio.pages import page_app
from raterfuse.studio.protocol import Study
from raterfuse.studio.recorder import Recorder
from raterfuse.studio.store import replay
from raterfuse.studio.store.database import snapshot


def _or_none(given: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(given)
    except ValidationError:
        return None


_Count = Annotated[int, Field(ge=0, lt=2**53)]
_Event = tuple[_Count, Annotated[str, Field(max_length=20)], float | None, float | None, float | None]


class _Batch(BaseModel):
    take: _Count
    # One malformed event must not cost the others.
    events: list[Annotated[_Event, WrapValidator(_or_none)]] = Field(min_length=1, max_length=1000)


def rater_app(study: Study, recorder: Recorder, dispatcher: Dispatcher) -> FastAPI:
    app = page_app("rater")
    media = {step.key: step.media for steps in study.steps.values() for step in steps}
    needed_types = content_types(media.values())
    changed: set[Path] = set()

    async def save(request: Request) -> Response:
        try:
            batch = _Batch.model_validate_json(await request.body())
        except ValidationError as error:
            raise InputError(f"These are not events: {error.errors()[0]['msg']}.") from None
        receipt = await recorder.save(request.state.rater, batch.take, list(filter(None, batch.events)))
        return JSONResponse({"saved": len(batch.events), **receipt._asdict()})

    # A plain route: it is asked a thousand times a second, and needs none of FastAPI's injection.
    app.add_route("/api/events", save, methods=["POST"])

    @app.get("/api/overview")
    async def overview(request: Request) -> dict[str, Any]:
        rater = request.state.rater
        standing = await dispatcher.standing(rater)
        return {
            "title": study.plan.title,
            "rater": rater,
            "instructions": study.plan.instructions,
            "content_types": needed_types,
            "parts": [
                {"tool": study.plan.tools[part.tool].meaning, "steps": part.steps, "done": part.done}
                for part in standing.parts
            ],
            "at_most": standing.at_most,
            "shared": bool(study.plan.crowd or study.plan.design),
            "begun": standing.begun,
            "notice": standing.notice,
            "invalid_events": recorder.invalid_events(rater),
            "ending": standing.ending._asdict() if standing.ending else None,
        }

    @app.post("/api/next")
    async def next_step(request: Request) -> Response:
        """Begin a take of the rater's first unfinished step, with the work that it holds so far."""
        rater = request.state.rater
        step = await dispatcher.next_step(rater)
        if step is None:
            return JSONResponse(None)
        standing = await dispatcher.standing(rater)
        part = next(part for part in standing.parts if part.tool == step.tool)
        tool, practice, questions = study.tool_of(step), step.role == "practice", []
        if tool.kind == "comparisons" and (practice or not recorder.has_opened(rater, step)):
            questions = await dispatcher.questions(rater, step)
        take, task = recorder.begin_take(rater, step, questions)
        page = {
            "take": take,
            "role": step.role,
            "tool": tool.model_dump(exclude={"clips", "practice"}),
            "media": f"media/{step.key}",
            "has_video": step.media.has_video,
            "duration_s": step.media.duration_s,
            "clip": part.clips_done + 1 if step.role == "rating" else None,
            "clips": part.clips,
            "at_most": standing.at_most,
            "progress": standing.progress,
            "notice": standing.notice,
        }
        if practice:  # it starts afresh each time
            work = {"heard_s": 0, "reached_s": 0, "questions": questions, "actions": []}
        else:
            work = {
                "heard_s": task["heard_s"],
                "reached_s": task["reached_s"],
                "questions": json.loads(task["questions"]),
                "actions": await run_in_threadpool(_actions, study.store, task["id"]),
            }
        return Response(to_json(page | work), media_type="application/json")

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


def _actions(store: Path, task: int) -> list[replay.Event | replay.Stretch]:
    with snapshot(store) as db:
        return replay.actions(replay.events_of(db, task))
