import json
import time

import numpy as np
import pytest
from support.trace import (
    CACHED_READ,
    CORE_BARRIER,
    FAR,
    LAUNCH,
    LINK,
    NETWORK,
    READ,
    REMOTE_READ,
    SHORTEST_COPY,
    STAGED,
    TEAM_BARRIER,
    WORK,
    WRITE,
    about,
    modelled,
    spans,
    work,
)

import pyshmem as shmem
from pyshmem import device, trace
from pyshmem.device import ACLSHMEM_CMP_EQ, ACLSHMEM_CMP_GE, ACLSHMEM_SIGNAL_ADD, ACLSHMEM_SIGNAL_SET, asc

N = 1024
NBYTES = 4 * N
PUT = READ + WRITE + NBYTES / STAGED  # one piece, through UB


@asc.jit
def relay(inbox, flag, how):
    """Each PE passes the data on to the next."""
    me = device.aclshmem_my_pe()
    if me and how == 0:
        device.aclshmem_signal_wait_until(flag, ACLSHMEM_CMP_EQ, 1)
    while me and how == 1 and not device.aclshmem_int32_test(flag, ACLSHMEM_CMP_EQ, 1):
        pass
    while me and how == 2 and device.aclshmem_int32_g(flag, me) != 1:
        pass
    if me + 1 < device.aclshmem_n_pes():
        device.aclshmem_int32_put_signal(inbox, inbox, N, flag, 1, ACLSHMEM_SIGNAL_SET, me + 1)


HOP = PUT + WRITE + 4 / LINK + CACHED_READ


@pytest.mark.pes(3, check=False)  # it reuses the inbox with no barrier, which would even out the lateness
@pytest.mark.parametrize("how", [0, 1, 2], ids=["wait", "test", "g"])
def test_signals_carry_time_along_a_relay_however_late_a_pe_really_is(how):
    inbox, flags = shmem.zeros(N, np.int32), shmem.zeros((3, 16), np.int32)
    for late, flag in enumerate(flags):
        with trace.region() as timed:
            time.sleep(0.02 * (shmem.my_pe() == late))
            relay[1](inbox, flag, how)
        assert timed.microseconds == about(LAUNCH + 2 * HOP)


@pytest.mark.parametrize("settings", [pytest.param(0, marks=pytest.mark.pes(3, seed=seed)) for seed in (1, 2)])
def test_a_hostile_schedule_changes_nothing(settings):
    inbox, flag = shmem.zeros(N, np.int32), shmem.zeros(1, np.int32)
    assert modelled(relay[1], inbox, flag, 1).microseconds == about(LAUNCH + 2 * HOP)


@pytest.mark.pes(2)
def test_transfers_show_one_after_another_on_their_link_and_signals_do_not():
    @asc.jit
    def kernel(data, flag):
        if device.aclshmem_my_pe() == 0:
            mine = data + N * asc.get_block_idx()
            device.aclshmem_int32_get(mine, mine, N, 1)
            device.aclshmemx_signal_op(flag, 1, ACLSHMEM_SIGNAL_ADD, 1)

    timed = modelled(kernel[2], shmem.zeros(2 * N, np.int32), shmem.zeros(1, np.int32))
    links = [span for span in timed.spans if span.kind == "link"]
    assert [(span.pe, span.agent, span.size) for span in links] == [(0, "link from PE 1", NBYTES)] * 2
    assert [span.end for span in links] == [about(LAUNCH + NBYTES / LINK), about(LAUNCH + 2 * NBYTES / LINK)]


@pytest.mark.pes(2)
def test_a_word_that_the_host_clears_is_waited_for_again():
    inbox, flag = shmem.zeros(N, np.int32), shmem.zeros(1, np.int32)
    with trace.region() as timed:
        for _ in range(3):
            flag[:] = 0
            shmem.barrier_all()
            relay[1](inbox, flag, 0)
    assert timed.microseconds == about(3 * (TEAM_BARRIER + LAUNCH + HOP))


@pytest.mark.pes(3)
@pytest.mark.parametrize(("wanted", "loads"), [(1, 1), (2, 2)])
def test_a_counter_is_reached_by_the_senders_that_the_model_finds_first(wanted, loads):
    @asc.jit
    def kernel(counter):
        me = device.aclshmem_my_pe()
        if me:
            work(me)
            device.aclshmemx_signal_op(counter, 1, ACLSHMEM_SIGNAL_ADD, 0)
        else:
            device.aclshmem_signal_wait_until(counter, ACLSHMEM_CMP_GE, wanted)

    counter = shmem.zeros(1, np.int32)
    with trace.region() as timed:
        time.sleep(0.02 * (shmem.my_pe() == 1))
        kernel[1](counter)
    (wait,) = spans(timed, pe=0, name="aclshmem_signal_wait_until")
    assert wait.end == about(LAUNCH + loads * WORK + SHORTEST_COPY + WRITE + CACHED_READ)


