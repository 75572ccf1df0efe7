"""Each synchronising call of each example is removed in turn, and pyshmem must notice."""

import ast
import re
import runpy
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pytest
from support.races.mutants import removable_calls, without

import pyshmem as shmem
import pyshmem.examples
from pyshmem.errors import DataRace, Error

EXAMPLES = sorted(
    [
        *Path(pyshmem.examples.__path__[0]).glob("[!_]*.py"),
        *(Path(__file__).parents[2] / "examples").glob("allgather/*.py"),
    ]
)
SYNCHRONISING = re.compile(
    r"barrier|sync|quiet|fence|wait|signal|notify|_flag|lock$|enque|free_tensor|RecordEvent|clean_and_invalid|^poll$",
    re.I,
)

# Small sizes at which every buffer is still used more than once. Other examples run as they are.
ARGUMENTS = {
    "vector_add": "--length 645 --cores 2 --tile 64",
    "softmax": "--rows 6 --columns 20 --cores 2",
    "matmul": "-m 528 -n 16 -k 144",
    "blaze_extension": "--m 40 --n 24 --k 416 --cores 2",
}
CONSTANTS = {"superkernel": ("LENGTH = 2048", "LENGTH = 3072")}  # three tiles a core, for its two buffers

REDUNDANT = {
    "allgather.main.barrier_all": "it orders only PE 0's usage message before another PE's exit",
    "allgather.report.aclshmem_put_signal": "it carries text and adds 0 to its signal; the barrier after it orders",
    "allgather.report.aclshmem_put_signal-2": "it runs only after a wrong result, and nobody waits for it",
}


def name_of(path):
    return path.stem if path.parent.name == "examples" else f"{path.parent.name}/{path.stem}"


class Mutant(NamedTuple):
    path: Path
    removed: ast.stmt | None

    def source(self):
        return without(self.removed, self.path.read_text().replace(*CONSTANTS.get(self.path.stem, ("", ""))))


MUTANTS = {
    f"{name_of(path)}.{name}": Mutant(path, call)
    for path in EXAMPLES
    for name, call in removable_calls(path, SYNCHRONISING).items()
}


def cases(named):
    def pes(path):
        return 2 if re.search(r"(mpirun|pyshmem run).* -n |mark\.pes", path.read_text()) else 1

    return [pytest.param(m, id=name, marks=pytest.mark.pes(pes(m.path), check=1)) for name, m in named.items()]


def execute(path):
    names = runpy.run_path(str(path), run_name=path.stem)
    if path.stem == "test_allgather":
        names["test_every_pe_ends_with_every_block"](shmem.zeros(shmem.n_pes() * names["SIGNAL_STRIDE"], "int32"), 16)
    elif path.stem == "find_races":  # its main catches the reports
        names["allgather"](with_barrier=True)
    elif "main" in names:
        assert names["main"]() == 0


@pytest.fixture
def run(tmp_path_factory, monkeypatch):
    def run(mutant):
        path = tmp_path_factory.mktemp("mutant") / mutant.path.name
        path.write_text(mutant.source())
        monkeypatch.setattr(sys, "argv", [path.name, *ARGUMENTS.get(path.stem, "").split()])
        try:
            execute(path)
        except AssertionError:
            shmem.check()  # a wrong answer is not a report
            raise
        except Error:
            with suppress(DataRace):  # a launch raises its own faults, and leaves the races between PEs
                shmem.check()
            raise
        shmem.check()

    return run


@pytest.mark.parametrize("example", cases({name_of(path): Mutant(path, None) for path in EXAMPLES}))
def test_the_example_is_clean(example, run):
    run(example)


@pytest.mark.parametrize("mutant", cases({name: MUTANTS[name] for name in MUTANTS if name not in REDUNDANT}))
def test_the_missing_call_is_reported(mutant, run):
    with pytest.raises(Error):
        run(mutant)


@pytest.mark.parametrize("mutant", cases({name: MUTANTS[name] for name in REDUNDANT}))
def test_a_redundant_call_is_not_missed(mutant, run):
    run(mutant)
