"""A self-contained HTML page of sections, tables and figures. All text is escaped."""

from __future__ import annotations

import base64
import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import jinja2
from tqdm import tqdm

from raterfuse.report.page import latex, style
from raterfuse.storage.atomic import replacing, write_text
from raterfuse.storage.results import listed_files, write_record

if TYPE_CHECKING:
    import pandas as pd

ABSENT = "\N{EN DASH}"
_MEDIA = {"svg": "image/svg+xml", "pdf": "application/pdf", "csv": "text/csv", "tex": "application/x-tex"}
_NUMERIC = re.compile(rf"$|{ABSENT}$|(t\(\d+\) = |< ?)?[-+]?\.?\d")


@dataclass(frozen=True)
class Notice:
    """A paragraph that stands out. `missing` is for a part that lacks its input."""

    text: str
    kind: Literal["warning", "missing", "finding"] = "warning"


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    """`data` goes into the CSV file in full. The page and the LaTeX file show `shown`, or else `data`."""

    name: str  # the stem of its files
    caption: str
    data: pd.DataFrame
    _: KW_ONLY
    shown: pd.DataFrame | None = None
    digits: int = 3
    bold: Collection[int] = ()  # positions of rows
    note: str = ""


@dataclass(frozen=True)
class Plot:
    """`draw` is handed an empty matplotlib figure in the shared style."""

    name: str
    caption: str
    draw: style.Draw
    _: KW_ONLY
    size: tuple[float, float] = (style.WIDTH, 3.0)


@dataclass(frozen=True)
class Section:
    """Sections nest. A string among the blocks is a paragraph."""

    title: str
    blocks: Sequence[Block]
    _: KW_ONLY
    badges: Sequence[str] = ()  # such as "simulated": shown at the title, and in every caption within
    prefix: str = ""  # put before the name of every file within
    folded: bool = False  # closed until the reader opens it


Block: TypeAlias = "str | Notice | Bullets | Table | Plot | Section"


def number(value: Any, digits: int = 3, sign: str = "") -> str:
    """A cell as the reader sees it.

    >>> number(0.12345), number(3), number(-0.0001, sign="+"), number(float("nan")) == ABSENT
    ('0.123', '3', '+0.000', True)
    """
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ABSENT
    return f"{value:{sign}z.{digits}f}" if isinstance(value, float) else str(value)


def spread(mean: float, sd: float, digits: int = 3) -> str:
    """A mean with its standard deviation, if it has one.

    >>> spread(0.25, float("nan"))
    '0.250'
    """
    both = f"{number(mean, digits)} \N{PLUS-MINUS SIGN} {number(sd, digits)}"
    return both if sd > 0 else number(mean, digits)


def interval(lower: float, upper: float) -> str:
    return ABSENT if math.isnan(lower) else f"{number(lower)} to {number(upper)}"


def p_value(p: float) -> str:
    """
    >>> p_value(0.04), p_value(1e-9)
    ('0.0400', '< 0.0001')
    """
    return "< 0.0001" if p < 1e-4 else number(p, 4)


