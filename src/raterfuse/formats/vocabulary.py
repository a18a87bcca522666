"""What people call their columns, files and folders."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from raterfuse.formats import audio
from raterfuse.formats.containers.cells import key, words
from raterfuse.formats.containers.time_headers import FILLER, time_rank

UNTIL = {"end", "stop", "offset", "duration", "to", "tmax", "endtime"}
RATER = {
    *("rater", "annotator", "ann", "coder", "judge"),
    *("observer", "evaluator", "labeler", "labeller", "worker"),
    *("user", "listener", "viewer", "assessor", "scorer", "reviewer", "respondent", "who", "expert"),
    *("bewerter", "beurteiler", "annotateur", "evaluateur", "juge", "anotador", "evaluador", "juez"),
}
# These may rate, or be rated.
PERSON = {"participant", "subject", "subj", "sub", "person", "pid", "proband", "vp"}
RATED = {  # the person in a clip, who never rates
    *("speaker", "interviewee", "actor", "performer", "talker", "presenter", "singer", "storyteller"),
    *("patient", "client", "candidate", "child", "infant", "target", "sprecher", "locuteur"),
    "observedsubject",
}
CLIP = {
    *("clip", "stimulus", "stim", "video", "film", "movie", "recording", "file", "filename", "media", "item"),
    *("audio", "song", "piece", "track", "excerpt", "session", "trial", "talk", "scene", "task", "instance"),
    *("sequence", "interview", "conversation", "speech", "dyad", "couple", "music", "story"),
}
# These name the clip only where no column names the stimulus.
OCCASION = {"session", "trial", "task", "dyad", "couple"}
VALUE = {
    *("value", "values", "val", "rating", "ratings", "score", "data", "level", "label", "response"),
    *("annotation", "slider", "gold", "goldstandard", "truth", "wert", "bewertung", "valeur", "valor"),
}
CHANGE = {"change", "changes"}
DIMENSION = {"dimension", "dim", "axis", "attribute", "construct", "measure"}
AFFECT = {"valence", "arousal", "dominance"}  # never part of a clip's name, so they also select files
DIMENSIONS = AFFECT | {
    *("power", "activation", "pleasure", "expectation", "intensity", "liking", "likability", "stress"),
    *("tension", "engagement", "anxiety", "trustworthiness", "affiliation", "warmth", "interest", "boredom"),
    *("anger", "disgust", "fear", "happiness", "joy", "sadness", "surprise", "frustration", "confusion"),
}
STATISTIC = {  # one of these words is enough, as in "Mean of 3" and "sd_rating"
    *("mean", "means", "average", "avg", "median", "std", "stdev", "stderr", "deviation", "variance", "iqr"),
    *("mittelwert", "durchschnitt", "moyenne", "promedio", "gemiddelde", "consensus", "ewe", "fused"),
    "weighted",
}
SUMMARY = STATISTIC | {
    *("total", "grandtotal", "summe", "minimum", "maximum"),
    *("range", "mode", "overall", "combined", "summary"),
    *("agreement", "diff", "difference", "nraters", "gold", "goldstandard", "truth", "groundtruth"),
    *("lower", "upper"),
}
REMARK = {"note", "notes", "comment", "comments", "remark", "remarks"}
BOOKKEEPING = REMARK | {
    *("", "index", "idx", "row", "count", "segment", "confidence", "duration", "end", "stop", "offset"),
    *("button", "date", "age", "order"),
    *("condition", "group", "block", "run", "unnamed0", "level0", "rowid", "rownames"),
    *("marker", "trigger", "filter", "percent", "progress", "year", "fps", "rt", "reactiontime"),
}

SPREAD = {"lower", "upper", "sd", "std", "se", "sem", "n"}  # which a gold standard may come with
TRUTH = {"gold", "goldstandard", "truth", "groundtruth", "gt", "consensus"}
SHORT_STATISTICS = {
    "m",
    "mw",
    "media",
    "all",
    "mdn",
    "min",
    "max",
    "sd",
    "se",
    "sem",
    "var",
    "ci",
    "n",
    "sum",
}
SIGNALS = {"heart", "hr", "bpm", "ecg", "eda", "gsr", "scl", "emg", "eeg", "bvp", "pupil", "respiration"}
GENERIC = (
    VALUE | DIMENSIONS | {"annotations", "labels", "log", "beh", "stim", "events", "combined"}
)  # in paths

SCALE = "scalelabels"  # a label that a tool gives to its traces: the words at the ends of the scale

_FIRST_NAMES = {"joy", "val"}
_AXES = (("v", "a", "d"), ("val", "aro", "ar", "dom"))
_ORDINALS = {"session", "ses", "trial", "run", "take", "pass"}


@lru_cache(maxsize=4096)
def noun(name: str) -> str:
    """A column's name without "ID", "name" and the like.

    >>> noun("Rater ID"), noun("raterid"), noun("rater1")
    ('rater', 'rater', 'rater1')
    """
    if key(name) == "responseid":  # Qualtrics
        return "respondent"
    joined = "".join(word for word in words(name) if word not in FILLER)
    stem = joined.removesuffix("id").removesuffix("name")
    return stem if stem in RATER | PERSON | RATED | CLIP else joined


@lru_cache(maxsize=4096)
def is_key(name: str) -> bool:
    """Whether a column is called as one is that holds names."""
    return any(noun(name) in nouns for nouns in (RATER, PERSON, RATED, CLIP, DIMENSION))


@lru_cache(maxsize=4096)
def role_of(name: str) -> str:
    """The role that a header such as "Rater ID" states for a column of names, if any."""
    stated = {"rater": RATER, "clip": CLIP - OCCASION - {"file", "filename"}, "dimension": DIMENSION}
    return next((role for role, nouns in stated.items() if noun(name) in nouns), "")


def hint_of_column(name: str, beside: Iterable[str]) -> str:
    """What the header of a column of names suggests, where it states no role. See `hint`."""
    observed = noun(name) == "subject" and "participant" in map(noun, beside)
    if noun(name) in RATED or observed:
        return "rated"
    kinds = {
        "person": PERSON,
        "occasion": CLIP,
        "scale": {"emotion", "scale", "question"},
        "dimension": {SCALE},
    }
    return next((kind for kind, nouns in kinds.items() if noun(name) in nouns), "")


def hint(names: Sequence[str]) -> str:
    """What a set of names looks like: "rater", "clip", "occasion", "person", "dimension", "dimension?" or "".

    A bare word such as Ann or film says nothing, since anything can be called so.

    >>> hint(["ann1", "ann2"]), hint(["Ann", "Judge"]), hint(["V", "A"]), hint(["film 1", "film 2"])
    ('rater', '', 'dimension?', 'clip')
    """
    keys = set(map(key, names))
    rated = [name for name in names if key(name) in DIMENSIONS]
    rest = {tuple(word for word in words(name) if word not in AFFECT) for name in names}
    if (
        len(rated) == len(names) > 1
        or len(keys & AFFECT) > 1
        or (len(rest) == 1 and all(dimension_in(n, AFFECT) for n in names))
    ):
        return "dimension"
    if any(len(keys) > 1 and keys <= {*axes} and axes[0] in keys for axes in _AXES):
        return "dimension?"
    kinds = {"rater": RATER | {"r"}, "occasion": _ORDINALS, "clip": CLIP, "person": PERSON | {"p"}}
    for kind, nouns in kinds.items():
        parts = map(words, names)
        if all(
            len(found) > 1 and found[0] in nouns and (are_counters(found[1:2]) or "-" in name[:5])
            for name, found in zip(names, parts, strict=True)
        ):
            return kind
    return ""


def are_counters(names: Iterable[str]) -> bool:
    """Whether names only count, as 1, 2 and a, b do, or are kinds of raters."""
    names = list(names)
    return all(name.isdigit() or len(name) == 1 for name in names) or any(
        key(name) in RATER for name in names
    )


def are_affects(names: Iterable[str]) -> bool:
    return all(dimension_in(name, AFFECT) or any(key(name) in axes for axes in _AXES) for name in names)


def find_dimension(wanted: str, names: Iterable[str]) -> str | None:
    """The one of `names` that is `wanted`, or the only one that has it as a word."""
    names = list(names)
    found = [name for name in names if key(name) == key(wanted)] or [
        n for n in names if key(wanted) in words(n)
    ]
    return found[0] if len(set(map(key, found))) == 1 else None


@lru_cache(maxsize=4096)
def is_rating(name: str) -> bool:
    """Whether a column is called "value", "valence" or the like, and so hardly after a rater."""
    return key(name) not in _FIRST_NAMES and (is_value(name) or key(name) in DIMENSIONS)


@lru_cache(maxsize=4096)
def is_extra(name: str) -> bool:
    """Whether a column of numbers is called as summaries, bookkeeping and measurements are."""
    timed = len(key(name)) > 2 and time_rank(name) and key(name) not in SHORT_STATISTICS
    counted = noun(name) in CLIP - SHORT_STATISTICS
    return bool(
        key(name)
        and (is_summary(name) or is_bookkeeping(name) or SIGNALS & {*words(name)} or timed or counted)
    )


@lru_cache(maxsize=4096)
def is_value(name: str) -> bool:
    both = len(words(name)) == 2 and {*words(name)} <= VALUE - SUMMARY  # slider.response
    return both or noun(name) in (VALUE - SUMMARY) | CHANGE


@lru_cache(maxsize=4096)
def is_summary(name: str) -> bool:
    parts = set(words(name))
    spread = parts & {"sd", "sem", "se"} and parts & (VALUE | DIMENSIONS)
    return bool(key(name) in SUMMARY or parts & STATISTIC or spread)


def is_statistic_alone(name: str) -> bool:
    """Whether a name is "mean" or "sd", and not someone's own, as "R1_mean" is."""
    return key(name) in SUMMARY | SPREAD


@lru_cache(maxsize=4096)
def is_bookkeeping(name: str) -> bool:
    return noun(name) in BOOKKEEPING or bool({"confidence", "unnamed", *REMARK} & {*words(name)})


def media_name(path: str) -> str:
    r"""A recording's name without its folders and its suffix.

    >>> media_name(r"C:\films\talk 1.5.MP4"), media_name("talk 1.5")
    ('talk 1.5', 'talk 1.5')
    """
    stem, dot, suffix = path.rpartition(".")
    return re.split(r"[\\/]", stem)[-1] if stem and dot + suffix.lower() in audio.SUFFIXES else path


def dimension_in(name: str, among: set[str] = DIMENSIONS) -> str | None:
    return next((word for word in words(name) if word in among), None)
