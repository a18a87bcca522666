"""Clips, raters and dimensions that only the files' names give, and names that are spelt in two ways."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from raterfuse.errors import InputError, require
from raterfuse.formats import vocabulary as said
from raterfuse.formats.account import Account
from raterfuse.formats.audio import SUFFIXES
from raterfuse.formats.containers.cells import folded, key
from raterfuse.formats.options import Options
from raterfuse.formats.traces import Trace
from raterfuse.messages import some

Split = list[tuple[str, str]]  # two parts of each trace's name

_DATE = re.compile(r"[_ .-]+20\d\d[-_.]?(\d\d|[A-Z][a-z]{2})[-_.]?\d\d([T_ .-]?\d[\dh.:_-]*)?(?![^\W_])")
_INNER = re.compile(r"(?<=[^\W_])[_ .-]+(?=[^\W_])")
_SEPARATOR = re.compile(r"[/_ .-]+")


def name_dimensions(traces: Sequence[Trace], wanted: str | None) -> None:
    """Files whose paths differ only in a word such as valence or arousal hold different dimensions."""
    known = "|".join(map(re.escape, sorted(said.AFFECT | {wanted} if wanted else said.AFFECT)))
    pattern = re.compile(rf"[_ .-]*(?:(?<![^\W_])|(?-i:(?<=[a-z\d])(?=[A-Z])))({known})(?![^\W_])", re.I)
    found, by_rest = {}, defaultdict(set)
    for origin in {trace.origin for trace in traces}:
        if word := pattern.search("/".join(origin)):
            rest = tuple(filter(None, (pattern.sub("", part).strip("_ .-") for part in origin)))
            found[origin] = word[1].lower(), rest
            by_rest[rest].add(word[1].lower())
    present = set().union(*by_rest.values())
    absent = wanted and wanted.lower() in said.AFFECT - present and all(t.origin in found for t in traces)
    if absent or any(len(dimensions) > 1 for dimensions in by_rest.values()):
        for trace in traces:
            if trace.origin in found:
                dimension, trace.origin = found[trace.origin]
                trace.dimension = trace.dimension or dimension


def name_from_paths(traces: Sequence[Trace], folder: str, options: Options, account: Account) -> None:
    """Fill in each trace's clip and rater. `folder` is the clip's name where no path gives one."""
    if options.pattern:
        _apply_pattern(traces, options.pattern, folder)
    elif not options.is_wide:
        _refuse_raters_as_clips(
            [trace for trace in traces if trace.shares_rows and trace.rater and not trace.clip]
        )
    panel = {trace.rater for trace in traces}
    for trace in traces:
        if not trace.rater and trace.column and trace.column in panel:  # a wide file with one rater left
            trace.rater = trace.column
    if neither := [trace for trace in traces if not trace.clip and not trace.rater]:
        _name_both(neither, folder, account)
    if unrated := [trace for trace in traces if not trace.rater]:
        for trace, rater in zip(unrated, _remainders(unrated, "clip", folder), strict=True):
            trace.rater = rater
    if untitled := [trace for trace in traces if not trace.clip]:
        for trace, clip in zip(untitled, _remainders(untitled, "rater", folder), strict=True):
            trace.clip = clip


def merge_spellings(traces: Sequence[Trace], account: Account) -> None:
    """Take "Rater 1" and "rater_1." for one rater, unless both rate the same moment. Likewise for clips."""
    for role, other in (("clip", "rater"), ("rater", "clip")):
        spellings: dict[str, Counter[str]] = defaultdict(Counter)
        rows = Counter[str]()
        for trace in traces:
            rows[getattr(trace, role)] += len(trace.times)
        for name, count in rows.items():
            spellings[_spelling(name)][name] = count
        for variants in (variants for variants in spellings.values() if len(variants) > 1):
            members = [trace for trace in traces if getattr(trace, role) in variants]
            stamps = defaultdict(list)
            for trace in members:
                stamps[getattr(trace, other)].append(trace.times)
            if any(
                len(np.unique(joined := np.concatenate(parts))) < len(joined) for parts in stamps.values()
            ):
                continue
            (usual, _), *rare = variants.most_common()
            account.name(f"Taken for another spelling of the same {role}", *(name for name, _ in rare))
            for trace in members:
                setattr(trace, role, usual)


def _spelling(name: str) -> str:
    """
    >>> _spelling("Talk 1_2.MP4"), _spelling("3.0")
    ('talk1 2', '3')
    """
    stem, dot, suffix = folded(name).rpartition(".")
    bare = stem if stem and (dot + suffix in SUFFIXES or (suffix == "0" and stem.isdigit())) else folded(name)
    return _INNER.sub(
        lambda found: " " if (bare[found.start() - 1] + bare[found.end()]).isdigit() else "", bare
    )


def _refuse_raters_as_clips(traces: Sequence[Trace]) -> None:
    """Wide files that are named after raters, or that hold a joystick's x and y, are no clips."""
    files, columns = {trace.origin[-1] for trace in traces if trace.origin}, {trace.rater for trace in traces}
    named = all(re.search(r"(?i)(rater|annotator|coder)[_ -]*\d", name) for name in files)
    joystick = set(map(key, columns)) == {"x", "y"} and said.leaning(files) >= 0
    if len(files) > 1 and (named or joystick) and said.leaning(columns) <= 0:
        raise InputError(
            f"{traces[0].source}: is each of {some(sorted(columns))} a rater, or each file? Give "
            "data.format=wide for the columns, or for the files data.pattern, as {rater} or {clip}_{rater}."
        )


