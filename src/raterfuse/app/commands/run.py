"""Run one experiment or a sweep: read, fuse, evaluate, and log to MLflow. It is a Hydra application."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from hydra import initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.core.utils import env_override
from hydra.types import RunMode

from raterfuse.app.config import command_line
from raterfuse.app.config.compose import explained
from raterfuse.app.config.own_code import look_in
from raterfuse.app.sweep.application import Application, Refused, planner_for
from raterfuse.app.sweep.origin import Origin
from raterfuse.app.sweep.worker import JobFailed
from raterfuse.errors import InputError, require

_NEEDS_A_SWEEPER = re.compile(r"\+*(launcher=|hydra[./](launcher|sweeper))")

add_arguments = command_line.add_hydra_flags


def main(args: argparse.Namespace) -> int:
    folders = [folder.expanduser() for folder in (args.config_path, args.config_dir) if folder]
    look_in(*folders)
    args.multirun |= "hydra.mode=MULTIRUN" in args.overrides
    application = Application(Origin.here(args.typed, folders), multirun=args.multirun)
    if args.shell_completion:
        _complete(application, args.overrides)
        return 0
    require(args.cfg or args.help or not args.resolve, "--resolve goes with --cfg or --help.")
    modes = [args.run, args.info, args.cfg, args.multirun and args.cfg != "job"]
    require(sum(map(bool, modes)) <= 1, "Give only one of --run, -m, --cfg and --info, or -m with --cfg job.")
    overrides = command_line.overrides_for_hydra(args.overrides, folders, args.multirun)
    with command_line.searching(folders):
        if args.cfg == "job" and not (args.help or args.hydra_help):
            _print_configs(args, overrides)
            return 0
        if not any(modes) and any(map(_NEEDS_A_SWEEPER.match, overrides)):
            args.multirun = True  # Hydra would ignore them
        try:
            command_line.run_hydra(application, [*command_line.flags_for_hydra(args), "--", *overrides])
        except Refused as refusal:
            raise InputError(str(refusal)) from None
        except JobFailed as failure:
            application.failures.append(str(failure))
        except SystemExit as stop:  # as after --help
            return int(bool(stop.code))
    for line in application.failures:
        print(f"raterfuse run: {line}", file=sys.stderr)
    return int(bool(application.failures))


def _print_configs(args: argparse.Namespace, overrides: Sequence[str]) -> None:
    """Hydra's ``--cfg job``, but with the settings that no file shows, and for every run of a sweep."""
    with explained(), initialize_config_dir(str(command_line.CONF), version_base=command_line.VERSION_BASE):
        loader = GlobalHydra.instance().config_loader()
        config = loader.load_configuration(args.config_name, list(overrides), RunMode.MULTIRUN)
        plans = planner_for(config, loader, args.multirun).plans()
    shown: list[Any] = [plan.config if args.resolve else plan.unresolved for plan in plans]
    if args.package not in (None, "_global_"):
        for step in args.package.split("."):
            shown = [node[step] for node in shown if isinstance(node, dict) and step in node]
        require(shown, f"The config has no {args.package!r}.")
        print(f"# @package {args.package}")
    texts = [
        yaml.safe_dump(node, sort_keys=False, allow_unicode=True).removesuffix("...\n") for node in shown
    ]
    print("---\n".join(texts), end="")


def _complete(application: Application, arguments: Sequence[str]) -> None:
    """Hydra expects the overrides straight after the program's name, so ``run`` is taken out of the line."""
    line = re.sub(r"^.*?\brun\s", "raterfuse ", os.environ.get("COMP_LINE", ""), count=1)
    folders = [Path(folder) for folder in re.findall(r"(?:--config-dir|-cd)[\s=]+(\S+)\s", line)]
    with command_line.searching(folders), env_override({"COMP_LINE": line}), explained(ValueError):
        command_line.run_hydra(application, ["--config-name=config", "--shell-completion", *arguments])
