"""A stand-in for sbatch, sacct and srun: one array, whose jobs run in turn.

Its first job is lost. The others stay queued until sacct has been asked again after telling of that.
"""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

ASKED = Path("sacct-calls")


def sbatch(script):
    ASKED.write_text("")
    command = [sys.executable, __file__, "work", Path(script).read_text()]
    with Path("slurm.log").open("w") as log:  # the caller waits until its own pipes are closed
        subprocess.Popen(command, stdout=log, stderr=log)
    print("Submitted batch job 7")


def sacct(*_):
    with ASKED.open("a") as tally:
        tally.write(".")
    print("JobID|State|NodeList\n7_0|NODE_FAIL|node")


def work(text):
    for _ in range(600):
        if len(ASKED.read_text()) > 1:
            break
        time.sleep(0.1)
    for task in range(1, 1 + int(re.search(r"--array=0-(\d+)", text)[1])):
        job = {"SLURM_JOB_ID": f"7{task}", "SLURM_ARRAY_JOB_ID": "7", "SLURM_ARRAY_TASK_ID": str(task)}
        subprocess.run(["bash", "-c", text], env=os.environ | job, check=True)


def srun(*arguments):
    os.execv(sys.executable, arguments[arguments.index(sys.executable) :])


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
