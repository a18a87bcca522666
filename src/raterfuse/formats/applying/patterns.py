"""Patterns such as ``{clip}_{rater}``, which say what the parts of a path or a header name."""

import re
from functools import lru_cache

from raterfuse.errors import require
from raterfuse.formats import vocabulary

ROLES = ("clip", "rater", "dimension")
SEPARATORS = "_ .-"
IN_HEADERS = r"[/_ .:|(-]+"
# Where two fields have nothing between them: P1|V2 and ana|Valence, or failing that valence|1.
BOUNDARIES = (r"(?:(?<=\d)(?=[^\W\d_])|(?<=[a-z])(?=[A-Z]))", r"(?<=[^\W\d_])(?=\d)")

_FIELD = re.compile(rf"\{{({'|'.join(ROLES)})(:short)?\}}")
_HIDDEN = "\ue000\ue001\ue002\ue003"  # stand-ins for the separators inside one name
_HIDE, _SHOW = str.maketrans(SEPARATORS, _HIDDEN), str.maketrans(_HIDDEN, SEPARATORS)
_NOUNS = "|".join(sorted(vocabulary.RATER | vocabulary.PERSON | vocabulary.CLIP))
_NUMBERED = re.compile(rf"(?<![^\W_])(?:{_NOUNS})[_ .-](?=\d)", re.I)
_BIDS_ENTITY = re.compile(r"(?<![^\W_])(?:sub|ses|task|acq|run|recording)-")


def roles_in(pattern: str | None) -> set[str]:
    return {role for role, _ in _FIELD.findall(pattern or "")}


def require_sound(setting: str, pattern: str | None) -> None:
    rest = _FIELD.sub("", pattern or "*")
    sound = (
        "{" not in rest
        and (roles_in(pattern) or "*" in rest)
        and len(re.findall(r"[*{]", pattern or "")) < 13
    )
    remedy = "write it as {clip}_{rater}, with {dimension} if needed and * for any other part"
    require(sound, f"data.{setting} is {pattern!r}; {remedy}.")


def bound(text: str) -> str:
    """`text` with the separators hidden that lie inside a name, as in rater_1 and BIDS's task-film."""
    for joint in (_NUMBERED, _BIDS_ENTITY) if "sub-" in text else (_NUMBERED,):
        text = joint.sub(lambda found: found[0].translate(_HIDE), text)
    return text


def unbound(text: str) -> str:
    return text.translate(_SHOW)


def match(pattern: str, text: str, *, path: bool) -> dict[str, str] | None:
    """The name that `text` gives to each role. A `path` may have further folders in front.

    >>> match("{rater:short}_{clip}", "raw/ana_big_fish", path=True)
    {'rater': 'ana', 'clip': 'big_fish'}
    """
    for expression in _expressions(pattern, path):
        if found := expression.fullmatch(bound(text)) or expression.fullmatch(text):
            names: dict[str, list[str]] = {}
            for (role, _), name in zip(_FIELD.findall(pattern), found.groups(), strict=True):
                names.setdefault(role, []).append(unbound(name if "(" in name else name.removesuffix(")")))
            return {role: "_".join(parts) for role, parts in names.items()}
    return None


@lru_cache(maxsize=256)
def _expressions(pattern: str, path: bool) -> list[re.Pattern[str]]:
    """The pattern as it is written, and with any separator standing for any other."""
    pattern = (
        re.sub(r"(?<=[}*])(\.[a-z][a-z\d]{1,9})+$|\.(csv|tsv|txt|xlsx)$", "", pattern) if path else pattern
    )
    letter, apart = ("[^/]", "[_ .-]+") if path else (".", IN_HEADERS)
    expressions = []
    for exact, boundary in zip((True, False), BOUNDARIES, strict=True):
        pieces, previous = ["(?:.*/)??" if path else ""], ""
        for piece in filter(None, re.split(rf"(\{{.*?\}}|\*|{apart})", pattern)):
            is_open = piece == "*" or piece.startswith("{")
            touching = is_open and previous.endswith(("}", "*")) and (exact or "*" not in (piece, previous))
            pieces.append(boundary if touching else "")
            if piece.startswith("{"):
                pieces.append(f"({letter}+?)" if piece.endswith(":short}") else f"({letter}+)")
            elif piece == "*":
                pieces.append(".*?")
            else:
                pieces.append(apart if not exact and re.fullmatch(apart, piece) else re.escape(piece))
            previous = piece
        expressions.append(re.compile("".join(pieces)))
    return expressions
