"""What a method has to tell the user."""

from collections import defaultdict
from collections.abc import Mapping

from raterfuse.messages import some
from raterfuse.ratings import Gold


def gold_notes(golds: Mapping[str, Gold]) -> list[str]:
    """The anchor and the method's notes, each once, with its clips unless it holds for all."""
    clips = defaultdict(list)
    for clip, gold in golds.items():
        shift = [f"Anchor of the lag that all raters share: {gold.anchor}."] if gold.anchor else []
        for note in (*shift, *gold.notes):
            clips[note].append(clip)
    return [
        note if len(names) == len(golds) else f"{some(names, 3)}: {note}" for note, names in clips.items()
    ]
