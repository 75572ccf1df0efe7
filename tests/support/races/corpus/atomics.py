"""Atomics are safe only against atomics of the same type on the same word."""

import numpy as np
from support.races.pairs import launch, pair, private, words

import pyshmem as shmem
from pyshmem import device


@pair()
def add_and_the_targets_load(safe, me):
    counter = words(1)
    if me == 0:
        shmem.atomic_add(counter, 2, 1)  # racy
    else:
        shmem.atomic_fetch(counter, 1) if safe else counter[0]  # racy


@pair()
def fetch_and_the_targets_store(safe, me):
    counter = words(1)
    if me == 0:
        shmem.atomic_fetch(counter, 1)  # racy
    else:
        shmem.atomic_set(counter, 7, 1) if safe else counter.fill(7)  # racy


@pair(3)
def add_and_put(safe, me):
    counters = words(2)
    if me == 0:
        shmem.atomic_inc(counters[:1], 2)  # racy
    if me == 1:
        shmem.atomic_xor(counters[:1], 4, 2) if safe else shmem.put(counters, private(2), 2)  # racy


@pair(3)
def get_and_an_atomic_that_writes(safe, me):
    counter = words(1)
    if me == 0:
        shmem.get(private(1), counter, 2)  # racy
    if me == 1:
        shmem.atomic_fetch(counter, 2) if safe else shmem.atomic_swap(counter, 7, 2)  # racy


@pair(3)
def signal_and_the_targets_load(safe, me):
    data, arrived = words(), shmem.new_signal()
    if me < 2:
        shmem.put_signal(data[me:], private(1), 2, arrived, 1, shmem.SIGNAL_ADD)  # racy
    else:
        shmem.signal_fetch(arrived) if safe else arrived[0]  # racy


@pair(3)
def int32_inside_int64(safe, me):
    wide = shmem.zeros(1, np.int64)
    if me == 0:
        shmem.atomic_add(wide, 1, 2)  # racy
    if me == 1:
        shmem.atomic_add(wide if safe else wide.view(np.int32)[1:], 1, 2)  # racy


@pair(3)
def int32_at_the_start_of_int64(safe, me):
    wide = shmem.zeros(2, np.int64)
    if me == 0:
        shmem.atomic_fetch_inc(wide[:1], 2)  # racy
    if me == 1:
        shmem.atomic_fetch_inc(wide.view(np.int32)[2 * safe :][:1], 2)  # racy


@pair(3)
def float_and_integer_of_one_size(safe, me):
    word = words(1)
    if me == 0:
        shmem.atomic_set(word.view(np.float32), 1.0, 2)  # racy
    if safe:
        shmem.barrier_all()
    if me == 1:
        shmem.atomic_add(word, 1, 2)  # racy


@pair()
def mixed_types_from_one_pe(safe, me):
    wide = shmem.zeros(1, np.int64)
    if me == 0:
        shmem.atomic_add(wide, 1, 1)  # racy
        if safe:
            shmem.quiet()
        shmem.atomic_add(wide.view(np.int32)[:1], 1, 1)  # racy


@pair(3)
def mixed_types_in_kernels(safe, me):
    @launch(shmem.zeros(16, np.uint8))
    def _(word):
        if me == 0:
            device.aclshmem_int32_atomic_add(word.get_phy_addr(), 1, 2)  # racy
        if me == 1:
            device.aclshmem_float_atomic_add(word.get_phy_addr() + 4 * safe, 1.0, 2)  # racy


@pair()
def a_kernels_add_and_the_hosts(safe, me):
    counter = words(1)
    if me == 1:
        shmem.atomic_inc(counter, 1) if safe else counter.fill(1)  # racy
        return

    @launch(counter, blocks=2)
    def _(counter):
        device.aclshmem_int32_atomic_add(counter, 1, 1)  # racy


@pair(3)
def slots_handed_out_by_fetch_add(safe, me):
    cursor, slots = words(1), words()
    first = shmem.atomic_fetch_add(cursor, 4 if safe else 3, 0)
    shmem.put(slots[first:], private(4), 0)  # racy


@pair(3)
def the_last_to_arrive_reads_everything(safe, me):
    arrived, parts = words(1), words(6)
    shmem.put(parts[2 * me :], private(2), 0)  # racy
    if safe:
        shmem.quiet()
    if shmem.atomic_fetch_inc(arrived, 0) == 2:
        shmem.get(private(6), parts, 0)  # racy


@pair(3)
def a_spin_lock_of_compare_swap(safe, me):
    owner, total, seen = words(1), words(2), private(2)
    for _ in range(2):
        while shmem.atomic_compare_swap(owner, 0, me + 1, 0) != 0:
            pass
        shmem.get(seen, total, 0)
        shmem.put(total, seen + 1, 0)  # racy
        if safe:
            shmem.quiet()
        shmem.atomic_set(owner, 0, 0)


@pair()
def polling_with_atomic_fetch(safe, me):
    data, ready = words(), words(1)
    if me == 0:
        if not safe:
            shmem.atomic_set(ready, 1, 0)
        data[:] = 7  # racy
        if safe:
            shmem.atomic_set(ready, 1, 0)
    else:
        while shmem.atomic_fetch(ready, 0) == 0:
            pass
        shmem.get(private(), data, 0)  # racy
