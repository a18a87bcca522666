"""Who is in each clip, so that a split can keep one person's clips together."""

import re
from collections.abc import Collection

from raterfuse.errors import InputError, require, unknown
from raterfuse.formats import vocabulary
from raterfuse.formats.clip_tables import SPLIT_COLUMNS, Facts
from raterfuse.formats.containers.cells import key, words
from raterfuse.messages import some

NOBODY = "none"  # as data.participant_column: every clip has a person of its own

_MEASURES = {"duration", "length", "fps", "rate", "frames", "comment", "comments", "notes", "self"}


def from_columns(facts: Facts, given: str | None) -> dict[str, str]:
    """The people that the column `given` names, or else one such as "speaker" or "participant"."""
    if given == NOBODY:
        return {}
    if given:
        found = [people for name, people in facts.items() if key(name) == key(given)]
        if not found:
            what = "column with one value for each clip called"
            raise InputError(f"data.participant_column: {unknown(what, given, [*facts, NOBODY])}")
        return found[0]
    for nouns in (vocabulary.RATED, vocabulary.PERSON):
        for name, people in facts.items():
            if vocabulary.noun(name) in nouns and people:
                return people
    return {}


def from_names(clips: Collection[str], pattern: str) -> dict[str, str]:
    """The person that each clip's name gives. A name that does not fit is its own person.

    >>> from_names(["P1_pre_a", "P2_post"], "{participant}_*")
    {'P1_pre_a': 'P1', 'P2_post': 'P2'}
    """
    sound = re.findall(r"\{.*?\}", pattern) == ["{participant}"]
    require(sound, f"data.participant_pattern is {pattern!r}; write it as {{participant}}_*.")
    expression = (
        re.escape(pattern)
        .replace(r"\*", ".*?")
        .replace(r"\?", ".")
        .replace(re.escape("{participant}"), "(.+?)")
    )
    people = {clip: found[1] for clip in clips if (found := re.fullmatch(expression, clip))}
    require(people, f"No clip's name fits data.participant_pattern={pattern}; they are {some(clips, 3)}.")
    return {clip: people.get(clip, clip) for clip in clips}


def groupings(facts: Facts) -> Facts:
    """The columns that put several clips under one value, and so may stand for a person."""
    return {
        name: values
        for name, values in facts.items()
        if 1 < len(set(values.values())) < len(values)
        if key(name) not in SPLIT_COLUMNS and not _MEASURES & {*words(name)}
    }
