"""Serve a rating study to browsers, and keep what raters do in STUDY.sqlite, beside STUDY.yaml.

Without a study, a demo is generated in ./studio-demo and served.
"""

import argparse
import ipaddress
import signal
import socket
import webbrowser
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING

from raterfuse.errors import require
from raterfuse.messages import plural, some

if TYPE_CHECKING:
    from raterfuse.studio.protocol import Study

_DEMO = Path("studio-demo")
_LISTED_LINKS = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", nargs="?", type=Path, metavar="STUDY.yaml")
    parser.add_argument("--host", default="127.0.0.1", help="where to listen (default: this computer only)")
    parser.add_argument("--port", type=int, default=8765, help="default: %(default)s; 0 takes any free port")
    parser.add_argument("--url", help="the address at which raters reach the server, for their links")
    parser.add_argument("--no-browser", action="store_true", help="do not open the demo in a browser")
    parser.add_argument("--export", type=Path, metavar="DIR", help="write the ratings as CSV files, and exit")


def main(args: argparse.Namespace) -> int:
    if args.export:
        _export(args.study or _DEMO / "study.yaml", args.export)
    else:
        _serve(args)
    return 0


def _export(study: Path, folder: Path) -> None:
    from raterfuse.studio.store.database import store_of
    from raterfuse.studio.store.export import export

    names = export(store_of(study), folder)
    print(f"Exported to {folder}: {', '.join(names) or 'no ratings yet'}.")


def _serve(args: argparse.Namespace) -> None:
    from raterfuse.studio.open_study import open_study
    from raterfuse.studio.server import listen, studio, web_server
    from raterfuse.studio.store.links import OPEN_LINK
    from raterfuse.studio.study_file.demo import write_demo

    require(not args.url or args.url.startswith(("https://", "http://")), "--url must start with https://.")
    path = args.study or write_demo(_DEMO)
    with open_study(path) as study, listen(args.host, args.port) as listener:
        address = args.url.rstrip("/") if args.url else _address(listener)
        with studio(study, address) as app:
            _announce(study, address, ipaddress.ip_address(listener.getsockname()[0]).is_loopback)
            if not (args.study or args.no_browser):
                # In a thread, because a browser that runs in the terminal does not return.
                link = study.link(address, next(iter(study.plan.raters), OPEN_LINK))
                Thread(target=webbrowser.open, args=[link], daemon=True).start()
            # The server raises the signal again once it has stopped; the store must still be closed then.
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            web_server(app).run([listener])


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = socket.gethostname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _announce(study: "Study", address: str, loopback: bool) -> None:
    from raterfuse.studio.store.links import OPEN_LINK, RESEARCHER

    raters = study.plan.raters[:_LISTED_LINKS]
    width = max(map(len, raters), default=0)
    lines = [f"{study.plan.title}: ratings are kept in {study.store}"]
    for name, tool in study.plan.tools.items():
        clips = study.clips[name]
        lines.append(
            f"  {name}: {' and '.join(tool.names)} of {plural(len(clips), 'clip')}, {some(clips, 3)}"
        )
        if study.plan.design:
            lines.append(f"    Each rater gets up to {study.clips_per_rater(name)} of them.")
    lines += [*study.notes, ""]
    lines += ["Your page (keep this link to yourself):", f"  {study.link(address, RESEARCHER)}"]
    if crowd := study.plan.crowd:
        remark = f"; have the platform add ?{crowd.worker_id}=ID" if crowd.worker_id else ""
        lines += [
            f"Open link ({plural(crowd.places, 'place')}{remark}):",
            f"  {study.link(address, OPEN_LINK)}",
        ]
    if raters:
        lines.append("Raters:")
    lines += [f"  {rater:<{width}}  {study.link(address, rater)}" for rater in raters]
    if more := len(study.plan.raters) - len(raters):
        lines.append(f"  and {more} more, on your page")
    if study.plan.crowd and address.startswith(("http://127.", "http://[::1]")):
        lines.append("Only this computer can open these links. For a crowd, add an HTTPS proxy and --url.")
    if not loopback:
        lines.append(
            "This server speaks plain HTTP. Beyond a network that you trust, put HTTPS in front of it."
        )
    print(
        *lines,
        "",
        "Ctrl-C stops the server. The links stay the same when you start it again.",
        sep="\n",
        flush=True,
    )
