"""A poll that only another agent could end is a deadlock. One that can give up by itself never is."""

import threading
import time
from itertools import count

import pytest
from support.races.corpus.polls import BLOCK, fetch, has_come, on
from support.races.pairs import N, dcci, filled, launch, tiles, words

import pyshmem as shmem
from pyshmem import device
from pyshmem.device import asc
from pyshmem.device import pypto as pl
from pyshmem.errors import Deadlock
from pyshmem.fabric import monitor

LONG = 0.25  # seconds: several searches for hung polls, at the pace below


@pytest.fixture(autouse=True)
def hurry(monkeypatch):
    monkeypatch.setattr(monitor, "_IDLE_SECONDS", 0.02)


def in_a_kernel(body):
    return lambda status: launch(status)(body)


@in_a_kernel
def by_copy(status):
    while fetch(tiles(1)[0], status).get_value(0) != 1:
        pass


@in_a_kernel
def by_dcci(status):
    while status.get_value(0) != 1:
        dcci(status)


@in_a_kernel
def by_g(status):
    while device.aclshmem_int32_g(status, 0) != 1:
        pass


@in_a_kernel
def by_test(status):
    while not device.aclshmem_int32_test(status, device.ACLSHMEM_CMP_EQ, 1):
        pass


@in_a_kernel
def by_a_helper_that_counts_its_turns(status):
    turns = 0
    while not has_come(status):
        turns += 1


@pl.jit()
def in_pypto(status: pl.Tensor[[N], pl.DT_INT32]):
    with pl.section_vector():
        while status[0] != 1:
            pl.system.dcci(status)


def on_the_host(status):
    while status[0] != 1:
        time.sleep(0)


def by_atomics(status):
    while shmem.atomic_fetch(status[:1], 0) != 1:
        pass


@pytest.mark.pes(1, check=0)
@pytest.mark.parametrize(
    "poll", [by_copy, by_dcci, by_g, by_test, by_a_helper_that_counts_its_turns, in_pypto, on_the_host, by_atomics]
)
def test_a_poll_that_nothing_ends_is_a_deadlock(poll):
    status = shmem.full(N, 7, "int32")
    with pytest.raises(Deadlock, match=r"(?s)polls with .*buffer `status`.*word \[0\] holds 7"):
        poll(status)


@pytest.mark.pes(2, check=1)
def test_the_report_names_the_line_and_the_last_writer():
    def kernel(status):
        if device.aclshmem_my_pe() == 0:
            asc.data_copy(on(status, 1), filled(5), BLOCK)
        else:
            while fetch(tiles(1)[0], status).get_value(0) != 1:
                pass

    with pytest.raises(Deadlock) as caught:
        launch(words())(kernel)
        shmem.barrier_all()
    waits, _, writers = str(caught.value).partition("The last writers of word [0]")
    assert "while fetch(tiles(1)[0], status).get_value(0) != 1:" in waits and "[0] holds 5" in waits
    assert "PE 0, vector core 0: data_copy writes" in writers


def until_a_clock(status):
    deadline = time.monotonic() + LONG
    while status[0] != 1 and time.monotonic() < deadline:
        pass


def until_a_count(status):
    tries = 0
    while status[0] != 1:
        time.sleep(LONG / 100)
        if (tries := tries + 1) == 100:
            break


def until_an_iterator_ends(status):
    tries = count()
    while status[0] != 1 and next(tries) < 100:
        time.sleep(LONG / 100)


class Patience:
    left = 100

    def spend(self):
        time.sleep(LONG / 100)
        self.left -= 1
        if not self.left:
            raise TimeoutError


def until_a_helper_raises(status):
    patience = Patience()
    with pytest.raises(TimeoutError):
        while status[0] != 1:
            patience.spend()


def until_a_thread_says_so(status):
    stop = []
    threading.Timer(LONG, stop.append, [True]).start()
    while status[0] != 1 and not stop:
        pass


def until_a_thread_stores(status):
    threading.Timer(LONG, status.fill, [1]).start()
    while status[0] != 1:
        pass


@in_a_kernel
def until_a_kernel_has_counted(status):
    for _ in range(100):
        time.sleep(LONG / 100)
        if has_come(status):
            break


@pytest.mark.pes(1, check=0)
@pytest.mark.parametrize(
    "poll",
    [
        until_a_clock,
        until_a_count,
        until_an_iterator_ends,
        until_a_helper_raises,
        until_a_thread_says_so,
        until_a_thread_stores,
        until_a_kernel_has_counted,
    ],
)
def test_a_loop_that_can_end_by_itself_is_no_deadlock(poll):
    status = words()
    poll(status)
    assert status[0] == (poll is until_a_thread_stores)


@pytest.mark.pes(2, check=1)
def test_a_poll_that_was_parked_sees_a_late_flag():
    status = words()
    if shmem.my_pe() == 0:
        time.sleep(LONG)
        shmem.atomic_set(status[:1], 1, 1)
    else:
        by_copy(status)
        assert status[0] == 1
