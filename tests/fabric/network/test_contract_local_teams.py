"""ACLSHMEM's splits are local. The members find each other at their first meeting."""

import os
import time

import numpy as np
import pytest
from support.aclshmem import in_kernel

import pyshmem as shmem
from pyshmem import device, host
from pyshmem.errors import DataRace, Deadlock
from pyshmem.fabric import local_teams
from pyshmem.host import ACLSHMEM_TEAM_WORLD as WORLD

IGNORE = pytest.mark.filterwarnings("ignore::pyshmem.errors.HardwareWarning")
pytestmark = [pytest.mark.pes(4), pytest.mark.usefixtures("transport"), IGNORE]
BARRIERS = {
    "host": host.aclshmem_barrier,
    "stream": lambda team: host.aclshmemx_barrier_on_stream(team, None),
    "kernel": lambda team: in_kernel(lambda: device.aclshmem_barrier(team), 2),
    "numpy": lambda team: shmem.allreduce(np.ones(1), np.ones(1), team=team),
}


@pytest.fixture(autouse=True)
def short_splits(monkeypatch):
    """Many tests here leave PEs out of a split."""
    monkeypatch.setattr(local_teams, "_SPLIT_SECONDS", 0.05)


def split(start, stride, size):
    return host.aclshmem_team_split_strided(WORLD, start, stride, size)


def test_a_split_needs_no_other_pe_and_takes_the_lowest_free_handle():
    me, turn = shmem.my_pe(), shmem.zeros(1, np.int32)
    host.aclshmem_signal_wait_until(turn, host.ACLSHMEM_CMP_EQ, me)  # until the PE before has made all its splits
    assert split(0, 1, 1) == (1 if me == 0 else -1)
    row, column = host.aclshmem_team_split_2d(WORLD, 2)
    assert (row, column) == ((2, 3) if me == 0 else (1, 2))
    host.aclshmem_team_destroy(row)
    assert split(0, 1, 4) == row
    host.aclshmem_int32_p(turn, (me + 1) % 4, (me + 1) % 4)


@pytest.mark.parametrize("count", [3, 5000])
def test_members_with_different_handles_share_data(count):
    me, files = shmem.my_pe(), len(os.listdir("/proc/self/fd"))
    if me == 0:
        return
    for _ in range(me):
        split(me, 1, 1)
    for _ in range(2):
        team, gathered = split(1, 1, 3), np.zeros((3, count), np.int32)
        shmem.allgather(gathered, np.full(count, me, np.int32), team=team)
        assert (team, gathered.tolist()) == (me + 1, [[pe] * count for pe in (1, 2, 3)])
        shmem.broadcast(gathered[0], gathered[me - 1].copy(), 2, team=team)
        assert (gathered[0] == 3).all()
        host.aclshmem_team_destroy(team)
    assert len(os.listdir("/proc/self/fd")) <= files


@pytest.mark.parametrize("settings", [{"check": True}, {"seed": 5}], ids=str)
def test_the_first_meeting_may_be_any_barrier_and_orders_the_members(settings):
    shmem.init(**settings)
    me, inbox = shmem.my_pe(), shmem.zeros((len(BARRIERS), 16), np.int32)
    if me in (0, 3):
        split(0, 1, 1)
        for row, barrier in zip(inbox, BARRIERS.values(), strict=True):
            team = split(0, 3, 2)
            shmem.put(row, np.full(16, me + 1, np.int32), 3 - me)
            shmem.quiet()
            barrier(team)
            assert row.tolist() == [4 - me] * 16
    shmem.barrier_all()


def test_a_split_orders_nothing():
    shmem.init(check=True)
    word = shmem.zeros(1, np.int32)
    with pytest.raises(DataRace):
        for writer in (0, 3):
            if shmem.my_pe() == writer:
                shmem.put(word, np.full(1, writer, np.int32), 1)
                shmem.quiet()
            split(0, 1, 4)
        shmem.barrier_all()


def test_the_host_and_a_stream_may_come_to_the_first_meeting_together():
    team, stream = split(0, 1, 4), host.aclrtCreateStream()
    host.aclshmemx_barrier_on_stream(team, stream)
    total = np.array([shmem.my_pe()])
    shmem.allreduce(total, total, team=team)
    host.aclrtSynchronizeStream(stream)
    assert total[0] == 6


