"""A host's threads may hand work to each other in any way. Races with other PEs are still found."""

import queue
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from support.races.pairs import N, pair, private, words

import pyshmem as shmem


def side_by_side(*functions):
    """Threads take turns as often as they can."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(len(functions)) as pool:
            [future.result() for future in [pool.submit(function) for function in functions]]
    finally:
        sys.setswitchinterval(interval)


@pair()
def a_sending_and_a_receiving_thread(safe, me):
    box, full, free = words(), shmem.new_signal(), shmem.new_signal()

    def send():
        for k in range(40):
            shmem.signal_wait_until(free, ">=", k) if safe else shmem.fence()
            shmem.put_signal(box, private(), 1 - me, full, k + 1, shmem.SIGNAL_SET)  # racy

    def receive():
        for k in range(40):
            shmem.signal_wait_until(full, ">=", k + 1)
            box.sum()  # racy
            shmem.atomic_inc(free, 1 - me)

    side_by_side(send, receive)


@pair(one_host=True)
def one_thread_waits_and_another_reads(safe, me):
    inbox, arrived, ready = words((8, N)), words(8), queue.SimpleQueue()

    def send():
        for k in range(8):
            shmem.put(inbox[k], private(), 1 - me)  # racy
            shmem.fence() if safe else None
            shmem.atomic_set(arrived[k : k + 1], 1, 1 - me)

    def wait():
        for k in range(8):
            shmem.wait_until(arrived[k : k + 1], "==", 1)
            ready.put(k)

    side_by_side(send, wait, lambda: [inbox[ready.get()].sum() for _ in range(8)])  # racy


@pair(one_host=True)
def one_thread_puts_and_another_completes(safe, me):
    inbox, lock = words(), threading.Lock()
    lock.acquire()
    putter = threading.Thread(target=lambda: (shmem.put(inbox, private(), 1 - me), lock.release()))  # racy
    finisher = threading.Thread(target=lambda: (lock.acquire(), safe and shmem.quiet()))
    [thread.start() for thread in (finisher, putter)]
    [thread.join() for thread in (finisher, putter)]
    shmem.sync_all()
    inbox.sum()  # racy


@pair(one_host=True)
def threads_meet_in_teams_of_their_own(safe, me):
    inboxes, teams = words((2, N)), [shmem.TEAM_WORLD.split_strided(0, 1, 2) for _ in range(2)]

    def exchange(inbox, team):
        for _ in range(10):
            shmem.put(inbox, private(), 1 - me)
            shmem.quiet()
            team.sync()
            inbox.sum()
            team.sync()

    side_by_side(*[lambda at=at: exchange(inboxes[at], teams[at]) for at in range(2)])
    shmem.put(inboxes, private(2 * N), 1 - me)  # racy
    shmem.barrier_all() if safe else None
    inboxes.sum()  # racy


@pair(one_host=True)
def barriers_come_while_other_threads_talk(safe, me):
    box, full, free = words(), shmem.new_signal(), shmem.new_signal()

    def talk():
        for k in range(1, 30):
            shmem.put_signal(box, private(), 1 - me, full, k, shmem.SIGNAL_SET)
            shmem.signal_wait_until(full, ">=", k)
            box.sum()
            shmem.atomic_set(free, k, 1 - me)
            shmem.signal_wait_until(free, ">=", k)

    side_by_side(talk, lambda: [shmem.barrier_all() for _ in range(20)])
    shmem.put(box, private(), 1 - me)  # racy
    shmem.barrier_all() if safe else None
    box.sum()  # racy