def _apply_pattern(traces: Sequence[Trace], pattern: str, folder: str) -> None:
    fields = re.findall(r"\{(.*?)\}", pattern)
    sound = fields and len(set(fields)) == len(fields) and set(fields) <= {"clip", "rater"}
    require(sound, f"data.pattern is {pattern!r}; write it as {{clip}}_{{rater}}, with * for any other part.")
    expression = re.escape(re.sub(r"\.[a-z]{2,10}$", "", pattern)).replace(r"\*", ".*?")
    for field in fields:
        expression = expression.replace(re.escape(f"{{{field}}}"), f"(?P<{field}>[^/]+)")
    for trace in traces:
        if len(fields) == 2 and trace.shares_rows and trace.clip and trace.rater:  # by its header
            continue
        path = "/".join(trace.origin)
        found = re.fullmatch(expression, path) or re.fullmatch(expression, trace.title)
        if not found:
            raise InputError(
                f"{trace.source}: {path!r} does not fit data.pattern={pattern}. Change one of them."
            )
        trace.clip = found.groupdict().get("clip") or trace.clip or folder
        trace.rater = found.groupdict().get("rater") or trace.rater


def _remainders(traces: Sequence[Trace], known: str, folder: str) -> list[str]:
    """What each path says besides the `known` name, the clip or the rater, that the file itself gives."""
    places = [(trace.title,) if trace.title and known == "rater" else trace.origin for trace in traces]
    inside = defaultdict(set)
    for place, trace in zip(places, traces, strict=True):
        inside[place].add(getattr(trace, known))
    rests = {
        place: _without(place, *names) if len(names) == 1 < len(inside) else place
        for place, names in inside.items()
    }
    distinct = set(rests.values())
    short = len({rest[-1:] for rest in distinct}) == len(distinct)
    common = set.intersection(*map(set, distinct)) if known == "clip" else set()
    fallback = folder if known == "rater" else "rater"
    names = {
        rest: "_".join(rest[-1:] if short else [p for p in rest if p not in common] or rest)
        for rest in distinct
    }
    return [names[rests[place]] or fallback for place in places]


def _without(parts: Sequence[str], name: str) -> tuple[str, ...]:
    pattern = re.compile(rf"(^|[_ .-]+){re.escape(name)}($|[_ .-]+)", re.I)
    return tuple(
        filter(
            None,
            (pattern.sub("_", part).strip("_") if folded(name) in folded(part) else part for part in parts),
        )
    )


def _name_both(traces: Sequence[Trace], folder: str, account: Account) -> None:
    """A file for each rater and clip, such as ``TaskA_ann1``, ``clip1/ana`` or just ``ana``."""
    titles = [trace.title for trace in traces]
    if all(titles) and len(set(titles)) < len(titles):  # each rater's project has the same observations
        for trace in traces:
            trace.clip = trace.title
        return
    names = titles if all(titles) else ["/".join(trace.origin) or folder for trace in traces]
    names = _shortened(names)
    ends = np.array([trace.times[-1] for trace in traces])
    split = min(_splits(names), key=lambda pairs: _doubt(pairs, ends), default=None)
    if split is None:
        split = [(folder, name.replace("/", "_")) for name in names]
        if said.leaning(names) < 0:
            split = [(name, trace.column or folder) for (_, name), trace in zip(split, traces, strict=True)]
    else:
        split = _oriented(split, ends, folder, traces[0].source)
    for trace, (clip, rater) in zip(traces, split, strict=True):
        trace.clip, trace.rater = clip.replace("/", "_"), rater.replace("/", "_")
    clips, raters = zip(*split, strict=True)
    if len(traces) > 1:
        if not said.leaning(raters) > 0 and _unevenness(clips, ends) > 0.25:
            raise InputError(
                f"{traces[0].source}: files such as {some(names, 3)} differ much in length, "
                "so they may be clips "
                "rather than raters. Say which with data.pattern, as {rater}, {clip} or {clip}_{rater}."
            )
        account.note(
            f"{names[0]!r} is read as rater {traces[0].rater!r} of clip {traces[0].clip!r}; "
            "data.pattern changes this."
        )


