"""The rules of engines and peers. Every PE runs each program as written and as repaired."""

from contextlib import nullcontext

import numpy as np
import pytest
from support.exchanges import FREE, WORLD, exchange, init_with, other
from support.hardware import breaks, twins
from support.small_kernels import gm, run, ub

import pyshmem as shmem
from pyshmem import device, host
from pyshmem.device import ACLSHMEM_SIGNAL_ADD as ADD
from pyshmem.device import ACLSHMEM_SIGNAL_SET as SET
from pyshmem.device import asc
from pyshmem.device.asc import HardEvent, KernelType, PipeID
from pyshmem.errors import DataRace

pytestmark = pytest.mark.pes(2)

BY_MTE = {
    "put_signal": lambda inbox, mine, word, pe: device.aclshmem_int32_put_signal(inbox, mine, 8, word, 1, SET, pe),
    "p": lambda inbox, mine, word, pe: device.aclshmem_int32_p(inbox, 1, pe),
    "iget": lambda inbox, mine, word, pe: device.aclshmem_int32_iget(inbox, mine, 1, 1, 8, pe),
    "ADD": lambda inbox, mine, word, pe: device.aclshmemx_signal_op(word, 1, ADD, pe),
    "atomic": lambda inbox, mine, word, pe: device.aclshmem_int32_atomic_add(word, 1, pe),
    "barrier": lambda inbox, mine, word, pe: device.aclshmem_barrier_all(),
}


@pytest.mark.pes(2, hosts=2)
def test_what_reaches_another_host():
    def by_roce(inbox, mine, word, peer):
        device.aclshmem_int32_put(inbox, mine, 8, peer)
        device.aclshmem_int32_put_nbi(inbox + 8, mine, 8, peer)
        device.aclshmem_quiet()
        device.aclshmemx_signal_op(word, 1, SET, peer)  # it follows the put in RoCE's queue
        device.aclshmem_signal_wait_until(word, device.ACLSHMEM_CMP_EQ, 1)
        assert gm(inbox).get_value(15) == 5
        device.aclshmemx_roce_barrier_all()

    for body in BY_MTE.values():
        with breaks("peer-out-of-reach"):
            exchange(body)
    with breaks():
        exchange(by_roce)
        exchange(lambda inbox, mine, word, pe: device.aclshmem_int32_put_signal(inbox, mine, 0, word, 1, SET, pe))
        exchange(lambda inbox, mine, word, pe: device.aclshmem_int32_put(inbox, mine, 0, pe))
    with breaks("roce-not-symmetric"):
        exchange(lambda inbox, mine, word, pe: device.aclshmem_int32_put(inbox, np.ones(8, np.int32), 8, pe))


@pytest.mark.pes(2, hosts=2)
def test_what_reaches_another_host_from_the_host():
    inbox, mine, word, peer = shmem.zeros(16, np.int32), shmem.zeros(8, np.int32), shmem.zeros(16, np.int32), other()
    for by_mte in (
        lambda: host.aclshmem_int32_put_signal(inbox, mine, 8, word, 1, SET, peer),
        lambda: host.aclshmem_int32_put_signal(inbox, mine, 0, word, 1, ADD, peer),
        lambda: host.aclshmem_int32_g(inbox, peer),
        lambda: host.aclshmem_int32_iput(inbox, mine, 2, 1, 8, peer),
        lambda: host.aclshmemx_signal_op_on_stream(word, 1, ADD, peer),
        lambda: host.aclshmem_barrier_all(),
    ):
        with breaks("peer-out-of-reach"):
            by_mte()
        shmem.barrier_all()
    with breaks():
        host.aclshmem_int32_put(inbox, mine, 8, peer)
        host.aclshmem_int32_iput(inbox, mine, 1, 1, 8, peer)
        host.aclshmemx_signal_op_on_stream(word, 1, SET, peer)
        host.aclrtSynchronizeDevice()
        host.aclshmemx_handle_wait(WORLD)
        run(lambda inbox, mine: device.aclshmem_int32_put_nbi(inbox, mine, 8, peer), inbox, mine)
        host.aclshmemx_handle_wait(WORLD)
    with breaks("roce-not-symmetric"):
        host.aclshmem_int32_put(inbox, np.ones(8, np.int32), 8, peer)


@pytest.mark.parametrize("engine", ["SDMA", "ROCE"])
@twins("engine-off")
def test_an_engine_that_the_init_left_off(engine, fixed):
    def body(inbox, mine, word, peer):
        getattr(device, f"aclshmemx_{engine.lower()}_put_nbi")(inbox, mine, ub(asc.uint8, 256), 8, peer, 0)

    init_with(getattr(host, f"ACLSHMEM_DATA_OP_{engine}") * fixed)
    exchange(body)


