"""What the researcher's link leads to: progress, traces, agreement so far, and the export."""

import math
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from fastapi.responses import FileResponse, Response
from starlette.background import BackgroundTask

from raterfuse.agreement.correlation import mean_spearman
from raterfuse.agreement.differential import MARGIN, directions
from raterfuse.agreement.krippendorff import Level, krippendorff_alpha
from raterfuse.agreement.windows import accumulated, window_means
from raterfuse.errors import require
from raterfuse.ratings import Ratings
from raterfuse.studio.pages import page_app
from raterfuse.studio.protocol import Study
from raterfuse.studio.store.collected import Collected
from raterfuse.studio.store.database import snapshot
from raterfuse.studio.store.tools import Tool
from raterfuse.timegrid import thin

_WINDOW_S = 3.0
_MOST_POINTS = 1500  # of a drawn trace


def researcher_app(study: Study, address: str) -> FastAPI:
    app = page_app("researcher")

    @app.get("/api/progress")
    def progress() -> dict[str, Any]:
        listed = {(step.tool, step.role, step.clip) for steps in study.steps.values() for step in steps}
        done: dict[tuple[str, str], int] = defaultdict(int)
        with snapshot(study.store) as db:
            for rater, *step in db.execute("SELECT rater, tool, role, clip FROM tasks WHERE done"):
                done[rater, step[0]] += tuple(step) in listed
            active = dict(db.execute("SELECT rater, max(active_at) FROM tasks GROUP BY rater").fetchall())
            collected = Collected(db)
            views = [
                {"tool": tool, "dimension": dimension}
                for tool, dimension in collected.rated
                if collected.tools[tool].kind != "comparisons"
            ]
        return {
            "title": study.plan.title,
            "notes": study.notes,
            "tools": [{"name": name, "steps": len(steps)} for name, steps in study.steps.items()],
            "raters": [
                {
                    "name": rater,
                    "link": study.link(address, rater),
                    "done": [done[rater, tool] for tool in study.steps],
                    "idle_s": time.time() - active[rater] if active.get(rater) else None,
                }
                for rater in study.plan.raters
            ],
            "views": views,
        }

    @app.get("/api/agreement")
    def agreement(tool: str, dimension: str) -> dict[str, Any]:
        meaning, corpus = read(tool, dimension)
        of = "the traces" if meaning.scale else f"the direction of change in windows of {_WINDOW_S:g} s"
        return {
            "clips": [
                {"clip": name, "raters": len(clip.raters), **_agreement(meaning, clip)}
                for name, clip in corpus.items()
            ],
            "measures": f"Alpha is Krippendorff's {_level(meaning)} alpha of {of}. "
            "Rho is Spearman's, averaged over pairs of raters.",
        }

    @app.get("/api/traces")
    def traces(tool: str, dimension: str, clip: str) -> dict[str, Any]:
        meaning, corpus = read(tool, dimension, clip)
        require(corpus, "Nobody has rated this clip with this tool.")
        ratings = corpus[clip]
        shown = thin(ratings, _MOST_POINTS)
        return {
            "kind": meaning.kind,
            "rate_hz": shown.rate_hz,
            "scale": ratings.scale,
            "raters": ratings.raters,
            "values": [_for_json(row) for row in shown.values.round(4).tolist()],
        }

    @app.get("/api/export")
    def download() -> Response:
        from raterfuse.studio.store.export import export  # brings pandas, which the server starts without

        scratch = tempfile.TemporaryDirectory()
        folder = Path(scratch.name) / f"{study.store.stem}-export"
        export(study.store, folder)
        archive = Path(shutil.make_archive(str(folder), "zip", folder.parent, folder.name))
        return FileResponse(archive, filename=archive.name, background=BackgroundTask(scratch.cleanup))

    def read(tool: str, dimension: str, clip: str | None = None) -> tuple[Tool, dict[str, Ratings]]:
        with snapshot(study.store) as db:
            collected = Collected(db)
            require((tool, dimension) in collected.rated, "Nobody has rated this dimension with this tool.")
            return collected.tools[tool], collected.corpus(tool, dimension)

    return app


def _agreement(tool: Tool, clip: Ratings) -> dict[str, float | None]:
    values = clip.values
    if not tool.scale:  # running sums and unbounded traces share no level, only how they move
        windows = accumulated if tool.kind == "affectrank" else window_means
        values = directions(windows(clip, clip, _WINDOW_S), MARGIN)
    if len(clip.raters) < 2 or not values.size:
        return {"alpha": None, "spearman": None}
    alpha, spearman = _for_json([krippendorff_alpha(values, _level(tool)), mean_spearman(clip.values)])
    return {"alpha": alpha, "spearman": spearman}


def _level(tool: Tool) -> Level:
    return "interval" if tool.kind == "feeltrace" and tool.bounded else "ordinal"


def _for_json(values: Iterable[float]) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values]
