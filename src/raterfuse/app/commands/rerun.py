"""Repeat a run from what it stored, without the cache, and say whether its numbers came back.

  raterfuse rerun multirun/demo_simulated/mean-3f2a9c01d4
  raterfuse rerun RUN_ID data.root=moved_ratings

The data and your own modules are looked for where the run found them; if that folder is gone, from here.
It imports the classes that the run's config.yaml names, so repeat only runs that you trust.
Nothing is logged. The exit status is 1 if a number differs.
"""

import argparse
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path
from typing import Any

from raterfuse.app.config.overrides import parse, path_exists
from raterfuse.app.config.own_code import look_in
from raterfuse.app.config.schema import complete
from raterfuse.app.sweep.cell import prepare
from raterfuse.app.sweep.comparison import changed_inputs, changed_numbers, tables_in
from raterfuse.app.sweep.inputs import Reader
from raterfuse.app.sweep.origin import Origin
from raterfuse.app.sweep.plan import Plan
from raterfuse.app.sweep.worker import JobFailed, attempt
from raterfuse.app.tracking.lookup import add_run_arguments, run_folder
from raterfuse.errors import InputError, require
from raterfuse.messages import plural, some
from raterfuse.storage.runs import damaged, read_config, read_facts, read_metrics


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_arguments(parser)
    parser.add_argument("overrides", nargs="*", metavar="data.KEY=PATH", help="where the data are now")
    parser.add_argument(
        "--config-dir", "-cd", type=Path, metavar="DIR", help="where your own modules are now"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep the repeated run in this new folder")


def main(args: argparse.Namespace) -> int:
    require(not (args.out and args.out.exists()), f"{args.out} exists; give --out a new folder.")
    with run_folder(args.run, args.store) as stored, tempfile.TemporaryDirectory() as scratch:
        facts, config = read_facts(stored), read_config(stored)
        if lost := [
            name for name in facts.get("files", ()) if name.endswith(".csv") and not (stored / name).exists()
        ]:
            print(f"Not compared, because the run has lost them: {some(lost)}.")
        if not {"choices", "data"} <= config.keys():
            raise damaged(stored, stored / "config.yaml")
        repeated = _repeat(args, config, facts.get("origin", {}), Path(scratch))
        differences = list(changed_numbers(stored, repeated))
        compared = (
            f"{plural(len(read_metrics(stored)), 'metric')} and {plural(len(tables_in(stored)), 'table')}"
        )
        if differences:
            print(f"{facts['name']} did not come back the same. Of its {compared}, these differ:")
            print(*(f"  {line}" for line in differences), sep="\n")
        else:
            print(f"{facts['name']} came back the same: its {compared} are identical.")
        print(*changed_inputs(facts, read_facts(repeated)), sep="\n")
        if args.out:
            shutil.copytree(repeated, args.out)
    return int(bool(differences))


def _repeat(args: argparse.Namespace, config: dict[str, Any], origin: dict[str, Any], scratch: Path) -> Path:
    """Run `config` with a new cache in `scratch`, and return the folder of its results."""
    method, given = parse(args.overrides, ["data", "features"])
    require(method is None, "A repeat keeps the run's method. To try another, use `raterfuse run`.")
    for group, settings in given.items():
        for key, value in settings.items():
            require(key in config.get(group, ()), f"The run has no setting {group}.{key}.")
            here = isinstance(value, str) and path_exists(value)
            config[group][key] = str(Path(value).expanduser().absolute()) if here else value
    own = [
        args.config_dir,
        *(Path(folder) for folder in origin.get("import_path", ()) if path_exists(folder)),
    ]
    look_in(*own)
    config |= {"output_dir": str(scratch / "runs"), "cache_dir": str(scratch / "cache")}
    if retired := complete(config):
        print(f"These settings no longer exist, and are left out: {some(sorted(retired))}.")
    with chdir(origin["folder"] if path_exists(origin.get("folder", "")) else Path.cwd()):
        (cell,) = prepare([Plan(config=config)], Reader(), Origin.here(args.typed, [*filter(None, own)]))
        try:
            attempt(cell)
        except JobFailed as failure:
            raise InputError(f"The repeat failed: {failure}") from None
    return cell.folder
