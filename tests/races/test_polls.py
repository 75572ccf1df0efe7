"""A poll gets one verdict, whether or not it has to spin, and under any seed."""

import re
import time

import pytest
from support.races.corpus import polls
from support.races.pairs import ORDERING_WARNINGS, Pair, racy_lines

import pyshmem as shmem
from pyshmem.errors import DataRace
from pyshmem.events.kinds import Leave
from pyshmem.events.observer import listener
from pyshmem.session import this_session

pytestmark = pytest.mark.filterwarnings(*ORDERING_WARNINGS)
TIMINGS = {"late sender": (0, {}), "late receiver": (-1, {}), "seeded": (None, {"seed": 1})}
PROGRAMS = [
    pytest.param(
        pair.program, late, id=f"{name}-{timing}", marks=pytest.mark.pes(pair.pes, check=1, **pair.settings, **more)
    )
    for name, pair in vars(polls).items()
    if isinstance(pair, Pair)
    for timing, (late, more) in TIMINGS.items()
]


def run(program, safe, late):
    """The late PE pauses after each barrier. That makes the poll likely to spin, or not; no verdict depends on it."""
    is_late = late is not None and shmem.my_pe() == late % shmem.n_pes()
    with this_session().observing(listener(lambda event: is_late and type(event) is Leave and time.sleep(0.005))):
        program(safe, shmem.my_pe())
    shmem.check()


@pytest.mark.parametrize(("program", "late"), PROGRAMS)
def test_the_racy_program_is_reported_at_its_lines(program, late, repetition):
    with pytest.raises(DataRace) as caught:
        run(program, False, late)
    named = set(re.findall(r"\w+\.py:\d+", str(caught.value)))
    assert named >= set(racy_lines(program)) != set(), str(caught.value)


@pytest.mark.parametrize(("program", "late"), PROGRAMS)
def test_its_twin_is_clean(program, late, repetition):
    run(program, True, late)
