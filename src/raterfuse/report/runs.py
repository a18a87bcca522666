"""A finished run, as the report sees it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from raterfuse.storage.runs import damaged, read_facts

if TYPE_CHECKING:
    import pandas as pd

_NAMES = ("clip", "rater", "other", "participant")  # columns in which "007" and "NA" are names


@dataclass(frozen=True, eq=False)
class LoggedRun:
    name: str
    experiment: str
    config: Mapping[str, Any]  # the resolved config; `choices` holds the name chosen in each group
    metrics: Mapping[str, float]  # "<evaluation>/<metric>"
    folder: Path

    @cached_property
    def facts(self) -> dict[str, Any]:
        """Its run.json: dataset, simulated, data_hash, notes, versions."""
        return read_facts(self.folder)

    @property
    def method(self) -> str:
        """The fusion method's name, with the settings that are not its defaults."""
        return str(self.facts.get("method", self.name))

    @property
    def dataset(self) -> str:
        return str(self.facts.get("dataset", self.choice("data")))

    @property
    def is_control(self) -> bool:
        """Whether the features are stand-ins that hold nothing of the recordings."""
        return self.choice("features") in ("shuffled", "time")

    @property
    def is_smoothed_mean(self) -> bool:
        """Whether this is the control that shows what smoothing alone does to a prediction score."""
        return self.ours("mean") and list(self.changed()) == ["smooth_after_s"]

    @property
    def features(self) -> str:
        """The name of the features. A run of format 1 has only the choice that led to them."""
        chosen = self.choice("features")
        if chosen == "auto" and self.facts.get("own_features"):
            chosen = "own tables"
        return self.facts.get("features_name") or ("eGeMAPS" if chosen in ("auto", "egemaps") else chosen)

    @property
    def release(self) -> str | None:
        return self.facts.get("versions", {}).get("raterfuse")

    def changed(self, *besides: str) -> dict[str, Any]:
        """The fusion settings that are not the method's defaults."""
        settings = self.config["fusion"]
        return {key: settings[key] for key in self.facts.get("changed", ()) if key not in besides}

    def ours(self, method: str) -> bool:
        """Whether the fusion is this method of the package, and not a user's own of the same name."""
        return str(self.config["fusion"].get("_target_")).startswith(f"raterfuse.fusion.{method}.")

    def is_users(self, evaluation: str) -> bool:
        return not self.config["evaluation"][evaluation]["_target_"].startswith("raterfuse.")

    def score(self, metric: str) -> float:
        return self.metrics.get(metric, math.nan)

    def choice(self, group: str) -> str:
        return str(self.config.get("choices", {}).get(group))

    def settings(self, *path: str) -> dict[str, Any]:
        """The settings below a place in the config, with dots for nesting: ``settings("fusion")``."""
        node = self.config
        for key in path:
            node = node.get(key) or {}
        flat: dict[str, Any] = {}
        for key, value in node.items():
            if isinstance(value, Mapping):
                flat |= {f"{key}.{inner}": item for inner, item in self.settings(*path, key).items()}
            elif key != "_target_":
                flat[key] = value
        return flat

    def group(self, name: str) -> dict[str, Any]:
        """A group's choice and its settings, as a user types them: ``split`` and ``split.seed``."""
        return {name: self.choice(name)} | {f"{name}.{key}": v for key, v in self.settings(name).items()}

    def has(self, evaluation: str) -> bool:
        return evaluation in (self.config.get("evaluation") or {})

    def table(self, evaluation: str, name: str) -> pd.DataFrame | None:
        """A table that an evaluation returned, or None if it returned no such table."""
        import pandas as pd

        from raterfuse.formats.containers.cells import label

        path = self.folder / "tables" / evaluation / f"{name}.csv"
        if not path.is_file():
            return None
        try:
            return pd.read_csv(
                path, converters=dict.fromkeys(_NAMES, label), keep_default_na=False, na_values=""
            )
        except ValueError:
            raise damaged(self.folder, path) from None

    def need(self, evaluation: str, name: str) -> pd.DataFrame:
        """A table that the evaluation always returns."""
        if (table := self.table(evaluation, name)) is None:
            raise damaged(self.folder, self.folder / "tables" / evaluation / f"{name}.csv")
        return table