def write_page(path: Path, title: str, blocks: Sequence[Block], *, exports: bool = True) -> Path:
    """Write the page. With `exports`, also ``tables/*.csv|tex`` and ``figures/*.pdf`` in its folder."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    plots = sum(isinstance(block, Plot) for block in walk(blocks))
    with tqdm(total=plots, desc="Drawing", unit="figure", delay=2, leave=False, disable=None) as progress:
        builder = _Builder(path.parent if exports else None, progress)
        views = builder.views(blocks, "", ())
    write_text(path, environment.get_template("page.html").render(title=title, blocks=views))
    if exports:
        # What an earlier page exported must not pass for a result of these runs.
        for name in listed_files(path.with_suffix(".json")) - builder.files:
            (path.parent / name).unlink(missing_ok=True)
        write_record(path.with_suffix(".json"), {"files": sorted(builder.files)})
    return path


def walk(blocks: Sequence[Block]) -> Iterator[Block]:
    """Every block, those within sections included."""
    for block in blocks:
        yield block
        if isinstance(block, Section):
            yield from walk(block.blocks)


class _Builder:
    """Turns blocks into what the template shows, and writes their files on the way."""

    def __init__(self, folder: Path | None, progress: tqdm[Any]) -> None:
        self.folder, self.progress = folder, progress
        self.taken: set[str] = set()
        self.files: set[str] = set()

    def views(self, blocks: Sequence[Block], prefix: str, badges: tuple[str, ...]) -> list[dict[str, Any]]:
        return [self._view(block, prefix, badges) for block in blocks]

    def _view(self, block: Block, prefix: str, badges: tuple[str, ...]) -> dict[str, Any]:
        match block:
            case str():
                return {"kind": "paragraph", "text": block}
            case Notice():
                return {"kind": "notice", "text": block.text, "tone": block.kind}
            case Bullets():
                return {"kind": "bullets", "lines": block.items}
            case Section():
                anchor = self._stem(prefix, block.title)
                inner = self.views(block.blocks, f"{prefix} {block.prefix}", (*badges, *block.badges))
                return {"kind": "section", "id": anchor, "section": block, "blocks": inner}
        stem = self._stem(prefix, block.name)
        # A table that is pasted into a paper must take its caveats along.
        marks = "; ".join(dict.fromkeys(badges))
        caption = f"{block.caption} [{marks}]" if marks else block.caption
        if isinstance(block, Table):
            return {"id": stem, "caption": caption, **self._table(block, stem, caption, marks)}
        return {"id": stem, "caption": caption, **self._plot(block, stem, marks)}

    def _table(self, table: Table, stem: str, caption: str, marks: str) -> dict[str, Any]:
        shown = table.data if table.shown is None else table.shown
        header = [str(name) for name in shown.columns]
        rows = [[number(cell, table.digits) for cell in row] for row in shown.itertuples(index=False)]
        numeric = [all(_NUMERIC.match(row[column]) for row in rows) for column in range(len(header))]
        files = []
        if self.folder is not None:
            from raterfuse.formats.writers import write_table

            csv, tex = (self.folder / "tables" / f"{stem}.{kind}" for kind in ("csv", "tex"))
            write_table(table.data.assign(caveat=marks) if marks else table.data, csv)
            write_text(
                tex, latex.table(caption, header, rows, numeric=numeric, bold=table.bold, note=table.note)
            )
            files = [self._download("CSV", csv), self._download("LaTeX", tex)]
        cells = {"header": header, "rows": rows, "numeric": numeric, "bold": table.bold}
        return {"kind": "table", "note": table.note, "files": files, **cells}

    def _plot(self, plot: Plot, stem: str, marks: str) -> dict[str, Any]:
        def draw(figure: Any) -> None:
            plot.draw(figure)
            if marks:
                figure.suptitle(marks, x=0.995, ha="right", color=style.BAD, fontsize=8)

        images = style.render(draw, plot.size, ("svg",) if self.folder is None else ("svg", "pdf"))
        files = []
        if self.folder is not None:
            pdf = self.folder / "figures" / f"{stem}.pdf"
            with replacing(pdf) as draft:
                draft.write_bytes(images["pdf"])
            files = [self._download("PDF", pdf)]
        self.progress.update()
        width = round(100 * plot.size[0] / style.WIDTH)
        return {"kind": "plot", "source": _uri("svg", images["svg"]), "width": width, "files": files}

    def _stem(self, prefix: str, name: str) -> str:
        """A file name and anchor that no other block has."""
        base = re.sub(r"[^a-z0-9]+", "-", f"{prefix} {name}".lower()).strip("-")[-120:] or "part"
        stem, count = base, 1
        while stem in self.taken:
            count += 1
            stem = f"{base}-{count}"
        self.taken.add(stem)
        return stem

    def _download(self, label: str, path: Path) -> dict[str, str]:
        self.files.add(f"{path.parent.name}/{path.name}")
        # Embedded, so that the links still work when the page alone is sent to someone.
        return {"label": label, "name": path.name, "uri": _uri(path.suffix[1:], path.read_bytes())}


def _uri(kind: str, content: bytes) -> str:
    return f"data:{_MEDIA[kind]};base64,{base64.b64encode(content).decode()}"
