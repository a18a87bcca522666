"""What a tool's numbers mean. This is stored beside the events, so that they can be read on their own."""

import unicodedata
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from raterfuse.errors import require

Kind = Literal["affectrank", "feeltrace", "likert", "comparisons"]

_ENDS = {"arousal": ("inactive", "active"), "valence": ("unpleasant", "pleasant")}
_STRESS_LEVELS = ("No stress", "Low stress", "Moderate stress", "High stress", "Extremely high stress")
_PLAIN_LEVELS = ("Very low", "Low", "Moderate", "High", "Very high")


def is_plain(name: str) -> bool:
    """Whether `name` is free of control characters and of bytes that could not be decoded."""
    return not any(unicodedata.category(character) in ("Cc", "Cs") for character in name)


def _one_line(name: str) -> str:
    require(is_plain(name), f"{name!r} holds a line break or a control character; remove it")
    return name


Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200), AfterValidator(_one_line)
]
# Lets a list of one be written without its brackets.
OneOrMore = BeforeValidator(lambda given: [given] if isinstance(given, str | dict) else given)


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class ToolDimension(Record):
    name: Name
    low: Name = "low"
    high: Name = "high"

    @model_validator(mode="before")
    @classmethod
    def _default_ends(cls, given: Any) -> Any:
        given = {"name": given} if isinstance(given, str) else given
        if isinstance(given, dict) and (ends := _ENDS.get(str(given.get("name")).lower())):
            return {"low": ends[0], "high": ends[1], **given}
        return given


class Tool(Record):
    """An event's `first` value belongs to the first dimension, drawn upwards; `second` runs to the right."""

    kind: Kind
    dimensions: Annotated[tuple[ToolDimension, ...], OneOrMore, Field(min_length=1, max_length=2)]
    bounded: bool = True  # feeltrace
    levels: tuple[Name, ...] = ()  # likert: the labels of the keys 1, 2, ...
    excerpt_s: float = Field(default=2.0, ge=0.5, le=60)  # comparisons

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_its_kind(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if given.get("kind") == "likert":
            stress = given.get("dimensions", "stress") in ("stress", ["stress"])
            return {"dimensions": "stress", "levels": _STRESS_LEVELS if stress else _PLAIN_LEVELS, **given}
        if given.get("kind") in ("affectrank", "feeltrace"):
            return {"dimensions": list(_ENDS), **given}
        return given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        require(len(set(self.names)) == len(self.names), "the two dimensions have one name; rename one")
        if len(self.names) == 2:
            require(self.kind in ("affectrank", "feeltrace"), f"{self.kind} takes one dimension, not two")
            require(self.bounded, "an unbounded trace has one dimension; name it with `dimensions:`")
        require(self.kind != "likert" or 2 <= len(self.levels) <= 9, "give 2 to 9 levels, one for each key")
        return self

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dimension.name for dimension in self.dimensions)

    @property
    def gives_traces(self) -> bool:
        return self.kind in ("feeltrace", "likert")

    @property
    def scale(self) -> tuple[float, float] | None:
        if self.kind == "likert":
            return 1, len(self.levels)
        return (-1, 1) if self.kind == "feeltrace" and self.bounded else None

    @property
    def rate_hz(self) -> float:
        """The sampling rate in the paper that introduced the tool."""
        return 1.0 if self.kind == "likert" else 5.0
