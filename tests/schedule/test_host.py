"""The host's transfers under a hostile schedule."""

import threading

import numpy as np
import pytest

import pyshmem
from pyshmem import host
from pyshmem.errors import Deadlock, OutOfBounds, SettingsError
from pyshmem.schedule import in_flight
from pyshmem.session import renew_pe

SEEDS = range(12)


@pytest.fixture
def outcomes(monkeypatch):
    """What a program of one PE returns under each seed, when only its own calls can land a transfer."""
    monkeypatch.setattr(in_flight, "_HOST_SECONDS", 2)
    monkeypatch.setenv("PYSHMEM_CHECK", "0")

    def run(program):
        found = set()
        for seed in SEEDS:
            renew_pe()
            pyshmem.init(seed=seed)
            found.add(program(pyshmem.zeros(4, int), pyshmem.zeros(1, np.uint64)))
        return found

    yield run
    renew_pe()


def fours(value):
    return np.full(4, value)


@pytest.mark.parametrize("put", [pyshmem.put, pyshmem.put_nbi])
@pytest.mark.parametrize(
    ("after", "seen"), [(pyshmem.quiet, 7), (pyshmem.barrier_all, 7), (pyshmem.sync_all, 0), (pyshmem.fence, 0)]
)
def test_a_put_lands_at_the_call_that_completes_it_and_no_sooner(outcomes, put, after, seen):
    def program(data, flag):
        put(data, fours(7), 0)
        after()
        return data[0]

    assert outcomes(program) == {seen}


@pytest.mark.parametrize(("put", "sent"), [(pyshmem.put, 1), (pyshmem.put_nbi, 2)])
def test_only_a_blocking_put_frees_its_source(outcomes, put, sent):
    def program(data, flag):
        source = fours(1)
        put(data, source, 0)
        source[:] = 2
        pyshmem.quiet()
        return data[0]

    assert outcomes(program) == {sent}


@pytest.mark.parametrize(("between", "last"), [(pyshmem.fence, {2}), (bool, {1, 2})])
def test_two_puts_land_in_either_order_unless_fenced(outcomes, between, last):
    def program(data, flag):
        pyshmem.put(data, fours(1), 0)
        between()
        pyshmem.put(data, fours(2), 0)
        pyshmem.quiet()
        return data[0]

    assert outcomes(program) == last


def test_a_quiet_completes_only_its_own_context(outcomes):
    def program(data, flag):
        ctx, fetched = pyshmem.Ctx.create(), fours(9)
        pyshmem.get_nbi(fetched, data, 0, ctx=ctx)
        pyshmem.quiet()
        before = fetched[0]
        ctx.quiet()
        return before, fetched[0]

    assert outcomes(program) == {(9, 0)}


def test_a_signal_publishes_its_payload_and_may_overtake_an_earlier_put(outcomes):
    def program(data, flag):
        pyshmem.put_nbi(data[:2], np.full(2, 1), 0)
        pyshmem.put_signal_nbi(data[2:], np.full(2, 2), 0, flag, 1, pyshmem.SIGNAL_SET)
        pyshmem.signal_wait_until(flag, "==", 1)
        return data[0], data[2]

    assert outcomes(program) == {(0, 2), (1, 2)}


def test_one_pes_atomics_on_a_word_keep_their_order(outcomes):
    def program(data, flag):
        pyshmem.atomic_set(data[:1], 5, 0)
        pyshmem.atomic_add(data[:1], 1, 0)
        pyshmem.atomic_add(data[:1], 2, 0)
        return pyshmem.atomic_fetch_add(data[:1], 1, 0)

    assert outcomes(program) == {8}


def test_aclshmems_host_calls_land_late_but_in_order(outcomes):
    def program(data, flag):
        host.aclshmem_int64_put_nbi(data, fours(1), 4, 0)
        host.aclshmem_int64_put_nbi(data, fours(2), 4, 0)
        return data[0], host.aclshmem_int64_g(data, 0)

    assert outcomes(program) == {(0, 2)}


def test_a_faulty_transfer_is_refused_where_it_is_issued(outcomes):
    with pytest.raises(OutOfBounds):
        outcomes(lambda data, flag: host.aclshmem_int64_put_nbi(data, np.zeros(9, int), 9, 0))


def test_a_seed_must_be_an_integer():
    renew_pe()
    with pytest.raises(SettingsError, match=r"PYSHMEM_SEED.*integer"):
        pyshmem.init(seed="lucky")
    renew_pe()


@pytest.mark.pes(2, seed=1)
@pytest.mark.parametrize("waits_in", ["wait", "test", "fetch", "mpi", "thread"])
def test_a_put_that_nothing_completes_arrives_however_its_sender_waits(waits_in):
    from mpi4py import MPI

    me, data, flags = pyshmem.my_pe(), pyshmem.zeros(4, int), pyshmem.zeros(8, np.int64)
    for round in range(3):  # a lone word goes at once half of the time
        ping, pong = flags[round : round + 1], flags[4 + round : 5 + round]
        if me == 1:
            pyshmem.wait_until(ping, "==", 1)
            assert data[round] == 7
            pyshmem.atomic_set(pong, 1, 0)
            if waits_in == "mpi":
                MPI.COMM_WORLD.send(None, 0)
            continue
        arguments = data[round : round + 1], np.full(1, 7), 1, ping, 1, pyshmem.SIGNAL_SET
        if waits_in == "thread":
            sender = threading.Thread(target=pyshmem.put_signal, args=arguments)
            sender.start()
            sender.join()
        else:
            pyshmem.put_signal(*arguments)
        if waits_in == "mpi":
            MPI.COMM_WORLD.recv(source=1)
        while waits_in == "test" and not pyshmem.test(pong, "==", 1):
            pass
        while waits_in == "fetch" and not pyshmem.atomic_fetch(pong, 0):
            pass
        pyshmem.wait_until(pong, "==", 1)


@pytest.mark.pes(2, seed=1)
def test_a_real_hang_is_still_found_with_transfers_in_flight():
    data, flag, fetched = pyshmem.zeros(4, int), pyshmem.zeros(1, int), fours(0)
    pyshmem.get_nbi(fetched, data, 1 - pyshmem.my_pe())
    with pytest.raises(Deadlock):
        pyshmem.wait_until(flag, "==", 1)
    pyshmem.quiet()


def ring(rounds=20):
    me, n = pyshmem.my_pe(), pyshmem.n_pes()
    inbox, signal, total = pyshmem.zeros((rounds, 600), int), pyshmem.new_signal(), 0
    for round in range(rounds):
        pyshmem.put_nbi(inbox[round], np.full(600, me + round), (me + 1) % n)
        pyshmem.fence()
        pyshmem.atomic_inc(signal, (me + 1) % n)
        pyshmem.signal_wait_until(signal, ">=", round + 1)
        total += inbox[round].sum()
    assert total == 600 * sum((me - 1) % n + round for round in range(rounds))


@pytest.mark.parametrize(
    "_",
    [
        pytest.param(0, marks=pytest.mark.pes(seed=seed, hosts=hosts), id=f"seed {seed}, {hosts} hosts")
        for seed in (1, 2)
        for hosts in (1, 2)
    ],
)
@pytest.mark.pes(3)
def test_a_correct_ring_gives_its_answer_under_any_seed(_):
    ring()
