"""Reading STUDY.yaml. A mistake gets one line with its place and its remedy."""

import re
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from raterfuse.errors import InputError, require, unknown
from raterfuse.studio.store.tools import Kind, Record, ToolDimension
from raterfuse.studio.study_file.plan import CrowdPlan, Design, Source, StudyPlan, ToolPlan

_LARGEST_FILE = 2**20
_MODELS: dict[str, type[Record]] = {
    "tools": ToolPlan,
    "clips": Source,
    "dimensions": ToolDimension,
    "crowd": CrowdPlan,
    "design": Design,
}
# The settings whose values are the user's own words, and so may hold a #.
_TEXTS = {"title", "instructions", "farewell", "consent", "completion_code", "return_url", "raters"}
_TEXTS |= {"clips", "file", "practice", "name", "participant", "dimensions", "levels", "low", "high"}
_LOOKS_LIKE_TEXT = re.compile(r" +#(\S| \d+ *(\r|\n|\0))")  # "Rater #1" or "Rater # 1", but not "ana # pilot"
_REMEDIES = {  # by the words of PyYAML's complaint
    "alias": "Put quotes around a pattern that starts with *.",
    "mapping values": "Put quotes around text that holds a colon, and check the indentation.",
    "flow sequence": "Close the bracket, and put quotes around text that holds a # or a colon.",
    r"'\t'": "Indent with spaces.",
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
            if isinstance(value, yaml.SequenceNode) and key.value in _TEXTS:
                for item in value.value:
                    _refuse_cut_text(item)
            elif key.value in _TEXTS and not (key.value == "raters" and str(value.value).isdecimal()):
                _refuse_cut_text(value)
        return mapping


def _refuse_cut_text(node: Any) -> None:
    """YAML would drop the end of `Rater #1` as a comment."""
    end, bare = node.end_mark, isinstance(node, yaml.ScalarNode) and not node.style
    if bare and _LOOKS_LIKE_TEXT.match(end.buffer, end.pointer):
        problem = "text with a # in it needs quotes, and a comment needs a space and a word after its #"
        raise yaml.MarkedYAMLError(problem=problem, problem_mark=end)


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
        parent = "tools" if len(place) == 3 and place[0] == "tools" else ("", *place)[-2]
        return str(unknown("setting", place[-1], _MODELS.get(parent, StudyPlan).model_fields))
    setting = ".".join(place)
    if fault["type"] == "missing":
        return f"{setting} is missing; add it."
    if fault["type"] == "literal_error":
        return f"{setting}: {unknown('kind of tool', str(fault['input'])[:80], get_args(Kind))}"
    if fault["type"] == "value_error":
        return f"{setting}: {fault['ctx']['error']}." if setting else f"{fault['ctx']['error']}."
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
