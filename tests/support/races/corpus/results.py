"""What a wait returns counts only if the program looks at it."""

import numpy as np
from support.races.pairs import N, pair, private, words

import pyshmem as shmem


def two_chunks(me, is_fenced):
    """Both signals have arrived before PE 1 waits, so a result that counts proves both chunks."""
    chunks, arrived = words((2, N)), shmem.new_signal()
    for chunk in chunks if me == 0 else ():
        shmem.put_signal(chunk, private(), 1, arrived, 1, shmem.SIGNAL_ADD)
        shmem.fence() if is_fenced else None
    while me == 1 and np.asarray(arrived).item() < 2:  # a look that the checker does not see
        pass
    return chunks, arrived


def returns(signal):
    return shmem.signal_wait_until(signal, ">=", 1)


def returns_by_a_variable(signal):
    value = returns(signal)
    return value


@pair(one_host=True)
def a_helpers_result_is_dropped(safe, me):
    chunks, arrived = two_chunks(me, is_fenced=safe)
    if me == 1:
        returns_by_a_variable(arrived)
        chunks[0].sum()  # racy


@pair(one_host=True)
def a_helpers_result_is_used(safe, me):
    chunks, arrived = two_chunks(me, is_fenced=False)
    if me == 1:
        if safe:
            assert returns_by_a_variable(arrived) == 2
        else:
            _ = returns(arrived)
        chunks[0].sum()  # racy


@pair(one_host=True)
def a_helpers_result_is_collected(safe, me):
    chunks, arrived = two_chunks(me, is_fenced=False)
    if me == 1:
        values = []
        if safe:
            values.extend(map(returns, [arrived]))
        else:
            returns(arrived)
        chunks[0].sum()  # racy


@pair(one_host=True, seed=2)
def a_seed_hides_no_race(safe, me):
    chunks, arrived = two_chunks(me, is_fenced=safe)
    if me == 1:
        shmem.signal_wait_until(arrived, ">=", 1)
        chunks[0].sum()  # racy
