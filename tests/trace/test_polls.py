"""A kernel that polls has one modelled time, however often it really went round."""

import time

import pytest
from support.races.corpus import polls

import pyshmem as shmem
from pyshmem import trace
from pyshmem.events.kinds import Fork
from pyshmem.events.observer import listener
from pyshmem.session import this_session

NAMES = """
    a_status_block_in_ub blocks_that_vector_instructions_sum dcci_and_get_value g_from_a_peer get_from_a_peer
    a_flag_proves_only_its_own_unit a_packed_flag_needs_two_slots the_payload_is_its_own_flag the_test_is_in_a_helper
    one_flag_of_several_proves_only_its_own_payload a_flag_is_cleared_before_the_answer pypto_polls_a_tile
"""
PAIRS = {name: getattr(polls, name) for name in NAMES.split()}


def modelled(program, is_late):
    pause = listener(lambda event: is_late and type(event) is Fork and time.sleep(0.01))
    with this_session().observing(pause), trace.region() as timed:
        program(True, shmem.my_pe())
    return timed


@pytest.mark.parametrize(
    "program", [pytest.param(pair.program, id=name, marks=pytest.mark.pes(pair.pes)) for name, pair in PAIRS.items()]
)
def test_the_time_does_not_depend_on_which_pe_is_late(program):
    times = {modelled(program, late == shmem.my_pe()).microseconds for late in range(shmem.n_pes())}
    assert len(times) == 1


@pytest.mark.pes(2)
def test_the_read_that_ends_a_poll_starts_after_the_flag_has_landed():
    spans = modelled(polls.a_status_block_in_ub.program, shmem.my_pe() == 0).spans
    copies = [span for span in spans if span.name == "data_copy" and span.kind == "work"]
    (_, sent), (polled, _) = ([span for span in copies if span.pe == pe] for pe in (0, 1))
    assert polled.start == pytest.approx(sent.end)
