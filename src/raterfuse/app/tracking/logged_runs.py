"""Finished jobs into MLflow, each exactly once, and back out.

In a planned sweep only the command's own process writes here. Jobs just write their folders, so a killed job
leaves no run behind, and cluster nodes need no route to the store.
"""

from __future__ import annotations

import json
import os
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock

from raterfuse.app.tracking.experiments import Experiments
from raterfuse.app.tracking.names import differences, params_of, typed_settings
from raterfuse.app.tracking.pyfunc import model_file
from raterfuse.app.tracking.store import Tracking, local_folder
from raterfuse.messages import some
from raterfuse.storage.cache import digest
from raterfuse.storage.runs import is_whole, read_config, read_curves, read_facts, read_metrics

if TYPE_CHECKING:
    from mlflow.entities import DatasetInput, Experiment, Run

    from raterfuse.report.runs import LoggedRun

_KEY, _SETTINGS, _LOGGED = "raterfuse.cell", "raterfuse.settings", "raterfuse.logged_ms"
_OURS = f"attributes.status = 'FINISHED' AND tags.`{_KEY}` != ''"
# These versions become tags. The run's run.json has all the others.
_TAGGED_VERSIONS = ("python", "raterfuse", "numpy", "scipy", "torch", "pytorch-lightning", "opensmile")


@dataclass(frozen=True, kw_only=True)
class FinishedJob:
    """A finished job, and how its sweep wants it shown."""

    folder: Path
    key: str  # of the settings, the data and the code
    config: Mapping[str, Any]
    experiment: str
    name: str
    alone: bool  # its command asked for no other run
    baseline: bool
    score: str | None  # the metric that ranks it
    columns: Sequence[str]  # the scores of its experiment in this sweep; the first ranks
    tracking: Tracking


