"""What each synchronising call of the NumPy API orders, and what it leaves open."""

import numpy as np
from mpi4py import MPI
from support.races.pairs import N, pair, private, words

import pyshmem as shmem
from pyshmem import SIGNAL_ADD, SIGNAL_SET, host


@pair()
def sync_completes_no_put(safe, me):
    data = words()
    shmem.put(data, private(), 1 - me)  # racy
    shmem.barrier_all() if safe else shmem.sync_all()
    data[0]  # racy


@pair()
def quiet_belongs_before_the_sync(safe, me):
    data = words()
    shmem.put_nbi(data, private(), 1 - me)  # racy
    for call in (shmem.quiet, shmem.sync_all) if safe else (shmem.sync_all, shmem.quiet):
        call()
    data[0]  # racy


@pair()
def quiet_alone_tells_the_target_nothing(safe, me):
    data = words()
    shmem.put(data, private(), 1 - me)  # racy
    shmem.quiet()
    if safe:
        shmem.sync_all()
    data[0]  # racy


@pair()
def fence_completes_nothing(safe, me):
    data = words()
    shmem.put(data, private(), 1 - me)  # racy
    shmem.quiet() if safe else shmem.fence()
    shmem.sync_all()
    data[0]  # racy


@pair()
def allocation_is_a_barrier(safe, me):
    data = words()
    shmem.put(data, private(), 1 - me)  # racy
    words() if safe else private()
    data[0]  # racy


@pair()
def free_is_a_barrier(safe, me):
    data, spare = words(), words()
    shmem.put(data, private(), 1 - me)  # racy
    if safe:
        shmem.free(spare)
    data[0]  # racy


@pair()
def a_flag_needs_a_fence(safe, me):
    data, ready = words(), words(1)
    if me == 0:
        shmem.put(data, private(), 1)  # racy
        if safe:
            shmem.fence()
        shmem.atomic_set(ready, 1, 1)
    else:
        shmem.wait_until(ready, "==", 1)
        data[0]  # racy


@pair()
def a_put_of_one_word_is_a_flag(safe, me):
    data, ready = words(), words(1)
    if me == 0:
        shmem.put(data, private(), 1)  # racy
        if safe:
            shmem.fence()
        shmem.put(ready, private(1), 1)
    else:
        shmem.wait_until(ready, "!=", 0)
        data[0]  # racy


@pair(3)
def fence_orders_only_towards_one_pe(safe, me):
    data, ready = words(), words(1)
    if me == 0:
        shmem.put(data, private(), 2)  # racy
        shmem.quiet() if safe else shmem.fence()
        shmem.atomic_set(ready, 1, 1)
    if me == 1:
        shmem.wait_until(ready, "==", 1)
        shmem.get(private(), data, 2)  # racy


@pair()
def fence_does_not_order_get_nbi(safe, me):
    data, taken = words(), words(1)
    if me == 0:
        shmem.get_nbi(private(), data, 1)  # racy
        shmem.quiet() if safe else shmem.fence()
        shmem.atomic_set(taken, 1, 1)
    else:
        shmem.wait_until(taken, "==", 1)
        data[0] = 7  # racy


@pair()
def a_blocking_get_needs_no_fence(safe, me):
    data, taken = words(), words(1)
    if me == 0:
        (shmem.get if safe else shmem.get_nbi)(private(), data, 1)  # racy
        shmem.atomic_set(taken, 1, 1)
    else:
        shmem.wait_until(taken, "==", 1)
        data[0] = 7  # racy


@pair()
def a_signal_needs_its_wait(safe, me):
    data, ready = words(), shmem.new_signal()
    shmem.put_signal(data, private(), 1 - me, ready, 1, SIGNAL_SET)  # racy
    if safe:
        shmem.signal_wait_until(ready, "==", 1)
    data[0]  # racy


@pair()
def a_signal_publishes_only_its_payload(safe, me):
    data, other, ready = words(), words(), shmem.new_signal()
    shmem.put(other, private(), 1 - me)  # racy
    if safe:
        shmem.fence()
    shmem.put_signal(data, private(), 1 - me, ready, 1, SIGNAL_SET)
    shmem.signal_wait_until(ready, "==", 1)
    data[0] + other[0]  # racy


