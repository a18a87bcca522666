"""A real Slurm with one node on loopback. It needs root, and Debian's slurmctld, slurmd and munge."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.sweeps import logged, run, scores

pytestmark = pytest.mark.long

CONFIG = """ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=2
PartitionName=cpu Nodes=ALL Default=YES State=UP
"""


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@pytest.fixture
def slurm(monkeypatch):
    host = socket.gethostname().partition(".")[0]
    if not all(map(shutil.which, ["slurmctld", "slurmd", "sbatch", "munged"])) or os.getuid():
        pytest.skip("needs Slurm and root")
    if not socket.gethostbyname(host).startswith("127."):
        pytest.skip("Slurm would listen beyond loopback")
    with tempfile.TemporaryDirectory() as folder, ExitStack() as daemons:

        def start(*command):
            daemons.callback(daemons.enter_context(subprocess.Popen(command)).terminate)

        with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as two:
            ports = one.getsockname()[1], two.getsockname()[1]
        Path(folder, "slurm.conf").write_text(CONFIG.format(host=host, ports=ports, folder=folder))
        Path(folder, "munge.key").write_bytes(os.urandom(128))
        monkeypatch.setenv("SLURM_CONF", f"{folder}/slurm.conf")
        files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
        start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        wait_for(Path(folder, "munge.socket").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D")
        wait_for(lambda: b"idle" in subprocess.run(["sinfo", "-h"], capture_output=True).stdout)
        yield


def test_a_sweep_on_slurm_trains_to_the_same_numbers_and_a_failure_stops_no_other(project, slurm, capsys):
    sweep = [
        "-m",
        "evaluation=[truth,lstm]",
        "evaluation.lstm.seeds=1",
        "model.max_epochs=2",
        "fusion=median",
    ]
    cluster = ["launcher=slurm", "hydra.launcher.partition=cpu", "hydra.launcher.timeout_min=10"]
    assert run(*sweep, "fusion.fault=none,raise", *cluster, "output_dir=../on slurm") == 1
    assert "median fault=raise failed: RuntimeError" in capsys.readouterr().err
    assert len(list(Path("../on slurm/hydra").rglob("*_result.pkl"))) == 3
    on_slurm = scores(logged())
    assert sorted(on_slurm) == ["mean", "median"]
    assert run(*sweep, "launcher=serial", "cache_dir=other", "tracking.uri=other.db") == 0
    assert scores(logged("other.db")) == on_slurm