def _shortened(names: list[str]) -> list[str]:
    """Names without appended dates, and BIDS's paths as task and subject, if they stay distinct."""
    bids = [re.search(r"(?:^|/)(sub-[^\W_]+)_(?:[^/]*_)?(task-[^\W_]+)[^/]*$", name) for name in names]
    undated = [_DATE.sub("", name) for name in names]
    for short in ([f"{found[2]}/{found[1]}" for found in bids if found], undated):
        if len(set(short) - {""}) == len(names):
            return short
    return names


def _splits(names: Sequence[str]) -> Iterator[Split]:
    """Each way to cut all names in two at the same separator, such that parts recur."""
    cuts = [list(_SEPARATOR.finditer(name)) for name in names]
    if not all(cuts):  # P1V2
        cuts = [list(re.finditer(r"(?<=\d)(?=[^\W\d]+\d)", name)) for name in names]
    fewest = min(map(len, cuts))
    folders = [[cut for cut in found if "/" in cut[0]] for found in cuts]
    choices = [[found[-1] for found in folders]] if all(folders) else []
    choices += [[found[index] for found in cuts] for index in (*range(-1, -fewest - 1, -1), *range(fewest))]
    for choice in choices:
        split = [(name[: cut.start()], name[cut.end() :]) for name, cut in zip(names, choice, strict=True)]
        sides = [set(side) for side in zip(*split, strict=True)]
        # "rater_1" is one name, and not rater "1" of the clip "rater".
        torn = any(
            b[:1].isdigit() and key(_SEPARATOR.split(a)[-1]) in said.RATER | said.PERSON | said.CLIP
            for a, b in split
        )
        if min(map(len, sides)) < len(names) and not torn and all(map(all, split)):
            yield split


def _doubt(split: Split, ends: np.ndarray) -> tuple[bool, float, int]:
    """The best cut leaves one side like raters' names, groups files that end together, and has few names."""
    sides = list(zip(*split, strict=True))
    uneven = min(_unevenness(side, ends) for side in sides if len(set(side)) < len(side))
    return 1 not in map(said.leaning, sides), round(uneven, 2), sum(len(set(side)) for side in sides)


def _oriented(split: Split, ends: np.ndarray, folder: str, source: str) -> Split:
    """`split` as (clip, rater), told by the words in it, or by which files end together."""
    left, right = zip(*split, strict=True)
    swapped = [(b, a) for a, b in split]
    if lead := said.leaning(right) - said.leaning(left):
        return split if lead > 0 else swapped
    for same, other in ((left, right), (right, left)):
        if len(set(same)) == 1:
            generic = key(same[0]) in said.VALUE | said.DIMENSIONS | {"annotations"}
            return [(folder if generic else same[0], name) for name in other]
    if len(split) in (len(set(left)), len(set(right))):  # each clip has raters of its own
        return swapped if len(set(left)) == len(split) else split
    by_left, by_right = _unevenness(left, ends), _unevenness(right, ends)
    if max(by_left, by_right) > 2 * min(by_left, by_right) + 0.01:
        return split if by_left < by_right else swapped
    raise InputError(
        f"{source}: is {left[0]!r} the clip and {right[0]!r} the rater, or the other way round? "
        "Say which with data.pattern, such as {clip}_{rater} or {rater}/{clip}."
    )


def _unevenness(groups: Sequence[str], ends: np.ndarray) -> float:
    """The typical share by which a file falls short of the longest in its group."""
    codes = np.unique(groups, return_inverse=True)[1]
    longest = np.full(codes.max() + 1, 1e-9)
    np.maximum.at(longest, codes, ends)
    return float(np.mean(1 - ends / longest[codes]))
