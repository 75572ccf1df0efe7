"""Transfers, atomics and kernels. Of four PEs on two hosts, each has a neighbour and two remote peers."""

import threading
import time

import ml_dtypes
import numpy as np
import pytest

import pyshmem as shmem
from pyshmem.errors import Misaligned, OutOfBounds
from pyshmem.examples import allgather
from pyshmem.fabric.pointers import as_pointer
from pyshmem.memory.atomics import Accumulate
from pyshmem.memory.pointers import copy
from pyshmem.session import this_pe

pytestmark = [pytest.mark.pes(4), pytest.mark.usefixtures("transport")]
SHORT_AND_LONG = (0, 1, 100, 50_000)


def values_of(pe, count, dtype=np.int32):
    return (np.arange(count) % 97 + pe + 1).astype(dtype)


def opposite():
    return (shmem.my_pe() + 2) % 4


def test_put_and_get_reach_every_pe():
    me = shmem.my_pe()
    for dtype in (np.int8, ml_dtypes.bfloat16, np.complex128):
        for count in SHORT_AND_LONG:
            inbox = shmem.zeros((4, count + 1), dtype)
            for pe in range(4):
                shmem.put(inbox[me, :count], values_of(me, count, dtype), pe)
            shmem.barrier_all()
            for pe in range(4):
                fetched = np.ones(count + 1, dtype)
                shmem.get(fetched, inbox[pe], opposite())
                assert fetched.tolist() == inbox[pe].tolist() == [*values_of(pe, count, dtype).tolist(), 0]


def test_strided_transfers_leave_the_gaps_alone():
    for count in SHORT_AND_LONG[1:]:
        inbox, fetched = shmem.zeros(3 * count, np.int32), np.zeros(2 * count, np.int32)
        shmem.iput(inbox, values_of(shmem.my_pe(), 2 * count), opposite(), tst=3, sst=2)
        shmem.barrier_all()
        shmem.iget(fetched, inbox, opposite(), tst=2, sst=3)
        assert np.array_equal(inbox[::3], values_of(opposite(), 2 * count)[::2])
        assert np.array_equal(fetched[::2], values_of(shmem.my_pe(), 2 * count)[::2])
        assert not (inbox[1::3].any() or inbox[2::3].any() or fetched[1::2].any())


def test_any_action_works_on_indexed_and_two_dimensional_regions():
    access, table = this_pe().door.access, shmem.array(np.arange(12, dtype=np.int32))
    theirs = as_pointer(table, "table").on(opposite())
    picked, corner = (theirs + 5).indexed(np.array([[6, -5], [1, 2]])), (theirs + 5).strided((2, 2), (-16, 16))
    assert access("read", np.ndarray.tolist, (picked,), ()) == [[11, 0], [6, 7]]
    assert access("read", np.ndarray.tolist, (corner,), ()) == [[5, 9], [1, 5]]
    access("negate", lambda target: np.negative(target, out=target), (), (picked,))
    access("move", copy, (theirs.strided((2,), (8,)),), ((theirs + 8).region(2),))
    shmem.barrier_all()
    assert table.tolist() == [0, 1, 2, 3, 4, 5, -6, -7, 0, 2, 10, -11]


def test_accumulating_from_every_pe_loses_nothing():
    for count in SHORT_AND_LONG[1:]:
        total = shmem.zeros(count, np.float32)
        mine = as_pointer(values_of(shmem.my_pe(), count, np.float32), "mine").region(count)
        this_pe().door.access("add", Accumulate("add"), (mine,), (as_pointer(total, "total").on(3).region(count),))
        shmem.barrier_all()
        if shmem.my_pe() == 3:
            assert np.array_equal(total, sum(values_of(pe, count) for pe in range(4)))


def test_local_and_remote_threads_draw_distinct_tickets_from_one_word():
    counter, tickets = shmem.zeros(1, np.int64), []
    threads = [
        threading.Thread(target=lambda: tickets.extend([shmem.atomic_fetch_inc(counter, 0) for _ in range(100)]))
        for _ in range(2)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    everyones = np.zeros(800, np.int64)
    shmem.allgather(everyones, np.array(tickets, np.int64))
    assert sorted(everyones) == list(range(800))


def test_a_lock_guards_a_get_and_a_put():
    lock, total, seen = shmem.Lock(), shmem.zeros(1, np.int32), np.zeros(1, np.int32)
    for _ in range(5):
        with lock:
            shmem.get(seen, total, 3)
            shmem.put(total, seen + 1, 3)
    shmem.barrier_all()
    assert shmem.atomic_fetch(total, 3) == 20


def test_a_signal_follows_its_payload():
    inbox, signal = shmem.zeros(50_000, np.int32), shmem.new_signal()
    shmem.put_signal(inbox, values_of(shmem.my_pe(), 50_000), opposite(), signal, 7, shmem.SIGNAL_SET)
    assert shmem.signal_wait_until(signal, shmem.CMP_NE, 0) == 7
    assert np.array_equal(inbox, values_of(opposite(), 50_000))


@pytest.mark.parametrize("pastime", ["sleeps", "computes", "is_in_mpi"])
def test_a_put_completes_whatever_its_target_does(pastime, tmp_path):
    from mpi4py.MPI import COMM_WORLD

    inbox, done = shmem.zeros(1 << 20, np.uint8), tmp_path / "done"
    if shmem.my_pe() == 0:
        shmem.put(inbox, np.full(1 << 20, 9, np.uint8), 3)
        shmem.quiet()
        done.touch()
        COMM_WORLD.send("done", 3)
    elif shmem.my_pe() == 3:
        while pastime != "is_in_mpi" and not done.exists():
            time.sleep(0.02) if pastime == "sleeps" else sum(n * n for n in range(100_000))
        COMM_WORLD.recv(source=0)
    shmem.barrier_all()
    assert (inbox == (9 if shmem.my_pe() == 3 else 0)).all()


def test_bad_accesses_are_refused_before_any_byte_moves():
    inbox = shmem.zeros(16, np.uint8)
    with pytest.raises(OutOfBounds):
        shmem.put(inbox, np.ones(17, np.uint8), opposite())
    with pytest.raises(Misaligned):
        shmem.atomic_inc(inbox[1:5].view(np.int32), opposite())
    shmem.barrier_all()
    assert not inbox.any()


def test_the_host_side_heap_is_apart_from_the_main_one():
    main, words = shmem.zeros(2, np.int32), this_pe().world.host_heap().allocate(8, clear=True).view(np.int32).numpy()
    shmem.put(words, values_of(shmem.my_pe(), 2), opposite())
    shmem.barrier_all()
    assert (words.tolist(), main.tolist()) == (values_of(opposite(), 2).tolist(), [0, 0])


def test_only_the_pes_of_the_shared_team_have_pointers():
    word, neighbours = shmem.full(1, shmem.my_pe()), np.zeros(shmem.TEAM_SHARED.n_pes(), int)
    shmem.allgather(neighbours, word, team=shmem.TEAM_SHARED)
    views = [shmem.ptr(word, pe) for pe in range(4)]
    assert [view[0] for view in views if view is not None] == neighbours.tolist()


def test_the_allgather_example_runs_its_kernel():
    assert allgather.run(shmem.my_pe(), 4, 5000, None)
