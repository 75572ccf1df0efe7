import numpy as np
import pytest

import pyshmem as shmem
from pyshmem.errors import InvalidArgument, Misaligned, NotSymmetric, WrongType

pytestmark = pytest.mark.pes(3)


@pytest.mark.pes(8, check=False)  # checked, the increments would take turns more than contend
def test_eight_pes_lose_none_of_100_000_increments_each():
    counter = shmem.zeros(1, np.int64)
    for _ in range(100_000):
        shmem.atomic_inc(counter, 0)
    shmem.barrier_all()
    assert shmem.atomic_fetch(counter, 0) == 800_000


def test_fetched_increments_hand_out_each_ticket_once():
    counter, tickets = shmem.zeros(1, np.int32), np.empty(3000, int)
    shmem.allgather(tickets, np.array([shmem.atomic_fetch_inc(counter, 1) for _ in range(1000)]))
    assert sorted(tickets) == list(range(3000))


@pytest.mark.parametrize("dtype", [np.int32, np.uint64])
def test_each_form_of_each_operation_updates_only_its_element(dtype):
    right = (shmem.my_pe() + 1) % 3
    words, fetch = shmem.full(3, 12, dtype), np.zeros(1, dtype)
    word = words[1:2]

    def finish(after):
        shmem.quiet()
        assert shmem.atomic_swap(word, 12, right) == after

    for op, after in {"set": 10, "inc": 13, "add": 22, "and": 8, "or": 14, "xor": 6}.items():
        value, fetching = [] if op == "inc" else [10], "atomic_swap" if op == "set" else f"atomic_fetch_{op}"
        for plain, blocking, arguments in [
            (f"atomic_{op}", fetching, value),
            ("atomic_op", "atomic_fetch_op", [10, shmem.AMO(op)]),
        ]:
            assert getattr(shmem, plain)(word, *arguments, right) is None
            finish(after)
            assert getattr(shmem, blocking)(word, *arguments, right) == 12
            finish(after)
            fetch[0] = 0
            getattr(shmem, f"{blocking}_nbi")(fetch, word, *arguments, right)
            finish(after)
            assert fetch[0] == 12
    assert shmem.atomic_compare_swap(word, 11, 5, right) == 12
    finish(12)
    shmem.atomic_compare_swap_nbi(fetch, word, 12, 5, right)
    shmem.quiet()
    shmem.atomic_fetch_nbi(fetch, word, right)
    finish(5)
    shmem.barrier_all()
    assert (fetch[0], words.tolist()) == (5, [12, 12, 12])


def test_floats_add_atomically():
    total = shmem.array(0.25)
    shmem.atomic_add(total, 1.5, 2)
    shmem.barrier_all()
    assert shmem.atomic_fetch(total, 2) == 4.75


def test_bad_atomics_are_refused_before_any_byte_moves():
    words = shmem.zeros(4, np.int32)
    word, crooked = words[:1], words.view(np.uint8)[1:5].view(np.int32)
    for error, text, call in [
        (Misaligned, "4-byte aligned", lambda: shmem.atomic_inc(crooked, 0)),
        (InvalidArgument, "one element, but it has 4", lambda: shmem.atomic_inc(words, 0)),
        (InvalidArgument, "one element, but it has 0", lambda: shmem.atomic_inc(words[4:5], 0)),
        (WrongType, r"a\[i:i \+ 1\]", lambda: shmem.atomic_inc(words[0], 0)),
        (NotSymmetric, "ordinary array", lambda: shmem.atomic_inc(np.zeros(1, int), 0)),
        (InvalidArgument, "from 0 to 2", lambda: shmem.atomic_inc(word, -1)),
        (InvalidArgument, "does not fit", lambda: shmem.atomic_add(word, 2**32, 0)),
        (WrongType, "1.5 is not a value", lambda: shmem.atomic_add(word, 1.5, 0)),
        (WrongType, "needs an integer", lambda: shmem.atomic_or(word.view(np.float32), 1, 0)),
        (InvalidArgument, "one of 'set'", lambda: shmem.atomic_op(word, 1, "mul", 0)),
        (WrongType, "fetch is float64", lambda: shmem.atomic_fetch_inc_nbi(np.zeros(1), word, 0)),
    ]:
        with pytest.raises(error, match=text):
            call()
    shmem.barrier_all()
    assert not words.any()
