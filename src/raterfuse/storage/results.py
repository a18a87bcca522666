"""The folder of results that `fuse` or `check` writes, and the record that lists its files."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from raterfuse.errors import InputError, require
from raterfuse.storage.atomic import write_text

RECORD_VERSION = 1
RECORD_NAMES = ("fuse.json", "check.json")


def write_record(path: Path, content: Mapping[str, Any]) -> None:
    write_text(path, json.dumps({"version": RECORD_VERSION, **content}, indent=1, default=str) + "\n")


def read_record(record_file: Path) -> dict[str, Any]:
    """A record, or an empty one if there is no such file."""
    if not record_file.exists():
        return {"files": []}
    try:
        record = dict(json.loads(record_file.read_bytes()))
        newer = record["version"] > RECORD_VERSION
        record["files"] = [os.fspath(name) for name in record["files"]]
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InputError(
            f"{record_file} is not raterfuse's record. Move it, or give --out another folder."
        ) from None
    require(not newer, f"{record_file} is from a newer raterfuse. Upgrade, or give --out another folder.")
    return record


def listed_files(record_file: Path) -> set[str]:
    """The results that a record lists, relative to its folder. Names that lead out of it are left out."""
    paths = {name: Path(name) for name in read_record(record_file)["files"]}
    out = record_file.parent.resolve()
    folders = {path.parent for path in paths.values()}
    inside = {folder for folder in folders if (out / folder).resolve().is_relative_to(out)}
    return {name for name, path in paths.items() if path.parent in inside and path.name not in ("", "..")}


def recorded_dimensions(record_file: Path) -> list[str]:
    """The named dimensions whose results a record lists. Older records name only a chosen one."""
    record = read_record(record_file)
    chosen = record.get("settings", {}).get("data", {}).get("dimension")
    return [name for name in record.get("dimensions", [chosen]) if name]
