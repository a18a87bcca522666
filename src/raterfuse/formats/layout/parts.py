"""Paths and headers cut into the parts that recur, and the pattern that gives each part its role."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from raterfuse.formats import vocabulary
from raterfuse.formats.applying import patterns
from raterfuse.formats.containers.cells import folded, key

_MOST = 6  # parts of one name


@dataclass(frozen=True, eq=False)
class NamePart:
    level: int  # the folder, file or sheet that it lies in
    before: str  # the separator
    texts: dict[str, str]  # by the whole name; empty where that is too short to have this part
    elastic: bool  # takes in the extra words of longer names

    @property
    def varies(self) -> bool:
        return len(set(self.texts.values())) > 1


def cut(names: Sequence[str], *, path: bool) -> list[NamePart]:
    """
    >>> [list(part.texts.values()) for part in cut(["ana_big_fish", "ana_up", "ben_up"], path=True)]
    [['ana', 'ana', 'ben'], ['big_fish', 'up', 'up']]
    """
    levels = [name.split("/") if path else [name] for name in names]
    depth, parts = min(map(len, levels)), []
    for level in range(depth):
        texts = [patterns.bound(found[level - depth]) for found in levels]
        seams, words, elastic = _words(texts, "[_ .-]+" if path else patterns.IN_HEADERS)
        for number, column in enumerate(zip(*words, strict=True)):
            before = seams[number - 1] if number else "/" if level else ""
            own = dict(zip(names, map(patterns.unbound, column), strict=True))
            parts.append(NamePart(level, before, own, number == elastic))
    return parts


def pattern(parts: Sequence[NamePart], roles: Mapping[NamePart, str], *, path: bool) -> str:
    """The simplest pattern that cuts every name as `parts` do."""

    def written(*, merged: bool, short: bool) -> str:
        text = ""
        for _, found in groupby(parts, lambda part: (part.level, roles.get(part)) if merged else part):
            run = list(found)
            later = [part for part in parts[parts.index(run[-1]) + 1 :] if part.level == run[0].level]
            length = ":short" if short and later and not any(part.elastic for part in run) else ""
            text += run[0].before + (f"{{{role}{length}}}" if (role := roles.get(run[0])) else "*")
        return rest if "*" not in (rest := re.sub(r"^(\*/)+", "", text)) else text

    def agrees(candidate: str, name: str) -> bool:
        found = patterns.match(candidate, name, path=path) or {}
        wanted = {role: "".join(p.texts[name] for p in parts if roles.get(p) == role) for role in found}
        return bool(found) and all(key(found[role]) == key(wanted[role]) for role in found)

    whole = [name for name in parts[0].texts if all(part.texts[name] for part in parts)]
    *simple, exact = (written(merged=m, short=s) for m, s in ((True, False), (True, True), (False, True)))
    if not patterns.roles_in(exact) or (len(set(simple)) == 1 and simple[0] == exact):
        return exact if patterns.roles_in(exact) else "*"
    return next((one for one in simple if all(agrees(one, name) for name in whole[:2000])), exact)


def with_constants(
    parts: Sequence[NamePart], roles: dict[NamePart, str], missing: set[str]
) -> dict[NamePart, str]:
    """Give roles to the parts of a path that never vary. They may name a lone clip, or a lone rater."""
    roles, spare = dict(roles), [part for part in parts if not part.varies]
    word = {part: next(iter(part.texts.values())) for part in spare}
    for part in spare:
        beside = {roles.get(other) for other in parts if other.level == part.level and other.varies}
        if "rater" in beside and key(word[part]) in vocabulary.RATER | vocabulary.PERSON:
            roles[part] = "rater"
        elif beside == {"clip"} or (beside == {"dimension"} and part.level < parts[-1].level):
            roles[part] = str(beside.pop())
        elif "clip" in beside and key(word[part]) not in vocabulary.GENERIC:
            roles[part] = "clip"
    stem = [part for part in parts if part.level == parts[-1].level]
    if not any(part.varies for part in stem):
        like_a_clip = vocabulary.hint(["_".join(word[part] for part in stem)]) == "clip"
        if "rater" in missing and not ("clip" in missing and like_a_clip):
            return roles | dict.fromkeys(stem, "rater")
        if "clip" in missing and (len(stem) == len(parts) or key(word[stem[0]]) not in vocabulary.GENERIC):
            return roles | dict.fromkeys(stem, "clip")
    telling = [part for part in spare if part not in roles and key(word[part]) not in vocabulary.GENERIC]
    last = [part for part in telling if part.level == telling[-1].level]
    return roles | dict.fromkeys(last if "clip" in missing else (), "clip")


def _words(texts: list[str], separator: str) -> tuple[list[str], list[list[str]], int]:
    """The separators, the same number of words for each text, and which word takes in any further ones."""
    tokens = [
        re.split(rf"(?<=[^\W_])({separator})(?=[^\W_])", text) for text in texts
    ]  # words and separators
    counts = sorted(len(found) // 2 + 1 for found in tokens)
    count = min(counts[(len(counts) - 1) // 5], _MOST)  # a few odd names must not hide what the rest share

    def joined(found: list[str], elastic: int) -> list[str]:
        if len(found) < 2 * count - 1:
            return ["".join(found) if number == elastic else "" for number in range(count)]
        end = len(found) - 2 * (count - 1 - elastic)
        return [*found[: 2 * elastic : 2], "".join(found[2 * elastic : end]), *found[end + 1 :: 2]]

    def variety(words: list[list[str]]) -> list[int]:
        return [len(set(map(folded, column))) for column in zip(*words, strict=True)]

    ways = range(count) if counts[0] != counts[-1] else [count - 1]
    elastic = min(ways, key=lambda way: sum(variety([joined(found, way) for found in tokens])))
    words = [joined(found, elastic) for found in tokens]
    for boundary in patterns.BOUNDARIES if sum(number > 1 for number in variety(words)) < 2 else ():
        pieces = [re.split(boundary, text) for text in texts]
        if len({*map(len, pieces)}) > 1:  # then at the last boundary alone
            pieces = [["".join(found[:-1]), found[-1]] for found in pieces]
        varying = [number for number in variety(pieces) if number > 1]
        if (
            len(varying) > 1
            and max(varying) < len(set(texts))
            and all(map(all, pieces))
            and len(pieces[0]) <= _MOST
        ):
            return [""] * (len(pieces[0]) - 1), pieces, len(pieces[0]) - 1
    usual = next(found for found in tokens if len(found) >= 2 * count - 1)
    return usual[1 : 2 * elastic : 2] + usual[len(usual) - 2 * (count - 1 - elastic) :: 2], words, elastic
