"""Which accesses conflict, in the NumPy API: in the caller's own buffers, and at the target."""

import numpy as np
from support.races.pairs import N, pair, private, words

import pyshmem as shmem


@pair()
def store_to_the_source_of_put_nbi(safe, me):
    data, source = words(), words()
    if me == 0:
        (shmem.put if safe else shmem.put_nbi)(data, source, 1)  # racy
        source[3] = 7  # racy


@pair()
def store_but_not_load_of_the_source_of_put_nbi(safe, me):
    data, source = words(), words()
    if me == 0:
        shmem.put_nbi(data, source, 1)  # racy
        source[3] if safe else source.fill(7)  # racy


@pair()
def store_to_the_source_of_put_signal_nbi(safe, me):
    data, source, ready = words(), words(), shmem.new_signal()
    if me == 0:
        shmem.put_signal_nbi(data, source, 1, ready, 1, shmem.SIGNAL_SET)  # racy
        if safe:
            shmem.quiet()
        source[:] = 7  # racy


@pair()
def load_from_the_target_of_get_nbi(safe, me):
    data, target = words(), words()
    if me == 0:
        (shmem.get if safe else shmem.get_nbi)(target, data, 1)  # racy
        target[0]  # racy


@pair()
def store_to_the_target_of_get_nbi(safe, me):
    data, target = words(), words()
    if me == 0:
        shmem.get_nbi(target, data, 1)  # racy
        if safe:
            shmem.quiet()
        target[N - 1] = 7  # racy


@pair()
def two_gets_into_one_private_array(safe, me):
    data, target = words(), private(2 * N)
    if me == 0:
        shmem.get_nbi(target[:N], data, 1)  # racy
        shmem.get_nbi(target[N if safe else N - 1 :], data, 1)  # racy
        shmem.quiet()


@pair(3)
def forwarding_what_get_nbi_still_fetches(safe, me):
    data, passing = words(), private()
    if me == 0:
        shmem.get_nbi(passing, data, 1)  # racy
        if safe:
            shmem.quiet()
        shmem.put(data, passing, 2)  # racy


@pair()
def load_of_the_result_of_a_fetch_nbi(safe, me):
    counter, old = words(1), words(1)
    if me == 0:
        shmem.atomic_fetch_inc_nbi(old, counter, 1)  # racy
        if safe:
            shmem.quiet()
        old[0]  # racy


@pair()
def put_and_the_targets_load(safe, me):
    data = words()
    if me == 0:
        shmem.put(data[:8], private(8), 1)  # racy
    else:
        data[8 if safe else 7]  # racy


@pair()
def put_and_the_targets_store(safe, me):
    data = words()
    if me == 0:
        shmem.put(data, private(), 1)  # racy
    if safe:
        shmem.barrier_all()
    if me == 1:
        data[2] = 7  # racy


@pair()
def get_and_the_targets_store(safe, me):
    data = words()
    if me == 0:
        shmem.get(private(), data, 1)  # racy
    else:
        data.sum() if safe else data.fill(7)  # racy


@pair()
def put_and_the_targets_ufunc(safe, me):
    data = words()
    if me == 0:
        shmem.put(data, private(), 1)  # racy
    if safe:
        shmem.barrier_all()
    if me == 1:
        np.add(data, 1)  # racy


@pair()
def get_and_the_targets_update_in_place(safe, me):
    data = words()
    if me == 1:
        data += 1  # racy
    if safe:
        shmem.sync_all()
    if me == 0:
        shmem.get(private(), data, 1)  # racy


@pair()
def put_and_the_targets_numpy_function(safe, me):
    data = words()
    if me == 0:
        shmem.put(data[8:], private(8), 1)  # racy
    else:
        np.concatenate([data[: 8 if safe else 9], private()])  # racy


@pair()
def put_into_the_source_of_the_targets_put(safe, me):
    data, inbox = words(), words()
    shmem.put(inbox if safe else data, data, 1 - me)  # racy


@pair(3)
def two_puts_to_a_third_pe(safe, me):
    data = words(2 * N)
    if me < 2:
        shmem.put(data[me * (N if safe else N - 1) :], private(), 2)  # racy


@pair(3)
def put_and_get_at_a_third_pe(safe, me):
    data = words()
    if me == 0:
        shmem.get(private(), data, 2) if safe else shmem.put(data, private(), 2)  # racy
    if me == 1:
        shmem.get(private(), data, 2)  # racy


@pair(3)
def puts_to_one_offset_of_different_pes(safe, me):
    data = words()
    shmem.put(data, private(), (me + 1) % 3 if safe else 0)  # racy


@pair(3)
def two_payloads_with_one_signal(safe, me):
    data, arrived = words(2 * N), shmem.new_signal()
    if me < 2:
        shmem.put_signal(data[me * N * safe :], private(), 2, arrived, 1, shmem.SIGNAL_ADD)  # racy
    else:
        shmem.signal_wait_until(arrived, "==", 2)


@pair()
def a_pes_two_puts_to_one_place(safe, me):
    data = words()
    if me == 0:
        shmem.put(data, private(), 1)  # racy
        if safe:
            shmem.fence()
        shmem.put(data, private(value=2), 1)  # racy


@pair()
def reading_back_ones_own_put(safe, me):
    data = words()
    if me == 0:
        shmem.put(data, private(), 1)  # racy
        if safe:
            shmem.quiet()
        shmem.get(private(), data, 1)  # racy


@pair(3)
def neighbouring_bytes(safe, me):
    data = shmem.zeros(8, np.uint8)
    if me < 2:
        shmem.put(data[3 * me :], np.ones(3 if safe else 4, np.uint8), 2)  # racy


@pair(3)
def strided_puts_that_interleave(safe, me):
    data = words(4 * N)
    if me < 2:
        shmem.iput(data[me * (1 if safe else 2) :], private(), 2, tst=2, size=N)  # racy


@pair(3)
def different_strides_that_meet_once(safe, me):
    data = words(4 * N)
    if me == 0:
        shmem.iput(data, private(), 2, tst=5, size=5 if safe else 6)  # racy: 0, 5, ... 25
    if me == 1:
        shmem.iget(private(), data[4:], 2, sst=7, size=8)  # racy: 4, 11, 18, 25, ...


@pair()
def a_column_and_a_strided_put(safe, me):
    table = shmem.zeros((N, 4), np.int32)
    if me == 0:
        shmem.iput(table.reshape(-1)[1:], private(), 1, tst=4, size=N)  # racy
    else:
        table[:, 2 if safe else 1] = 7  # racy


@pair()
def a_list_of_indices_and_a_put(safe, me):
    data = words()
    if me == 0:
        shmem.put(data[4:8], private(4), 1)  # racy
    else:
        data[[0, 3, 8 if safe else 7, 15]] = 7  # racy


@pair(one_host=True)
def a_store_through_ptr(safe, me):
    data = words()
    if me == 0:
        shmem.ptr(data, 1)[2] = 7  # racy
    if safe:
        shmem.sync_all()
    if me == 1:
        data[2]  # racy


@pair()
def a_put_into_a_collectives_source(safe, me):
    data = words()
    if me == 0:
        shmem.put(data, private(), 1)  # racy
    if safe:
        shmem.barrier_all()
    shmem.allreduce(private(), data)  # racy
