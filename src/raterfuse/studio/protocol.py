"""Which steps each rater takes, and in which order."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from raterfuse.storage.cache import digest
from raterfuse.studio.media import Media
from raterfuse.studio.store.database import Role
from raterfuse.studio.store.tools import Dimension
from raterfuse.studio.study_file.plan import StudyPlan, ToolPlan

RESEARCHER = ""  # no rater can have this name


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
    tokens: Mapping[str, str]  # of the listed raters and of `RESEARCHER`
    steps: Mapping[str, list[Step]]  # for each tool: practice, calibration if any, then the clips
    notes: tuple[str, ...] = ()  # for the researcher

    def link(self, address: str, name: str) -> str:
        return f"{address}/{self.tokens[name]}/"

    def steps_of(self, rater: str) -> list[Step]:
        """The rater's steps, in a seeded order that survives adding or removing a tool or a clip."""
        ordered = []
        for tool in self._shuffled(self.steps, rater):
            clips = {step.clip: step for step in self.steps[tool] if step.role == "rating"}
            names = self._shuffled(clips, rater, tool) if self.plan.shuffle_clips else clips
            ordered += [step for step in self.steps[tool] if step.role != "rating"]
            ordered += [clips[name] for name in names]
        return ordered

    def tool_of(self, step: Step) -> ToolPlan:
        """The tool as the rater meets it. A calibration keeps the procedure, and asks about its own clip."""
        tool = self.plan.tools[step.tool]
        if step.role != "calibration":
            return tool
        dimension = Dimension(name="bar height" if step.media.has_video else "pitch")
        levels = ("Lowest", *[""] * (len(tool.levels) - 2), "Highest") if tool.levels else ()
        return tool.model_copy(update={"dimensions": (dimension,), "levels": levels, "instructions": ""})

    def _shuffled(self, names: Iterable[str], *context: str) -> list[str]:
        return sorted(names, key=lambda name: digest(self.plan.seed, *context, name))