@pytest.mark.parametrize(
    ("chip", "engine", "winner"), [("A2", "SDMA", "ROCE"), ("950", "UDMA", "ROCE"), ("950", "UDMA", "SDMA")]
)
@twins("engine-off")
def test_the_init_starts_only_one_engine(chip, engine, winner, fixed):
    def body(inbox, mine, word, peer):
        getattr(device, f"aclshmemx_{engine.lower()}_put_nbi")(inbox, mine, ub(asc.uint8, 256), 8, peer, 0)

    shmem.init(chip=chip)
    init_with(getattr(host, f"ACLSHMEM_DATA_OP_{engine}") | getattr(host, f"ACLSHMEM_DATA_OP_{winner}") * (not fixed))
    exchange(body)


COMMANDS = {
    "SDMA quiet": lambda inbox, pe: device.aclshmemx_sdma_quiet(ub(asc.uint8, 256), 0),
    "SDMA notify": lambda inbox, pe: device.aclshmemx_sdma_notify_record(ub(asc.uint8, 256), 0),
    "SDMA prefetch": lambda inbox, pe: device.aclshmemx_cmo_nbi(inbox, 8, 6, ub(asc.uint8, 256), 0),
    "ROCE quiet": lambda inbox, pe: device.aclshmemx_roce_quiet(pe),
    "ROCE barrier": lambda inbox, pe: device.aclshmemx_roce_barrier_all(),
    "ROCE or": lambda inbox, pe: device.aclshmem_int32_atomic_fetch_or(inbox, 1, pe),
    "UDMA quiet": lambda inbox, pe: device.aclshmemx_udma_quiet(pe),
}


@pytest.mark.pes(2, chip="950")
@pytest.mark.parametrize("command", COMMANDS)
@twins("engine-off")
def test_other_work_for_an_engine_that_the_init_left_off(command, fixed):
    def body(inbox, mine, word, peer):
        COMMANDS[command](inbox, peer)

    init_with(getattr(host, f"ACLSHMEM_DATA_OP_{command.split()[0]}") * fixed)
    exchange(body)


@twins("engine-off")
def test_handle_wait_needs_roce_even_on_one_host(fixed):
    init_with(host.ACLSHMEM_DATA_OP_ROCE * fixed)
    host.aclshmemx_handle_wait(WORLD)


@pytest.mark.parametrize("by", ["name", "init", "host"])
@twins("chip-lacks-it")
def test_a_950_has_no_sdma_transfers(by, fixed):
    shmem.init(chip="A3" if fixed else "950")
    init_with(host.ACLSHMEM_DATA_OP_SDMA)
    if by == "host":
        host.aclshmem_int32_put(shmem.zeros(8, np.int32), shmem.zeros(8, np.int32), 8, other())
    elif by == "init":
        exchange(lambda inbox, mine, _, pe: device.aclshmem_int32_put(inbox, mine, 8, pe))
    else:
        exchange(lambda inbox, mine, _, pe: device.aclshmemx_sdma_put_nbi(inbox, mine, ub(asc.uint8, 64), 8, pe, 0))


@pytest.mark.pes(2, chip="950")
@pytest.mark.parametrize(
    ("call", "lacked", "had"),
    [("mte_atomic_swap", np.int32, np.uint32), ("roce_atomic_swap", np.float32, np.int32)],
)
@twins("chip-lacks-it")
def test_the_types_of_an_engines_atomic(call, lacked, had, fixed):
    def body(word, peer):
        getattr(device, f"aclshmemx_{call}")(word, 1, peer)

    run(body, shmem.zeros(1, had if fixed else lacked), other())


@pytest.mark.pes(2, chip="950")
def test_the_floats_that_engines_add():
    def body(word, peer):
        assert device.aclshmemx_mte_atomic_fetch_add(word, 0.5, peer) == 2
        assert device.aclshmemx_mte_atomic_fetch_inc(word, peer) == 2.5
        assert device.aclshmemx_mte_atomic_fetch(word, peer) == 3.5
        device.aclshmemx_udma_atomic_inc(word, peer)

    with breaks():
        run(body, word := shmem.full(1, 2, np.float32), other())
    shmem.barrier_all()
    assert word[0] == 4.5


@pytest.mark.parametrize(("chip", "engine"), [("A2", "SDMA"), ("950", "UDMA")])
@twins("generic-engine")
def test_a_kernel_that_ends_before_its_generic_put(chip, engine, fixed):
    def body(inbox, mine, word, peer):
        device.aclshmem_int32_put_nbi(inbox, mine, 16, peer)
        if fixed and engine == "SDMA":
            device.aclshmemx_sdma_notify_record(ub(asc.uint8, 256), 0)
        elif fixed:
            device.aclshmemx_udma_atomic_fetch_add(word, 1, peer)

    shmem.init(chip=chip)
    init_with(getattr(host, f"ACLSHMEM_DATA_OP_{engine}"))
    exchange(body)


