"""Tables as LaTeX, for the booktabs package."""

from collections.abc import Collection, Sequence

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

    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escape(caption)}}}",
        rf"\begin{{tabular}}{{{''.join('r' if right else 'l' for right in numeric)}}}",
        r"\toprule",
        line(header),
        r"\midrule",
        *(line(row, r"\textbf{{{}}}" if index in bold else "{}") for index, row in enumerate(rows)),
        r"\bottomrule",
        r"\end{tabular}",
        *([rf"\par\smallskip{{\footnotesize {escape(note)}}}"] if note else []),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
