"""`pyshmem run --seeds`, and the replay of what it finds."""

import shlex
from argparse import Namespace

from pyshmem.base.settings import TABLE
from pyshmem.cli._seed_search import search

TICKETS = """\
import sys
import numpy as np
import pyshmem as shmem

counter = shmem.zeros(1, np.int32)
tickets = [shmem.atomic_fetch_inc(counter, 0) for _ in range(200)]
if shmem.my_pe() == 0:
    print("tickets", *tickets, *sys.argv[1:], flush=True)
    assert tickets[-1] - tickets[0] == 199 or "lenient" in sys.argv
"""


def pyshmem(mpirun, *arguments):
    return mpirun(None, "-m", "pyshmem", *arguments)


def tickets_in(text):
    return [line for line in text.splitlines() if line.startswith("tickets")]


def test_the_search_stops_at_a_failing_seed_and_its_command_replays_it(mpirun):
    program = mpirun.write(TICKETS, "my tickets.py")
    found = pyshmem(mpirun, "run", "-n", "2", "--seeds", "50", "--launcher", "fork", "--chip", "950", program, "a b")
    assert found.returncode == 1 and "AssertionError" in found.stderr and len(tickets_in(found.stderr)) == 1
    command = shlex.split(found.stderr.splitlines()[-1])
    assert command[-3:] == ["--chip=950", str(program), "a b"]
    again = pyshmem(mpirun, *command[1:])
    assert again.returncode == 1 and tickets_in(again.stdout) == tickets_in(found.stderr)


def test_a_search_that_finds_nothing_says_so(mpirun):
    job = pyshmem(mpirun, "run", "-n", "2", "--seeds", "2", "--seed", "7", mpirun.write(TICKETS, "t.py"), "lenient")
    assert job.returncode == 0 and job.stdout.startswith("pyshmem: seeds 7 to 8 all pass.\nThe checker was off")


def test_a_checked_search_does_not_ask_for_the_checker(capsys):
    options = Namespace(seeds=2, **{setting.variable: None for setting in TABLE.values()} | {"PYSHMEM_CHECK": "1"})
    assert search(options, lambda output: 0) == 0
    assert capsys.readouterr().out.endswith("all pass.\n")


def test_no_seeds_are_refused(mpirun):
    job = pyshmem(mpirun, "run", "--seeds", "0", "-c", "pass")
    assert job.returncode and "--seeds is 0, but it must be at least 1" in job.stderr
