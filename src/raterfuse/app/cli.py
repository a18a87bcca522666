"""The command line. Each command is a module of `commands`, imported only when it is asked for."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from raterfuse.errors import InputError
from raterfuse.threads import start_blas_with_one_thread

COMMANDS = {
    "fuse": "turn a file or folder of ratings into gold standards",
    "check": "measure agreement, and write a report card for each rater",
    "run": "run an experiment or a sweep, and log it to MLflow",
    "rerun": "repeat a run from what it stored, and say whether its numbers came back",
    "predict": "apply a run's trained model to new recordings",
    "report": "write tables and figures from the logged runs",
    "ui": "open the MLflow dashboard on this folder's runs",
    "annotate": "collect ratings in the browser",
    "example": "write simulated ratings and recordings to try things on",
    "download": "fetch the public green data",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Its module has ``add_arguments(parser)`` and ``main(args) -> int``."""
    start_blas_with_one_thread()
    arguments = list(sys.argv[1:] if argv is None else argv)
    if arguments[:1] in (["-sc"], ["--shell-completion"]):  # as Hydra's completion script calls the program
        command_word, space, _ = os.environ.get("COMP_LINE", "").lstrip().partition(" ")[2].partition(" ")
        if arguments[-1].startswith("query") and (command_word, space) != ("run", " "):
            print(*(name for name in COMMANDS if not space and name.startswith(command_word)), sep="\n")
            return 0
        arguments.insert(0, "run")
    name = _top_parser().parse_args(arguments[:1]).command
    command = import_module(f"raterfuse.app.commands.{name}")
    parser = argparse.ArgumentParser(
        prog=f"raterfuse {name}",
        description=command.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        conflict_handler="resolve",  # `run` leaves --help to Hydra
    )
    command.add_arguments(parser)
    parser.set_defaults(typed=arguments)
    try:
        return int(command.main(parser.parse_intermixed_args(arguments[1:])))
    except (InputError, OSError) as error:
        print(f"raterfuse {name}: {' '.join(str(error).splitlines())}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version  # slow to import, and rarely wanted

        print(f"raterfuse {version('raterfuse')}")
        parser.exit()


def _top_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="raterfuse", description="One gold standard from several raters' moment-to-moment ratings."
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, job in COMMANDS.items():
        commands.add_parser(name, help=job)
    return parser
