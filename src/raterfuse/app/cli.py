"""The command line. Each command is a module of `commands`, imported only when it is asked for."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from raterfuse.errors import InputError
from raterfuse.threads import start_blas_with_one_thread

COMMANDS = {
    "fuse": "turn a file or folder of ratings into gold standards",
    "check": "measure agreement, and write a report card for each rater",
    "run": "run an experiment or a sweep, and log it to MLflow",
    "report": "write tables and figures from the logged runs",
    "ui": "open the MLflow dashboard on this folder's runs",
    "annotate": "collect ratings in the browser",
    "download": "fetch the public green data",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Its module has ``add_arguments(parser)`` and ``main(args) -> int``."""
    start_blas_with_one_thread()
    arguments = list(sys.argv[1:] if argv is None else argv)
    name = _top_parser().parse_args(arguments[:1]).command
    command = import_module(f"raterfuse.app.commands.{name}")
    parser = argparse.ArgumentParser(
        prog=f"raterfuse {name}",
        description=command.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    command.add_arguments(parser)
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
