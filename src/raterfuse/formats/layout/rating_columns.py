"""What each column of ratings stands for: a rater, a clip, a dimension, or a rater and one of these."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from raterfuse.errors import InputError
from raterfuse.formats import vocabulary as said
from raterfuse.formats.containers.cells import key, words
from raterfuse.formats.layout.roles import Layout
from raterfuse.formats.options import Options
from raterfuse.messages import some

_AXES = {"val", "aro", "dom", "v", "a", "d", "x", "y"}


class Role(NamedTuple):
    """Each part is empty where the header does not give it."""

    clip: str = ""
    rater: str = ""
    dimension: str = ""


def roles(layout: Layout, options: Options, source: str) -> list[Role]:
    names, wanted = layout.values, key(options.dimension or "")
    known = said.DIMENSIONS | {wanted}
    several, guessing = len(names) > 1, not options.is_wide
    path_names = re.findall(r"\{(clip|rater)\}", options.pattern or "")
    may_be_clips = several and guessing and not layout.clip and not any(map(said.dimension_in, names))
    if may_be_clips and (path_names == ["rater"] or all(map(_is_clip, names))):
        return [Role(clip=name) for name in names]
    if several and guessing and len(path_names) == 2 and (pairs := _pairs(names)):
        return [Role(**dict(zip(path_names, pair, strict=True))) for pair in pairs]
    keys = [key(name) for name in names]
    if layout.rater or (
        options.format != "wide"
        and ({*keys} <= known or (wanted and wanted in keys) or "rater" in path_names)
    ):
        return [
            Role(dimension=_dimension(name, names, known) if several or key(name) in known else "")
            for name in names
        ]
    found = [said.dimension_in(name, known) or "" for name in names]
    if len(set(found) - {""}) > 1 and (all(found) or len(set(found) & said.AFFECT) > 1):
        return [_rater_and_dimension(name, word) for name, word in zip(names, found, strict=True)]
    if several and guessing and (crossed := _crossed(names, layout, options, source)):
        return crossed
    return [Role(rater=name if several or options.is_wide else "") for name in names]


def _is_clip(name: str) -> bool:
    """Whether a name is like "Video 2" or "clipA". Two sessions or trials may be one rater's two passes."""
    parts = words(name)
    numbered = len(parts) == 2 and (parts[1].isdigit() or len(parts[1]) == 1)
    return numbered and parts[0] in said.CLIP - said.OCCASION


def _dimension(name: str, names: Sequence[str], known: set[str]) -> str:
    """A header such as "valence_rating" as "valence", unless another column is of valence too."""
    word = said.dimension_in(name, known)
    alone = word and [said.dimension_in(other, known) for other in names].count(word) == 1
    return word if word and alone and said.is_value(_less(name, word)) else name


def _rater_and_dimension(name: str, word: str) -> Role:
    rater = _less(name, word) if word else name
    return Role(rater="" if said.is_value(rater) else rater, dimension=word or name)


def _less(name: str, word: str) -> str:
    return re.sub(rf"(?i)[\W_]*{word}[\W_]*", "_", name).strip("_")


def _pairs(names: Sequence[str]) -> list[tuple[str, str]]:
    """Headers such as "clip1_R2" in two parts, if each goes with each, or if two rows made them."""
    for pattern in (r"(.+)/(.+)", r"(.+?)[_ .-]+(.+)", r"(.+)[_ .-]+(.+?)"):
        pairs = [(match[1], match[2]) for name in names if (match := re.fullmatch(pattern, name))]
        left, right = len({a for a, _ in pairs}), len({b for _, b in pairs})
        crossed = right < len(names) if "/" in pattern else left * right == len(names)
        if len(pairs) == len(names) and min(left, right) > 1 and crossed:
            return pairs
    return []


def _crossed(names: Sequence[str], layout: Layout, options: Options, source: str) -> list[Role]:
    if not (pairs := _pairs(names)):
        return []
    for ordered in (pairs, [(b, a) for a, b in pairs]):
        others, raters = zip(*ordered, strict=True)
        keys = set(map(key, others))
        if all(map(_is_clip, others)) and not layout.clip:
            return [Role(clip=clip, rater=rater) for clip, rater in ordered]
        axes = keys <= _AXES and (len(max(keys, key=len)) > 1 or said.leaning(raters) > 0)
        if axes or (options.dimension and key(options.dimension) in keys):
            return [Role(rater=rater, dimension=dimension) for dimension, rater in ordered]
    sides = [set(map(key, side)) for side in zip(*pairs, strict=True)]
    kinds = any(side & said.RATER or all(len(part) == 1 or part.isdigit() for part in side) for side in sides)
    if kinds and "/" not in names[0]:  # expert_1, expert_2, novice_1, novice_2
        return []
    raise InputError(
        f"{source}: is each of {some(names, 4)} a rater? If so give data.format=wide. If a part is the clip "
        "give data.pattern, as {clip}_{rater} or {rater}_{clip}, and if a scale, data.dimension."
    )
