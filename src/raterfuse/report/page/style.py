"""One look for every figure."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from raterfuse.colours import FAINT, INK, MUTED, SERIES
from raterfuse.plotting import fonts

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Draw: TypeAlias = "Callable[[Figure], object]"

WIDTH = 9.0  # inches: the width of a page's column

_RC: dict[Any, Any] = {
    "text.parse_math": False,  # a rater called "$x$" stays "$x$"
    "text.hinting": "no_hinting",  # so that a text is as wide in a PDF as when it was laid out
    "figure.constrained_layout.w_pad": 0.07,
    "font.size": 9,
    "font.family": "sans-serif",
    "font.sans-serif": [fonts.USUAL, "Verdana", "Arial"],
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": FAINT,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "lines.linewidth": 1.3,
    "legend.frameon": False,
    "figure.dpi": 120,
    "figure.constrained_layout.use": False,
    "figure.autolayout": False,
    "savefig.dpi": "figure",
    "svg.fonttype": "none",  # the browser sets the text, so names in any script show
    "svg.hashsalt": "raterfuse",
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}
_UNDATED: dict[str, dict[str, None]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def render(draw: Draw, size: tuple[float, float], formats: Sequence[str]) -> dict[str, bytes]:
    """Let `draw` fill an empty figure of `size` inches, and return it in each format (svg, pdf, png)."""
    import matplotlib as mpl
    from matplotlib.figure import Figure
    from matplotlib.rcsetup import cycler

    images = {}
    with mpl.rc_context({**_RC, "axes.prop_cycle": cycler(color=SERIES)}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure(figsize=size, layout="constrained")
        draw(figure)
        fonts.keep_readable(figure)
        # Laid out once here; otherwise each format would cost a further drawing of the whole figure.
        if layout := figure.get_layout_engine():
            layout.execute(figure)
        figure.set_layout_engine(None)
        for kind in formats:
            buffer = io.BytesIO()
            figure.savefig(buffer, format=kind, metadata=_UNDATED.get(kind))
            images[kind] = buffer.getvalue()
    return images