@pytest.mark.parametrize(("engine", "event"), [("sdma", "MTE3_MTE2"), ("roce", "S_MTE3"), ("udma", "MTE3_S")])
@twins("flag-clash")
def test_the_flags_of_the_other_engines(engine, event, fixed):
    def body(inbox, mine, word, peer):
        asc.set_flag(HardEvent[event], 2)
        getattr(device, f"aclshmemx_{engine}_put_nbi")(inbox, mine, ub(asc.uint8, 256), 8, peer, 3 if fixed else 2)
        asc.wait_flag(HardEvent[event], 2)

    shmem.init(chip="950" if engine == "udma" else "A2")
    exchange(body)


@pytest.mark.parametrize("check", [0, 1])
@twins("staging-holds-data")
def test_a_generic_put_by_sdma_uses_only_that_engines_ub(check, fixed):
    def body(inbox, mine, word, peer):
        asc.duplicate(tile := ub(asc.int32, 8, 0 if fixed else 191 << 10), 7, 8)
        asc.pipe_barrier(PipeID.PIPE_ALL)
        device.aclshmem_int32_put(inbox, mine, 16, peer)
        asc.data_copy(gm(word), tile, 8)

    shmem.init(check=check)
    init_with(host.ACLSHMEM_DATA_OP_SDMA)
    exchange(body)


@pytest.mark.pes(2, chip="950")
@twins("generic-engine")
def test_udmas_own_signal_can_overtake_a_generic_put(fixed):
    def body(inbox, mine, word, peer):
        device.aclshmem_int32_put_nbi(inbox, mine, 16, peer)
        if fixed:
            device.aclshmemx_udma_quiet(peer)
        device.aclshmemx_udma_put_signal_nbi(inbox + 16, mine, 1, word.view(np.uint64), 1, peer)
        device.aclshmemx_udma_quiet(peer)

    init_with(host.ACLSHMEM_DATA_OP_UDMA)
    exchange(body)


@twins("generic-engine")
def test_a_generic_put_by_sdma_after_an_add_has_switched_the_atomic_mode_off(fixed):
    def body(inbox, mine, word, peer):
        asc.set_atomic_add(asc.int32)
        device.aclshmemx_signal_op(word, 1, ADD, peer)
        if fixed:
            asc.set_atomic_none()
        device.aclshmem_int32_put(inbox, mine, 16, peer)

    init_with(host.ACLSHMEM_DATA_OP_SDMA)
    exchange(body)


ENDING_IN_A_QUIET = {
    "sdma put": lambda word, mine, peer: device.aclshmem_int32_put(word + 8, mine, 1, peer),
    "udma put": lambda word, mine, peer: device.aclshmem_int32_put(word + 8, mine, 1, peer),
    "udma fetch": lambda word, mine, peer: device.aclshmemx_udma_atomic_fetch(word + 8, peer),
    "roce fetch": lambda word, mine, peer: device.aclshmemx_roce_atomic_fetch(word + 8, peer),
}


@pytest.mark.parametrize("call", ENDING_IN_A_QUIET)
@pytest.mark.parametrize("fixed", [False, True])
def test_a_call_that_ends_in_an_engines_quiet_completes_its_transfers(call, fixed):
    def body(inbox, mine, word, peer):
        getattr(device, f"aclshmemx_{engine}_put_nbi")(inbox, mine, ub(asc.uint8, 256), 16, peer, 0)
        if fixed:
            ENDING_IN_A_QUIET[call](word, mine, peer)
        device.aclshmemx_barrier_all_vec()
        gm(inbox).get_value(15)

    engine = call.split()[0]
    shmem.init(chip="A3" if engine == "sdma" else "950", check=True)
    init_with(getattr(host, f"ACLSHMEM_DATA_OP_{engine.upper()}"))
    with breaks(), nullcontext() if fixed else pytest.raises(DataRace):
        exchange(body)


@pytest.mark.pes(2, chip="950", check=False)
@twins("barrier-no-quiet")
def test_a_blocking_put_by_udma_leaves_the_cache_alone(fixed):
    def body(inbox, mine, word, peer):
        gm(word).set_value(0, 7)
        device.aclshmem_int32_put(inbox, mine, 16, peer)
        if fixed:
            device.aclshmem_quiet()
        device.aclshmemx_barrier_all_vec()

    init_with(host.ACLSHMEM_DATA_OP_UDMA)
    exchange(body)


