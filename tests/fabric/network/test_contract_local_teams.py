"""ACLSHMEM's splits are local. The members find each other at their first meeting."""

import os

import numpy as np
import pytest
from support.aclshmem import in_kernel

import pyshmem as shmem
from pyshmem import device, host
from pyshmem.errors import DataRace, Deadlock
from pyshmem.host import ACLSHMEM_TEAM_WORLD as WORLD

IGNORE = pytest.mark.filterwarnings("ignore::pyshmem.errors.HardwareWarning")
pytestmark = [pytest.mark.pes(4), pytest.mark.usefixtures("transport"), IGNORE]
BARRIERS = {
    "host": host.aclshmem_barrier,
    "stream": lambda team: host.aclshmemx_barrier_on_stream(team, None),
    "kernel": lambda team: in_kernel(lambda: device.aclshmem_barrier(team), 2),
    "numpy": lambda team: shmem.allreduce(np.ones(1), np.ones(1), team=team),
}


def split(start, stride, size):
    return host.aclshmem_team_split_strided(WORLD, start, stride, size)


def test_a_split_waits_for_nobody_and_takes_the_lowest_free_handle():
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
    total = np.array([shmem.my_pe()])
    shmem.allreduce(total, total, team=split(0, 1, 4))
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
