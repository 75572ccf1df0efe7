"""The contract suite on two real hosts, as far as MPI and pyshmem can tell: two network namespaces, over TCP."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.namespaces import Unavailable, two_hosts

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def hosts():
    try:
        with two_hosts() as made:
            yield made
    except Unavailable as reason:
        pytest.skip(f"two network namespaces cannot be made: {reason}")


@pytest.fixture
def start_across_hosts(hosts, mpirun):
    def start(per_host, *arguments):
        command = hosts.command(mpirun.launcher, per_host, sys.executable, *arguments)
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd=mpirun.folder, text=True, **pipes)

    return start


@pytest.fixture
def across_hosts(start_across_hosts, mpirun):
    return lambda *arguments: mpirun.finish(start_across_hosts(*arguments))


def test_the_contract_suite_passes(across_hosts):
    job = across_hosts(2, "-m", "pytest", "-q", "--color=no", "-k", "as_launched", *HERE.glob("test_contract_*.py"))
    assert job.returncode == 0, job.stdout + job.stderr
    assert re.search(r"\d+ passed, \d+ deselected", job.stdout)


def test_a_failure_on_the_second_host_ends_the_job(across_hosts, mpirun):
    program = """
        import pyshmem as shmem
        word = shmem.zeros(1)
        if shmem.my_pe() == 1:
            raise ValueError(f"PE 0 is at {shmem.ptr(word, 0)}")
        shmem.barrier_all()
    """
    job = across_hosts(1, mpirun.write(program))
    assert job.returncode != 0
    assert job.stderr.count("ValueError: PE 0 is at None") == 1


def test_a_cut_link_ends_the_job_and_names_the_hosts(hosts, start_across_hosts, mpirun):
    program = """
        import pyshmem as shmem
        shmem.init(timeout=3)
        shmem.barrier_all()
        if shmem.my_pe() == 0:
            print("running", flush=True)
        while True:
            shmem.barrier_all()
    """
    started = start_across_hosts(1, mpirun.write(program))
    assert started.stdout.readline().startswith("running")
    hosts.set_link("down")
    try:
        job = mpirun.finish(started)
    finally:
        hosts.set_link("up")
    assert job.returncode != 0 and "{} (PE 0) cannot reach {} (PE 1)".format(*hosts.names) in job.stderr
