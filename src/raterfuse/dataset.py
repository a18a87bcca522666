"""A corpus of ratings with everything that is known about its clips."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from raterfuse.ratings import Corpus, Ratings, Signal


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """What a loader in `raterfuse.datasets` returns. Every mapping is keyed by clip, and may lack clips.

    A fusion method is handed `corpus` alone, so that it cannot see the truth.
    """

    name: str
    corpus: Corpus
    dimension: str = ""  # such as valence; empty where the files name none
    simulated: bool = False
    audio: Mapping[str, Path] = field(default_factory=dict)  # what to decode
    recordings: Mapping[str, Path] = field(default_factory=dict)  # what to play: the video, if there is one
    features: Mapping[str, Signal] = field(default_factory=dict)
    truth: Mapping[str, Signal] = field(default_factory=dict)  # one channel, on the rating scale
    eda: Mapping[str, Signal] = field(default_factory=dict)  # one channel, in microsiemens
    participants: Mapping[str, str] = field(default_factory=dict)  # the person in each clip
    # By column name, what else puts clips into groups, while the participants are an open question.
    groupings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    independent_clips: bool = False  # the user has said that no two clips share a person
    split: Mapping[str, str] = field(default_factory=dict)  # "train", "validation" or "test"
    self_reports: Mapping[str, float] = field(default_factory=dict)
    other_changes: Corpus = field(default_factory=dict)  # AffectRank sums of the study's second dimension
    calibration: Ratings | None = None  # a clip whose `stimulus` is the trace that raters had to follow
    settings: Mapping[str, Any] = field(default_factory=dict)  # of data=files, which repeat this reading
    account: tuple[str, ...] = ()  # lines for the user: what was read, and what was set aside

    def participant(self, clip: str) -> str:
        """Who is heard in the clip. A clip without a known participant counts as its own."""
        return self.participants.get(clip, clip)
