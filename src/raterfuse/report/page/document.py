"""A self-contained HTML page of sections, tables, figures and the clip viewer. All text is escaped."""

from __future__ import annotations

import base64
import hashlib
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import KW_ONLY, dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias
from urllib.parse import quote, urlencode

import jinja2
import numpy as np
from tqdm import tqdm

from raterfuse.colours import BAD
from raterfuse.report.page import clips, latex, style
from raterfuse.report.page.exports import Exports, data_uri, slug
from raterfuse.report.viewer import ClipView, assets
from raterfuse.storage.atomic import replacing

if TYPE_CHECKING:
    import pandas as pd

_TEMPLATES = Path(__file__).with_name("templates")
ABSENT = "\N{EN DASH}"
_NUMERIC = re.compile(rf"$|{ABSENT}$|(t\(\d+\) = |< ?)?[-+]?\.?\d")


@dataclass(frozen=True)
class Notice:
    """A paragraph that stands out. `missing` is for a part that lacks its input."""

    text: str
    kind: Literal["warning", "missing", "finding"] = "warning"


@dataclass(frozen=True)
class Link:
    """A paragraph, an item of a list or a cell of a table that leads to a place on the page, or to a file."""

    text: str
    href: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str | Link]


@dataclass(frozen=True)
class PageTable:
    """`data` goes into the CSV file in full. The page and the LaTeX file show `shown`, or else `data`."""

    name: str  # the stem of its files
    caption: str
    data: pd.DataFrame
    _: KW_ONLY
    shown: pd.DataFrame | None = None
    digits: int = 3
    bold: Collection[int] = ()  # positions of rows
    note: str = ""
    file: str = ""  # a CSV file beside the page, to link to


@dataclass(frozen=True)
class Plot:
    """`draw` is handed an empty matplotlib figure in the shared style."""

    name: str
    caption: str
    draw: style.Draw
    _: KW_ONLY
    size: tuple[float, float] = (style.WIDTH, 3.0)


@dataclass(frozen=True)
class Viewer:
    """The interactive viewer, with a list of these clips. A page has at most one."""

    clips: Iterable[ClipView]
    _: KW_ONLY
    library_folder: Path | None = None  # where many pages share one plotly; by default the page holds its own
    most_hz: float = math.inf  # faster ratings are averaged down


@dataclass(frozen=True)
class Section:
    """Sections nest. A string among the blocks is a paragraph."""

    title: str
    blocks: Sequence[Block]
    _: KW_ONLY
    badges: Sequence[str] = ()  # such as "simulated": shown at the title, and in every caption within
    prefix: str = ""  # put before the name of every file within
    subject: str = ""  # the data or the conditions, which every caption within names
    meaning: str = ""  # the same in full: files keep their names for as long as this stays the same
    folded: bool = False  # closed until the reader opens it


Block: TypeAlias = "str | Notice | Link | Bullets | PageTable | Plot | Viewer | Section"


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


def signed(value: float) -> str:
    """Three decimals, or as many more as it takes to show on which side of 0 the value lies.

    >>> signed(0.0021), signed(-0.00004), signed(0.0)
    ('+0.002', '-0.00004', '0.000')
    """
    if not 0 < abs(value) < 0.001:
        return number(float(value), sign="+" if value else "")
    return np.format_float_positional(value, 1, fractional=False, sign=True)


def interval(lower: float, upper: float) -> str:
    ends = (signed(round(end, 9)).removeprefix("+") for end in (lower, upper))
    return ABSENT if math.isnan(lower) else " to ".join(ends)


def p_value(p: float) -> str:
    """
    >>> p_value(0.04), p_value(1e-9)
    ('0.0400', '< 0.0001')
    """
    return "< 0.0001" if p < 1e-4 else number(p, 4)


def clip_link(
    clip: str, rater: str | None = None, time_s: float | None = None, text: str | None = None
) -> Link:
    """A link that opens the page's viewer at this clip, and at this rater and time if they are given.

    >>> clip_link("a b", "R&1", 2.5)
    Link(text='a b', href='#clip=a+b&rater=R%261&t=2.5')
    """
    asked = {
        key: value for key, value in {"clip": clip, "rater": rater, "t": time_s}.items() if value is not None
    }
    return Link(text or clip, f"#{urlencode(asked, errors='replace')}")


def write_page(
    path: Path, title: str, blocks: Sequence[Block], *, exports: bool = True, home: Path | None = None
) -> Path:
    """Write the page. With `exports`, also ``tables/*.csv|tex`` and ``figures/*.pdf`` in its folder.

    If anything cannot be written, the earlier page and its exports stay as they were. `home` is the folder in
    which the page will lie, where that is not the folder of `path`.
    """
    plots = sum(isinstance(block, Plot) for block in walk(blocks))
    progress = tqdm(total=plots, desc="Drawing", unit="figure", delay=2, leave=False, disable=None)
    with ExitStack() as drafts, progress:
        draft = drafts.enter_context(replacing(path))
        files = Exports(path, drafts) if exports else None
        builder = _Builder(path, home or path.parent, files, progress)
        views = builder.views(blocks, ())
        scripts = [file.read_text("utf-8") for file in builder.scripts]
        page = _template().render(
            title=title,
            blocks=views,
            styles=[file.read_text("utf-8") for file in builder.styles],
            library=builder.library,
            scripts=scripts,
            hashes=[base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for text in scripts],
        )
        draft.write_text(page, encoding="utf-8", errors="replace")
        if files:
            files.write_record()
    if files:
        files.remove_stale()
    return path


