"""What the checker skips to be quick changes no verdict."""

import gc

import numpy as np
import pytest
from support.small_kernels import observed

import pyshmem as shmem
from pyshmem import device
from pyshmem.checker import checker
from pyshmem.device import ACLSHMEM_CMP_GE, ACLSHMEM_SIGNAL_ADD, ACLSHMEM_SIGNAL_SET, asc
from pyshmem.errors import DataRace
from pyshmem.events.kinds import Access
from pyshmem.session import this_session

pytestmark = pytest.mark.pes(2, check=1)
BLOCK = 16  # int32 words


@asc.jit
def send(inbox, mine, at):
    device.aclshmem_int32_put(inbox + at, mine, BLOCK, 0)


@asc.jit
def pass_on(inbox, mine, count, signals, mask, operation, awaited):
    me = device.aclshmem_my_pe()
    device.aclshmem_int32_put_signal(inbox, mine, count, signals + me * BLOCK, 2, operation, 1 - me)
    device.aclshmem_int32_wait_until_all(signals + (1 - me) * BLOCK, 1, mask, ACLSHMEM_CMP_GE, awaited)
    device.aclshmem_int32_get(mine, inbox, BLOCK, me)


def rounds_of_sending(*places):
    """In each round, each PE writes a block of PE 0 at its own place."""
    inbox, mine = shmem.zeros(4 * BLOCK, np.int32), np.ones(BLOCK, np.int32)
    for both in places:
        send[1](inbox, mine, both[shmem.my_pe()] * BLOCK)
        shmem.barrier_all()


def rounds_of_passing():
    inbox, signals = shmem.zeros(BLOCK, np.int32), shmem.zeros(2 * BLOCK, np.int32)
    mine, mask = np.ones(BLOCK, np.int32), np.zeros(1, np.int32)

    def one_round(count=BLOCK, operation=ACLSHMEM_SIGNAL_SET, awaited=2):
        signals.fill(0)
        inbox.fill(0)
        shmem.barrier_all()
        pass_on[1](inbox, mine, count, signals, mask, operation, awaited)
        journal = [actor[:3] for actor in this_session().checker.recorder.journal()]
        shmem.barrier_all()
        return journal

    return one_round


def test_rounds_that_repeat_are_replayed_once(monkeypatch):
    replays, replay = [], checker.replay
    monkeypatch.setattr(checker, "replay", lambda *args, **named: replays.append(1) or replay(*args, **named))
    rounds_of_sending(*[(0, 1), (2, 3)] * 10)
    assert len(replays) <= 4  # the two kinds of round, and those of the allocation


def test_one_pe_that_strays_after_many_clean_rounds_is_caught():
    with pytest.raises(DataRace, match="WAW"):
        rounds_of_sending(*[(0, 1)] * 12, (0, 0))


def test_halves_of_two_clean_rounds_can_make_a_race():
    with pytest.raises(DataRace, match="WAW"):
        rounds_of_sending(*[(0, 1), (1, 0)] * 3, (0, 0))


def test_rounds_that_are_no_longer_remembered_do_not_excuse_others():
    inbox, mine = shmem.zeros(32 * BLOCK, np.int32), np.ones(BLOCK, np.int32)
    with pytest.raises(DataRace, match="WAW"):
        for both in [*[(at, at + 1) for at in range(20)], (19, 19)]:
            send[1](inbox, mine, both[shmem.my_pe()] * BLOCK)
            shmem.barrier_all()


def test_a_round_that_differs_only_in_what_it_waits_for_is_judged_again():
    one_round = rounds_of_passing()
    for _ in range(3):
        one_round()
    with pytest.raises(DataRace):
        one_round(awaited=0)


@pytest.mark.parametrize("operation", [ACLSHMEM_SIGNAL_SET, ACLSHMEM_SIGNAL_ADD])
@pytest.mark.parametrize("count", [0, 1, 3, BLOCK])
def test_the_journal_is_the_same_beside_another_observer(operation, count):
    one_round = rounds_of_passing()
    alone = one_round(count, operation)
    with observed() as events:
        assert one_round(count, operation) == alone
    assert sum(type(event) is Access and event.call == "aclshmem_int32_put_signal" for event in events) == 2


def test_a_checked_launch_leaves_no_shadow_to_the_garbage_collector():
    one_round = rounds_of_passing()
    gc.collect()
    gc.disable()
    try:
        one_round()
        assert not [found for found in gc.get_objects(0) if type(found).__name__ in ("Touch", "CoreWriter")]
    finally:
        gc.enable()


def test_pytest_shows_only_the_programs_own_frames():
    with pytest.raises(DataRace) as caught:
        rounds_of_sending((0, 0))
    assert [entry.name for entry in caught.traceback.filter(caught)][1:] == ["rounds_of_sending"]


@pytest.mark.pes(2, check=1, overrun="warn")
@pytest.mark.filterwarnings("ignore:.*the excess reads as poison")
def test_a_one_word_put_from_beyond_its_array_is_forgiven_like_any_other_overrun():
    @asc.jit
    def kernel(inbox, mine):
        device.aclshmem_int32_put(inbox, mine + BLOCK, 1, device.aclshmem_my_pe())

    inbox = shmem.zeros(1, np.int32)
    kernel[1](inbox, np.ones(BLOCK, np.int32))
    assert inbox[0] == -1
