"""What the open link leads to: the consent page, and a personal link for whoever agrees."""

import sqlite3
from typing import Annotated, Any

from fastapi import FastAPI, Request
from pydantic import Field, ValidationError

from raterfuse.errors import InputError, require
from raterfuse.studio.dispatch import roster
from raterfuse.studio.dispatch.dispatcher import FULL, Dispatcher
from raterfuse.studio.media import content_types
from raterfuse.studio.pages import page_app
from raterfuse.studio.protocol import Study
from raterfuse.studio.store.links import Links
from raterfuse.studio.store.tools import Record
from raterfuse.studio.study_file.plan import CrowdPlan

_USUAL_PARAMETERS = ("PROLIFIC_PID", "workerId", "participantId")


class _Applicant(Record):
    ticket: Annotated[str, Field(pattern="^[0-9a-f]{32}$")]  # a secret that the browser made, and keeps
    worker_id: Annotated[str, Field(pattern=r"^\w[\w.@+-]{0,99}$")] | None = None
    consents: bool = False


def join_app(
    study: Study, crowd: CrowdPlan, db: sqlite3.Connection, links: Links, dispatcher: Dispatcher
) -> FastAPI:
    app = page_app("join")

    async def applicant_of(request: Request) -> _Applicant:
        try:
            return _Applicant.model_validate_json(await request.body())
        except ValidationError:
            raise InputError("That is not an ID. Use letters, digits and . @ + - _ only.") from None

    def personal_link(rater: str) -> dict[str, str]:
        return {"rater": rater, "link": f"../{links.token(rater)}/"}

    @app.get("/api/study")
    async def describe() -> dict[str, Any]:
        return {
            "title": study.plan.title,
            "consent": crowd.consent,
            "id_parameters": [crowd.worker_id] if crowd.worker_id else _USUAL_PARAMETERS,
            "needs_id": bool(crowd.worker_id),
            "refusal": None if dispatcher.has_a_place() else FULL,
            "abandoned_after_s": study.plan.abandoned_after_s,
            "needs": content_types(step.media for steps in study.steps.values() for step in steps),
        }

    @app.post("/api/resume")
    async def resume(request: Request) -> dict[str, str] | None:
        applicant = await applicant_of(request)
        rater = roster.holder_of(db, applicant.ticket, applicant.worker_id)
        return personal_link(rater) if rater else None

    @app.post("/api/join")
    async def join(request: Request) -> dict[str, str]:
        applicant = await applicant_of(request)
        require(applicant.consents, "To take part, you need to agree first.")
        require(applicant.worker_id or not crowd.worker_id, "Please enter your ID.")
        return personal_link(await dispatcher.join(applicant.ticket, applicant.worker_id))

    return app
