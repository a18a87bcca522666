"""A command's results into its folder, in place of the last ones."""

import os
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from raterfuse.app.commands.reading import RatedDimension, Request
from raterfuse.errors import InputError, require
from raterfuse.messages import some
from raterfuse.storage.cache import digest
from raterfuse.storage.results import listed_files, read_record, recorded_dimensions, write_record
from raterfuse.storage.swap import swapping


@dataclass(frozen=True)
class Draft:
    """The results while they are being written."""

    root: Path
    details: dict[str, dict[str, Any]] = field(default_factory=dict)

    def folder(self, dimension: RatedDimension) -> Path:
        (self.root / dimension.folder).mkdir(exist_ok=True)
        return self.root / dimension.folder

    def record(self, dimension: RatedDimension, **details: Any) -> None:
        """Add `details` to the dimension's ``<command>.json``."""
        self.details.setdefault(dimension.name, {}).update(details)


@contextmanager
def publishing(request: Request) -> Iterator[Draft]:
    """Yield an empty draft. If the block succeeds, what it wrote there replaces the command's last results.

    ``<command>.json`` records the settings and lists the results. No other file is touched.
    """
    record_name = f"{request.command}.json"
    with swapping(request.out) as swap:
        record_file = request.out / record_name
        _keep_other_dimensions(request, record_file)
        earlier, earlier_root = listed_files(record_file), _root(read_record(record_file))
        yield (draft := Draft(swap.draft))
        inputs = {path.resolve() for path in request.inputs}
        kept = {name for name in earlier if swap.out / name in inputs}  # such as the raters.json of --raters
        _write_records(request, draft, record_name, kept)
        try:
            swap.commit({*earlier, record_name} - kept)
        except FileExistsError as error:
            raise InputError(
                f"{error} is in the way: it is an input, or was not written by "
                f"`raterfuse {request.command}`. Give --out another folder."
            ) from None
    if earlier_root not in (None, str(request.settings["data"]["root"])):
        print(f"These results replace those of {earlier_root!r}.", file=sys.stderr)


def _keep_other_dimensions(request: Request, record_file: Path) -> None:
    now = {dimension.name.casefold() for dimension in request.dimensions}
    others = [name for name in recorded_dimensions(record_file) if name.casefold() not in now]
    require(
        not others,
        f"{request.out} holds the results for {some(others)}, which these would replace. "
        "Give --out another folder, or delete that one.",
    )


def _root(record: dict[str, Any]) -> str | None:
    return record.get("settings", {}).get("data", {}).get("root")


def _write_records(request: Request, draft: Draft, record_name: str, kept: Collection[str]) -> None:
    """A record in each dimension's folder and, where there are several, one above them that lists all."""
    from importlib.metadata import version

    common = {"complete": True, "raterfuse": version("raterfuse"), "method": request.method_name}
    common["settings"] = request.settings

    def write(folder: Path, content: dict[str, Any]) -> None:
        inside = [
            Path(name).relative_to(folder).as_posix() for name in kept if Path(name).is_relative_to(folder)
        ]
        listed = sorted({*_files(draft.root / folder), *inside})
        write_record(draft.root / folder / record_name, {**common, **content, "files": listed})

    for dimension in request.dimensions:
        about = {
            "dimensions": [dimension.name],
            "reading": dimension.dataset.settings,
            "ratings_hash": digest(dict(dimension.dataset.corpus)),
            "account": dimension.dataset.account,
        }
        write(dimension.folder, about | draft.details.get(dimension.name, {}))
    if len(request.dimensions) > 1:
        write(Path(), {"dimensions": [dimension.name for dimension in request.dimensions]})


def _files(root: Path) -> Iterator[str]:
    for folder, _, names in os.walk(root):
        below = Path(folder).relative_to(root)
        yield from ((below / name).as_posix() for name in names)
