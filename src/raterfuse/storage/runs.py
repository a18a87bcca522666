"""The folder that a job of `raterfuse run` leaves, as it is read back."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from raterfuse.errors import InputError, require

FORMAT_VERSION = 2  # adds the list of files, the origin and the timing to run.json
# A stored `_target_` is data. Where its class has moved since, this table gives today's name.
MOVED_TARGETS = {
    "raterfuse.app.store.Tracking": "raterfuse.app.tracking.store.Tracking",
    "raterfuse.evaluation.splits.Auto": "raterfuse.evaluation.splits.ListedOrHoldout",
}
# Stored settings that changed no result and are gone, by their class.
RETIRED_SETTINGS = {"raterfuse.prediction.model.Model": ("gpu_seeds",)}


def list_files(folder: Path) -> dict[str, int]:
    """Each file below `folder` with its size, as run.json lists them."""
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.stat().st_size for file in files}


def is_whole(folder: Path) -> bool:
    """Whether the folder has its run.json, and every file that this lists, in its size."""
    try:
        files = json.loads((folder / "run.json").read_bytes())["files"]
        return all(os.stat(f"{folder}/{name}").st_size == size for name, size in files.items())  # noqa: PTH116
    except (OSError, ValueError, KeyError, TypeError):
        return False


def read_facts(folder: Path) -> dict[str, Any]:
    """run.json, whose format version is that of the whole folder."""
    path = folder / "run.json"
    facts = _read(path, json.loads)
    version = facts.get("format", FORMAT_VERSION)
    require(
        isinstance(version, int) and version <= FORMAT_VERSION,
        f"{path} has format {version}, and this raterfuse reads up to {FORMAT_VERSION}. Upgrade raterfuse.",
    )
    return facts


def read_config(folder: Path) -> dict[str, Any]:
    return _with_current_targets(_read(folder / "config.yaml", yaml.safe_load))


def read_curves(folder: Path) -> dict[str, list[float | None]]:
    return _read(folder / "curves.json", json.loads)


def read_metrics(folder: Path) -> dict[str, float]:
    """JSON has no NaN, so a metric that is undefined is stored as null. It is left out here."""
    stored = _read(folder / "metrics.json", json.loads)
    return {name: value for name, value in stored.items() if value is not None}


def damaged(folder: Path, file: Path) -> InputError:
    """The error for a file of the job's folder that is gone or cannot be read."""
    return InputError(
        f"{file} is {'damaged' if file.exists() else 'missing'}. Delete {folder}, and run its sweep again."
    )


def _with_current_targets(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    return {
        key: MOVED_TARGETS.get(value, value) if key == "_target_" else _with_current_targets(value)
        for key, value in node.items()
        if key not in RETIRED_SETTINGS.get(node.get("_target_", ""), ())
    }


def _read(path: Path, parse: Callable[[bytes], Any]) -> dict[str, Any]:
    try:
        return dict(parse(path.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError, yaml.YAMLError):
        raise damaged(path.parent, path) from None