@pair()
def a_signal_publishes_nothing_later(safe, me):
    data, other, ready = words(), words(), shmem.new_signal()
    shmem.put_signal(data, private(), 1 - me, ready, 1, SIGNAL_SET)
    shmem.put(other, private(), 1 - me)  # racy
    shmem.signal_wait_until(ready, "==", 1)
    (data if safe else other)[0]  # racy


@pair()
def a_wait_that_is_met_from_the_start(safe, me):
    data, ready = words(), shmem.new_signal()
    shmem.put_signal(data, private(), 1 - me, ready, 1, SIGNAL_SET)  # racy
    shmem.signal_wait_until(ready, ">" if safe else ">=", 0)
    data[0]  # racy


@pair(3)
def a_count_that_is_one_short(safe, me):
    data, arrived = words(2 * N), shmem.new_signal()
    if me < 2:
        shmem.put_signal(data[me * N :], private(), 2, arrived, 1, SIGNAL_ADD)  # racy
    else:
        shmem.signal_wait_until(arrived, ">=", 2 if safe else 1)
        data[0]  # racy


@pair(3)
def a_count_that_needs_only_the_heavier_sender(safe, me):
    data, arrived = words(2 * N), shmem.new_signal()
    if me < 2:
        shmem.put_signal(data[me * N :], private(), 2, arrived, (1, 10)[me], SIGNAL_ADD)  # racy
    else:
        shmem.signal_wait_until(arrived, ">=", 10)
        data[N if safe else 0]  # racy


@pair(3)
def either_sender_can_set_the_flag(safe, me):
    data, ready = words(2 * N), shmem.new_signal()
    if me == 0 or (me == 1 and not safe):
        shmem.put_signal(data[me * N :], private(), 2, ready, 1, SIGNAL_SET)  # racy
    if me == 2:
        shmem.signal_wait_until(ready, "==", 1)
        data[0]  # racy


@pair(3)
def what_both_senders_know_is_published(safe, me):
    data, ready = words(), words(1)
    if me == 0:
        data[:] = 7  # racy
    if safe and me == 0:
        shmem.atomic_inc(ready, 1)
    if safe and me == 1:
        shmem.wait_until(ready, ">=", 1)
    if me < 2:
        shmem.atomic_inc(ready, 2)
    else:
        shmem.wait_until(ready, ">=", 1)
        shmem.get(private(), data, 0)  # racy


@pair(3)
def wait_until_any_vouches_for_its_index(safe, me):
    data, ready = words(2 * N), words(2)
    if me < 2:
        shmem.put_signal(data[me * N :], private(), 2, ready[me : me + 1], 1, SIGNAL_SET)  # racy
    else:
        sender = shmem.wait_until_any(ready, "==", 1)
        data[N * (sender if safe else 1 - sender)]  # racy


@pair(3)
def wait_until_some_vouches_for_its_indices(safe, me):
    data, ready, done = words(2 * N), words(2), private(2, 0)
    if me < 2:
        shmem.put_signal(data[me * N :], private(), 2, ready[me : me + 1], 1, SIGNAL_SET)  # racy
    while me == 2 and not done.all():
        data[0] if not safe else None  # racy
        for sender in shmem.wait_until_some(ready, "==", 1, done):
            done[sender] = data[N * sender]


@pair(3)
def a_sender_that_the_mask_leaves_out(safe, me):
    data, ready = words(2 * N), words(2)
    if me < 2:
        shmem.put_signal(data[me * N :], private(), 2, ready[me : me + 1], 1, SIGNAL_SET)  # racy
    else:
        shmem.wait_until_all(ready, "==", 1, np.array([0, not safe], np.int32))
        data.sum()  # racy


@pair()
def polling_the_right_word(safe, me):
    data, ready = words(2 * N), words(2)
    for half in range(2):
        shmem.put_signal(data[half * N :], private(), 1 - me, ready[half : half + 1], 1, SIGNAL_SET)  # racy
    while not shmem.test(ready[1:], "==", 1):
        pass
    data[N if safe else 0]  # racy


