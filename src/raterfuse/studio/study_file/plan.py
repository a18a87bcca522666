"""STUDY.yaml, read and checked."""

import re
from pathlib import Path
from typing import Annotated, Any, get_args

import yaml
from pydantic import Field, ValidationError, field_validator, model_validator
from pydantic_core import ErrorDetails

from raterfuse.errors import InputError, require, unknown
from raterfuse.studio.store.tools import Dimension, Kind, Name, OneOrMore, Record, Tool

_LARGEST_FILE, _MOST_RATERS = 2**20, 10_000
_BELONGS_TO = {
    "bounded": "feeltrace",
    "levels": "likert",
    "listen_first": "likert",
    "excerpt_s": "comparisons",
    "count": "comparisons",
}
_TEXTS = ("title", "instructions", "farewell")
_REMEDIES = {  # by the words of PyYAML's complaint
    "alias": "Put quotes around a pattern that starts with *.",
    "mapping values": "Put quotes around text that holds a colon, and check the indentation.",
    r"'\t'": "Indent with spaces.",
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


class StudyPlan(Record):
    title: Name = "Rating study"
    instructions: str = ""
    farewell: str = ""  # shown when all is done; the place for a completion code
    raters: tuple[Name, ...] = Field(min_length=1, max_length=_MOST_RATERS)
    tools: dict[Name, ToolPlan] = Field(min_length=1, max_length=50)
    clips: Annotated[tuple[Source, ...], OneOrMore] = ()
    practice: str = ""  # a generated clip by default
    calibration: bool = False
    shuffle_clips: bool = True
    seed: int = 0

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
            require(name not in seen, f"{name!r} is listed twice; give each rater their own name")
            seen.add(name)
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


class _Loader(yaml.BaseLoader):
    """Every value is text until its setting says otherwise, so the raters `no` and `007` keep their names."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        mapping = super().construct_mapping(node, deep)
        seen = set()
        for key, value in node.value:
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} is set twice", problem_mark=key.start_mark)
            seen.add(key.value)
            # A completion code such as #C7K2 would be dropped as a comment.
            end, bare = value.end_mark, isinstance(value, yaml.ScalarNode) and not value.style
            if key.value in _TEXTS and bare and re.match(r" +#\S", end.buffer[end.pointer :]):
                raise yaml.MarkedYAMLError(problem="text with a # in it needs quotes", problem_mark=end)
        return mapping


def read_plan(path: Path) -> StudyPlan:
    require(path.is_file(), f"{path} is not a file. Name a study's YAML file, or nothing to see a demo.")
    require(path.stat().st_size <= _LARGEST_FILE, f"{path} is over 1 MiB; is it the study's YAML file?")
    try:
        loader = _Loader(path.read_bytes())
        root = loader.get_single_node()
        require(isinstance(root, yaml.MappingNode), f"{path} must set `raters:`, `clips:` and `tools:`.")
        given = loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        complaint = f"{error.context} {error.problem}"
        remedy = next((f" {text}" for sign, text in _REMEDIES.items() if sign in complaint), "")
        raise InputError(f"{path}, line {line}: this is not valid YAML: {error.problem}.{remedy}") from None
    except yaml.YAMLError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8.") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be a study.") from None
    try:
        return StudyPlan.model_validate(given)
    except ValidationError as error:
        # A misspelt setting also makes the right one go missing; report the misspelling.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise InputError(f"{path}, line {_line(root, fault['loc'])}: {_explain(fault)}") from None


def _explain(fault: ErrorDetails) -> str:
    place = [part for part in fault["loc"] if isinstance(part, str) and part != "[key]"]
    if fault["type"] == "extra_forbidden":
        models: dict[str, type[Record]] = {"tools": ToolPlan, "clips": Source, "dimensions": Dimension}
        parent = "tools" if len(place) == 3 and place[0] == "tools" else ("", *place)[-2]
        return str(unknown("setting", place[-1], models.get(parent, StudyPlan).model_fields))
    setting = ".".join(place)
    if fault["type"] == "missing":
        return f"{setting} is missing; add it."
    if fault["type"] == "literal_error":
        return f"{setting}: {unknown('kind of tool', str(fault['input'])[:80], get_args(Kind))}"
    if fault["type"] == "value_error":
        return f"{setting}: {fault['ctx']['error']}."
    if fault["type"] in ("model_type", "dict_type"):
        return f"{setting} must hold settings of the form `name: value`."
    if fault["type"] == "tuple_type":
        return f"{setting} must be a list, such as [one, two]."
    if fault["type"] in ("too_short", "too_long"):
        limit = fault["ctx"].get("min_length") or fault["ctx"]["max_length"]
        return f"{setting} must list at {'least' if fault['type'] == 'too_short' else 'most'} {limit}."
    shown = repr(fault["input"][:80]) if isinstance(fault["input"], str) else "a list or a mapping"
    return f"{setting} cannot be {shown}: {fault['msg'][0].lower()}{fault['msg'][1:]}."


def _line(node: Any, place: tuple[int | str, ...]) -> int:
    """The line of the deepest part of `place` that the file has."""
    mark = node.start_mark
    for part in place:
        if isinstance(node, yaml.SequenceNode) and isinstance(part, int) and part < len(node.value):
            node = node.value[part]
            mark = node.start_mark
        elif isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if key.value == part:
                    node, mark = value, key.start_mark
    return mark.line + 1
