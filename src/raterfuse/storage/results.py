"""The folder of results that `fuse` or `check` writes, and the record that lists its files."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from raterfuse.errors import InputError, require
from raterfuse.storage.atomic import write_text

RECORD_VERSION = 1
RECORD_NAMES = ("fuse.json", "check.json")


def write_record(path: Path, content: Mapping[str, Any]) -> None:
    write_text(path, json.dumps({"version": RECORD_VERSION, **content}, indent=1, default=str) + "\n")


def listed_files(record_file: Path) -> set[str]:
    """The results that a record lists, relative to its folder. Names that lead out of it are left out."""
    if not record_file.exists():
        return set()
    try:
        record = json.loads(record_file.read_bytes())
        newer, names = record["version"] > RECORD_VERSION, set(record["files"])
        out = record_file.parent.resolve()
        inside = {
            folder
            for folder in {Path(n).parent for n in names}
            if (out / folder).resolve().is_relative_to(out)
        }
    except (ValueError, TypeError, KeyError):
        raise InputError(
            f"{record_file} is not raterfuse's record. Move it, or give --out another folder."
        ) from None
    require(not newer, f"{record_file} is from a newer raterfuse. Upgrade, or give --out another folder.")
    return {name for name in names if Path(name).parent in inside and Path(name).name not in ("", "..")}
