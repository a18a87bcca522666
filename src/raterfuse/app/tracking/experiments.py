"""Which MLflow experiment a run belongs in, and the saved view that ranks it in the dashboard."""

from __future__ import annotations

import json
import re
import uuid
from collections.abc import Mapping, Sequence
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from raterfuse.app.tracking.names import differences, typed_settings
from raterfuse.app.tracking.store import file_uri

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Experiment

_VIEW = "ranked"
_VIEW_TAG = f"mlflow.sharedViewState.{_VIEW}"
_DATA_HASH, _DATA_SETTINGS = "raterfuse.data_hash", "raterfuse.data_settings"
_SWEPT = ("fusion", "fusion.distribution", "fusion.initialization", "fusion.w_d", "fusion.w_a", "features")


class Experiments:
    """Scores on other data cannot be compared, so each set of ratings has an experiment of its own."""

    def __init__(self, client: MlflowClient, artifacts: Path | None) -> None:
        self._client, self._artifacts = client, artifacts
        self._found: dict[tuple[str, str], str] = {}
        self._columns: dict[str, Sequence[str]] = {}

    def find(self, name: str, config: Mapping[str, Any], facts: Mapping[str, Any], *, named: bool) -> str:
        """The id of the experiment for a run, made if need be. One that the user `named` takes any data."""
        data_hash = facts["data_hash"]
        if (name, data_hash) not in self._found:
            settings = {k: v for k, v in typed_settings(config).items() if k.partition(".")[0] == "data"}
            tags = {_DATA_HASH: data_hash, _DATA_SETTINGS: json.dumps(settings)[:5000]}
            found = self._open(name, tags)
            if not named and found.tags.get(_DATA_HASH) != data_hash:
                marks = differences(settings, _data_settings(found) or settings)
                found = self._open(f"{name} [{', '.join(marks)[:200]}]", tags) if marks else found
                if found.tags.get(_DATA_HASH) != data_hash:
                    found = self._open(f"{found.name} [data {data_hash[:8]}]", tags)
            self._found[name, data_hash] = found.experiment_id
        return self._found[name, data_hash]

    def rank(self, experiment: str, columns: Sequence[str]) -> None:
        """Sort the saved view by the first of `columns`. Those of earlier sweeps follow them."""
        if self._columns.get(experiment) == columns:
            return
        old = self._client.get_experiment(experiment).tags.get(_VIEW_TAG, "")
        earlier = re.findall(r"metrics\.`[^`]+`", old)  # not parsed, as the dashboard may have compressed it
        metrics = list(dict.fromkeys([*(f"metrics.`{name}`" for name in columns), *earlier]))
        order = {"orderByKey": metrics[0], "orderByAsc": False} if metrics else {}
        view = json.dumps(order | {"selectedColumns": [*metrics, *(f"params.`{name}`" for name in _SWEPT)]})
        if view != old:
            self._client.set_experiment_tag(experiment, _VIEW_TAG, view)
        self._columns[experiment] = columns

    def _open(self, name: str, tags: Mapping[str, str]) -> Experiment:
        # A name stays taken after its experiment is deleted in the dashboard.
        for free in chain([name], (f"{name} ({number})" for number in count(2))):
            found = self._client.get_experiment_by_name(free)
            if found is None or found.lifecycle_stage == "active":
                break
        if found:
            return found
        home = file_uri(self._artifacts / uuid.uuid4().hex[:8]) if self._artifacts else None
        # Without its kind, the dashboard opens on its pages for language models instead of the runs.
        kind = {"mlflow.experimentKind": "custom_model_development"}
        return self._client.get_experiment(self._client.create_experiment(free, home, {**kind, **tags}))


def ranked_page(experiment: Experiment) -> str | None:
    """The dashboard's path that opens the experiment's runs best first, if a sweep has ranked them."""
    page = f"/#/experiments/{experiment.experiment_id}/runs?viewStateShareKey={_VIEW}"
    return f"{page}&workflowType=machine_learning" if _VIEW_TAG in experiment.tags else None


def _data_settings(experiment: Experiment) -> dict[str, str]:
    try:
        return dict(json.loads(experiment.tags[_DATA_SETTINGS]))
    except (KeyError, ValueError):  # made by someone else, or cut at MLflow's limit
        return {}
