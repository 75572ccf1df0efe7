"""Programs for three PEs whose result depends on who comes first, and bugs that need a rare order."""

import time
from contextlib import contextmanager

import numpy as np

import pyshmem as shmem
from pyshmem import device, host
from pyshmem.device import asc
from pyshmem.errors import Deadlock
from pyshmem.session import this_session
from support.races.corpus.polls import fetch, on
from support.races.pairs import drain, filled, launch, tiles

N_PES = 3
ORDERED, RARE_BUGS = {}, {}


def listed_in(table):
    return lambda program: table.setdefault(program.__name__, program)


@contextmanager
def seeded(seed):
    shmem.barrier_all()
    this_session().use_seed(seed)
    try:
        yield
    finally:
        this_session().use_seed(None)


def outcome(program, seed):
    """Collective. What the program returns on this PE, or its error."""
    words = shmem.zeros((8, 16), np.int32)
    with seeded(seed):
        try:
            result = program(shmem.my_pe(), *words)
            host.aclrtSynchronizeDevice()
            shmem.barrier_all()
        except Deadlock as error:
            result = str(error)
    shmem.barrier_all()
    result = np.asarray(result).tolist()
    shmem.free(words)
    return result


def first_seed_that_fails(bug, seeds):
    """Collective. A bug returns whether all went well."""
    for seed in seeds:
        has_failed, anyone = shmem.full(1, outcome(bug, seed) is not True, np.int32), np.zeros(1, np.int32)
        shmem.max_reduce(anyone, has_failed)
        shmem.free(has_failed)
        if anyone[0]:
            return seed or 0
    return None


def add(word, pe=0, amount=1):
    return device.aclshmem_int32_atomic_fetch_add(word, amount, pe)


def draw_on_cores(counter, out, blocks=4, stream=None):
    launch(counter, out, blocks=blocks, stream=stream)(
        lambda counter, out: device.aclshmem_int32_p(out[asc.get_block_idx() :], add(counter), device.aclshmem_my_pe())
    )


@listed_in(ORDERED)
def tickets_of_hosts(me, counter, *_):
    return [shmem.atomic_fetch_inc(counter[:1], 0) for _ in range(5)]


@listed_in(ORDERED)
def tickets_of_cores(me, counter, out, *_):
    draw_on_cores(counter, out)
    return out


@listed_in(ORDERED)
def tickets_of_streams_and_hosts(me, counter, first, second, *_):
    streams = [host.aclrtCreateStream() for _ in range(2)]
    for out, stream in zip((first, second), streams, strict=True):
        draw_on_cores(counter, out, 2, stream)
    mine = shmem.atomic_fetch_inc(counter[:1], 0)
    for stream in streams:
        host.aclrtDestroyStream(stream)
    return [mine, *first[:2], *second[:2]]


@listed_in(ORDERED)
def holders_of_a_lock(me, counter, *_):
    lock, seen = shmem.Lock(), []
    for _ in range(3):
        with lock:
            seen.append(shmem.atomic_fetch_inc(counter[:1], 0))
    lock.destroy()
    return seen


@listed_in(ORDERED)
def the_last_put_wins(me, inbox, *_):
    for at in range(8):
        shmem.put(inbox[at:], np.full(2, me + 1, np.int32), 0)
    shmem.barrier_all()
    return inbox


@listed_in(ORDERED)
def a_sum_of_floats(me, total, *_):
    for step in range(4):
        shmem.atomic_add(total.view(np.float32)[:1], (1e8, 1.1, -1e8)[me] * (step + 1) / 3, 0)
        shmem.quiet()
    shmem.barrier_all()
    return total


@listed_in(ORDERED)
def plain_stores_to_a_peer(me, counter, *_):
    theirs = shmem.ptr(counter, 0)
    for _ in range(6):
        theirs[0] = theirs[0] * 3 + me
    shmem.barrier_all()
    return counter


@listed_in(ORDERED)
def the_first_signal_to_come(me, flags, *_):
    if me:
        for at in range(me - 1, 8, 2):
            shmem.atomic_set(flags[at : at + 1], 1, 0)
        return []
    shmem.wait_until_any(flags[:8], "==", 1)
    return flags.copy()


@listed_in(ORDERED)
def turns_of_a_poll(me, status, turns, *_):
    def kernel(status, turns):
        for _ in range(5 * me):
            add(turns[8:])
        asc.data_copy(on(status, (me + 1) % N_PES), filled(), 8)
        count = 0
        while fetch(tiles(1)[0], status).get_value(0) != 1:
            count += 1
        turns.set_value(0, count)

    launch(status, turns)(kernel)
    return turns[0]


@listed_in(ORDERED)
def the_clock_of_a_kernel(me, counter, out, *_):
    def kernel(counter, out):
        began = asc.get_system_cycle()
        add(counter)
        device.aclshmem_int32_p(out[asc.get_block_idx() :], int(asc.get_system_cycle() - began), me)

    launch(counter, out, blocks=4)(kernel)
    return out


def prepare(is_slow):
    """Some set-up, which in an ordinary run lets the other PEs get through first."""
    time.sleep(0.004 * is_slow)


