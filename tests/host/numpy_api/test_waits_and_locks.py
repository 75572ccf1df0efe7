import operator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pyshmem as shmem
from pyshmem.errors import Deadlock, InvalidArgument, InvalidState, NotSymmetric, UseAfterFree, WrongType

pytestmark = pytest.mark.pes(3)


def test_a_wait_returns_once_the_other_pes_have_written():
    me, flags = shmem.my_pe(), shmem.zeros(3, int)
    if me:
        shmem.wait_until(flags[:1], shmem.CMP_EQ, 1)
        shmem.atomic_set(flags[me : me + 1], 10 * me, 0)
        return
    assert shmem.test_any(flags, "!=", 0) is None
    shmem.atomic_set(flags[:1], 1, 2)
    assert shmem.wait_until_any(flags, "!=", 0) == 2
    shmem.atomic_set(flags[:1], 1, 1)
    assert shmem.wait_until_some(flags, "!=", 0, status=[0, 0, 1]) == [1]
    shmem.wait_until_all_vector(flags, "==", [0, 10, 20])


@pytest.mark.pes(2)
def test_a_signal_that_never_comes_is_reported():
    signal = shmem.new_signal()
    with pytest.raises(Deadlock, match=r"signal_wait_until(?s:.*)>= 1 \(holds 0\).*`signal`"):
        shmem.signal_wait_until(signal, shmem.CMP_GE, 1)


def test_a_comparison_has_three_spellings():
    word = shmem.array(-1)
    for name, symbol in {"eq": "==", "ne": "!=", "gt": ">", "ge": ">=", "lt": "<", "le": "<="}.items():
        for value in (-2, -1, 0):
            for cmp in (name, symbol, shmem.CMP[name.upper()]):
                assert shmem.test(word, cmp, value) is getattr(operator, name)(-1, value)


def test_a_status_leaves_words_out():
    words = shmem.array([5, 0, 2**64 - 1], np.uint64)
    assert not shmem.test_all(words, ">", 0)
    assert shmem.test_all(words, ">", 0, [0, 1, 0])
    assert shmem.test_some(words, ">", 0) == [0, 2]
    assert shmem.test_some_vector(words, "==", [5, 0, 2**64 - 1], np.array([True, False, False])) == [1, 2]
    assert shmem.test_any_vector(words, "==", [1, 0, 2**64 - 2]) == 1
    assert not shmem.test_all_vector(words, "==", [5, 0, 2**64 - 2])
    for ivars, status in [(words, [1, 1, 1]), (words[:0], None)]:
        shmem.wait_until_all(ivars, "==", 9, status)
        assert shmem.wait_until_any_vector(ivars, "==", [9] * 3, status) is None
        assert shmem.wait_until_some_vector(ivars, "==", [9] * 3, status) == []


def test_repeated_any_calls_starve_no_word():
    words = shmem.array([1, 0, 1, 1])
    assert [shmem.wait_until_any(words, "==", 1) for _ in range(4)] == [0, 2, 3, 0]


@pytest.mark.pes(hosts=1)
def test_a_wait_on_a_peers_word_is_legal():
    word = shmem.zeros(1, int)
    shmem.atomic_set(word, 1 + shmem.my_pe(), shmem.my_pe())
    assert shmem.signal_wait_until(shmem.ptr(word, 2), "!=", 0) == 3


def test_bad_waits_and_locks_are_refused():
    words, lock, destroyed = shmem.zeros(2, int), shmem.Lock(), shmem.Lock()
    destroyed.destroy()
    destroyed.destroy()
    for error, text, call in [
        (NotSymmetric, "no other PE could update it", lambda: shmem.wait_until(np.zeros(1, int), "==", 1)),
        (InvalidArgument, "one element", lambda: shmem.wait_until(words, "==", 1)),
        (InvalidArgument, "one of ==", lambda: shmem.wait_until_all(words, "=>", 1)),
        (InvalidArgument, "from 0 to 5", lambda: shmem.wait_until_all(words, 6, 1)),
        (InvalidArgument, "status needs an entry for each of 2", lambda: shmem.test_all(words, "==", 1, [0])),
        (InvalidArgument, "values needs an entry for each of 2", lambda: shmem.test_all_vector(words, "==", [0])),
        (WrongType, "new_lock", lambda: shmem.set_lock(words)),
        (InvalidState, "does not hold", lock.release),
        (UseAfterFree, "was freed", destroyed.acquire),
    ]:
        with pytest.raises(error, match=text):
            call()


@pytest.mark.parametrize("threads", [1, 2])
def test_a_lock_guards_a_read_modify_write(threads):
    lock, counter = shmem.Lock(), shmem.zeros(1, int)

    def count(_):
        value = np.zeros(1, int)
        for turn in range(100):
            while not lock.acquire(blocking=turn % 3 > 0):
                pass
            shmem.get(value, counter, 0)
            shmem.put(counter, value + 1, 0)
            lock.release()

    if threads == 1:
        count(0)
    else:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(count, range(threads)))
    shmem.barrier_all()
    assert shmem.atomic_fetch(counter, 0) == 300 * threads


def test_a_lock_goes_to_pes_in_the_order_that_they_asked():
    me, lock, turn, go = shmem.my_pe(), shmem.new_lock(), shmem.zeros(1, int), shmem.zeros(1, int)
    if me == 0:
        assert shmem.test_lock(lock) is False
        for pe in (2, 1):
            shmem.atomic_set(go, 1, pe)
            shmem.wait_until(lock[:1], "==", pe + 1)  # the queue's last PE
        shmem.clear_lock(lock)
    else:
        shmem.wait_until(go, "==", 1)
        assert shmem.test_lock(lock) is True
    shmem.set_lock(lock)
    place = shmem.atomic_fetch_inc(turn, 0)
    shmem.clear_lock(lock)
    assert place == [2, 1, 0][me]


@pytest.mark.pes(2)
def test_locks_taken_in_opposite_orders_are_reported_by_name():
    left = shmem.Lock()
    right = shmem.Lock()
    first, second = (left, right) if shmem.my_pe() == 0 else (right, left)
    first.acquire()
    shmem.barrier_all()
    with pytest.raises(Deadlock, match=r"(?s)set_lock.*`right`.*which PE 1 holds.*`left`.*which PE 0 holds"):
        second.acquire()
