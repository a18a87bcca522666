"""What the studio's three apps have in common: one page, its files, and the limits."""

import logging
import mimetypes
import sqlite3
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.responses import FileResponse, PlainTextResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from raterfuse.errors import InputError
from raterfuse.studio.store.database import StoreError

LARGEST_REQUEST = 128 * 1024
_STATIC = Path(__file__).with_name("static")


def page_app(folder: str) -> FastAPI:
    """Serves ``static/<folder>/index.html`` at its root, with that folder and ``static/common``."""
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say text/plain, which modules refuse
    app = FastAPI(
        openapi_url=None,
        redirect_slashes=False,
        max_body_size=LARGEST_REQUEST,
        # Addresses hold the tokens, so they go to no collector that the environment may name.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.add_route("/", lambda _: FileResponse(_STATIC / folder / "index.html"))
    for name in (folder, "common"):
        app.mount(f"/{name}", StaticFiles(directory=_STATIC / name))

    @app.exception_handler(InputError)
    async def refuse(_: Request, error: InputError) -> Response:
        return PlainTextResponse(str(error), 422)

    @app.exception_handler(HTTPException)
    async def explain(_: Request, error: HTTPException) -> Response:
        not_found = "There is no such page. Please check that you copied your link and nothing after it."
        return PlainTextResponse(not_found if error.status_code == 404 else error.detail, error.status_code)

    @app.exception_handler(ClientDisconnect)
    async def let_go(*_: object) -> Response:
        return Response(status_code=400)  # a tab was closed half-way through a request, and will send again

    @app.exception_handler(StoreError)
    @app.exception_handler(sqlite3.DatabaseError)
    async def ask_to_retry(_: Request, error: Exception) -> Response:
        logging.getLogger(__name__).error("The store cannot be used, so pages keep their events: %s", error)
        return PlainTextResponse(
            "The study's store cannot be used just now. The server's output says why.", 503
        )

    return app
