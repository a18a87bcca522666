"""Tables as LaTeX, for the booktabs and graphicx packages."""

import re
import textwrap
from collections.abc import Collection, Sequence

_HEADING_WIDTH = 15  # characters
_ESCAPES = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        # Braced, because a row that starts with one of these would be read as an option of the line break.
        **{character: "{" + character + "}" for character in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "\n": " ",
        "\r": " ",
        "\N{PLUS-MINUS SIGN}": r"$\pm$",
        "\N{EN DASH}": "--",
    }
)


def escape(text: str) -> str:
    r"""
    >>> print(escape("w_d = 5% & more"))
    w\_d = 5\% \& more
    """
    return text.translate(_ESCAPES)


def table(
    caption: str,
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    *,
    numeric: Sequence[bool],
    bold: Collection[int],
    note: str,
) -> str:
    def line(cells: Sequence[str], pattern: str = "{}") -> str:
        return " & ".join(pattern.format(escape(cell)) for cell in cells) + r" \\"

    def stacked(heading: str, side: str) -> str:
        parts = map(escape, textwrap.wrap(heading, _HEADING_WIDTH, break_long_words=False))
        return rf"\shortstack[{side}]{{" + r"\\".join(parts) + "}"

    sides = ["r" if right else "l" for right in numeric]
    caption = re.sub(r"^Table \w+\. ", "", caption)  # LaTeX numbers its tables itself
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escape(caption)}}}",
        # Shrunk only where it would not fit the page.
        r"\resizebox*{!}{\ifdim\totalheight>.8\textheight.8\textheight\else\totalheight\fi}{%",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join(sides)}}}",
        r"\toprule",
        " & ".join(map(stacked, header, sides)) + r" \\",
        r"\midrule",
        *(line(row, r"\textbf{{{}}}" if index in bold else "{}") for index, row in enumerate(rows)),
        r"\bottomrule",
        r"\end{tabular}}}",
        *([rf"\par\smallskip{{\footnotesize {escape(note)}}}"] if note else []),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
