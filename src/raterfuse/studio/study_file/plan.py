"""The settings of a study, and the rules that they must meet."""

import re
from typing import Annotated, Any, Self, get_args

from pydantic import Field, field_validator, model_validator

from raterfuse.errors import require
from raterfuse.formats.writers import as_text
from raterfuse.studio.store.tools import Kind, Name, OneOrMore, Record, Tool

_MOST_RATERS = 10_000
_BELONGS_TO = {
    "bounded": "feeltrace",
    "levels": "likert",
    "listen_first": "likert",
    "excerpt_s": "comparisons",
    "count": "comparisons",
}


class Source(Record):
    """A media file, a folder of them, or a pattern such as ``media/*.mp4``."""

    file: str = Field(min_length=1)
    name: Name | None = None  # the file's stem by default
    participant: Name | None = None  # who is heard, so that splits can keep a person on one side

    @model_validator(mode="before")
    @classmethod
    def _bare_file(cls, given: Any) -> Any:
        return {"file": given} if isinstance(given, str) else given


class ToolPlan(Tool):
    """A tool, with the settings that may change while ratings are being collected."""

    instructions: str = ""
    clips: Annotated[tuple[Source, ...], OneOrMore] = ()  # in place of the study's
    practice: str = ""  # in place of the study's
    listen_first: bool = True
    count: int = Field(default=20, ge=1, le=1000)  # comparisons for each rater and clip

    @model_validator(mode="before")
    @classmethod
    def _settings_of_its_kind(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("kind") in get_args(Kind):
            for setting, kind in _BELONGS_TO.items():
                fits = setting not in given or given["kind"] == kind
                require(fits, f"`{setting}` is a setting of {kind}, not of {given['kind']}; remove it")
        return given

    @field_validator("dimensions", mode="before")
    @classmethod
    def _one_name(cls, given: Any) -> Any:
        if isinstance(given, str):
            several = "," in given or given.isdecimal()
            require(not several, "give one name, or a list in brackets such as [arousal, valence]")
        return given

    @property
    def meaning(self) -> Tool:
        return Tool.model_validate(self.model_dump(include=set(Tool.model_fields)))


class CrowdPlan(Record):
    """One open link, through which anyone who consents can join."""

    places: int = Field(ge=1, le=_MOST_RATERS)
    consent: str = Field(min_length=1)
    worker_id: str = ""  # the parameter of the address that holds it; naming one makes an ID required
    completion_code: str = ""
    return_url: str = ""  # "{worker_id}" in it is filled in

    @field_validator("worker_id")
    @classmethod
    def _parameter(cls, name: str) -> str:
        require(re.fullmatch(r"[\w.-]*", name), "give the name of the parameter alone, such as PROLIFIC_PID")
        return name

    @field_validator("return_url")
    @classmethod
    def _web_address(cls, address: str) -> str:
        require(
            not address or re.fullmatch(r"https?://\S+", address), "give an address that starts with https://"
        )
        return address


class Design(Record):
    """How clips are shared among raters. It applies to each tool separately."""

    raters_per_clip: int | None = Field(default=None, ge=1)  # with `assign`, on average
    clips_per_rater: int | None = Field(default=None, ge=1)
    assign: bool = False
    target_reliability: float | None = Field(default=None, gt=0, lt=1)

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        require(self.assign or not self.target_reliability, "target_reliability needs `assign: true`")
        limits = "raters_per_clip, clips_per_rater or target_reliability"
        require(
            self.raters_per_clip or self.clips_per_rater or self.target_reliability,
            f"set {limits if self.assign else 'raters_per_clip, clips_per_rater or both'}",
        )
        return self


class StudyPlan(Record):
    title: Name = "Rating study"
    instructions: str = ""
    farewell: str = ""  # shown when all is done
    raters: tuple[Name, ...] = Field(default=(), max_length=_MOST_RATERS)
    crowd: CrowdPlan | None = None
    design: Design | None = None
    abandoned_after_s: float = Field(default=3600, gt=0)
    tools: dict[Name, ToolPlan] = Field(min_length=1, max_length=50)
    clips: Annotated[tuple[Source, ...], OneOrMore] = ()
    practice: str = ""  # a generated clip by default
    calibration: bool = False
    shuffle_clips: bool = True
    seed: int = 0

    @property
    def expected_raters(self) -> int:
        """How many raters a design can count on. Beside a crowd, listed raters are often only pilots."""
        return self.crowd.places if self.crowd else len(self.raters)

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        require(self.raters or self.crowd, "raters is missing; list them, or open the study with `crowd:`")
        require(
            self.crowd or self.design or "abandoned_after_s" not in self.model_fields_set,
            "abandoned_after_s has no effect without `crowd:` or `design:`; remove it",
        )
        if self.design:
            wanted, raters = self.design.raters_per_clip or 0, len(self.raters)
            raters += self.crowd.places if self.crowd else 0
            require(wanted <= raters, f"design.raters_per_clip is {wanted}, but the study has only {raters}")
            traced = any(tool.kind != "comparisons" for tool in self.tools.values())
            require(traced or not self.design.assign, "design.assign needs a tool other than comparisons")
        return self

    @field_validator("raters", mode="before")
    @classmethod
    def _numbered_names(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        require(given.isdecimal(), "give a number, or a list such as [ana, ben]")
        require(1 <= float(given) <= _MOST_RATERS, f"give 1 to {_MOST_RATERS} raters")
        return [f"rater{number:02}" for number in range(1, int(given) + 1)]

    @field_validator("raters")
    @classmethod
    def _distinct(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        seen = set()
        for name in names:
            require(name.lower() not in ("time", "truth"), f"{name!r} is a column of the export; rename it")
            # The export writes "=a" as "'=a", so those two are one name there.
            require(as_text(name) not in seen, f"{name!r} is listed twice; give each rater their own name")
            seen.add(as_text(name))
        return names

    @field_validator("tools", mode="before")
    @classmethod
    def _named_after_their_kind(cls, given: Any) -> Any:
        given = [given] if isinstance(given, str) else given
        if isinstance(given, list):
            names_only = all(isinstance(name, str) for name in given)
            require(names_only, "write `name: {settings}` for each tool, without a dash before it")
            given = dict.fromkeys(given, "")
        if not isinstance(given, dict):
            return given
        return {
            name: {"kind": name, **(tool or {})} if isinstance(tool or {}, dict) else tool
            for name, tool in given.items()
        }
