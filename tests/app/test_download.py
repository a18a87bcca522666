import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from raterfuse.app.cli import main
from raterfuse.datasets import green

FILES = {"tasks/a.csv": b"0,1\n", "tasks/b.csv": b"0,2\n"}


@pytest.fixture
def serve(monkeypatch):
    """Serves a folder on loopback. Returns its address and the list of paths asked for."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    servers, asked = [], []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

        def log_error(self, *_):
            pass

    def start(folder):
        servers.append(HTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)))
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}", asked

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def source(tmp_path, monkeypatch):
    (tmp_path / "source/tasks").mkdir(parents=True)
    for name, content in FILES.items():
        (tmp_path / "source" / name).write_bytes(content)
    lines = [f"{name} {hashlib.sha256(content).hexdigest()}\n" for name, content in FILES.items()]
    (tmp_path / "sums").write_text("".join(lines))
    monkeypatch.setattr(green, "CHECKSUMS", tmp_path / "sums")
    return tmp_path / "source"


def download(url, out):
    return main(["download", "--url", url, "--out", str(out)])


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_only_missing_or_damaged_files_are_fetched(source, serve, tmp_path):
    (url, asked), out = serve(source), tmp_path / "my data (1)"
    assert download(url, out) == 0
    (out / "tasks/b.csv").write_bytes(b"0,")
    assert download(url, out) == 0
    assert contents(out) == FILES
    assert asked == ["/tasks/a.csv", "/tasks/b.csv", "/tasks/b.csv"]


@pytest.mark.parametrize(
    ("spoil", "cause"), [(lambda path: path.write_text("0,3"), "SHA256"), (lambda path: path.unlink(), "404")]
)
def test_a_wrong_or_absent_file_gives_one_line_and_leaves_nothing(
    source, serve, tmp_path, capsys, spoil, cause
):
    spoil(source / "tasks/b.csv")
    assert download(serve(source)[0], tmp_path / "out") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "tasks/b.csv" in line
    assert cause in line
    assert sorted(path.name for path in tmp_path.iterdir()) == ["source", "sums"]


def test_every_file_that_the_loader_reads_has_a_checksum():
    listed = {line.split()[0] for line in green.CHECKSUMS.read_text().splitlines()}
    assert listed == {path for task in "AB" for path in green.files(task).values()}


def test_the_real_files_pass_their_checksums_and_load(real_data, serve, tmp_path):
    assert download(serve(real_data / "green")[0], tmp_path) == 0
    assert green.load(root=tmp_path, task="B").corpus["TaskB"].values.shape == (10, 178)
