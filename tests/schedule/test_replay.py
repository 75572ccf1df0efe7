"""A seed fixes the whole job, and some seed finds each rare order."""

import threading
import time
from functools import partial

import numpy as np
import pytest
from support.orders import N_PES, ORDERED, RARE_BUGS, first_seed_that_fails, outcome, seeded

import pyshmem as shmem
from pyshmem.schedule import watchdog

pytestmark = pytest.mark.pes(N_PES, check=False, chip="950")


@pytest.mark.parametrize("name", ORDERED)
def test_a_seed_gives_one_result_and_other_seeds_give_others(name, capfd):
    results = [outcome(ORDERED[name], seed) for seed in range(6)]
    assert [outcome(ORDERED[name], seed) for seed in range(6)] == results
    differs = shmem.full(1, any(result != results[0] for result in results), np.int32)
    shmem.max_reduce(differs, differs)
    assert differs[0]
    assert "may not replay" not in capfd.readouterr().err


@pytest.mark.parametrize("name", RARE_BUGS)
def test_a_rare_order_is_found_and_found_again(name):
    seed = first_seed_that_fails(RARE_BUGS[name], range(1, 201))
    assert seed is not None
    assert first_seed_that_fails(RARE_BUGS[name], [seed]) == seed


def said_by_anyone(capfd, text):
    count = shmem.full(1, capfd.readouterr().err.count(text), np.int32)
    shmem.sum_reduce(count, count)
    return count[0]


def test_a_pe_that_spins_unseen_lets_the_others_go_on_and_says_so(monkeypatch, capfd):
    monkeypatch.setattr(watchdog, "PATIENCE_SECONDS", 0.1)
    flags = shmem.zeros(2, np.int32)
    with seeded(1):
        if shmem.my_pe() == 0:
            unseen = np.asarray(flags)
            np.asarray(shmem.ptr(flags, 1))[0] = 1
            while not unseen[1]:
                pass
        elif shmem.my_pe() == 1:
            shmem.wait_until(flags[:1], "==", 1)
            shmem.atomic_set(flags[1:], 1, 0)
        shmem.barrier_all()
    assert said_by_anyone(capfd, "seed 1 may not replay this run, because PE 0 made no pyshmem call") == 1


def test_a_thread_of_the_program_runs_freely_and_says_so(capfd):
    flag = shmem.zeros(1, np.int32)
    with seeded(2):
        thread = threading.Thread(target=shmem.atomic_set, args=(flag, 1, (shmem.my_pe() + 1) % N_PES))
        thread.start()
        thread.join()
        shmem.wait_until(flag, "==", 1)
        shmem.barrier_all()
    assert said_by_anyone(capfd, "calls pyshmem from a thread of its own") == 1


def test_a_pause_in_a_debugger_changes_nothing(monkeypatch, capfd):
    def interaction():  # the name of pdb's prompt
        time.sleep(0.3)

    def program(me, counter, *_, stops=True):
        tickets = []
        for turn in range(6):
            if stops and (me, turn) == (1, 2):
                interaction()
            tickets.append(shmem.atomic_fetch_inc(counter[:1], 0))
        return tickets

    monkeypatch.setattr(watchdog, "PATIENCE_SECONDS", 0.1)
    assert outcome(program, 3) == outcome(partial(program, stops=False), 3)
    assert not said_by_anyone(capfd, "may not replay")


def test_an_mpi_call_lets_the_others_go_on_at_once(monkeypatch, capfd):
    from mpi4py import MPI

    monkeypatch.setattr(watchdog, "PATIENCE_SECONDS", 1000)
    with seeded(4):
        shmem.barrier_all()
        assert MPI.COMM_WORLD.allgather(shmem.my_pe()) == list(range(N_PES))
        shmem.barrier_all()
    assert said_by_anyone(capfd, "calls MPI") == 1
