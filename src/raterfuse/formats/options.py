"""The settings of reading. Each is needed only where the files themselves leave a doubt."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeAlias

from raterfuse.errors import require
from raterfuse.formats.account import Account
from raterfuse.formats.containers.cells import folded, key
from raterfuse.formats.containers.files import read_tables
from raterfuse.formats.containers.table import Table
from raterfuse.formats.vocabulary import is_key
from raterfuse.messages import some
from raterfuse.settings import Settings

MAX_RATE_HZ = 1000.0

Names: TypeAlias = str | tuple[str, ...] | None


@dataclass(frozen=True, kw_only=True)
class Options(Settings):
    format: Literal[
        "auto", "wide", "long", "muse", "recola", "pagan", "carma", "darma", "observer", "boris", "nova"
    ] = "auto"
    rate_hz: float | None = None  # of the clock that all clips are put on; None: the files' own
    scale: tuple[float, float] | None = None  # values outside it are set aside
    dimension: str | None = None  # such as valence, where the files hold several

    time_column: str | None = None
    clip_column: Names = None
    rater_column: Names = None
    dimension_column: Names = None
    value_column: Names = None
    header: str | None = None  # of the columns of ratings, such as "{rater}_{dimension}"
    pattern: str | None = None  # of the files' paths, such as "{rater}/{clip}"
    sheet: str | None = None
    raters: tuple[str, ...] = ()  # keep only these
    ignore: tuple[str, ...] = ()  # columns, raters, clips or files to leave out
    keep: tuple[str, ...] = ()  # raters or columns that hold ratings, whatever they look like
    time_runs: Literal["auto", "down", "across"] = "auto"  # in a matrix

    time_unit: Literal["auto", "s", "ms", "min", "mm:ss", "frames"] = "auto"
    # "first": each trace counts from its own first row. "auto" is "clip", but asks if raters start apart.
    time_zero: Literal["auto", "clip", "first"] = "auto"
    source_hz: float | None = None  # rows or frames a second, where there are no times
    rows: Literal["auto", "samples", "events"] = "auto"  # a missing sample is a gap, but an event holds

    encoding: str | None = None
    decimal: Literal["auto", "point", "comma"] = "auto"
    missing: tuple[float, ...] = ()  # codes for "not rated", such as -99
    levels: tuple[str, ...] = ()  # words that stand for 1, 2, 3 and so on
    stretch: bool = False  # take each trace to the range 0 to 1, as is usual for RankTrace

    # How messages name three settings. Features, truth and EDA have others; see `signals.SignalOptions`.
    RATE: ClassVar[str] = "data.source_hz"
    UNIT: ClassVar[str] = "data.time_unit"
    NAME_THE_TIME: ClassVar[str] = "Name it with data.time_column"

    def tables(self, path: Path, **more: Any) -> list[Table]:
        named = {*self.column_roles}
        return read_tables(
            path,
            sheet=self.sheet,
            encoding=self.encoding,
            decimal=self.decimal,
            as_text=lambda header: is_key(header) or key(header) in named,
            **more,
        )

    def listed(self, setting: str) -> tuple[str, ...]:
        names = getattr(self, setting)
        return (names,) if isinstance(names, str) else tuple(names or ())

    def wants(self, name: str) -> bool:
        """Whether a setting says that the column or rater `name` holds ratings."""
        return folded(name) in map(
            folded, (*self.keep, *self.raters, *self.listed("value_column"), self.dimension or "\0")
        )

    def columns_in(self, table: Table, *settings: str, account: Account) -> list[str]:
        """The columns of `table` that these settings name."""
        found = {(setting, name): table.find(name) for setting in settings for name in self.listed(setting)}
        account.met |= {given for given, column in found.items() if column}
        return list(dict.fromkeys(filter(None, found.values())))

    @property
    def column_roles(self) -> dict[str, str]:
        """The role that the settings give to columns of names, by each one's `cells.key`."""
        roles = ("clip", "rater", "dimension")
        return {key(name): role for role in roles for name in self.listed(f"{role}_column")}

    @property
    def is_wide(self) -> bool:
        """Whether the user has said that each column is a rater."""
        return self.format in ("wide", "muse", "recola")

    def require_effect(self, account: Account) -> None:
        """Refuse a setting that matched nothing, since it was probably meant to."""
        sought = {
            "ignore": "column, rater, clip, sheet or file",
            "keep": "column or rater",
            **dict.fromkeys(("clip_column", "rater_column", "dimension_column", "value_column"), "column"),
            "sheet": "sheet of a workbook",
        }
        for setting, what in sought.items():
            unmet = [name for name in self.listed(setting) if (setting, name) not in account.met]
            require(
                not unmet,
                f"data.{setting} has {some(unmet)}, which is no {what} here. Correct it, or leave it out.",
            )
        coded = not self.missing or any(("missing", code) in account.met for code in self.missing)
        require(coded, "No rating has a value of data.missing. Correct it, or leave it out.")
        require(
            not self.source_hz or ("source_hz", self.source_hz) in account.met,
            "data.source_hz is for ratings without times, and these have their own. Leave it out, "
            "add data.time_unit=frames if the times count samples, or resample with data.rate_hz.",
        )

    def validate(self) -> None:
        for name in ("rate_hz", "source_hz"):
            rate = getattr(self, name)
            sound = rate is None or 1e-4 <= rate <= MAX_RATE_HZ
            require(sound, f"data.{name} is {rate}; give a positive rate up to {MAX_RATE_HZ:g}.")
        ordered = self.scale is None or (len(self.scale) == 2 and self.scale[0] < self.scale[1])
        require(ordered, f"data.scale is {self.scale}; give [lowest,highest].")
        counted = self.time_unit != "frames" or self.source_hz
        require(counted, "data.time_unit=frames needs the frames a second as data.source_hz.")
