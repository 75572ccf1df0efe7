import numpy as np
import pytest
from support.aclshmem import in_kernel, on, pattern, ring, symmetric

import pyshmem as shmem
from pyshmem import device, errors, host
from pyshmem.device import asc
from pyshmem.host import ACLSHMEM_CMP_EQ, ACLSHMEM_SIGNAL_ADD, ACLSHMEM_TEAM_INVALID
from pyshmem.host import ACLSHMEM_TEAM_WORLD as WORLD


@pytest.mark.pes(3)
def test_a_split_numbers_its_members_alike_on_the_host_and_the_device():
    me = shmem.my_pe()
    even = host.aclshmem_team_split_strided(WORLD, 0, 2, 2)
    assert (even == ACLSHMEM_TEAM_INVALID) == (me == 1)
    for side, api in {"host": host, "device": device}.items():

        def ask(api=api):
            assert (api.aclshmem_my_pe(), api.aclshmem_n_pes()) == (me, 3)
            assert (api.aclshmem_team_my_pe(even), api.aclshmem_team_n_pes(even)) == [(0, 2), (-1, -1), (1, 2)][me]
            translated = [api.aclshmem_team_translate_pe(WORLD, pe, even) for pe in range(-1, 4)]
            assert translated == ([-1] * 5 if me == 1 else [-1, 0, -1, 1, -1])
            if api is device:
                assert device.aclshmem_team_pe_mapping(even, 1) == (-1 if me == 1 else 2)

        on(side, ask)
    if me != 1:
        last = host.aclshmem_team_split_strided(even, 1, 1, 1)  # PE 1 of the parent is PE 2 of the world
        assert host.aclshmem_team_translate_pe(last, 0, WORLD) == (2 if me == 2 else -1)
        assert host.sizeof(host.aclshmem_team_get_config(even)) == 64
    host.aclshmem_barrier(even)
    host.aclshmem_sync(even)
    host.aclshmem_team_destroy(even)
    assert host.aclshmem_team_n_pes(even) == -1


@pytest.mark.pes(3)
def test_a_2d_split_gives_rows_and_columns():
    def members(team):
        return [host.aclshmem_team_translate_pe(team, pe, WORLD) for pe in range(host.aclshmem_team_n_pes(team))]

    me = shmem.my_pe()
    assert [*map(members, host.aclshmem_team_split_2d(WORLD, 2))] == [[[0, 1], [0, 2]], [[0, 1], [1]], [[2], [0, 2]]][
        me
    ]
    assert [*map(members, host.aclshmem_team_split_2d(WORLD, 9))] == [[0, 1, 2], [me]]


@pytest.mark.pes(2)
def test_bad_splits_are_refused():
    for arguments in [(7, 0, 1, 1), (WORLD, 2, 1, 1), (WORLD, 0, 0, 2), (WORLD, 0, 1, 3), (WORLD, 1, 1, 2)]:
        with pytest.raises(errors.InvalidArgument) as caught:
            host.aclshmem_team_split_strided(*arguments)
        assert caught.value.code == -1
    with pytest.raises(errors.InvalidArgument, match="x_range"):
        host.aclshmem_team_split_2d(WORLD, 0)
    with pytest.raises(errors.InvalidArgument, match="cannot be destroyed"):
        host.aclshmem_team_destroy(WORLD)


BARRIERS = {
    "aclshmem_barrier": (WORLD,),
    "aclshmem_barrier_all": (),
    "aclshmemx_barrier_vec": (WORLD,),
    "aclshmemx_barrier_all_vec": (),
    "aclshmem_sync": (WORLD,),
    "aclshmem_sync_all": (),
    "aclshmemx_roce_barrier": (WORLD,),
    "aclshmemx_roce_barrier_all": (),
    "aclshmemx_roce_team_sync": (WORLD,),
    "aclshmemx_roce_sync_all": (),
}


@pytest.mark.pes(3)
def test_no_core_leaves_a_barrier_before_all_have_come():
    config = host.util_get_ffts_config()
    for name, arguments in BARRIERS.items():
        blocks, counters = 1 if "roce" in name else 3, shmem.zeros((5, 16), np.int32)

        def rounds(name=name, arguments=arguments, counters=counters, blocks=blocks):
            device.util_set_ffts_config(config)
            for counter in counters:
                device.aclshmem_int32_atomic_add(counter, 1, 0)
                device.aclshmem_quiet()
                getattr(device, name)(*arguments)
                assert device.aclshmem_int32_g(counter, 0) == 3 * blocks, name

        in_kernel(rounds, blocks)


