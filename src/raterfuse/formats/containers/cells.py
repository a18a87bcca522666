"""What people type into a cell, as a number, a time or a name."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache
from typing import Literal, TypeAlias

Mark: TypeAlias = Literal["point", "comma"]

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")  # a spreadsheet runs a CSV cell that starts so
MISSING = frozenset(
    (
        *("", "na", "n/a", "n.a.", "n.a", "k.a.", "<na>", "nan", "-nan", "null", "none", "missing", "\\n"),
        *("#n/a", "#nv", "#n/d", "#null!", "<missing>", "<undefined>", "-", "--", "---", ".", "..", "?"),
    )
)
BLANKS = MISSING | {cell.upper() for cell in MISSING} | {"NaN", "None"}  # its common spellings
TIME_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds", "sek", "sekunde", "sekunden"), 1.0),
    **dict.fromkeys(("seconde", "secondes", "segundo", "segundos", "secondi"), 1.0),
    **dict.fromkeys(("ms", "msec", "msecs", "millis", "millisecond", "milliseconds"), 1e-3),
    **dict.fromkeys(("millisekunden", "millisecondes", "milisegundos"), 1e-3),
    **dict.fromkeys(("us", "\u03bcs", "usec", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nanoseconds"), 1e-9),
    **dict.fromkeys(("min", "mins", "minute", "minutes", "minuten", "minutos", "minuti"), 60.0),
    **dict.fromkeys(("h", "hour", "hours"), 3600.0),
}

_CHARACTER = {"point": ".", "comma": ","}
_DASHES = str.maketrans(dict.fromkeys("\u2212\u2013\u2014", "-"))
_NUMBER = re.compile(r"[-+]?(\d[\d.,' ]*|[.,]\d+)(e[-+]?\d+)?", re.I | re.A)
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.I | re.A)
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+") for mark in (".", ",", "' ")}
_CLOCK = re.compile(
    r"(?:0 days |\d\d?[./]\d\d?[./]\d{2,4},? )?(-?)(?:(\d+):)?(\d*):([0-5]?\d(?:[.,]\d+|:\d{3})?) ?([ap]m)?",
    re.I | re.A,
)
_SPOKEN = re.compile(
    r"""()(?:(\d+) ?h ?)?(\d+) ?(?:m|min|') ?([0-5]?\d(?:[.,]\d+)?) ?(?:s|sec|"|'')()""", re.I
)
_RANGE = re.compile(r"[\[(]?(\d[\d:.]*)(?: ?- ?| to |, ?(?=.*[)\]]))\d[\d:.]*[)\]]?", re.A)
_DATED = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:", re.A)
_WITH_UNIT = re.compile(rf"([-+]?[\d.,' ]*\d) ?({'|'.join(TIME_UNITS)})\.?", re.I | re.A)
_INVISIBLE = re.compile("[\x00\u200b\ufeff]")


def tidy(cell: str) -> str:
    """A number's text with plain digits, spaces and minus signs."""
    return (cell if cell.isascii() else unicodedata.normalize("NFKC", cell).translate(_DASHES)).strip()


@lru_cache(maxsize=4096)
def is_missing(cell: str) -> bool:
    return tidy(cell).lower() in MISSING


@lru_cache(maxsize=4096)
def is_numeric(cell: str) -> bool:
    """Whether the cell holds a number or a time, in any spelling."""
    cell = tidy(cell)
    return bool(_NUMBER.fullmatch(cell) or _clock(cell) or _WITH_UNIT.fullmatch(cell))


def is_plain(cell: str) -> bool:
    return bool(_PLAIN.fullmatch(cell.strip()))


def is_grouped(cell: str) -> bool:
    """Whether the cell could have thousands separators, as 1.250 and 1,250 could."""
    return bool(_GROUPED["."].fullmatch(cell) or _GROUPED[","].fullmatch(cell))