def test_equal_handles_pair_teams_although_one_member_has_made_more():
    if shmem.my_pe() == 2:
        host.aclshmem_team_destroy(split(0, 1, 4))
    for team in [split(0, 1, 4) for _ in range(3)]:
        total = np.array([shmem.my_pe()])
        shmem.allreduce(total, total, team=team)
        assert total[0] == 6


def test_members_that_made_different_splits_are_reported():
    me = shmem.my_pe()
    team = split(0, 1, 3 if me == 1 else 2)
    report = r"(?s)team 1 \(PEs 0-1\).*not arrived: PE 1; the team has never met.*team 1 \(PEs 0-2\)"
    with pytest.raises(Deadlock, match=report):
        host.aclshmem_barrier(team)
        host.aclshmem_barrier_all()
    host.aclshmem_team_destroy(team)
    host.aclshmem_barrier(split(0, 1, 2))


def test_without_a_seed_a_split_gives_the_parents_pes_time_to_come(monkeypatch):
    monkeypatch.setattr(local_teams, "_SPLIT_SECONDS", 60)
    shmem.init(check=False, seed=None)
    me, words = shmem.my_pe(), shmem.zeros(4, np.int32)
    for late in range(4):
        if me == late:
            time.sleep(0.02)
            for pe in range(4):
                shmem.put(words[late:], np.ones(1, np.int32), pe, 1)
            shmem.quiet()
        split(0, 1, 2)
        assert words[late] == 1


@pytest.mark.parametrize("absent", [0, 3])
def test_splits_wait_only_once_for_a_pe_that_stays_away(absent, monkeypatch):
    if shmem.my_pe() != absent:
        split(1, 1, 2)
        monkeypatch.setattr(local_teams, "_SPLIT_SECONDS", 3600)
        split(1, 1, 2)
    shmem.barrier_all()


def test_under_a_seed_a_split_does_not_wait(monkeypatch):
    monkeypatch.setattr(local_teams, "_SPLIT_SECONDS", 3600)
    shmem.init(seed=1)
    if shmem.my_pe() == 1:
        assert split(1, 1, 1) == 1
    shmem.barrier_all()


@pytest.mark.parametrize("has_met", [False, True])
def test_a_queued_barrier_outlives_its_team(has_met):
    gate, stream, team = shmem.zeros(1, np.int32), host.aclrtCreateStream(), split(0, 1, 4)
    if has_met:
        host.aclshmem_barrier(team)
    host.aclshmemx_signal_wait_until_on_stream(gate, host.ACLSHMEM_CMP_EQ, 1, stream)
    host.aclshmemx_barrier_on_stream(team, stream)
    host.aclshmem_team_destroy(team)
    assert host.aclshmem_team_n_pes(team) == -1
    host.aclshmemx_signal_op_on_stream(gate, 1, host.ACLSHMEM_SIGNAL_SET, shmem.my_pe())
    assert split(0, 1, 4) == team
    host.aclshmemx_barrier_on_stream(team, stream)
    host.aclrtSynchronizeStream(stream)


def test_destroying_a_team_spares_another_of_the_same_members():
    me, first = shmem.my_pe(), split(0, 1, 4)
    host.aclshmem_barrier(first)
    if me == 0:
        host.aclshmem_team_destroy(first)
    second = split(0, 1, 4)  # PE 0 has the first one's handle again
    host.aclshmem_barrier(second)
    if me != 0:
        host.aclshmem_team_destroy(first)
    shmem.barrier_all()
    for _ in range(3):  # from the second round on, all the handles are reused
        total = np.array([me])
        shmem.allreduce(total, total, team=second)
        assert total[0] == 6
        host.aclshmem_team_destroy(second)
        second = split(0, 1, 4)


def test_teams_with_crossed_handles_may_first_meet_in_opposite_orders():
    me, stream = shmem.my_pe(), host.aclrtCreateStream()
    split(0, 1, 1)
    teams = [split(0, 1, 4), split(0, 1, 4)]  # PE 0's first has the handle of the others' second
    first, second = teams[::-1] if me else teams
    host.aclshmemx_barrier_on_stream(first, stream)
    time.sleep(0.05)  # any order must work, but this one has the streams' offers meet alone
    host.aclshmemx_barrier_on_stream(second, None)
    host.aclrtSynchronizeStream(stream)
    for team in teams:
        total = np.array([me])
        shmem.allreduce(total, total, team=team)
        assert total[0] == 6