@pair(3)
def order_passes_along_a_chain(safe, me):
    data, turn = words(), words(1)
    if me == 0:
        data[:] = 7  # racy
    if me == 2 or (me == 1 and safe):
        shmem.wait_until(turn, "==", 1)
    if me < 2:
        shmem.atomic_set(turn, 1, me + 1)
    else:
        shmem.get(private(), data, 0)  # racy


@pair(3)
def a_counter_under_a_lock(safe, me):
    lock, total, seen = shmem.new_lock(), words(2), private(2)
    for _ in range(3):
        if safe or me:
            shmem.set_lock(lock)
        shmem.get(seen, total, 0)
        shmem.put(total, seen + 1, 0)  # racy
        shmem.clear_lock(lock) if safe or me else shmem.quiet()


@pair()
def different_locks_exclude_nobody(safe, me):
    locks, data = [shmem.Lock(), shmem.Lock()], words()
    with locks[0 if safe else me]:
        shmem.put(data, private(), 0)  # racy


@pair()
def a_lock_taken_by_test_lock(safe, me):
    lock, data = shmem.new_lock(), words()
    while shmem.test_lock(lock):
        pass
    if not safe:
        shmem.clear_lock(lock)
    shmem.put(data, private(), 0)  # racy
    if safe:
        shmem.clear_lock(lock)


@pair()
def clear_lock_completes_only_the_default_context(safe, me):
    lock, data, context = shmem.Lock(), words(), shmem.Ctx.create()
    with lock:
        shmem.put(data, private(), 0, ctx=None if safe else context)  # racy


@pair()
def quiet_completes_one_context(safe, me):
    data, used, other = words(), shmem.Ctx.create(), shmem.Ctx.create()
    shmem.put(data, private(), 1 - me, ctx=used)  # racy
    (used if safe else other).quiet()
    shmem.sync_all()
    data[0]  # racy


@pair()
def the_default_quiet_leaves_other_contexts(safe, me):
    data, target, context = words(), words(), shmem.Ctx.create()
    shmem.get_nbi(target, data, 1 - me, ctx=context)  # racy
    shmem.quiet(context if safe else None)
    target[0]  # racy


@pair()
def fence_orders_within_one_context(safe, me):
    data, ready, context = words(), words(1), shmem.Ctx.create()
    shmem.put(data, private(), 1 - me, ctx=context)  # racy
    context.fence()
    shmem.atomic_set(ready, 1, 1 - me, ctx=context if safe else None)
    shmem.wait_until(ready, "==", 1)
    data[0]  # racy


@pair(3)
def a_teams_sync_orders_only_its_members(safe, me):
    data, evens = words(), shmem.TEAM_WORLD.split_strided(0, 2, 2)
    if me == 0:
        shmem.put(data, private(), 1)  # racy
        shmem.quiet()
    if evens:
        evens.sync()
    if me == (2 if safe else 1):
        shmem.get(private(), data, 1)  # racy


@pair(3)
def two_teams_hand_over_through_a_member(safe, me):
    data, teams = words(), [shmem.TEAM_WORLD.split_strided(start, 1, 2) for start in range(2)]
    if me == 0:
        data[:] = 7  # racy
    for team in filter(None, teams if safe else teams[::-1]):
        team.sync()
    if me == 2:
        shmem.get(private(), data, 0)  # racy


@pair(3)
def a_teams_context_numbers_pes_its_own_way(safe, me):
    data, upper = words(), shmem.TEAM_WORLD.split_strided(1, 1, 2)
    if me == 1:
        shmem.put(data, private(), 1, ctx=upper.create_ctx())  # racy
    if me == (1 if safe else 2):
        data[0]  # racy


@pair()
def a_blocking_aclshmem_put_is_complete_on_return(safe, me):
    data = words()
    (host.aclshmem_int32_put if safe else host.aclshmem_int32_put_nbi)(data, private(), N, 1 - me)  # racy
    shmem.sync_all()
    data[0]  # racy


@pair()
def an_mpi_barrier_orders_but_completes_no_put(safe, me):
    data = words()
    shmem.put(data, private(), 1 - me)  # racy
    if safe:
        shmem.quiet()
    MPI.COMM_WORLD.Barrier()
    data[0]  # racy
