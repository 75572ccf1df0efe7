"""`pytest --pyshmem-seeds`, and whole programs under a seed."""

import re
import shlex

import pytest
from support.testing import LEAN

TESTS = """
    import numpy as np, pytest, pyshmem
    from pyshmem.session import this_pe

    @pytest.mark.pes(2)
    def test_unlucky():
        assert this_pe().settings.seed != 2

    def test_without_ranks():
        assert this_pe().door.schedule is not None

    @pytest.mark.pes(2, seed=9)
    def test_with_its_own_seed():
        assert this_pe().settings.seed == 9
"""


def test_tests_repeat_over_seeds_and_the_printed_command_replays_the_failure(mpirun):
    (mpirun.folder / "project").mkdir()
    mpirun.write("[pytest]", "project/pytest.ini")
    job = mpirun(None, "-m", "pytest", "--pyshmem-seeds", 3, mpirun.write(TESTS, "project/test_it.py"), env=LEAN)
    assert "1 failed, 6 passed" in job.stdout
    assert "project/test_it.py::test_unlucky[2pes] failed with seed 2." in job.stdout
    seed, command = re.search(r"PYSHMEM_SEED=(\d+) (.*)", job.stdout).groups()
    replay = mpirun(None, "-m", *shlex.split(command), env=LEAN | {"PYSHMEM_SEED": seed})
    assert "1 failed in" in replay.stdout


def test_a_count_of_zero_is_refused(mpirun):
    assert "from 1 to" in mpirun(None, "-m", "pytest", "--pyshmem-seeds", 0, env=LEAN).stderr


@pytest.mark.parametrize("hosts", ["1", "2"])
def test_the_allgather_example_is_right_under_a_seed(mpirun, hosts):
    job = mpirun(3, "-m", "pyshmem.examples.allgather", env={"PYSHMEM_SEED": "5", "PYSHMEM_HOSTS": hosts})
    assert "[SUCCESS]" in job.stdout, job.stderr
