import json
import re
import sys
from pathlib import Path

import pytest
from support.bench import QUICK, rows_of
from support.trace import LAUNCH, WORK, about

import pyshmem as shmem
from pyshmem.bench.__main__ import main
from pyshmem.errors import InvalidArgument, WrongType

MINE = """
import numpy as np
import pyshmem as shmem
from pyshmem.device import asc
from support.trace import work

log, verdicts = [], []

class Busy:
    def __init__(self, size=3):
        self.size, self.nbytes = size, 1000 * size * (1 + shmem.my_pe())
    def run(self):
        asc.jit(work)[1](self.size)
    def check(self):
        return verdicts.pop(0) if verdicts else 0

class Logged:
    def __init__(self, dtype, workspace):
        self.nbytes = dtype.itemsize
        log.append((dtype.name, workspace.cores))
    def run(self):
        log.append("run")
    def check(self):
        log.append("check")
        return True
    def close(self):
        log.append("close")

class Sized(Busy):
    def __init__(self, size):
        pass

class Unchecked:
    run = print

def function(target, source):
    pass
"""


@pytest.fixture(autouse=True)
def folder(empty_folder):
    (empty_folder / "mine.py").write_text(MINE)
    sys.path.insert(0, str(empty_folder))
    return empty_folder


@pytest.mark.pes(2, check=False)
@pytest.mark.parametrize(("sweep", "sizes"), [("-b 1 -e 4", [1, 2, 4]), ("-e 5", [5]), ("", [3])])
def test_an_operator_is_set_up_for_each_size_and_gives_its_own_bytes(sweep, sizes, folder):
    me = shmem.my_pe()
    assert main(["operator", "--kernel", "mine.py:Busy", *sweep.split(), "--json", "out.json", *QUICK]) == 0
    if me == 0:
        rows = json.loads((folder / "out.json").read_text())["results"]
        assert [(row["size"], row["type"], row["wrong"]) for row in rows] == [
            (2000 * size, "none", 0) for size in sizes
        ]
        for row, size in zip(rows, sizes, strict=True):
            assert row["npu_estimate"]["time_us"] == about(LAUNCH + size * WORK)
            assert row["npu_estimate"]["busbw"] == about(2 * size / (LAUNCH + size * WORK))


def test_it_is_checked_after_its_first_call_and_after_the_timed_ones(capsys):
    assert main(["operator", "--kernel", "mine:Logged", "-d", "half", "--cores", "2", *QUICK]) == 0
    assert sys.modules["mine"].log == [("float16", 2), "run", "check", "run", "check", "run", "close"]
    assert rows_of(capsys.readouterr().out)[0][:3] == ["2", "0", "float16"]


@pytest.mark.parametrize(("verdicts", "wrong"), [([7, 0], 7), ([0, 2], 2), ([True, False], 1)])
def test_a_failed_check_fails_the_run(verdicts, wrong, capsys):
    __import__("mine").verdicts[:] = verdicts
    assert main(["operator", "--kernel", "mine:Busy", *QUICK]) == 1
    assert f": {wrong} FAILED" in capsys.readouterr().out


def test_a_check_that_returns_nothing_is_no_pass():
    __import__("mine").verdicts[:] = [None]
    with pytest.raises(WrongType, match="the check of mine:Busy returned None"):
        main(["operator", "--kernel", "mine:Busy", *QUICK])


def test_an_operator_must_give_its_bytes():
    with pytest.raises(InvalidArgument, match="mine:Sized has no `nbytes`"):
        main(["operator", "--kernel", "mine:Sized", "-b", "1", *QUICK])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("operator", "add --kernel module:Class"),
        ("--kernel mine:Busy", "run `pyshmem bench operator --kernel mine:Busy`"),
        ("operator --kernel mine:Bsy", "its classes are: Busy, Logged"),
        ("operator --kernel mine:function", "an operator must be a class"),
        ("operator --kernel mine:Unchecked", "has no method `check`"),
        ("operator --kernel mine:Sized", "missing a required argument: 'size'"),
        ("operator --kernel mine:Logged -b 8", "unexpected keyword argument 'size'"),
        ("operator --kernel mine:Busy -d half", "unexpected keyword argument 'dtype'"),
        ("operator --kernel mine:Busy -o max", "-o and -r cannot be used"),
        ("operator --kernel mine:Busy --compare mpi", "MPI has none of your operator"),
    ],
)
def test_what_cannot_work_is_refused_before_the_sweep(arguments, words, capsys):
    assert main(arguments.split()) == 2
    output = capsys.readouterr()
    assert output.out == "" and words in output.err


@pytest.mark.pes(2, check=False)
def test_the_manuals_moe_dispatch_is_right(folder):
    page = (Path(__file__).parents[2] / "docs" / "command-line.md").read_text().partition("### Device kernels")[2]
    (folder / "moe.py").write_text(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[1])
    assert main(["operator", "--kernel", "moe.py:Dispatch", "-b", "4", *QUICK]) == 0
