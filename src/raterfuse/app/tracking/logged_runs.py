"""Finished jobs into MLflow, each exactly once, and back out for the report.

Only the process that started the sweep writes here. Jobs just write their folders, so a killed job
leaves no run behind, and cluster nodes need no route to the store.
"""

from __future__ import annotations

import json
import re
import sys
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlparse
from urllib.request import url2pathname

from filelock import FileLock

from raterfuse.app.config.compose import leaves
from raterfuse.app.sweep.cell import Cell
from raterfuse.app.tracking.store import Tracking
from raterfuse.messages import some
from raterfuse.storage.cache import digest
from raterfuse.storage.runs import read_config, read_curves, read_facts, read_metrics

if TYPE_CHECKING:
    from mlflow.entities import Experiment, Run

    from raterfuse.report.runs import LoggedRun

VIEW = "ranked"  # the dashboard's saved view: runs by their headline, beside the settings that are swept
VIEW_TAG = f"mlflow.sharedViewState.{VIEW}"
_SWEPT = ("fusion", "fusion.distribution", "fusion.initialization", "fusion.w_d", "fusion.w_a", "features")
_CELL, _SETTINGS = "raterfuse.cell", "raterfuse.settings"


class RunLog:
    def __init__(self, tracking: Tracking) -> None:
        self.tracking = tracking
        self.client = tracking.connect()
        self._experiments: dict[str, str] = {}
        with tracking.explained():  # so that a store that is down stops the sweep early
            self.client.search_experiments(max_results=1)

    def record(self, cell: Cell) -> None:
        """Make the cell's run the latest finished one of its settings."""
        settings = digest(json.dumps(cell.config, sort_keys=True))
        with FileLock(cell.folder.parent / ".locks" / "mlflow"), self.tracking.explained():
            experiment = self._experiment(cell)
            runs = self.client.search_runs([experiment], f"tags.`{_SETTINGS}` = '{settings}'")
            own = next((run for run in runs if run.data.tags[_CELL] == cell.key), None)
            for run in runs:
                if run is not own and run.info.status == "RUNNING":  # of a sweep killed while logging
                    self.client.set_terminated(run.info.run_id, "KILLED")
            if own is None:
                tags = {_CELL: cell.key, _SETTINGS: settings}
                own = self.client.create_run(experiment, tags=tags, run_name=cell.name)
            if own.info.status != "FINISHED" or _lost_its_files(own):
                self._fill(own, cell)
            elif _ended(own) >= max(map(_ended, runs)):
                return
            self.client.set_terminated(own.info.run_id)

    def experiments(self) -> list[Experiment]:
        """Newest first."""
        with self.tracking.explained():
            return list(self.client.search_experiments())

    def runs(self, experiments: Sequence[Experiment], scratch: Path) -> list[LoggedRun]:
        """The finished runs, oldest first. Files on a server are fetched into `scratch`."""
        from tqdm import tqdm

        from raterfuse.report.runs import LoggedRun

        names = {experiment.experiment_id: experiment.name for experiment in experiments}
        found, lost = [], []
        with self.tracking.explained():
            finished = sorted(self._finished(list(names)), key=_ended)
            for run in tqdm(finished, desc="Reading runs", unit="run", leave=False, delay=1):
                folder = self._folder(run, scratch)
                if not folder.is_dir():
                    lost.append(run.info.run_name)
                    continue
                read_facts(folder)  # first, because it refuses a folder of a newer format
                logged = LoggedRun(
                    name=run.info.run_name,
                    experiment=names[run.info.experiment_id],
                    config=read_config(folder),
                    metrics=read_metrics(folder),
                    folder=folder,
                )
                found.append(logged)
        if lost:
            remedy = "Restore mlartifacts/, or run their sweep again."
            print(f"Left out, because their files are gone: {some(lost)}. {remedy}", file=sys.stderr)
        return found

    def _finished(self, experiments: list[str]) -> Iterator[Run]:
        wanted, token = f"attributes.status = 'FINISHED' AND tags.`{_CELL}` != ''", None
        while token != "":
            page = self.client.search_runs(experiments, wanted, page_token=token)
            yield from page
            token = page.token or ""

    def _folder(self, run: Run, scratch: Path) -> Path:
        if local := _local_folder(run):
            return local
        folder = tempfile.mkdtemp(dir=scratch)
        for item in self.client.list_artifacts(run.info.run_id):
            self.client.download_artifacts(run.info.run_id, item.path, folder)
        return Path(folder)

    def _experiment(self, cell: Cell) -> str:
        if cell.experiment not in self._experiments:
            # A name stays taken after its experiment is deleted in the dashboard.
            for name in chain([cell.experiment], (f"{cell.experiment} ({number})" for number in count(2))):
                found = self.client.get_experiment_by_name(name)
                if found is None or found.lifecycle_stage == "active":
                    break
            self._experiments[cell.experiment] = found.experiment_id if found else self._create(name)
        number = self._experiments[cell.experiment]
        old = self.client.get_experiment(number).tags.get(VIEW_TAG)
        if (view := _view(cell, old)) != old:
            self.client.set_experiment_tag(number, VIEW_TAG, view)
        return number

    def _create(self, name: str) -> str:
        artifacts = self.tracking.artifacts
        home = (artifacts / uuid.uuid4().hex[:8]).as_uri() if artifacts else None
        # Without its kind, the dashboard opens on its pages for language models instead of the runs.
        return self.client.create_experiment(
            name, home, {"mlflow.experimentKind": "custom_model_development"}
        )

    def _fill(self, run: Run, cell: Cell) -> None:
        """Doing this twice logs nothing twice, as each metric keeps its time."""
        from mlflow.entities import Metric, Param, RunTag

        facts = read_facts(cell.folder)
        series = read_curves(cell.folder) | {name: [value] for name, value in cell.metrics.items()}
        metrics = [
            Metric(name, value, run.info.start_time, step)
            for name, values in series.items()
            for step, value in enumerate(values)
            if value is not None
        ]
        settings = {key.removeprefix("choices."): value for key, value in leaves(cell.config)}
        params = [Param(key, str(value)) for key, value in settings.items() if not key.endswith("_target_")]
        tags = {key: facts[key] for key in ("dataset", "simulated", "data_hash")} | {
            "baseline": cell.baseline,
            **{f"version.{package}": version for package, version in facts["versions"].items()},
        }
        self.client.log_batch(run.info.run_id, metrics, params, [RunTag(key, str(tags[key])) for key in tags])
        self.client.log_artifacts(run.info.run_id, str(cell.folder))


def _view(cell: Cell, old: str | None) -> str:
    shown = re.findall(r"metrics\.`[^`]+`", old or "")
    metrics = list(dict.fromkeys([*shown, *(f"metrics.`{name}`" for name in cell.headlines)]))
    order = {"orderByKey": metrics[0], "orderByAsc": False} if metrics else {}
    return json.dumps(order | {"selectedColumns": [*metrics, *(f"params.`{name}`" for name in _SWEPT)]})


def _local_folder(run: Run) -> Path | None:
    address = urlparse(run.info.artifact_uri)
    return Path(url2pathname(address.path)) if address.scheme == "file" else None


def _lost_its_files(run: Run) -> bool:
    folder = _local_folder(run)
    return folder is not None and not folder.is_dir()


def _ended(run: Run) -> int:
    return int(run.info.end_time or 0) if run.info.status == "FINISHED" else 0
