"""``fuse --raters``: earlier fits, each applied to the dimension that it was made on."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from raterfuse.app.config.own_code import import_methods
from raterfuse.errors import InputError, require
from raterfuse.fusion.method import Fit
from raterfuse.messages import some
from raterfuse.storage.fits import fitted_dimension, load_fit
from raterfuse.storage.results import recorded_dimensions

FILE_NAME = "raters.json"


@dataclass(frozen=True)
class SavedRaters:
    file: Path
    dimension: str  # empty if it is not known
    fit: Fit


def open_saved(path: Path, config_dir: Path | None) -> list[SavedRaters]:
    """The fit in a file, or those in a folder of results."""
    if config_dir:
        import_methods(config_dir)
    path = path.expanduser()
    found = [*path.glob(FILE_NAME), *sorted(path.glob(f"*/{FILE_NAME}"))] if path.is_dir() else [path]
    require(found, f"{path} holds no {FILE_NAME}. Give the results of an earlier `raterfuse fuse`.")
    return [SavedRaters(file, _dimension_of(file), load_fit(file)) for file in found]


def saved_for(dimension: str, saved: Sequence[SavedRaters], *, alone: bool) -> Fit:
    """The fit for a dimension that was read `alone`, or with others."""
    same = [each for each in saved if each.dimension.casefold() == dimension.casefold()]
    if len(same) == 1:
        return same[0].fit
    if len(saved) == 1 and alone and not (dimension and saved[0].dimension):
        fitted_on, read = (
            repr(name) if name else "an unnamed dimension" for name in (saved[0].dimension, dimension)
        )
        print(f"The raters were fitted on {fitted_on}, and are applied to {read}.", file=sys.stderr)
        return saved[0].fit
    if same or not dimension:
        raise InputError(f"Give --raters one of {some(str(each.file) for each in same or saved)}.")
    fitted = some(each.dimension for each in saved if each.dimension) or "an unnamed dimension"
    raise InputError(
        f"The saved raters were fitted on {fitted}, not on {dimension!r}. Choose the ratings with "
        "data.dimension, or give --raters the results for this dimension."
    )


def _dimension_of(file: Path) -> str:
    """Format 1 of a fit names no dimension, but the record beside it may."""
    return fitted_dimension(file) or next(iter(recorded_dimensions(file.with_name("fuse.json"))), "")
