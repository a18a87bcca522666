"""Which steps each rater takes, and in which order."""

import math
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from raterfuse.storage.cache import digest
from raterfuse.studio.media import Media
from raterfuse.studio.store.database import Role
from raterfuse.studio.store.tools import ToolDimension
from raterfuse.studio.study_file.plan import StudyPlan, ToolPlan


@dataclass(frozen=True)
class Step:
    tool: str
    role: Role
    clip: str  # "" for practice and calibration
    media: Media

    @property
    def key(self) -> str:
        """Names the media in a URL. A file's own name might tell the rater what to expect."""
        return digest(self.tool, self.role, self.clip, self.media.stamp)


@dataclass(frozen=True)
class Study:
    plan: StudyPlan
    store: Path
    tokens: Mapping[str, str]  # of every holder of a link, when the study was opened
    steps: Mapping[str, list[Step]]  # for each tool: practice, calibration if any, then the clips
    notes: tuple[str, ...] = ()  # for the researcher

    @cached_property
    def clips(self) -> dict[str, dict[str, Step]]:
        """For each tool, the step of each clip."""
        return {
            tool: {step.clip: step for step in steps if step.role == "rating"}
            for tool, steps in self.steps.items()
        }

    def link(self, address: str, name: str) -> str:
        return f"{address}/{self.tokens[name]}/"

    def is_adaptive(self, tool: str) -> bool:
        """Whether `rf.assign` chooses this tool's clips. Comparisons give it no traces to go by."""
        design = self.plan.design
        return design is not None and design.assign and self.plan.tools[tool].kind != "comparisons"

    def clips_per_rater(self, tool: str) -> int:
        """The most clips that one rater is given with this tool."""
        design, clips = self.plan.design, len(self.clips[tool])
        if design and design.clips_per_rater:
            return min(design.clips_per_rater, clips)
        if design and design.raters_per_clip and not self.is_adaptive(tool):
            even_share = math.ceil(clips * design.raters_per_clip / self.plan.expected_raters)
            return min(max(even_share, 2), clips)  # one clip each would leave the raters unconnected
        return clips

    def steps_of(self, rater: str, given: Mapping[str, Container[str]] | None = None) -> list[Step]:
        """The rater's steps, in a seeded order that survives adding or removing a tool or a clip.

        `given` holds the rater's clips for each tool. By default they have all.
        """
        ordered = []
        for tool in self._shuffled(self.steps, rater):
            names = [name for name in self.clips[tool] if given is None or name in given[tool]]
            if self.plan.shuffle_clips:
                names = self._shuffled(names, rater, tool)
            if names:
                ordered += [step for step in self.steps[tool] if step.role != "rating"]
                ordered += [self.clips[tool][name] for name in names]
        return ordered

    def tool_of(self, step: Step) -> ToolPlan:
        """The tool as the rater meets it. A calibration keeps the procedure, and asks about its own clip."""
        tool = self.plan.tools[step.tool]
        if step.role != "calibration":
            return tool
        dimension = ToolDimension(name="bar height" if step.media.has_video else "pitch")
        levels = ("Lowest", *[""] * (len(tool.levels) - 2), "Highest") if tool.levels else ()
        return tool.model_copy(update={"dimensions": (dimension,), "levels": levels, "instructions": ""})

    def _shuffled(self, names: Iterable[str], *context: str) -> list[str]:
        return sorted(names, key=lambda name: digest(self.plan.seed, *context, name))
