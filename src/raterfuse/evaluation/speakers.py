"""Signs that several clips have one speaker, when the data do not say who speaks.

A model that has met a test clip's speaker can score by recognizing the voice, so a split asks first.
"""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Iterator, Mapping

from raterfuse.dataset import Dataset
from raterfuse.errors import InputError
from raterfuse.messages import some

_SEPARATORS = "_- ./"
_NUMBERED_PERSON = re.compile(r"(p|pp|s|sub|subj|subject|spk|speaker|participant)[-_ ]?\d+", re.IGNORECASE)
_CODE_THEN_LETTER = re.compile(r"([^\W\d_]*\d+)([^\W\d_]\w*)")  # such as P01a, or S01T02
_MOST_SUGGESTED = 3


def require_known_speakers(dataset: Dataset) -> None:
    """Raise `InputError` if a column or the clips' names group the clips, and the user has not decided."""
    if dataset.participants or dataset.independent_clips:
        return
    hints = {
        shlex.quote(f"data.participant_column={column}"): (f"the column {column!r}", groups)
        for column, groups in dataset.groupings.items()
    } | {
        remedy: ("their names", groups)
        for remedy, groups in _parts_of_names(list(dataset.corpus))
        if _suggests_speakers(groups.values())
    }
    if not hints:
        return
    choices = [
        f"{remedy} for the speakers {some(dict.fromkeys(groups.values()), 3)}, as in {source}"
        for remedy, (source, groups) in list(hints.items())[:_MOST_SUGGESTED]
    ]
    raise InputError(
        "Several clips may have one speaker, who must not be both trained and tested on. Give "
        f"{'; '.join(choices)}; or data.participant_column=none if the clips are unrelated."
    )


def _parts_of_names(clips: list[str]) -> Iterator[tuple[str, Mapping[str, str]]]:
    """Each part that all the names have, as the way to make it the speaker, and its value for each clip."""
    for separator in _SEPARATORS:
        parts = {clip: clip.split(separator) for clip in clips}
        counts = [len(tokens) for tokens in parts.values()]
        for place in range(min(counts) if max(counts) > 1 else 0):
            pattern = [*["*"] * place, "{participant}", *(["*"] if place + 1 < max(counts) else [])]
            yield _setting(separator.join(pattern)), {clip: tokens[place] for clip, tokens in parts.items()}
    codes = {clip: match for clip in clips if (match := _CODE_THEN_LETTER.fullmatch(clip))}
    endings = [match[2] for match in codes.values()]
    if len(codes) == len(clips):
        remedy = "clips.csv a column participant"
        if len(set(map(len, endings))) == 1:
            remedy = _setting("{participant}" + "?" * len(endings[0]))
        yield remedy, {clip: match[1] for clip, match in codes.items()}


def _setting(pattern: str) -> str:
    return shlex.quote(f"data.participant_pattern={pattern}")


def _suggests_speakers(values: Collection[str]) -> bool:
    """Whether most clips share their value with another clip, or any share one like P01."""
    counts = Counter(values)
    repeated = {value: count for value, count in counts.items() if count > 1}
    most = sum(repeated.values()) > len(values) / 2
    return len(counts) > 1 and (most or any(map(_NUMBERED_PERSON.fullmatch, repeated)))