def chatter(scratch, times):
    for _ in range(times):
        shmem.atomic_fetch_inc(scratch[:1], shmem.my_pe())


@listed_in(RARE_BUGS)
def locks_in_the_other_order(me, first, second, scratch, *_):
    prepare(me)
    if me < 2:
        chatter(scratch, 10)
        for lock in (second, first) if me else (first, second):
            while shmem.atomic_compare_swap(lock[:1], 0, 1, 0):
                pass
        for lock in (first, second):
            shmem.atomic_swap(lock[:1], 0, 0)
    return True


@listed_in(RARE_BUGS)
def a_lost_wake_up(me, work, is_asleep, wake, scratch, *_):
    prepare(me)
    chatter(scratch, 5)
    if me == 0 and not shmem.atomic_fetch(work[:1], 0):
        shmem.atomic_swap(is_asleep[:1], 1, 0)
        shmem.wait_until(wake[:1], "==", 1)
    elif me == 1:
        shmem.atomic_swap(work[:1], 1, 0)
        if shmem.atomic_fetch(is_asleep[:1], 0):
            shmem.atomic_swap(wake[:1], 1, 0)
    return True


@listed_in(RARE_BUGS)
def a_ticket_between_two_others(me, counter, scratch, *_):
    prepare(me)
    chatter(scratch, 20)
    tickets = [shmem.atomic_fetch_inc(counter[:1], 0) for _ in range(1 if me else 2)]
    return bool(me or tickets[1] == tickets[0] + 1)


@listed_in(RARE_BUGS)
def a_word_that_changes_and_changes_back(me, top, version, *_):
    prepare(me)
    if me == 0:
        before, seen = shmem.atomic_fetch(version[:1], 0), shmem.atomic_fetch(top[:1], 0)
        has_won = shmem.atomic_compare_swap(top[:1], seen, 9, 0) == seen
        return not (has_won and seen == before == 0 and shmem.atomic_fetch(version[:1], 0) == 1)
    if me == 1 and shmem.atomic_compare_swap(top[:1], 0, 5, 0) == 0:
        shmem.atomic_swap(version[:1], 1, 0)
        shmem.atomic_swap(top[:1], 0, 0)
    return True


@listed_in(RARE_BUGS)
def a_flag_that_is_cleared_after_the_answer(me, request, answer, *_):
    for step in (1, 2):
        if me == 0:
            prepare(True)
            shmem.atomic_swap(request[:1], 1, 1)
            shmem.wait_until(answer[:1], "==", step)
        elif me == 1:
            shmem.wait_until(request[:1], "==", 1)
            shmem.atomic_swap(answer[:1], step, 0)
            request[0] = 0
    return True


@listed_in(RARE_BUGS)
def a_producer_laps_its_consumer(me, slots, sent, *_):
    seen = []
    for step in range(6):
        if me == 0:
            prepare(step > 3)
            shmem.atomic_swap(slots[step % 5 :][:1], step, 1)
            shmem.atomic_swap(sent[:1], step + 1, 1)
        elif me == 1:
            shmem.wait_until(sent[:1], ">", step)
            seen.append(slots[step % 5])
    return me != 1 or seen == list(range(6))


@listed_in(RARE_BUGS)
def an_increment_that_is_not_atomic(me, counter, scratch, *_):
    def kernel(counter, scratch):
        for _ in range(8):
            device.aclshmem_int32_p(scratch, 0, me)
        device.aclshmem_int32_p(counter, device.aclshmem_int32_g(counter, me) + 1, me)

    if me == 0:
        launch(counter, scratch, blocks=2)(kernel)
    return bool(me or counter[0] == 2)


@listed_in(RARE_BUGS)
def a_core_counts_itself_before_it_writes(me, done, parts, total, *_):
    def kernel(done, parts, total):
        is_last = add(done) == 2
        device.aclshmem_int32_p(parts[asc.get_block_idx() :], 1, 0)
        if is_last:
            total.set_value(0, sum(device.aclshmem_int32_g(parts[at:], 0) for at in range(3)))

    if me == 0:
        launch(done, parts, total, blocks=3)(kernel)
    return bool(me or total[0] == 3)


@listed_in(RARE_BUGS)
def two_streams_with_no_event(me, staged, out, *_):
    def consume(staged, out):
        out.set_value(0, fetch(tiles(1)[0], staged).get_value(0))

    if me == 0:
        streams = [host.aclrtCreateStream() for _ in range(2)]
        launch(staged, stream=streams[0])(lambda staged: asc.data_copy(staged, filled(), 8))
        prepare(True)
        launch(staged, out, stream=streams[1])(consume)
        for stream in streams:
            host.aclrtDestroyStream(stream)
    return bool(me or out[0] == 1)


@listed_in(RARE_BUGS)
def a_flag_in_another_unit_than_its_payload(me, inbox, out, *_):
    def kernel(inbox, out):
        seen = tiles(1)[0]
        if me == 0:
            asc.data_copy(on(inbox, 1), filled(), 16)
        elif me == 1:
            while fetch(seen, inbox, 16).get_value(15) != 1:
                pass
            out.set_value(0, seen.get_value(0))
        drain()

    launch(inbox, out)(kernel)
    return bool(me != 1 or out[0] == 1)
