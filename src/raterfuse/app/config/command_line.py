"""The thin layer before Hydra: where it looks for configs, and the overrides in a form that it takes."""

import argparse
import logging
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

import hydra
from hydra.core.config_search_path import ConfigSearchPath, SearchPathQuery
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import ValueType
from hydra.core.plugins import Plugins
from hydra.core.utils import env_override
from hydra.plugins.search_path_plugin import SearchPathPlugin
from hydra.types import RunMode, TaskFunction
from omegaconf import DictConfig, OmegaConf

from raterfuse.app.config.axes import for_hydra, spelt
from raterfuse.app.config.compose import explained
from raterfuse.app.config.overrides import split, values_in
from raterfuse.app.config.schema import GROUPS
from raterfuse.errors import require

_PACKAGE = Path(__file__).parents[2]
# A wheel has the folder inside the package; a checkout has it at the top, where users edit it.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"
VERSION_BASE = "1.3"
_OUTPUT_KEYS = ("hydra.run.dir", "hydra.sweep.dir")
_PARAMS = "hydra.sweeper.params."


class OwnConfigsFirst(SearchPathPlugin):
    """Hydra searches ``--config-dir`` last, and would ignore a user's file with the name of one of ours."""

    folders: ClassVar[Sequence[Path]] = ()

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        for folder in self.folders:
            search_path.prepend("command-line", f"file://{folder.absolute()}", SearchPathQuery("main"))


def add_hydra_flags(parser: argparse.ArgumentParser) -> None:
    """Hydra's flags, so that they may stand anywhere among the overrides. ``--hydra-help`` explains them."""
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--multirun", "-m", action="store_true")
    parser.add_argument("--cfg", "-c", choices=["job", "hydra", "all"])
    parser.add_argument("--package", "-p")
    parser.add_argument("--config-name", "-cn", default="config")
    parser.add_argument("--config-path", "-cp", type=Path)
    parser.add_argument("--config-dir", "-cd", type=Path)
    parser.add_argument("--info", "-i", nargs="?", const="all")
    parser.add_argument("--version", action="version", version=f"Hydra {hydra.__version__}")
    for names in ("--help -h", "--hydra-help", "--resolve", "--run -r", "--shell-completion -sc"):
        parser.add_argument(*names.split(), action="store_true")


def flags_for_hydra(args: argparse.Namespace) -> list[str]:
    """The flags again, except the folders of configs, which `OwnConfigsFirst` brings in."""
    flags = []
    for name, value in vars(args).items():
        if value and name not in ("overrides", "typed", "config_path", "config_dir"):
            flag = "--" + name.replace("_", "-")
            flags.append(flag if value is True else f"{flag}={value}")
    return flags


def overrides_for_hydra(arguments: Sequence[str], folders: Sequence[Path], multirun: bool) -> list[str]:
    """Overrides in the grammar that `fuse` shares, as Hydra must be given them.

    A setting gets ``++``, since a file need not show it, and since it may belong to only some of a sweep's
    methods. Typos are caught afterwards, against the schema.
    """
    given = dict(map(split, arguments))
    for key in given.keys() & _OUTPUT_KEYS:
        if "output_dir" not in given[key]:
            given.setdefault("output_dir", given[key])
    if given.get("hydra/sweeper") == "optuna":  # whose default is to minimize
        given.setdefault("hydra.sweeper.direction", "maximize")
    unchosen = [("experiment", "null"), ("launcher", "null")]  # Hydra takes no null for a group
    return [
        _override(key, text, folders, multirun) for key, text in given.items() if (key, text) not in unchosen
    ]


def _override(key: str, text: str, folders: Sequence[Path], multirun: bool) -> str:
    name = key.lstrip("+")
    if name.startswith(_PARAMS):  # Hydra would refuse the commas, and nest the dotted key
        is_quoted = text.startswith(("'", '"')) and len(values_in(text)) == 1
        sweep = values_in(text)[0] if is_quoted else text
        return f"++{_PARAMS[:-1]}={spelt({name.removeprefix(_PARAMS): sweep})}"
    if key.startswith("~") or (re.match(r"hydra[./]", name) and name not in _OUTPUT_KEYS):
        return f"{key}={text}" if text or not key.startswith("~") else key
    value = for_hydra(name, text)
    with explained():
        parsed = OverridesParser.create().parse_override(f"{name}={value}")
    swept = parsed.is_sweep_override()
    is_group = bool(re.search("[/@]", name)) or any((top / name).is_dir() for top in (*folders, CONF))
    if swept and not multirun:  # then the commas can only make a list
        listed = not is_group and parsed.value_type == ValueType.SIMPLE_CHOICE_SWEEP
        require(listed, f"{name} has several values. Add -m to sweep them.")
        value, swept = f"[{value}]", False
    if is_group and not swept and not isinstance(parsed.value(), str | list):
        value = spelt(text)  # so that it is refused as a choice that does not exist
    if name in (*GROUPS, "launcher", *_OUTPUT_KEYS):
        return f"{name}={value}"
    return f"{key}={value}" if is_group or swept else f"++{name}={value}"


@contextmanager
def searching(folders: Sequence[Path]) -> Iterator[None]:
    """Within this block, Hydra finds the configs in `folders` before the packaged ones."""
    OmegaConf.register_new_resolver("raterfuse.mode", _mode, replace=True)
    Plugins.instance().register(OwnConfigsFirst)
    OwnConfigsFirst.folders = folders
    try:
        yield
    finally:
        OwnConfigsFirst.folders = ()


def run_hydra(task: TaskFunction, arguments: Sequence[str]) -> None:
    """Run `task` as a Hydra application with these `arguments`, and leave the process as it was."""
    argv, root = sys.argv, logging.getLogger()
    handlers, level = list(root.handlers), root.level
    sys.argv = ["raterfuse", *arguments]
    try:
        if os.environ.get("HYDRA_FULL_ERROR") == "1":
            hydra.main(str(CONF), version_base=VERSION_BASE)(task)()
        else:
            # Hydra would print a traceback for our one-line errors, so it is told to hand them on.
            with env_override({"HYDRA_FULL_ERROR": "1"}), explained():
                hydra.main(str(CONF), version_base=VERSION_BASE)(task)()
    finally:
        sys.argv, root.handlers = argv, handlers
        root.setLevel(level)


def _mode(*, _root_: DictConfig) -> Any:
    """A config with grids is a sweep even without ``-m``."""
    return RunMode.MULTIRUN if _root_.get("grids") else None