class RunLog:
    """The runs in one MLflow store."""

    def __init__(self, tracking: Tracking) -> None:
        self.tracking = tracking
        self.client = tracking.connect()
        self._experiments = Experiments(self.client, tracking.artifacts)
        self._firsts: dict[tuple[str, str], Run] = {}
        with tracking.explained():  # so that a store that is down stops the sweep early
            self.client.search_experiments(max_results=1)

    def record(self, entry: FinishedJob) -> None:
        """Make the entry's run the latest finished one of its settings, with the name and tags asked for."""
        settings, facts = digest(json.dumps(entry.config, sort_keys=True)), read_facts(entry.folder)
        with FileLock(entry.folder.parent / ".locks" / "mlflow"), self.tracking.explained():
            named = entry.tracking.experiment is not None
            experiment = self._experiments.find(entry.experiment, entry.config, facts, named=named)
            self._experiments.rank(experiment, entry.columns)
            runs = self.client.search_runs([experiment], f"tags.`{_SETTINGS}` = '{settings}'")
            own = next((run for run in runs if run.data.tags[_KEY] == entry.key), None)
            for run in runs:
                if run is not own and run.info.status == "RUNNING":  # of a sweep killed while logging
                    self.client.set_terminated(run.info.run_id, "KILLED")
            tags = dict(entry.tracking.tags)
            if own is None or entry.tracking.run_name:
                tags["mlflow.runName"] = self._title(entry, experiment, facts)
            if own is None:
                tags |= {_KEY: entry.key, _SETTINGS: settings, "name": entry.name}
                own = self.client.create_run(experiment, round(facts["started"] * 1000), tags)
            if own.info.status != "FINISHED" or _logged_ms(own) < max(map(_logged_ms, runs)):
                tags[_LOGGED] = str(time.time_ns() // 10**6)
            self._tag(own, tags)
            if own.info.status != "FINISHED" or _lost_files(own):
                self._fill(own, entry, facts)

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
            finished = sorted(self._finished(list(names)), key=_logged_ms)
            for run in tqdm(finished, desc="Reading runs", unit="run", leave=False, delay=1):
                folder, name = self.folder(run, scratch), run.data.tags.get("name", run.info.run_name)
                if not folder.is_dir():
                    lost.append(name)
                    continue
                read_facts(folder)  # first, because it refuses a folder of a newer format
                logged = LoggedRun(
                    name=name,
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

    def folder(self, run: Run, scratch: Path) -> Path:
        """Where the run's files are. Those on a server are fetched into `scratch`."""
        if local := local_folder(run.info.artifact_uri):
            return local
        folder = tempfile.mkdtemp(dir=scratch)
        for item in self.client.list_artifacts(run.info.run_id):
            self.client.download_artifacts(run.info.run_id, item.path, folder)
        return Path(folder)

    def _finished(self, experiments: list[str]) -> Iterator[Run]:
        token = None
        while token != "":
            page = self.client.search_runs(experiments, _OURS, page_token=token)
            yield from page
            token = page.token or ""

    def _title(self, entry: FinishedJob, experiment: str, facts: Mapping[str, Any]) -> str:
        """The score comes first, since the dashboard drops its columns on a reload and cuts names short."""
        if entry.tracking.run_name and entry.alone:
            return entry.tracking.run_name
        title = f"{entry.tracking.run_name}: {entry.name}" if entry.tracking.run_name else entry.name
        if first := self._first(experiment, entry.config["choices"]["evaluation"]):
            params, shared = params_of(entry.config), typed_settings(entry.config).keys() & first.data.params
            changed = differences({key: params[key] for key in sorted(shared)}, first.data.params)
            if first.data.tags["data_hash"] != facts["data_hash"]:
                changed.append(f"data {facts['data_hash'][:8]}")
            if marks := [mark for mark in changed if f"{mark.partition('=')[0]}=" not in entry.name]:
                title += f" [{', '.join(marks)}]"
        score = read_metrics(entry.folder).get(entry.score or "")
        return title if score is None else f"{score:.3f} {title} ({entry.score})"

    def _first(self, experiment: str, evaluation: str) -> Run | None:
        """The experiment's first run under this evaluation. Later names say how their runs differ."""
        if (experiment, evaluation) not in self._firsts:
            wanted = f"{_OURS} AND params.evaluation = '{evaluation}'"
            for run in self.client.search_runs([experiment], wanted, max_results=1, order_by=["start_time"]):
                self._firsts[experiment, evaluation] = run
        return self._firsts.get((experiment, evaluation))

    def _tag(self, run: Run, tags: Mapping[str, str]) -> None:
        from mlflow.entities import RunTag

        if new := [RunTag(key, value) for key, value in tags.items() if run.data.tags.get(key) != value]:
            self.client.log_batch(run.info.run_id, tags=new)

    def _fill(self, run: Run, entry: FinishedJob, facts: Mapping[str, Any]) -> None:
        """Doing this twice logs nothing twice, as each metric keeps its time."""
        from mlflow.entities import Metric, Param, RunTag

        number, ended = run.info.run_id, run.info.start_time + round(facts["seconds"] * 1000)
        series = read_curves(entry.folder) | {key: [v] for key, v in read_metrics(entry.folder).items()}
        metrics = [
            Metric(name, value, run.info.start_time, step)
            for name, values in series.items()
            for step, value in enumerate(values)
            if value is not None
        ]
        params = [Param(key, value) for key, value in params_of(entry.config).items()]
        tags = {key: value for key, value in _tags(entry, facts).items() if key not in entry.tracking.tags}
        self.client.log_batch(number, metrics, params, [RunTag(key, str(tags[key])) for key in tags])
        self.client.log_inputs(number, [_dataset(entry.config, facts)])
        self.client.log_artifacts(number, str(entry.folder))
        for place in (
            name.removesuffix("/model.json") for name in facts["files"] if name.endswith("/model.json")
        ):
            self.client.log_text(number, model_file(number, place), f"{place}/MLmodel")
        self.client.set_terminated(number, end_time=ended)


def _tags(entry: FinishedJob, facts: Mapping[str, Any]) -> dict[str, object]:
    origin, versions = facts["origin"], facts["versions"]
    tags = {key: facts[key] for key in ("dataset", "simulated", "data_hash")} | {
        "baseline": entry.baseline,
        "command": origin["command"],
        "mlflow.user": os.environ.get("USER") or os.environ.get("USERNAME"),
        "mlflow.source.name": "raterfuse run",
        "mlflow.source.type": "LOCAL",
        "mlflow.source.git.commit": origin["git_commit"],
        "mlflow.source.git.dirty": str(origin["git_dirty"]).lower() if origin["git_commit"] else None,
        **{f"version.{name}": versions.get(name) for name in _TAGGED_VERSIONS},
    }
    return {key: value for key, value in tags.items() if value is not None}


def _dataset(config: Mapping[str, Any], facts: Mapping[str, Any]) -> DatasetInput:
    from mlflow.entities import Dataset, DatasetInput

    if root := config["data"].get("root"):
        kind, source = "local", json.dumps({"uri": str(Path(facts["origin"]["folder"], str(root)))})
    else:
        kind, source = "code", json.dumps({"tags": {"data": config["choices"]["data"]}})
    profile = json.dumps({key: facts[key] for key in ("clips", "raters", "rate_hz", "scale", "simulated")})
    return DatasetInput(Dataset(facts["dataset"], facts["data_hash"], kind, source, profile=profile), [])


def _lost_files(run: Run) -> bool:
    folder = local_folder(run.info.artifact_uri)
    return folder is not None and not is_whole(folder)


def _logged_ms(run: Run) -> int:
    """When the run was last the result of a command. For runs of version 0.1.0, that is their end."""
    return int(run.data.tags.get(_LOGGED) or run.info.end_time or 0) if run.info.status == "FINISHED" else 0
