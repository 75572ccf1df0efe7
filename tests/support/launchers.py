"""Every way to start a job, crossed with every fault at every moment. tools/launcher_matrix.py runs all the cells."""

import os
import shlex
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from support.mpirun import PERMISSIONS, Mpirun
from support.testing import eventually, processes_with

PES = 3
LAUNCHERS = ("mpirun", "run", "fork", "shell", "multiprocessing", "torchrun", "spawn")
FAULTS = ("exception", "exit", "kill", "deadlock")
MOMENTS = ("before", "during", "after")
PATIENCE = 2  # seconds, in the cells where only a time limit can tell that a PE will never come

PROGRAM = f"""
import os, sys, time
import pyshmem as shmem
from pyshmem import host
from pyshmem.fabric import bootstrap

launcher, fault, moment = sys.argv[1:4]

def fail():
    with open("failed", "w") as note:
        note.write(str(time.monotonic()))
    if fault == "exception":
        raise ValueError("boom")
    if fault == "kill":
        os.kill(os.getpid(), 9)
    if fault == "exit" or moment != "after":
        sys.exit(3 * (fault == "exit"))

def main(me):
    if me == 1 and moment == "before":
        fail()
    if me == 1 and moment == "during":  # after the PEs have met, and before they have mapped their heaps
        bootstrap._machine = fail
    host.aclshmemx_init_attr(1, host.aclshmemx_init_attr_t(me, {PES}, os.environ["JOB"]))
    flag = shmem.zeros(1, "int32")
    if me == 1:
        fail()
    time.sleep(3600) if me == 2 and fault != "deadlock" else shmem.wait_until(flag, "==", 1)

if __name__ == "__main__":
    if launcher == "spawn":
        import torch.multiprocessing
        torch.multiprocessing.spawn(main, nprocs={PES})
    elif launcher == "multiprocessing":
        import multiprocessing
        children = [multiprocessing.get_context("fork").Process(target=main, args=(me,)) for me in range({PES})]
        [child.start() for child in children]
        sys.exit(any([child.join() or child.exitcode for child in children]))
    else:
        main(int(next(filter(None, map(os.environ.get, ["RANK", "PMI_RANK", "OMPI_COMM_WORLD_RANK"])), sys.argv[-1])))
"""


class Outcome(NamedTuple):
    status: int
    output: str
    seconds: float  # from the fault to the job's end
    leftovers: list[int]


def needs_time_limit(launcher, fault, moment):
    """No launcher says that the PE has gone, and it has not yet named its job."""
    is_unwatched = launcher in ("shell", "multiprocessing") or (
        launcher in ("torchrun", "spawn") and fault == "deadlock"
    )
    return moment == "before" and is_unwatched


def run_cell(folder, launcher, fault, moment):
    (folder / "program.py").write_text(PROGRAM)
    job = f"tcp://127.0.0.1:{int.from_bytes(os.urandom(4))}"
    env = {**os.environ, **PERMISSIONS, "JOB": job, "OMP_NUM_THREADS": "1", "TMPDIR": str(folder)}
    if needs_time_limit(launcher, fault, moment):
        env["PYSHMEM_TIMEOUT"] = str(PATIENCE)
    command = _command(folder, launcher, ["program.py", launcher, fault, moment])
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = Mpirun(folder).finish(subprocess.Popen(command, cwd=folder, env=env, text=True, **pipes))
    seconds = time.monotonic() - float(Path(folder, "failed").read_text())
    eventually(lambda: not processes_with(f"JOB={job}"), seconds=10)
    return Outcome(done.returncode, done.stdout, seconds, processes_with(f"JOB={job}"))


def complaints(outcome, launcher, fault, moment):
    """What is wrong with the way that the job has ended."""
    causes = {
        "exception": ["ValueError: boom"],
        "exit": ["PE 1 exited with status 3", "exitcode  : 3", "exit code 3"],
        "kill": ["PE 1 (process", "PE 1 crashed", "BAD TERMINATION", "signal 9", "SIGKILL"],
        "deadlock": ["Deadlock: deadlock", "PE 1 ended without starting MPI", "exiting improperly"],
    }[fault]
    limit = [f"PE 1 of {PES} did not join"] * needs_time_limit(launcher, fault, moment)
    expected = [causes] * (fault == "exception" or not limit) + [limit] * bool(limit)
    copies = PES if launcher == "multiprocessing" and (limit or fault == "deadlock") else 1  # it prints for each child
    checks = {
        "the status is 0": outcome.status == 0,
        "the cause is not named": not all(any(words in outcome.output for words in each) for each in expected),
        "it is explained twice": outcome.output.count("\npyshmem: ") + outcome.output.startswith("pyshmem: ") > 1
        or outcome.output.count("ValueError: boom") > 1
        or outcome.output.count("\npyshmem.errors.") > copies * (fault == "deadlock" or bool(limit)),
        "processes are left": outcome.leftovers,
    }
    return [complaint for complaint, holds in checks.items() if holds]


def _command(folder, launcher, program):
    python = [sys.executable, *program]
    run = [sys.executable, "-m", "pyshmem", "run", "-n", str(PES)]
    loop = f'for me in $(seq 0 {PES - 1}); do {shlex.join(python)} $me & pids="$pids $!"; done'
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--master-addr=127.0.0.1", f"--nproc-per-node={PES}"]
    return {
        "mpirun": [Mpirun(folder).launcher, "-n", str(PES), *python],
        "run": [*run, *program],
        "fork": [*run, "--launcher", "fork", "--compat", *program],
        "shell": ["sh", "-c", f"{loop}; for pid in $pids; do wait $pid || status=1; done; exit ${{status:-0}}"],
        "torchrun": [*torchrun, f"--master-port={free_port()}", *program],
    }.get(launcher, python)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