@pytest.mark.pes(2)
def test_cores_that_share_a_link_take_turns_on_it():
    @asc.jit
    def kernel(data):
        if device.aclshmem_my_pe() == 0:
            mine = data + asc.get_block_idx() * N
            device.aclshmem_int32_put(mine, mine, N, 1)

    assert modelled(kernel[8], shmem.zeros(8 * N, np.int32)).microseconds == about(LAUNCH + 8 * NBYTES / LINK + WRITE)


@pytest.mark.pes(3, chip="A3")
@pytest.mark.parametrize("fans_out", [True, False])
def test_an_a3_has_one_link_to_all_its_peers_and_one_from_them(fans_out):
    @asc.jit
    def kernel(data):
        me, core = device.aclshmem_my_pe(), asc.get_block_idx()
        if (me == 0) == fans_out:
            mine = data + (me * 16 + core) * N
            device.aclshmem_int32_put(mine, mine, N, 1 + core % 2 if fans_out else 0)

    puts = 16 if fans_out else 32
    timed = modelled(kernel[16], shmem.zeros(48 * N, np.int32))
    assert timed.microseconds == pytest.approx(LAUNCH + puts * NBYTES / 125e3 + WRITE, abs=1e-3)


@pytest.mark.pes(2)
def test_a_barrier_in_a_kernel_waits_for_the_slowest_core_of_any_pe():
    @asc.jit
    def kernel():
        work(device.aclshmem_my_pe() + asc.get_block_idx())
        device.aclshmemx_barrier_all_vec()

    timed = modelled(kernel[3])
    expected = LAUNCH + 3 * WORK + CORE_BARRIER + TEAM_BARRIER
    assert [span.end for span in spans(timed, kind="kernel")] == [about(expected)] * 2


@pytest.mark.parametrize(
    "far", [pytest.param(False, marks=pytest.mark.pes(2)), pytest.param(True, marks=pytest.mark.pes(2, hosts=2))]
)
def test_a_get_pays_for_its_link_and_the_file_counts_its_bytes(far, tmp_path):
    data = shmem.zeros(1 << 20, np.uint8)
    with trace.region() as timed:
        if shmem.my_pe() == 0:
            shmem.get(np.empty_like(data), data, 1)
    assert timed.microseconds == about(REMOTE_READ + data.size / LINK + far * FAR)
    timed.save(path := tmp_path / f"{shmem.my_pe()}.json")
    links = json.loads(path.read_text())["otherData"]["links"]
    assert links == [{"source": 1, "target": 0, "bytes": 1 << 20, "between_servers": far}]


@pytest.mark.parametrize(
    ("expected"),
    [
        pytest.param(TEAM_BARRIER + NBYTES / LINK, marks=pytest.mark.pes(3)),
        pytest.param(TEAM_BARRIER + FAR + 2 * NBYTES / NETWORK, marks=pytest.mark.pes(3, hosts=3)),
    ],
)
def test_an_allgather_uses_a_link_to_each_peer_but_one_port_to_other_servers(expected):
    source, target = shmem.zeros(N, np.int32), shmem.zeros(3 * N, np.int32)
    assert modelled(shmem.allgather, target, source).microseconds == about(expected)


@pytest.mark.pes(2)
def test_one_pe_can_model_its_own_part():
    inbox, flag = shmem.zeros(N, np.int32), shmem.zeros(1, np.int32)
    if shmem.my_pe() == 0:
        relay[1](inbox, flag, 0)
    else:
        with trace.region(collective=False) as timed:
            relay[1](inbox, flag, 0)
        assert timed.microseconds == about(LAUNCH + CACHED_READ)


@pytest.mark.pes(2, check=0)
@pytest.mark.parametrize("operation", [ACLSHMEM_SIGNAL_SET, ACLSHMEM_SIGNAL_ADD])
@pytest.mark.parametrize("count", [0, 1, N, 20 * N])
def test_a_lone_region_agrees_with_one_that_shares_its_events(operation, count):
    @asc.jit
    def kernel(target, source, flag):
        device.aclshmem_int32_put_signal(target, source, count, flag, 1, operation, 1 - device.aclshmem_my_pe())
        device.aclshmem_int32_wait_until_all(flag, 1, None, ACLSHMEM_CMP_EQ, 1)

    (target, source), flags = shmem.zeros((2, 20 * N), np.int32), shmem.zeros((2, 1), np.int32)
    alone = modelled(kernel[1], target, source, flags[0])
    with trace.region():
        shared = modelled(kernel[1], target, source, flags[1])
    assert [span[:7] for span in alone.spans] == [span[:7] for span in shared.spans]


@pytest.mark.pes(2)
def test_finalize_writes_the_file_that_init_names(tmp_path):
    shmem.finalize()
    shmem.init(trace=tmp_path / "run.json")
    me = shmem.my_pe()
    relay[1](shmem.zeros(N, np.int32), shmem.zeros(1, np.int32), 0)
    shmem.finalize()
    if me == 0:
        assert json.loads((tmp_path / "run.json").read_text())["otherData"]["microseconds"] == about(
            2 * TEAM_BARRIER + LAUNCH + HOP
        )
