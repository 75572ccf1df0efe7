"""Whole protocols, which reuse their buffers and flags from round to round."""

import numpy as np
from support.races.pairs import (
    N,
    count_up,
    dcci,
    drain,
    filled,
    flag,
    launch,
    pair,
    private,
    signal,
    tiles,
    wait,
    words,
)

import pyshmem as shmem
from pyshmem import SIGNAL_ADD, SIGNAL_SET, device, host
from pyshmem.device import asc


@pair(3)
def a_halo_exchange_needs_two_barriers(safe, me):
    halo = words()
    for step in range(3):
        shmem.put(halo, private(value=step), (me + 1) % 3)  # racy
        shmem.barrier_all()
        halo.sum()  # racy
        shmem.sync_all() if safe else None


@pair(3)
def with_two_halos_one_barrier_will_do(safe, me):
    halos = words(2 * N)
    for step in range(4):
        halo = halos[step % 2 * N * safe :][:N]
        shmem.put(halo, private(value=step), (me + 1) % 3)  # racy
        shmem.barrier_all()
        halo.sum()  # racy


@pair()
def a_mailbox_needs_an_acknowledgement(safe, me):
    inbox, sent, taken = words(), shmem.new_signal(), words(1)
    for step in range(1, 4):
        if me == 0:
            shmem.wait_until(taken, "==", step - 1) if safe else shmem.fence()
            shmem.put_signal(inbox, private(value=step), 1, sent, step, SIGNAL_SET)  # racy
        else:
            shmem.signal_wait_until(sent, ">=", step)
            inbox.sum()  # racy
            shmem.atomic_set(taken, step, 0)


@pair()
def double_buffering_with_credits(safe, me):
    slots, sent, taken = shmem.zeros((2, N), np.int32), shmem.new_signal(), words(1)
    for step in range(6):
        if me == 0:
            shmem.wait_until(taken, ">=", step - (1 if safe else 2))
            shmem.put_signal(slots[step % 2], private(value=step), 1, sent, 1, SIGNAL_ADD)  # racy
            shmem.fence()
        else:
            shmem.signal_wait_until(sent, ">", step)
            slots[step % 2].sum()  # racy
            shmem.atomic_inc(taken, 0)


@pair()
def acknowledging_before_the_read(safe, me):
    inbox, sent, taken = words(), shmem.new_signal(), words(1)
    for step in range(1, 3):
        shmem.put_signal(inbox, private(), 1 - me, sent, step, SIGNAL_SET)  # racy
        shmem.signal_wait_until(sent, ">=", step)
        shmem.atomic_inc(taken, 1 - me) if not safe else None
        inbox.sum()  # racy
        shmem.atomic_inc(taken, 1 - me) if safe else None
        shmem.wait_until(taken, ">=", step)


@pair()
def a_flag_left_up_from_the_last_round(safe, me):
    inbox, ready = words(), words(1)
    for _ in range(2):
        shmem.put_signal(inbox, private(), 1 - me, ready, 1, SIGNAL_SET)  # racy
        shmem.wait_until(ready, "==", 1)
        inbox.sum()  # racy
        ready.fill(0) if safe else None
        shmem.barrier_all()


@pair()
def ping_pong_on_flags_that_are_cleared(safe, me):
    ball, turn = words(), words(1)
    for step in range(6):
        if me == step % 2:
            shmem.put(ball, private(value=step), 1 - me)  # racy
            shmem.fence() if safe or step < 4 else None
            shmem.atomic_set(turn, 1, 1 - me)
        else:
            shmem.wait_until(turn, "==", 1)
            turn[0] = 0
            ball.sum()  # racy


@pair(3)
def a_counter_that_a_fast_pe_can_fill_alone(safe, me):
    inbox, arrived = shmem.zeros((2, 2, N), np.int32), words(2)
    for step in range(2):
        counter = arrived[step * safe :][:1]
        if me < 2:
            shmem.put_signal(inbox[step, me], private(), 2, counter, 1, SIGNAL_ADD)  # racy
            shmem.quiet()
        else:
            shmem.wait_until(counter, ">=", 2 if safe else 2 * step + 2)
            inbox[step].sum()  # racy


@pair(3)
def a_barrier_made_of_one_counter(safe, me):
    data, arrived, passed = words(), words(1), 0

    def barrier():
        nonlocal passed
        passed += 1
        shmem.quiet()
        shmem.atomic_inc(arrived, 0)
        if me == 0:
            shmem.wait_until(arrived, ">=", 3 * passed)
            for pe in (1, 2):
                shmem.atomic_set(arrived, passed, pe)
        else:
            shmem.wait_until(arrived, ">=", passed)

    for _ in range(3):
        shmem.put(data, private(), (me + 1) % 3)  # racy
        barrier()
        data.sum()  # racy
        barrier() if safe else None


@pair(3)
def a_ring_allgather(safe, me):
    blocks, arrived = shmem.zeros((3, N), np.int32), shmem.new_signal()
    blocks[me] = me
    for step in range(2):
        block = blocks[(me - step) % 3]
        shmem.put_signal(block, block, (me + 1) % 3, arrived, 1, SIGNAL_ADD)  # racy
        shmem.fence() if safe else None
        shmem.signal_wait_until(arrived, ">", step)
    blocks.sum()


