"""Small programs in pairs. `pytest tests/races/test_corpus.py --corpus-runs 20` judges each twenty times."""

import re
from importlib import import_module
from pkgutil import iter_modules

import pytest
from support.races import corpus
from support.races.pairs import ORDERING_WARNINGS, Pair, racy_lines

import pyshmem as shmem
from pyshmem import host
from pyshmem.errors import DataRace

pytestmark = pytest.mark.filterwarnings(*ORDERING_WARNINGS)

MODULES = [import_module(f"{corpus.__name__}.{module.name}") for module in iter_modules(corpus.__path__)]
PROGRAMS = [
    pytest.param(
        pair.program,
        id=f"{module.__name__.rpartition('.')[2]}-{name}-{hosts}hosts",
        marks=pytest.mark.pes(pair.pes, hosts=hosts, check=1, **pair.settings),
    )
    for module in MODULES
    for name, pair in vars(module).items()
    if isinstance(pair, Pair)
    for hosts in pair.hosts
]


def run(program, safe):
    program(safe, shmem.my_pe())
    host.aclrtSynchronizeDevice()
    shmem.check()


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_racy_program_is_reported_at_its_lines(program, repetition):
    with pytest.raises(DataRace) as caught:
        run(program, safe=False)
    named = set(re.findall(r"\w+\.py:\d+", str(caught.value)))
    assert named >= set(racy_lines(program)) != set(), str(caught.value)


@pytest.mark.parametrize("program", PROGRAMS)
def test_its_twin_is_clean(program, repetition):
    run(program, safe=True)
