"""Short text and HTML views of the package's objects, for a prompt or a notebook."""

from collections.abc import Iterable, Mapping
from html import escape
from itertools import islice

_SHOWN_ROWS = 10
_LONGEST_CELL = 40


class Shown:
    """Prints as one line and the first rows of a table. A dataclass needs ``repr=False`` to keep this."""

    def _headline(self) -> str:
        return type(self).__name__

    def _rows(self) -> Iterable[Mapping[str, object]]:
        """Each row maps the same column names to values. Only the first few are asked for."""
        return ()

    def __repr__(self) -> str:
        table = self._table()
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
        return "\n".join([self._headline(), *lines])

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in row)}</tr>"
            for tag, row in zip(["th"] + ["td"] * (_SHOWN_ROWS + 1), self._table(), strict=False)
        )
        return f"<p>{escape(self._headline())}</p>" + (f"<table>{rows}</table>" if rows else "")

    def _table(self) -> list[list[str]]:
        """The column names, the first rows, and a row of dots if there are more."""
        rows = list(islice(self._rows(), _SHOWN_ROWS + 1))
        if not rows:
            return []
        table = [list(rows[0]), *([_cell(value) for value in row.values()] for row in rows[:_SHOWN_ROWS])]
        return [*table, ["..."] * len(rows[0])] if len(rows) > _SHOWN_ROWS else table


def _cell(value: object) -> str:
    text = f"{value:.4g}" if isinstance(value, float) else str(value)
    return text if len(text) <= _LONGEST_CELL else f"{text[:20]}...{text[23 - _LONGEST_CELL :]}"