@pair(3, one_host=True)
def a_pull_allgather_with_a_growing_magic_value(safe, me):
    """With one staging buffer, the next launch overwrites what a slow peer still pulls."""
    staging, flags, result, stream = words(2 * 3 * N), words(3 * N), private(9 * N), host.aclrtCreateStream()

    def pull(magic):
        @launch(staging, flags, result, blocks=3, stream=stream)
        def _(staging, flags, result):
            core, half = asc.get_block_idx(), staging[magic % 2 * safe * 3 * N :]
            asc.data_copy(half[core * N :], filled(magic), N)  # racy
            device.aclshmem_quiet()
            asc.sync_all()
            signal(flags[core * N :], me, magic)
            wait(device.aclshmem_ptr(flags[core * N :], core), magic)
            device.aclshmem_int32_get_nbi(result[core * 3 * N :], half, 3 * N, core)  # racy

    for magic in range(1, 5):
        pull(magic)


@pair(3, one_host=True)
def pulling_chunks_as_a_peer_publishes_them(safe, me):
    @launch(words(4 * N), words(), private(4 * N), blocks=2)
    def _(staging, done, result):
        peer = (me + 1) % 3
        for chunk in range(4):
            if asc.get_block_idx() == 0:
                asc.data_copy(staging[chunk * N :], filled(), N)  # racy
                flag("MTE3_S")
                signal(done, me, 1000 + chunk + 1)
            else:
                wait(device.aclshmem_ptr(done, peer), 1000 + chunk + safe)
                device.aclshmem_int32_get(result[chunk * N :], staging[chunk * N :], N, peer)  # racy


@pair(3)
def dispatch_with_counts_and_flags(safe, me):
    """Core d serves PE d. Core 0 then waits for each sender, and packs as many rows as that has counted."""

    @launch(words(3 * 3 * N), words(3 * N), words(3 * N), private(9 * N), blocks=3)
    def _(window, counts, ready, packed):
        peer, row = asc.get_block_idx(), filled(me)
        for token in range((me + peer) % 3 + 1):
            device.aclshmem_int32_put_nbi(window[(3 * me + token) * N :], row, N, peer)  # racy
        device.aclshmem_int32_p(counts[me * N :], (me + peer) % 3 + 1, peer)
        device.aclshmem_quiet() if safe else None
        signal(ready[me * N :], peer)
        for sender in range(3 if peer == 0 else 0):
            wait(ready[sender * N :])
            dcci(counts[sender * N :])
            for token in range(counts.get_value(sender * N)):
                asc.data_copy(tiles(1)[0], window[(3 * sender + token) * N :], N)  # racy
                flag("MTE2_MTE3")
                asc.data_copy(packed[(3 * sender + token) * N :], tiles(1)[0], N)
                flag("MTE3_MTE2")


@pair()
def a_kernel_acknowledges_a_copy_that_is_still_reading(safe, me):
    @launch(words(2 * N), words(), words())
    def _(slots, sent, taken):
        row, halves = filled(), tiles(2)
        for step in range(5):
            if me == 0:
                wait(taken, step - 1)
                device.aclshmem_int32_put_nbi(slots[step % 2 * N :], row, N, 1)  # racy
                device.aclshmem_quiet()
                signal(sent, 1, step + 1)
            else:
                wait(sent, step + 1)
                asc.data_copy(halves[step % 2], slots[step % 2 * N :], N)  # racy
                flag("MTE2_S") if safe else drain("MTE2")
                signal(taken, 0, step + 1)


@pair()
def combine_clears_its_counter_for_the_next_launch(safe, me):
    def combine(inbox, arrived):
        device.aclshmem_int32_put_nbi(inbox[asc.get_block_idx() * N :], filled(), N, 1 - me)  # racy
        device.aclshmem_quiet()
        count_up(arrived, 1 - me)
        if asc.get_block_idx() == 0:
            wait(arrived, 2)
            asc.data_copy(tiles(1)[0], inbox[N:], N)  # racy
            arrived.set_value(0, 0) if safe else None

    inbox, arrived = words(2 * N), words()
    for _ in range(3):
        launch(inbox, arrived, blocks=2)(combine)
        shmem.barrier_all()


@pair(3)
def a_sense_reversing_barrier(safe, me):
    data, arrived, sense = words(), words(1), words(1)

    def barrier(parity):
        shmem.quiet() if safe else None
        if shmem.atomic_fetch_inc(arrived, 0) == 2:
            shmem.atomic_set(arrived, 0, 0)
            shmem.quiet()
            for pe in range(3):
                shmem.atomic_set(sense, parity, pe)
        shmem.wait_until(sense, "==", parity)

    for _ in range(3):
        shmem.put(data, private(), (me + 1) % 3)  # racy
        barrier(1)
        data.sum()  # racy
        barrier(0)


@pair(3)
def a_ticket_lock(safe, me):
    tickets, serving, total, seen = words(1), words(1), words(2), private(2)
    for _ in range(3):
        ticket = shmem.atomic_fetch_inc(tickets, 0)
        while shmem.atomic_fetch(serving, 0) != ticket:
            pass
        shmem.get(seen, total, 0)
        shmem.put(total, seen + 1, 0)  # racy
        shmem.fence() if safe else None
        shmem.atomic_inc(serving, 0)


@pair(3)
def a_counter_that_its_owner_takes_back_to_zero(safe, me):
    inbox, arrived, taken = shmem.zeros((3, N), np.int32), words(1), words(1)
    for step in range(3):
        if me:
            shmem.wait_until(taken, ">=", step)
            shmem.put_signal(inbox[me], private(), 0, arrived, 1, SIGNAL_ADD)  # racy
            continue
        shmem.wait_until(arrived, "==", 2)
        shmem.atomic_add(arrived, -2, 0)
        shmem.quiet()
        inbox.sum() if safe else None
        for pe in (1, 2):
            shmem.atomic_inc(taken, pe)
        inbox.sum() if not safe else None  # racy
