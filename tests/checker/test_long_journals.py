"""A journal that no barrier ends is packed as it grows, and that changes no verdict."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.races.pairs import N, count_up, dcci, filled, flag, launch, private, signal, tiles, wait, words

import pyshmem as shmem
from pyshmem import device, host
from pyshmem.checker.journal import Change, Turn
from pyshmem.checker.packing import decode, encode
from pyshmem.device import asc
from pyshmem.errors import DataRace, Deadlock
from pyshmem.session import this_session

atoms = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | st.text(max_size=3)
    | st.binary(max_size=80)
)
values = st.recursive(
    atoms | st.integers(-(2**63) - 1, 2**63) | st.frozensets(st.integers(), max_size=2),
    lambda parts: (
        st.lists(parts, max_size=4)
        | st.tuples(parts, parts)
        | st.dictionaries(st.integers(), parts, max_size=3)
        | st.builds(Change, parts, parts, parts)
        | st.builds(Turn, st.text(max_size=1), st.integers(0, 1))
    ),
)


@settings(max_examples=40)
@given(st.lists(values, max_size=5))
def test_packing_loses_nothing(value):
    assert repr(decode(*encode(value, (Turn,)))) == repr(value)


def unpacked_entries():
    return sum(len(actor.entries) for actor in this_session().checker.recorder.actors)


def mailbox(me, steps, unacknowledged, inbox, sent, taken):
    for step in steps:
        if me == 0:
            wait(taken, step - 1 - (step == unacknowledged))
            device.aclshmem_int32_put_nbi(inbox, filled(), N, 1)
            device.aclshmem_quiet()
            signal(sent, 1, step)
        else:
            wait(sent, step)
            asc.data_copy(tiles(1)[0], inbox, N)
            device.aclshmem_quiet()
            signal(taken, 0, step)


@pytest.mark.pes(2, check=1)
@pytest.mark.parametrize(("launches", "has_stream"), [(1, False), (100, False), (100, True)])
def test_one_early_mistake_is_found_among_many_rounds_that_take_little_room(launches, has_stream):
    def rounds(unacknowledged):
        me, buffers, each = shmem.my_pe(), (words(), words(), words()), 400 // launches
        stream = host.aclrtCreateStream() if has_stream else None
        for steps in np.arange(1, 401).reshape(launches, each).tolist():
            launch(*buffers, stream=stream)(lambda *buffers, steps=steps: mailbox(me, steps, unacknowledged, *buffers))
        host.aclrtSynchronizeDevice()
        assert unpacked_entries() < 1200 < this_session().checker.recorder.size() - 800
        shmem.barrier_all()

    rounds(0)
    with pytest.raises(DataRace):
        rounds(3)


@pytest.mark.pes(2, check=1)
def test_a_long_launch_still_raises_its_own_race():
    with pytest.raises(DataRace, match="WAW"):

        @launch(private(), words(), blocks=2)
        def _(shared, count):
            asc.data_copy(shared, filled(), N)
            for _ in range(400):
                count_up(count, 0)


@pytest.mark.pes(2, check=1)
@pytest.mark.parametrize("is_acknowledged", [True, False])
def test_a_polled_block_that_is_used_much_later_was_read_when_it_was_polled(is_acknowledged):
    """The payload is in the flag's unit. The sender writes it again, and the reader only then looks at its copy."""
    me = shmem.my_pe()

    @launch(words(), words(), words(), words())
    def _(block, taken, again, count):
        if me == 0:
            device.aclshmem_int32_put_nbi(block, filled(), 8, 1)
            device.aclshmem_quiet()
            wait(taken) if is_acknowledged else None
            device.aclshmem_int32_put_nbi(block[4:], filled(2), 4, 1)
            device.aclshmem_quiet()
            signal(again, 1)
            return
        (status,) = tiles(1)
        while True:
            asc.data_copy(status, block, 8)
            flag("MTE2_S")
            if status.get_value(0) == 1:
                break
        signal(taken, 0)
        wait(again)
        for _ in range(400):
            count_up(count, 1)
        status.get_value(5)

    if is_acknowledged:
        shmem.barrier_all()
    else:
        with pytest.raises(DataRace):
            shmem.barrier_all()


@pytest.mark.pes(2, check=1)
@pytest.mark.parametrize("halves", [1, 2])
@pytest.mark.parametrize(("rounds", "additions"), [(60, 1), (6, 40)])
def test_a_counter_is_judged_as_exactly_in_the_last_round_as_in_the_first(rounds, additions, halves):
    """Only the last round reuses the half of the round before, if it has no second."""
    me = shmem.my_pe()

    @launch(words(8 * N), words(), blocks=2)
    def _(box, count):
        row = filled()
        for number in range(rounds):
            half = box[min(number, rounds - 3 + halves) % 2 * 4 * N :]
            for pe in range(2):
                device.aclshmem_int32_put_nbi(half[(2 * me + asc.get_block_idx()) * N :], row, N, pe)
            device.aclshmem_quiet()
            for _ in range(additions):
                count_up(count, 0), count_up(count, 1)
            wait(count, 4 * additions * (number + 1))
            for part, tile in enumerate(tiles(4)):
                asc.data_copy(tile, half[part * N :], N)
            device.aclshmem_quiet()

    if halves == 2:
        shmem.barrier_all()
    else:
        with pytest.raises(DataRace):
            shmem.barrier_all()


@pytest.mark.pes(3, check=1)
@pytest.mark.parametrize(("least", "proved"), [(150, 0), (300, 100), (390, 190), (400, 200)])
def test_a_counter_far_behind_two_senders_proves_what_the_other_sender_cannot_have_given(least, proved):
    """Each sender adds 1 for each of its 200 words. The waiter reads the last word that is certain, then the next."""
    me = shmem.my_pe()

    def exchange(place):
        box, count = shmem.zeros((2, 201), np.int32), shmem.new_signal()
        for at in range(1, 201) if me < 2 else ():
            shmem.put(box[me, at : at + 1], private(1), 2)
            shmem.fence()
            shmem.atomic_add(count, 1, 2)
        if me == 2:
            for step in range(2, least + 1, 2):
                shmem.signal_wait_until(count, ">=", step)
            box[:, place].sum()
        shmem.barrier_all()

    exchange(proved)
    if proved < 200:
        with pytest.raises(DataRace):
            exchange(proved + 1)


@pytest.mark.pes(1, check=1)
def test_a_hang_is_explained_while_a_flag_is_still_in_the_scalar_cache():
    with pytest.raises(Deadlock, match="The last writers"):

        @launch(words(), words(), blocks=2)
        def _(word, never):
            if asc.get_block_idx() == 0:
                word.set_value(0, 1)
                dcci(word)
                word.set_value(0, 2)
                wait(never)
            else:
                wait(word, 1)
                wait(word, 3)
