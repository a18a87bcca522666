"""What people call their columns, files and folders."""

import re
from collections.abc import Iterable
from functools import lru_cache

from raterfuse.formats import audio
from raterfuse.formats.containers.cells import key, words
from raterfuse.formats.containers.time_headers import FILLER

UNTIL = {"end", "stop", "offset", "duration", "to", "tmax", "endtime"}
RATER = {
    *("rater", "annotator", "ann", "coder", "judge"),
    *("observer", "evaluator", "labeler", "labeller", "worker"),
    *("user", "listener", "viewer", "assessor", "scorer", "reviewer", "respondent", "who", "expert"),
    *("bewerter", "beurteiler", "annotateur", "evaluateur", "juge", "anotador", "evaluador", "juez"),
}
# These may rate, or be rated.
PERSON = {"participant", "subject", "subj", "sub", "person", "pid", "proband", "vp", "speaker"}
RATED = {  # the person in a clip, who never rates
    *("speaker", "interviewee", "actor", "performer", "talker", "presenter", "singer", "storyteller"),
    *("patient", "client", "candidate", "child", "infant", "target", "sprecher", "locuteur"),
}
CLIP = {
    *("clip", "stimulus", "stim", "video", "film", "movie", "recording", "file", "filename", "media", "item"),
    *("audio", "song", "piece", "track", "excerpt", "session", "trial", "talk", "scene", "task", "instance"),
    *("sequence", "interview", "conversation", "speech", "dyad", "couple"),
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
}
SUMMARY = STATISTIC | {
    *("total", "grandtotal", "summe", "minimum", "maximum"),
    *("range", "mode", "overall", "combined", "summary"),
    *("agreement", "diff", "difference", "nraters", "gold", "goldstandard", "truth", "groundtruth"),
    *("lower", "upper"),
}
REMARK = {"note", "notes", "comment", "comments", "remark", "remarks"}
BOOKKEEPING = REMARK | {
    *("", "index", "idx", "row", "n", "count", "segment", "confidence", "duration", "end", "stop", "offset"),
    *("button", "date", "age", "order"),
    *("condition", "group", "block", "run", "unnamed0", "level0", "rowid", "rownames"),
    *("marker", "trigger", "filter", "percent", "progress", "year", "fps", "rt", "reactiontime"),
}

_KEYS = RATER | PERSON | CLIP | DIMENSION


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
    return stem if stem in RATER | PERSON | CLIP else joined


def is_key(name: str) -> bool:
    """Whether a column is called as one is that holds names."""
    return noun(name) in _KEYS


@lru_cache(maxsize=4096)
def is_value(name: str) -> bool:
    both = len(words(name)) == 2 and {*words(name)} <= VALUE - SUMMARY  # slider.response
    return both or noun(name) in (VALUE - SUMMARY) | CHANGE


@lru_cache(maxsize=4096)
def is_summary(name: str) -> bool:
    parts = set(words(name))
    spread = parts & {"sd", "sem", "se"} and parts & (VALUE | DIMENSIONS)
    return bool(key(name) in SUMMARY or parts & STATISTIC or spread)


@lru_cache(maxsize=4096)
def is_bookkeeping(name: str) -> bool:
    return noun(name) in BOOKKEEPING or bool({"confidence", "unnamed", *REMARK} & {*words(name)})


def leaning(names: Iterable[str]) -> int:
    """1 if the names are like raters' (ann1, R2), -1 if they are like clips' (clip1, TaskA), else 0."""
    names = set(names)
    found = [set(words(name)) for name in names]
    raters = all(parts & RATER and len(parts) <= 2 for parts in found)
    numbered = all(re.fullmatch(r"(?i)r\d+", name) for name in names)
    return int(raters or numbered) - all(parts & CLIP for parts in found)


def media_name(path: str) -> str:
    r"""A recording's name without its folders and its suffix.

    >>> media_name(r"C:\films\talk 1.5.MP4"), media_name("talk 1.5")
    ('talk 1.5', 'talk 1.5')
    """
    stem, dot, suffix = path.rpartition(".")
    return re.split(r"[\\/]", stem)[-1] if stem and dot + suffix.lower() in audio.SUFFIXES else path


def dimension_in(name: str, among: set[str] = DIMENSIONS) -> str | None:
    return next((word for word in words(name) if word in among), None)