def walk(blocks: Sequence[Block]) -> Iterator[Block]:
    """Every block, those within sections included."""
    for block in blocks:
        yield block
        if isinstance(block, Section):
            yield from walk(block.blocks)


@cache
def _template() -> jinja2.Template:
    return jinja2.Template(
        (_TEMPLATES / "page.html").read_text("utf-8"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


class _Builder:
    """Turns blocks into what the template shows. `within` is the sections around a block, outermost first."""

    def __init__(self, path: Path, home: Path, exports: Exports | None, progress: tqdm[Any]) -> None:
        self.path, self.home, self.exports, self.progress = path, home, exports, progress
        self.scripts, self.styles = [_TEMPLATES / "page.js"], [_TEMPLATES / "page.css"]
        self.library = ""  # the address of plotly, if the page shares it with others
        self.seen = Counter(["viewer", "viewer-clips"])  # anchors and meanings

    def views(self, blocks: Sequence[Block], within: tuple[Section, ...]) -> list[dict[str, Any]]:
        return [self._view(block, within) for block in blocks]

    def _view(self, block: Block, within: tuple[Section, ...]) -> dict[str, Any]:
        prefix = " ".join(section.prefix for section in within)
        match block:
            case str() | Link():
                return {"kind": "paragraph", "text": block}
            case Notice():
                return {"kind": "notice", "text": block.text, "tone": block.kind}
            case Bullets():
                return {"kind": "bullets", "lines": block.items}
            case Viewer():
                return self._viewer(block)
            case Section():
                anchor = self._numbered(slug(f"{prefix} {block.title}"))
                inner = self.views(block.blocks, (*within, block))
                return {"kind": "section", "id": anchor, "section": block, "blocks": inner}
        stem = slug(f"{prefix} {block.name}")
        if self.exports:
            meaning = [type(block).__name__, block.name, *(s.meaning for s in within if s.meaning)]
            stem = self.exports.name(stem, self._numbered(repr(meaning)))
        # A table that is pasted into a paper must take the name of its data, and its caveats, along.
        subject = "; ".join(section.subject for section in within if section.subject)
        marks = "; ".join(dict.fromkeys(badge for section in within for badge in section.badges))
        caption = block.caption + (f". Data: {subject}" if subject else "") + (f" [{marks}]" if marks else "")
        view = {"id": self._numbered(stem), "caption": caption}
        if isinstance(block, PageTable):
            return view | self._table(block, stem, caption, marks)
        return view | self._plot(block, stem, marks)

    def _viewer(self, viewer: Viewer) -> dict[str, Any]:
        files = assets()
        if viewer.library_folder:
            self.library = clips.shared_library(viewer.library_folder, self.home)
            del files["plotly.min.js"]
        self.styles.append(files.pop("viewer.css"))
        self.scripts += [*files.values(), _TEMPLATES / "clips.js"]
        embedded = clips.embed(viewer.clips, self.path, self.home, viewer.most_hz)
        return {"kind": "viewer", "json": embedded, "home": self.home}

    def _table(self, table: PageTable, stem: str, caption: str, marks: str) -> dict[str, Any]:
        shown = table.data if table.shown is None else table.shown
        header = [str(name) for name in shown.columns]
        cells = [
            [cell if isinstance(cell, Link) else number(cell, table.digits) for cell in row]
            for row in shown.itertuples(index=False)
        ]
        texts = [list(map(str, row)) for row in cells]
        numeric = [all(_NUMERIC.match(row[column]) for row in texts) for column in range(len(header))]
        files = [{"label": table.file, "name": "", "uri": quote(table.file)}] if table.file else []
        if self.exports:
            from raterfuse.formats.writers import write_table

            csv, tex = (self.exports.draft(f"tables/{stem}.{kind}") for kind in ("csv", "tex"))
            write_table(table.data.assign(caveat=marks) if marks else table.data, csv)
            source = latex.table(
                stem, caption, header, texts, numeric=numeric, bold=table.bold, note=table.note
            )
            tex.write_text(source, encoding="utf-8", errors="replace")
            files += [_download("CSV", stem, csv), _download("LaTeX", stem, tex)]
        layout = {"header": header, "rows": cells, "numeric": numeric, "bold": table.bold}
        return {"kind": "table", "note": table.note, "files": files, **layout}

    def _plot(self, plot: Plot, stem: str, marks: str) -> dict[str, Any]:
        def draw(figure: Any) -> None:
            plot.draw(figure)
            if marks:
                figure.suptitle(marks, x=0.995, ha="right", color=BAD, fontsize=8)

        images = style.render(draw, plot.size, ("svg", "pdf") if self.exports else ("svg",))
        files = []
        if self.exports:
            pdf = self.exports.draft(f"figures/{stem}.pdf")
            pdf.write_bytes(images["pdf"])
            files = [_download("PDF", stem, pdf)]
        self.progress.update()
        share = plot.size[0] / style.WIDTH
        return {"kind": "plot", "source": data_uri("svg", images["svg"]), "share": share, "files": files}

    def _numbered(self, text: str) -> str:
        """`text` the first time, and with a number after that."""
        self.seen[text] += 1
        return text if self.seen[text] == 1 else f"{text}--{self.seen[text]}"


def _download(label: str, stem: str, file: Path) -> dict[str, str]:
    # Embedded, so that the links still work when the page alone is sent to someone.
    return {"label": label, "name": stem + file.suffix, "uri": data_uri(file.suffix[1:], file.read_bytes())}