def marks(cells: Iterable[str]) -> set[Mark]:
    """The decimal marks that these cells prove. 0,5 proves a comma, and 1,250 proves nothing."""
    proven: set[Mark] = set()
    cells = list(cells)
    joined = "".join(cells)
    for cell in cells if "." in joined or "," in joined else ():
        last = max(cell.rfind("."), cell.rfind(","))
        mark: Mark = "point" if cell[last:].startswith(".") else "comma"
        if last < 0 or mark in proven:
            continue
        cell = split_unit(tidy(cell))[0]
        if _NUMBER.fullmatch(cell) and not is_grouped(cell) and cell.count(_CHARACTER[mark]) == 1:
            proven.add(mark)
    return proven


def number(cell: str, mark: Mark | None) -> float | None:
    """The value of a tidy cell, or None. Without `mark`, a point and a comma are both decimal marks.

    >>> number("1.234,5", "comma"), number("1,5", None), number("1,5", "point")
    (1234.5, 1.5, None)
    """
    decimal = _CHARACTER[mark] if mark else "," if cell.rfind(",") > cell.rfind(".") else "."
    whole, point, fraction = cell.partition(decimal)
    for separators in ("' ", ".,".replace(decimal, "")):
        if len(whole) > 4 and _GROUPED[separators].fullmatch(whole):
            whole = re.sub(f"[{separators}]", "", whole)
    plain = f"{whole}.{fraction}" if point else whole
    return float(plain) if _PLAIN.fullmatch(plain) and "." not in whole else None


def split_unit(cell: str) -> tuple[str, float | None]:
    """A tidy cell's number and, if a unit of time follows it, that unit in seconds."""
    found = _WITH_UNIT.fullmatch(cell)
    return (found[1], TIME_UNITS[found[2].lower()]) if found else (cell, None)


def range_start(cell: str) -> str:
    """The start of a range of times, or else the cell itself.

    >>> range_start("0:05-0:10"), range_start("[5,10)"), range_start("5,1")
    ('0:05', '5', '5,1')
    """
    return found[1] if (found := _RANGE.fullmatch(cell)) else cell


def clock_time(cell: str) -> float | None:
    """The seconds of ``mm:ss`` or ``h:mm:ss``, with any fraction, or the Unix time of an ISO date.

    >>> clock_time("1:02,5"), clock_time("1m 2s"), clock_time("3/1/2024 1:00:00 PM")
    (62.5, 62.0, 46800.0)
    """
    if _DATED.match(cell):
        try:
            moment = datetime.fromisoformat(cell)
        except ValueError:
            return None
        if moment.year <= 1904:  # the day that Excel, R and pandas give to a time without one
            moment = moment.replace(1970, 1, 1)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    if not (found := _clock(cell)):
        return None
    sign, hours, minutes, seconds, half = found.groups()
    if hours is None and (half or " " in cell.partition(":")[0].removeprefix("0 days ")) and ":" in cell:
        hours, minutes, seconds = minutes, seconds, "0"  # a time of day that has no seconds
    hour = int(hours or 0) % 12 + 12 * (half.lower() == "pm") if half else int(hours or 0)
    minute, second = (float(re.sub("[,:]", ".", part or "0")) for part in (minutes, seconds))
    return (hour * 3600 + minute * 60 + second) * (-1 if sign else 1)


@lru_cache(maxsize=4096, typed=True)
def label(cell: object) -> str:
    """A cell as a name: trimmed, with composed accents, and 3.0 as 3."""
    if isinstance(cell, float):
        return "" if cell != cell else f"{cell:.15g}"
    text = "" if cell is None else unicodedata.normalize("NFC", _INVISIBLE.sub("", str(cell)))
    text = " ".join(text.split())
    return text[1:] if text[:1] == "'" and text[1:].lstrip().startswith(FORMULA_STARTS) else text


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """What is left of a name when letter case, width and a closing period are ignored."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """The words and numbers of a name, in lower case and without accents.

    >>> words("VideoTime (ms)"), words("Évaluateur_ID2")
    (('video', 'time', 'ms'), ('evaluateur', 'id', '2'))
    """
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return tuple(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).casefold()))


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return "".join(words(name))


@lru_cache(maxsize=2**15)
def natural(name: str) -> tuple[list[str], str]:
    """A sort key that puts clip2 before clip10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name.casefold())], name


def _clock(cell: str) -> re.Match[str] | None:
    return (_CLOCK if ":" in cell else _SPOKEN).fullmatch(cell)