@pytest.mark.pes(2, chip="950")
@twins("strided-no-quiet")
def test_udmas_own_signal_after_a_strided_put(fixed):
    def body(inbox, mine, word, peer):
        device.aclshmem_int32_iput(inbox, mine, 2, 1, 8, peer)
        buffer = ub(asc.uint8, 256, FREE) if fixed else None  # a request in UB follows the put on MTE3
        device.aclshmemx_udma_put_signal_nbi(inbox + 16, mine, 1, word.view(np.uint64), 1, peer, buffer)

    exchange(body)


@pytest.mark.pes(2, hosts=2)
def test_the_older_init_chooses_no_engines():
    host.aclshmem_init_attr(0, host.aclshmem_init_attr_t(rank=shmem.my_pe(), rank_size=2))
    with breaks():
        host.aclshmem_int32_put(shmem.zeros(8, np.int32), shmem.zeros(8, np.int32), 8, other())


@twins("cube-transfer")
def test_roce_on_a_cube_core(fixed):
    def body(inbox, mine, word, peer):
        if asc.ascend_is_aiv() == fixed:
            device.aclshmemx_roce_put_nbi(inbox, mine, None, 16, peer)

    exchange(body, kernel_type=KernelType.MIX_AIC_1_1)


@twins("generic-engine")
def test_a_generic_put_that_takes_sdma(fixed):
    def body(inbox, mine, word, peer):
        device.aclshmem_int32_put_nbi(inbox, mine, 16, peer)
        device.aclshmemx_sdma_notify_record(ub(asc.uint8, 256, FREE), 0)  # it waits for nothing
        device.aclshmemx_sdma_quiet(ub(asc.uint8, 256, FREE), 0) if fixed else device.aclshmem_quiet()
        device.aclshmemx_signal_op(word, 1, SET, peer)
        device.aclshmem_signal_wait_until(word, device.ACLSHMEM_CMP_EQ, 1)
        assert gm(inbox).get_value(15) == 5

    init_with(host.ACLSHMEM_DATA_OP_SDMA)
    exchange(body)


@pytest.mark.parametrize("by_roce", [False, True])
@twins("chip-lacks-it")
def test_an_atomic_of_a_later_chip(by_roce, fixed):
    def body(inbox, mine, word, peer):
        device.aclshmemx_roce_atomic_add(word, 1, peer) if by_roce else device.aclshmem_int32_atomic_inc(word, peer)
        device.aclshmemx_roce_quiet(peer) if by_roce else device.aclshmemx_barrier_all_vec()

    shmem.init(chip="950" if fixed else "910B")
    exchange(body)


@twins("roce-not-symmetric")
def test_the_local_side_of_roce(fixed):
    def body(inbox, mine, word, peer):
        device.aclshmemx_roce_put_nbi(inbox, mine if fixed else np.ones(8, np.int32), None, 8, peer)

    exchange(body)


BY_UDMA = {
    "put": lambda inbox, mine, pe: device.aclshmemx_udma_put_nbi(inbox, mine, None, 8, pe),
    "atomic": lambda inbox, mine, pe: device.aclshmemx_udma_atomic_add(inbox, 1, pe),
    "generic": lambda inbox, mine, pe: device.aclshmem_int32_get(inbox, mine, 8, pe),
    "bitwise": lambda inbox, mine, pe: device.aclshmem_int32_atomic_or(inbox, 1, pe),
}


@pytest.mark.pes(2, chip="950")
@twins("udma-to-self")
def test_udma_to_the_hosts_own_pe(fixed):
    init_with(host.ACLSHMEM_DATA_OP_UDMA)
    host.aclshmem_int32_get(shmem.zeros(8, np.int32), shmem.zeros(8, np.int32), 8, other() if fixed else shmem.my_pe())


@pytest.mark.pes(2, chip="950")
@pytest.mark.parametrize("call", BY_UDMA)
@twins("udma-to-self")
def test_udma_to_the_callers_own_pe(call, fixed):
    init_with(host.ACLSHMEM_DATA_OP_UDMA)
    exchange(lambda inbox, mine, _, peer: BY_UDMA[call](inbox, mine, peer if fixed else 1 - peer))


@pytest.mark.pes(3, chip="950")
@pytest.mark.parametrize(
    ("steps", "rules"), [((1, 1), ["relay-pe"]), ((1, 0), ["relay-pe"]), ((0, 1), ["udma-to-self"]), ((1, 2), [])]
)
def test_the_three_pes_of_a_relay(steps, rules):
    target, relay = ((shmem.my_pe() + step) % 3 for step in steps)
    with breaks(*rules):
        exchange(lambda inbox, mine, *_: device.aclshmemx_udma_relay_put_nbi(inbox, mine, None, 8, target, relay))
