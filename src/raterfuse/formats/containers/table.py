"""A table's columns as numbers or names, and the place of each cell for messages."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from raterfuse.errors import InputError, require, unknown
from raterfuse.formats.containers import cells

Array: TypeAlias = NDArray[np.float64]
Codes: TypeAlias = NDArray[np.integer[Any]]

MAX_BYTES = 2 * 2**30  # of a file
MAX_UNPACKED_BYTES = 2**29  # of what a compressed text, an array or an archive holds
AGAIN = "Save or export it again."
NAMES = pa.dictionary(pa.int32(), pa.string())  # text that repeats, with no empty cell
NO_TEXT = pa.scalar(None, pa.string())

_TEXTS = (pa.string().id, NAMES.id)
_NEARLY_A_NUMBER = re.compile(r"\s*-?\d{1,3}([.,]\d+)?($|[ %]|\. |[-.][A-Z][a-z]{2}$)")
_SAMPLE = 60  # cells of a column that decide whether it holds numbers
_BLANKS = pa.array(sorted(cells.BLANKS))


class NoRows(InputError):
    """A sound file that holds no data, such as a header alone."""


def require_small(path: Path, unpacked: int) -> None:
    limit = f"{MAX_UNPACKED_BYTES >> 20} MB"
    require(unpacked <= MAX_UNPACKED_BYTES, f"{path} unpacks to over {limit}; split it by clip.")


@dataclass(frozen=True, eq=False, kw_only=True)
class Table:
    path: Path
    columns: dict[str, Any]  # Arrow arrays of text or of numbers, with null for an empty cell
    lines: Codes  # of each row, as an editor or a spreadsheet counts
    sheet: str | None = None
    inside: tuple[str, ...] = ()  # the keys that lead to it in a nested file
    matrix: Literal["turned", "as stored"] | None = None  # of a bare matrix, whose longer side is the rows
    separator: str | None = None
    unit: str = "line"
    unnamed: frozenset[str] = frozenset()  # columns without a header, called "column 3" and so on
    preamble: Sequence[Sequence[str]] = ()  # the rows above the header
    units: dict[str, str] = field(default_factory=dict)  # from a row of units below the header
    decimal: Literal["auto", "point", "comma"] = "auto"
    details: dict[str, str] = field(default_factory=dict)  # single values that a nested file has beside it
    notes: tuple[str, ...] = ()
    _labels: dict[str, tuple[Codes, list[str]]] = field(default_factory=dict, init=False, repr=False)
    _samples: dict[str, list[str]] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.columns)

    @property
    def source(self) -> str:
        if self.inside:
            return f"{self.path}, {'/'.join(self.inside)!r}"
        return f"{self.path}, sheet {self.sheet!r}" if self.sheet else str(self.path)

    def place(self, row: int) -> str:
        return f"{self.source}, {self.unit} {self.lines[row]}"

    def find(self, *spellings: str) -> str | None:
        """The first of these columns that exists, whatever its case, spaces and punctuation."""
        for spelling in spellings:
            if (exact := cells.label(spelling)) in self.columns:
                return exact
            if name := self._keys.get(cells.key(spelling)):
                return name
        return None

    def need(self, *spellings: str) -> str:
        if (name := self.find(*spellings)) is None:
            raise InputError(f"{self.source}: {unknown('column', spellings[0], self.names)}")
        return name

    def take(self, keep: NDArray[np.bool_]) -> Table:
        mask = pa.array(keep)
        columns = {name: plain(column).filter(mask) for name, column in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[keep])

    def cell(self, name: str, row: int) -> str:
        return cells.label(self.columns[name][int(row)].as_py())

    def is_numeric(self, name: str) -> bool:
        """Whether the column is meant to hold numbers, though some cells may be bad. An empty one is."""
        sample = self._sample(name)
        return 3 * sum(map(cells.is_numeric, sample)) >= len(sample)

    def is_nearly_numeric(self, name: str) -> bool:
        """Whether a column of text is like numbers gone wrong: "3 - high", "40%", or Excel's "01. Mai"."""
        sample = self._sample(name)
        return (
            2 * sum(bool(_NEARLY_A_NUMBER.match(cell)) for cell in sample)
            > len(sample)
            >= min(len(self), _SAMPLE) / 3
        )

    def holds_stamps(self, name: str) -> bool:
        """Whether each cell is a time with a colon, or all are one date."""
        sample = self._sample(name)
        dated = len(set(sample)) == 1 and sample[0].count(".") == 2
        return bool(sample) and (dated or all(":" in cell for cell in sample))

    def labels(self, name: str) -> tuple[Codes, list[str]]:
        """The column's distinct names in natural order, and each row's index among them."""
        if name not in self._labels:
            codes, raw = _distinct(self.columns[name])
            cleaned = [cells.label(cell) for cell in raw]
            names = sorted(set(cleaned), key=cells.natural)
            kind = np.min_scalar_type(-len(names) - 1)
            index = {text: position for position, text in enumerate(names)}
            self._labels[name] = np.array([index[text] for text in cleaned], kind)[codes], names
        return self._labels[name]

    def texts(self, name: str) -> list[str]:
        codes, names = self.labels(self.need(name))
        return [names[code] for code in codes.tolist()]

    def numbers(self, name: str) -> Array:
        """The column as numbers, with NaN for an empty cell or NA. Any other text is an error."""
        return self._parse(self.need(name), timed=False)[0]

    def first_numbers(self, name: str, count: int | None) -> Array:
        """The first numbers of a column, for a look at it. They are all NaN if a cell is bad."""
        if not is_text(column := self.columns[name]):
            return _floats(column if len(column) < 10_000 else column[:count])[:count]
        try:
            return self.numbers(name)[:count]
        except InputError:
            return np.full(len(self), np.nan)[:count]

    def times(self, name: str) -> tuple[Array, bool]:
        """As `numbers`, but with ``mm:ss`` and ``500 ms`` too; and whether cells stated their unit."""
        return self._parse(name, timed=True)

    def _sample(self, name: str) -> list[str]:
        """Filled cells from all over a column of text."""
        column = self.columns[name]
        if name not in self._samples and is_text(column):
            rows = np.arange(0, len(column), len(column) // _SAMPLE + 1)
            small = len(column) < 10**5  # `take` would first join a large column's chunks
            found = _filled(
                column.take(rows).to_pylist() if small else [column[int(row)].as_py() for row in rows]
            )
            self._samples[name] = found or _filled(column.unique()[:_SAMPLE].to_pylist())
        return self._samples.get(name, [])

    @cached_property
    def _keys(self) -> dict[str, str]:
        return {cells.key(name): name for name in reversed(self.columns) if cells.key(name)}

    @cached_property
    def _marks(self) -> set[cells.Mark]:
        texts = [cell for name in self.columns if self.is_numeric(name) for cell in self._sample(name)]
        parsed = any(pa.types.is_floating(column.type) for column in self.columns.values())
        return cells.marks(texts) | ({"point"} if parsed and self.unit == "line" else set())

    def _parse(self, name: str, *, timed: bool) -> tuple[Array, bool]:
        column, stated = self.columns[name], False
        values = self._cast(name) if is_text(column) else _floats(column)
        if values is None:
            values, stated = self._parse_each(name, timed=timed)
        if (infinite := np.isinf(values)).any():
            raise self._bad_cell(name, int(infinite.argmax()), timed=timed)
        return values, stated

    def _cast(self, name: str) -> Array | None:
        """The fast way, for a column whose cells are all plain numbers with one decimal mark."""
        column, sample = plain(self.columns[name]), self._sample(name)
        proven = cells.marks(sample) if self.decimal == "auto" else {self.decimal}
        if len(proven) > 1 or (not proven and any(map(cells.is_grouped, sample))):
            return None
        if proven == {"comma"}:
            if pc.any(pc.match_substring(column, ".")).as_py():
                return None
            column = pc.replace_substring(column, ",", ".")
        if sample and sample[0] != sample[0].strip():
            column = pc.ascii_trim_whitespace(column)
        try:
            # Arrow is slow to fail, so try a few cells first.
            if len(column) > 10**4:
                _floats(pc.if_else(pc.is_in(column[:100], _BLANKS), NO_TEXT, column[:100]))
            blank = pc.is_in(column, _BLANKS)
            return _floats(pc.if_else(blank, NO_TEXT, column) if pc.any(blank).as_py() else column)
        except pa.ArrowInvalid:
            return None

    def _parse_each(self, name: str, *, timed: bool) -> tuple[Array, bool]:
        codes, raw = _distinct(self.columns[name])
        texts = [cells.tidy(cell or "") for cell in raw]
        if timed and np.mean([cells.range_start(text) != text for text in texts[:_SAMPLE]]) > 0.5:
            texts = list(map(cells.range_start, texts))
        parts = [cells.split_unit(text) if timed else (text, None) for text in texts]
        mark = self._mark(name, [text for text, _ in parts], codes)
        values, stated = np.full(len(parts), np.nan), np.zeros(len(parts), bool)
        bad = np.zeros(len(parts), bool)
        for index, (text, unit) in enumerate(parts):
            if text.lower() in cells.MISSING:
                continue
            clocked = cells.clock_time(text) if timed else None
            value = cells.number(text, mark) if clocked is None else clocked
            bad[index], stated[index] = value is None, clocked is not None or unit is not None
            values[index] = (value or 0.0) * (unit or 1.0)
        if stated.any():
            bad |= ~stated & (np.nan_to_num(values) != 0)  # 1.5 among 0:30 and 1:00 could be either
        if bad.any():
            raise self._bad_cell(name, int(bad[codes].argmax()), timed=timed)
        return values[codes], bool(stated.any())

    def _mark(self, name: str, texts: list[str], codes: Codes) -> cells.Mark | None:
        """The column's decimal mark. It matters only for cells like 1.250, which may be over a thousand."""
        if self.decimal != "auto":
            return self.decimal
        doubtful = [index for index, text in enumerate(texts) if cells.is_grouped(text)]
        if not doubtful:
            return None
        own = cells.marks(texts)
        used: set[cells.Mark] = {"comma" if "," in texts[index] else "point" for index in doubtful}
        hundreds = any(text.isdigit() and len(text) == 3 for text in texts)
        whole = hundreds or any(text.isdigit() for text in texts)
        if len(own) == 1 and (own == used or hundreds):
            return next(iter(own))
        if not own and len(self._marks) == 1 and (self._marks == used or whole):
            return next(iter(self._marks))
        if used == {"point"} and not hundreds and "comma" not in own | self._marks:
            return "point"
        row = int(np.isin(codes, doubtful).argmax())
        raise InputError(
            f"{self.place(row)}: {self.cell(name, row)!r} in column {name!r} may have a decimal mark or a "
            "thousands separator. Name the decimal mark with data.decimal=point or data.decimal=comma."
        )

    def _bad_cell(self, name: str, row: int, *, timed: bool) -> InputError:
        cell = self.cell(name, row)[:40]
        if timed:
            return InputError(
                f"{self.place(row)}: {cell!r} in column {name!r} is not a time like the others. Write all "
                "times as numbers or all as mm:ss, from the start of the clip, "
                "and delete rows that are no data."
            )
        return InputError(
            f"{self.place(row)}: column {name!r} has the value {cell!r}, which is not a number. "
            "Correct it, or leave the cell empty."
        )


def is_text(column: Any) -> bool:
    return column.type.id in _TEXTS


def plain(column: Any) -> Any:
    return column.cast(pa.string()) if column.type == NAMES else column


def _filled(sample: list[str | None]) -> list[str]:
    return [cell for cell in sample if cell and not cells.is_missing(cell)]


def _floats(column: Any) -> Array:
    column = column.cast(pa.float64()) if pa.types.is_string(column.type) else column
    parts = [part.to_numpy(zero_copy_only=False) for part in _parts(column)]
    return np.concatenate(parts, dtype=np.float64) if len(parts) > 1 else parts[0].astype(np.float64)


def _parts(column: Any) -> list[Any]:
    """NumPy joins a column's chunks faster than Arrow does."""
    return (column.chunks or [column.combine_chunks()]) if isinstance(column, pa.ChunkedArray) else [column]


def _distinct(column: Any) -> tuple[Codes, list[Any]]:
    encoded = column if column.type == NAMES else column.dictionary_encode(null_encoding="encode")
    parts = _parts(encoded)  # which share the last one's dictionary
    names = parts[-1].dictionary.to_pylist()
    kind = np.min_scalar_type(len(names))
    return np.concatenate([part.indices.to_numpy() for part in parts], dtype=kind, casting="unsafe"), names
