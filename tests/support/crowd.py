"""Simulated members of a crowd, and an HTTPS reverse proxy for them to come through."""

import shutil
import socket
import ssl
import subprocess
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from raterfuse.studio.media import probe
from raterfuse.studio.protocol import Step
from raterfuse.studio.study_file.reading import read_plan
from tests.support.scripted import trace, write_sound

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")

_NGINX_CONF = """
daemon off; master_process off; pid nginx.pid; error_log error.log;
events {{ worker_connections 2048; }}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate certificate.pem; ssl_certificate_key key.pem;
        location /study/ {{ proxy_pass http://127.0.0.1:{upstream}/; }}
    }}
}}
"""


def write_clips(folder: Path, count, duration_s):
    """The names of `count` sound files. Those that exist are kept."""
    names = [f"clip{number:03}.wav" for number in range(count)]
    for number, name in enumerate(names):
        if not (folder / name).exists():
            write_sound(folder / name, duration_s, 200 + number)
    return names


def answering(study: Path, kind, seed):
    """What a "careful", "random", "inverted" or "idle" rater enters for a step of FeelTrace."""
    plan, rng = read_plan(study), np.random.default_rng(seed)
    clips = {
        source.name or Path(source.file).stem: probe(study.parent / source.file) for source in plan.clips
    }
    by_address = {
        f"media/{Step(tool, 'rating', clip, media).key}": media
        for tool in plan.tools
        for clip, media in clips.items()
    }

    def events_for(step):
        media = by_address[step["media"]]
        times = np.arange(0, media.duration_s + 0.01, 0.25)
        felt = _wander(np.random.default_rng(zlib.crc32(media.path.name.encode())), times)
        own = _wander(rng, times)
        values = {"careful": felt + 0.3 * own, "inverted": 0.3 * own - felt, "random": own, "idle": 0 * own}
        return trace(times, values[kind].clip(-1, 1))

    return events_for


def _wander(rng, times):
    knots = np.arange(0, times[-1] + 1.5, 1.5)
    return np.interp(times, knots, rng.uniform(-0.7, 0.7, len(knots)))


@contextmanager
def https_proxy(folder: Path, upstream: int) -> Iterator[tuple[str, ssl.SSLContext]]:
    """nginx on loopback, serving the port `upstream` under a path. Yields its address, and trust in it."""
    folder.mkdir()
    certify = (
        "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -keyout key.pem -out certificate.pem "
        "-subj /CN=studio -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    (folder / "nginx.conf").write_text(_NGINX_CONF.format(port=port, upstream=upstream))
    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "error.log"]) as nginx:
        try:
            while not (folder / "nginx.pid").exists():  # written once it listens
                assert nginx.poll() is None, (folder / "error.log").read_text()
                time.sleep(0.05)
            yield (
                f"https://127.0.0.1:{port}/study",
                ssl.create_default_context(cafile=folder / "certificate.pem"),
            )
        finally:
            nginx.terminate()
