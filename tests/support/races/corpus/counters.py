"""Counters that are reset by a put, and counters that go both up and down."""

import numpy as np
from support.races.pairs import N, count_up, filled, launch, pair, private, signal, tiles, wait, words

import pyshmem as shmem
from pyshmem import SIGNAL_SET, device
from pyshmem.device import asc


@pair(3)
def a_put_resets_a_ticket_counter(safe, me):
    tickets = words(1)
    if me == 0:
        shmem.put(tickets, private(1, 0), 0)  # racy
    shmem.barrier_all() if safe else shmem.quiet()
    return shmem.atomic_fetch_inc(tickets, 0)  # racy


@pair()
def a_put_and_an_or_on_an_awaited_word(safe, me):
    bits = words(1)
    if me == 0:
        shmem.atomic_set(bits, 1, 1) if safe else shmem.put(bits, private(1), 1)  # racy
    else:
        shmem.atomic_or(bits, 2, 1)  # racy
        shmem.wait_until(bits, "!=", 0)


@pair()
def one_host_resets_its_peers_counter_and_counts(safe, me):
    count = words(1)
    if me == 0:
        shmem.put(count, private(1, 0), 1)  # racy
        shmem.fence() if safe else None
        shmem.atomic_inc(count, 1)  # racy
    else:
        shmem.wait_until(count, ">=", 1)


@pair(1)
def one_core_resets_a_counter_and_counts(safe, me):
    @launch(words())
    def _(count):
        device.aclshmem_int32_put_nbi(count, filled(0), 1, 0)  # racy
        device.aclshmem_quiet() if safe else None
        device.aclshmem_int32_atomic_add(count, 1, 0)  # racy
        wait(count)


@pair(1)
def one_core_puts_twice_to_a_word_that_nothing_awaits(safe, me):
    @launch(words())
    def _(word):
        values = filled()
        device.aclshmem_int32_put_nbi(word, values, 1, 0)  # racy
        device.aclshmem_quiet() if safe else None
        device.aclshmem_int32_put_nbi(word, values[8:], 1, 0)  # racy


@pair()
def two_cores_put_a_word_that_only_a_peer_awaits(safe, me):
    @launch(words(), blocks=2)
    def _(ready):
        if me == 0:
            device.aclshmem_int32_p(ready, 1, 1)  # racy
        elif safe:
            wait(ready)


@pair(3)
def a_put_frees_a_lock_of_compare_swap(safe, me):
    owner, total, seen = words(1), words(2), private(2)
    while shmem.atomic_compare_swap(owner, 0, me + 1, 0) != 0:
        pass
    shmem.get(seen, total, 0)
    shmem.put(total, seen + 1, 0)  # racy
    shmem.quiet() if safe else None
    shmem.put(owner, private(1, 0), 0)


def ring_of_two_slots(me, credits, takes_at_once=True, returns_early=False):
    slots, sent, left = shmem.zeros((2, N), np.int32), shmem.new_signal(), shmem.full(1, credits, np.int64)
    for step in range(6):
        if me == 0:
            shmem.wait_until(left, ">", 0)
            shmem.atomic_add(left, -1, 0) if takes_at_once else None
            yield slots[step % 2], (1, sent, step + 1, SIGNAL_SET)
            shmem.quiet()
            shmem.atomic_add(left, -1, 0) if not takes_at_once else None
        else:
            shmem.signal_wait_until(sent, ">", step)
            shmem.atomic_add(left, 1, 0) if returns_early else None
            yield slots[step % 2], ()
            shmem.atomic_add(left, 1, 0) if not returns_early else None
            shmem.quiet()


@pair()
def more_credits_than_slots(safe, me):
    for slot, route in ring_of_two_slots(me, 2 if safe else 3):
        shmem.put_signal(slot, private(), *route) if me == 0 else slot.sum()  # racy


@pair()
def a_credit_comes_back_before_the_read(safe, me):
    for slot, route in ring_of_two_slots(me, 2, returns_early=not safe):
        shmem.put_signal(slot, private(), *route) if me == 0 else slot.sum()  # racy


@pair()
def the_next_wait_may_see_a_credit_that_is_still_being_taken(safe, me):
    for slot, route in ring_of_two_slots(me, 2, takes_at_once=safe):
        shmem.put_signal(slot, private(), *route) if me == 0 else slot.sum()  # racy


@pair()
def a_count_of_full_slots(safe, me):
    slots, sent, full = shmem.zeros((2, N), np.int32), shmem.new_signal(), words(1)
    for step in range(6):
        if me == 0:
            shmem.wait_until(full, "<", 2 if safe else 3)
            shmem.atomic_add(full, 1, 0)
            shmem.put_signal(slots[step % 2], private(), 1, sent, step + 1, SIGNAL_SET)  # racy
            shmem.quiet()
        else:
            shmem.signal_wait_until(sent, ">", step)
            slots[step % 2].sum()  # racy
            shmem.atomic_add(full, -1, 0)
            shmem.quiet()


@pair()
def credits_between_kernels(safe, me):
    @launch(words(2 * N), words(), shmem.full(N, 2 if safe else 3, np.int32))
    def _(slots, sent, credits):
        row = filled()
        for step in range(6):
            if me == 0:
                wait(credits)
                device.aclshmem_int32_atomic_add(credits, -1, 0)
                device.aclshmem_int32_put_nbi(slots[step % 2 * N :], row, N, 1)  # racy
                device.aclshmem_quiet()
                signal(sent, 1, step + 1)
            else:
                wait(sent, step + 1)
                asc.data_copy(tiles(1)[0], slots[step % 2 * N :], N)  # racy
                device.aclshmem_quiet()
                count_up(credits, 0)
                device.aclshmem_quiet()
