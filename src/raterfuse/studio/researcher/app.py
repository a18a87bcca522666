"""What the researcher's link leads to: progress, traces, agreement so far, links and the export."""

import asyncio
import tempfile
from collections.abc import Awaitable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Annotated

from fastapi import Body, FastAPI, HTTPException, Request
from fastapi.responses import FileResponse, JSONResponse, Response
from starlette.background import BackgroundTask
from starlette.requests import ClientDisconnect

from raterfuse.errors import InputError, require
from raterfuse.report.viewer import assets
from raterfuse.studio.dispatch.dispatcher import Dispatcher
from raterfuse.studio.media import CONTENT_TYPES
from raterfuse.studio.pages import page_app
from raterfuse.studio.protocol import Study
from raterfuse.studio.researcher import results
from raterfuse.studio.researcher.progress import progress
from raterfuse.studio.researcher.worker import Worker
from raterfuse.studio.store.collected import Collected
from raterfuse.studio.store.database import snapshot
from raterfuse.studio.store.export import export_zip
from raterfuse.studio.store.links import OPEN_LINK, Links


@contextmanager
def researcher_app(study: Study, links: Links, dispatcher: Dispatcher) -> Iterator[FastAPI]:
    app = page_app("researcher")
    _add_files(app, study)
    _add_progress(app, study, links, dispatcher)
    _add_export(app, study)
    with closing(Worker()) as analyst:
        _add_results(app, study, analyst)
        yield app


def _add_files(app: FastAPI, study: Study) -> None:
    viewer = assets()
    media = {step.key: step.media.path for clips in study.clips.values() for step in clips.values()}

    @app.get("/viewer/{name}")
    def viewer_file(name: str) -> Response:
        if name not in viewer:
            raise HTTPException(404)
        return FileResponse(viewer[name])

    @app.get("/media/{key}")
    def recording(key: str) -> Response:
        if key not in media or not media[key].is_file():
            raise HTTPException(404)
        return FileResponse(media[key], media_type=CONTENT_TYPES[media[key].suffix.lower()])


def _add_progress(app: FastAPI, study: Study, links: Links, dispatcher: Dispatcher) -> None:
    scripts = [name for name in assets() if name.endswith(".js")]

    @app.get("/api/progress")
    def overview() -> Response:
        with snapshot(study.store) as db:
            found = progress(study, db, set(dispatcher.away(db)))
            views = [{"tool": tool, "dimension": dimension} for tool, dimension in Collected(db).rated]
        # Someone who joins at this instant is in the store a moment before their link is valid.
        found["raters"] = [
            row | {"link": links.link(row["name"])} for row in found["raters"] if row["name"] in links
        ]
        if found["crowd"]:
            found["crowd"] |= {"name": OPEN_LINK, "link": links.link(OPEN_LINK)}
        found["viewer_scripts"] = scripts
        return JSONResponse({"title": study.plan.title, "notes": study.notes, "views": views, **found})

    @app.post("/api/replace-link")
    async def replace_link(name: Annotated[str, Body(embed=True)]) -> dict[str, str]:
        """`name` is a rater's, the open link's, or "" for the researcher's own."""
        require(name in links, "Nobody has a link under that name.")
        links.replace(name)
        return {"link": links.link(name), "relative": f"../{links.token(name)}/"}


def _add_results(app: FastAPI, study: Study, analyst: Worker) -> None:
    @app.get("/api/agreement")
    async def agreement(tool: str, dimension: str) -> Response:
        adaptive = tool in study.clips and study.is_adaptive(tool)
        return JSONResponse(await analyst.run(results.agreement, study.store, tool, dimension, adaptive))

    @app.get("/api/traces")
    async def traces(tool: str, dimension: str, clip: str) -> Response:
        step = study.clips.get(tool, {}).get(clip)
        recording = f"media/{step.key}" if step else None
        return JSONResponse(
            await analyst.run(results.clip_view, study.store, tool, dimension, clip, recording)
        )


def _add_export(app: FastAPI, study: Study) -> None:
    one_at_a_time = asyncio.Lock()

    async def write(archive: Path) -> None:
        async with one_at_a_time:
            exporter = Worker()  # of its own, so that the page stays alive meanwhile
            try:
                await exporter.run(export_zip, study.store, archive)
            except OSError as error:
                raise InputError(f"The export could not be written to {archive}: {error.strerror}.") from None
            finally:
                await asyncio.to_thread(exporter.close)

    @app.get("/api/export")
    async def download(request: Request) -> Response:
        with ExitStack() as cleanup:
            folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
            archive = folder / f"{study.store.stem}-export.zip"
            await _unless_disconnected(request, write(archive))
            remove_folder = BackgroundTask(cleanup.pop_all().close)
            return FileResponse(archive, filename=archive.name, background=remove_folder)


async def _unless_disconnected(request: Request, work: Awaitable[None]) -> None:
    """Stop the work if the tab is closed, or the server stopped."""
    task = asyncio.ensure_future(work)
    while not (await asyncio.wait([task], timeout=0.2))[0]:
        if await request.is_disconnected():
            task.cancel()
            await asyncio.wait([task])
            raise ClientDisconnect
    task.result()
