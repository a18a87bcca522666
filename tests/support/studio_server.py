"""The studio in a process or a thread of its own, for its benchmark and its tests."""

import re
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import httpx
from starlette.types import ASGIApp

from raterfuse.studio.server import listen, web_server


class Server:
    """`raterfuse annotate`. It starts again on the same port, as a researcher's server would."""

    def __init__(self, folder: Path, *arguments: str) -> None:
        self._folder, self._arguments = folder, arguments
        self.port = 0

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        command = [
            sys.executable,
            "-m",
            "raterfuse",
            "annotate",
            *self._arguments,
            "--no-browser",
            "--port",
            str(self.port),
        ]
        self.process = subprocess.Popen(command, cwd=self._folder, stdout=subprocess.PIPE, text=True)
        assert self.process.stdout
        self.announcement = ""
        while "Ctrl-C" not in self.announcement:
            line = self.process.stdout.readline()
            if not line:
                raise RuntimeError(f"The server did not start:\n{self.announcement}")
            self.announcement += line
        self.researcher, *self.links = re.findall(r"http://\S+", self.announcement)
        self.port = int(self.researcher.split(":")[2].split("/")[0])

    def kill(self) -> None:
        """As `kill -9` does."""
        with self.process:
            self.process.kill()


def client(address: str = "") -> httpx.Client:
    """It takes no proxy from the environment, and loads no certificates, which loopback does not need."""
    return httpx.Client(base_url=address, trust_env=False, verify=False, timeout=90, follow_redirects=True)


@contextmanager
def in_thread(app: ASGIApp) -> Iterator[httpx.Client]:
    """Serve `app` on a free port, and yield a client whose `base_url` is its address."""
    with listen("127.0.0.1", 0) as listener:
        server = web_server(app)
        thread = threading.Thread(target=server.run, args=[[listener]])
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        try:
            with client(address) as visitor:
                yield visitor
        finally:
            server.should_exit = True
            thread.join()
