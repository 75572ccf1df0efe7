"""The rules of teams. Every PE runs each program as written and as repaired."""

import numpy as np
import pytest
from support.exchanges import WORLD
from support.hardware import breaks, twins
from support.small_kernels import run

import pyshmem as shmem
from pyshmem import device, host, trace
from pyshmem.device import asc

pytestmark = pytest.mark.pes(2)


@pytest.mark.pes(4)
def test_each_pe_may_name_its_own_team():
    me = shmem.my_pe()
    with breaks():
        pair = host.aclshmem_team_split_strided(WORLD, me // 2 * 2, 1, 2)
        alone = host.aclshmem_team_split_strided(WORLD, me, 1, 1)
        host.aclshmem_barrier(pair)
    assert host.aclshmem_team_translate_pe(pair, 1, WORLD) == me | 1 and host.aclshmem_team_n_pes(alone) == 1


@twins("too-many-teams")
def test_the_65th_team(fixed):
    shmem.init(check=False)
    teams = [host.aclshmem_team_split_strided(WORLD, 0, 1, 2) for _ in range(63)]
    if fixed:
        host.aclshmem_team_destroy(teams[5])
    host.aclshmem_team_split_strided(WORLD, 0, 1, 2)


TEAM_BARRIERS = {
    "host": host.aclshmem_barrier,
    "stream": lambda team: host.aclshmemx_barrier_on_stream(team, host.aclrtCreateStream()),
    "kernel": lambda team: run(lambda: device.aclshmem_barrier(team), blocks=2),
}


@pytest.mark.parametrize("side", TEAM_BARRIERS)
@pytest.mark.parametrize("fixed", [False, True])
def test_a_barrier_of_members_with_different_handles(side, fixed):
    shmem.init()
    host.aclshmem_team_split_strided(WORLD, shmem.my_pe() if fixed else 0, 1, 1)
    with breaks(*["team-handles"] * (not fixed)) as seen:
        TEAM_BARRIERS[side](host.aclshmem_team_split_strided(WORLD, 0, 1, 2))
        host.aclrtSynchronizeDevice()
    assert all("2 on PE 0; 1 on PE 1" in str(each.message) and each.filename == __file__ for each in seen)


@twins("team-handle-reused")
def test_a_handle_keeps_its_count_of_barriers(fixed):
    shmem.init()
    alone = host.aclshmem_team_split_strided(WORLD, shmem.my_pe(), 1, 1)
    if shmem.my_pe() == 0:
        host.aclshmem_barrier(alone)
    if not fixed:
        host.aclshmem_team_destroy(alone)
    host.aclshmem_barrier(host.aclshmem_team_split_strided(WORLD, 0, 1, 2))


@pytest.mark.parametrize("fixed", [False, True])
def test_a_split_of_a_team_with_other_numbers(fixed):
    me = shmem.my_pe()
    parent = host.aclshmem_team_split_strided(WORLD, *(0, 1, 2) if fixed else (me, 1, 1))
    with breaks(*["nested-split"] * (me and not fixed)):
        host.aclshmem_team_split_strided(parent, 0, 1, 1)


@pytest.mark.pes(4)
@pytest.mark.parametrize(("start", "misled"), [(0, []), (1, [2])])
def test_a_nested_split_warns_only_the_pes_that_it_misleads(start, misled):
    even = host.aclshmem_team_split_strided(WORLD, 0, 2, 2)  # world PE 2 is its PE 1
    with breaks(*["nested-split"] * (shmem.my_pe() in misled)):
        if even != host.ACLSHMEM_TEAM_INVALID:
            host.aclshmem_team_split_strided(even, start, 1, 1)


@pytest.mark.pes(4, check=False)
@pytest.mark.parametrize(("chip", "least", "most"), [("A2", 50, 60), ("A3", 100, 125)])
def test_an_a3_sends_to_all_its_peers_through_one_link(chip, least, most):
    def scatter(inbox, mine):
        core = asc.get_block_idx()
        device.aclshmem_putmem(inbox + core * share, mine, share, (device.aclshmem_my_pe() + 1 + core % 3) % 4)

    shmem.init(chip=chip, check=False)
    share, cores = 1 << 18, 24
    inbox, mine = shmem.zeros(cores * share, np.uint8), np.zeros(share, np.uint8)
    with trace.region() as region:
        run(scatter, inbox, mine, blocks=cores)
    assert least < cores * share / region.microseconds / 1e3 <= most  # GB/s: three links of 20, or one of 125
