"""Tables as LaTeX. The first line of each names the engine that compiles it, and the packages."""

import re
import textwrap
import unicodedata
from collections.abc import Collection, Sequence
from itertools import groupby

from raterfuse.plotting import fonts

_LIKELY_FONT = "Noto Sans CJK JP"  # for letters that no font on this computer has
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
        '"': r"\texttt{\char34}",
        **dict.fromkeys([*map(chr, range(32)), "\x7f"], " "),
        "\N{PLUS-MINUS SIGN}": r"$\pm$",
        "\N{EN DASH}": "--",
        "\N{EM DASH}": "---",
        "\N{HORIZONTAL ELLIPSIS}": r"\dots{}",
        "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    }
)
_PDFLATEX_LETTERS = "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿĆćČčĚěŁłŃńŒœŘřŚśŞşŠšŹźŻżŽž"


def escape(text: str) -> str:
    r"""
    >>> print(escape("w_d = 5% & more"))
    w\_d = 5\% \& more
    """
    escaped = unicodedata.normalize("NFC", text).translate(_ESCAPES)
    return "".join(_in_font("".join(run), family) for family, run in groupby(escaped, _font_for))


def _font_for(letter: str) -> str:
    """The font that a letter needs, or "" if every engine has it."""
    if letter.isascii() or letter in _PDFLATEX_LETTERS:
        return ""
    return fonts.family_of(letter) or _LIKELY_FONT


def _in_font(letters: str, family: str) -> str:
    """Where the paper is compiled without that font, code points stand in, so that no name turns blank."""
    if not family:
        return letters
    points = " ".join(f"U+{ord(letter):04X}" for letter in letters)
    return rf"{{\protect\IfFontExistsTF{{{family}}}{{\protect\fontspec{{{family}}}{letters}}}{{({points})}}}}"


def table(
    label: str,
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
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escape(caption)}}}",
        rf"\label{{tab:{label}}}",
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
    text = "\n".join(lines)
    engine, more = ("lualatex", ",fontspec") if r"\IfFontExistsTF{" in text else ("pdflatex", "")
    return f"% Compile with {engine}. Needs \\usepackage{{booktabs,graphicx{more}}}\n{text}\n"