@pytest.mark.pes(3)
def test_a_barrier_of_a_mix_kernel_joins_cube_cores_and_only_the_teams_pes():
    team, order = host.aclshmem_team_split_strided(WORLD, 1, 1, 2), []

    def meet():
        if asc.ascend_is_aiv():
            device.aclshmemx_barrier_vec(team)
        order.append("before")
        device.aclshmem_barrier(team)
        order.append("after")

    in_kernel(meet, 2, kernel_type=asc.KernelType.MIX_AIC_1_2)
    assert order == (["before", "after"] * 6 if shmem.my_pe() == 0 else ["before"] * 6 + ["after"] * 6)


@pytest.mark.pes(2)
def test_a_barrier_that_a_pe_never_reaches_is_reported_with_that_pe():
    with pytest.raises(errors.Deadlock, match=r"(?s)waits in aclshmem_barrier_all.*not arrived: PE 1"):
        if shmem.my_pe() == 0:
            in_kernel(device.aclshmem_barrier_all)
        host.aclshmem_barrier_all()


@pytest.mark.parametrize("has_stream", [True, False])
@pytest.mark.pes(3)
def test_stream_calls_run_in_order(has_stream):
    me, left, right = ring()
    stream = host.aclrtCreateStream() if has_stream else None
    source, flag = symmetric(pattern(me, np.int32)), shmem.zeros(1, np.int32)
    inboxes = shmem.zeros((4, 12), np.int32)
    host.aclshmemx_putmem_on_stream(inboxes[0], source, 48, right, stream)
    host.aclshmemx_quiet_on_stream(stream)
    host.aclshmemx_signal_op_on_stream(flag, 4, ACLSHMEM_SIGNAL_ADD, right, stream)
    host.aclshmemx_signal_wait_until_on_stream(flag, ACLSHMEM_CMP_EQ, 4, stream)
    meetings = [
        lambda: host.aclshmemx_barrier_all_on_stream(stream),
        lambda: host.aclshmemx_barrier_on_stream(WORLD, stream),
        lambda: host.aclshmemx_handle_wait(host.aclshmem_handle_t(team_id=WORLD), stream),
    ]
    for row, meet in enumerate(meetings):
        meet()
        host.aclshmemx_getmem_on_stream(inboxes[row + 1], inboxes[row], 48, left, stream)
    host.aclrtSynchronizeStream(stream)
    assert inboxes.tolist() == [pattern((me - hops) % 3, np.int32).tolist() for hops in range(1, 5)]


@pytest.mark.pes(2)
def test_the_host_goes_on_while_its_stream_waits_in_a_barrier_that_a_kernel_meets():
    stream, window = host.aclrtCreateStream(), shmem.zeros(4, np.uint8)
    with pytest.raises(errors.OutOfBounds):
        host.aclshmemx_putmem_on_stream(window, np.ones(8, np.uint8), 8, 0, stream)
    if shmem.my_pe() == 0:
        host.aclshmemx_barrier_all_on_stream(stream)
        host.aclshmemx_getmem_on_stream(window, window, 4, 1, stream)
    host.aclshmem_barrier_all()
    if shmem.my_pe() == 1:
        window[:] = 9
        in_kernel(device.aclshmem_barrier_all, 2)
    host.aclrtSynchronizeStream(stream)
    assert window.tolist() == [9] * 4


@pytest.mark.pes(2, hosts=2)
def test_a_kernels_barrier_crosses_hosts_but_its_loads_do_not():
    me, _, other = ring()
    inbox = shmem.zeros(12, np.int32)

    def exchange():
        assert device.aclshmem_ptr(inbox, other) is None
        with pytest.raises(errors.InvalidArgument, match="on another host"):
            device.aclshmem_signal_wait_until(device.aclshmem_roce_ptr(inbox, other), ACLSHMEM_CMP_EQ, 1)
        device.aclshmem_int32_put_nbi(inbox, pattern(me, np.int32), 12, other)
        device.aclshmem_barrier_all()

    in_kernel(exchange)
    assert inbox.tolist() == pattern(other, np.int32).tolist()
