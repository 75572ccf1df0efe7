"""Global memory that nobody has cleared."""

import numpy as np
import pytest
from support.hardware import breaks, twins
from support.small_kernels import gm, run, ub

import pyshmem as shmem
from pyshmem import device, host
from pyshmem.compat import shmem as package
from pyshmem.device import asc
from pyshmem.errors import HardwareError
from pyshmem.fabric.heap import find_symmetric

pytestmark = pytest.mark.pes(2)


def flag(event):
    asc.set_flag(event, 0)
    asc.wait_flag(event, 0)


def add_ones(total):
    asc.duplicate(tile := ub(asc.float32, 8), 1.0, 8)
    flag(asc.HardEvent.V_MTE3)
    asc.set_atomic_add(asc.float32)
    asc.data_copy(gm(total), tile, 8)
    asc.set_atomic_none()


@pytest.mark.parametrize("cleared", [28, 32])
def test_a_sum_in_device_memory_names_the_allocation(cleared):
    total = host.aclrtMalloc(32)
    host.aclrtMemset(total, 32, 0, cleared)
    with breaks(*["fresh-memory"] * (cleared < 32)) as seen:
        run(add_ones, total.view(np.float32), blocks=2)
    assert all("byte 28 of device buffer `total` (32 bytes, allocated at" in str(one.message) for one in seen)


@pytest.mark.parametrize("hosts", [1, 2])
@pytest.mark.parametrize("repair", ["calloc", "own store", "a peer's put", "a peer's -1", "a kernel's SET"])
@twins("fresh-memory")
def test_a_flag_needs_a_value_before_its_senders(hosts, repair, fixed):
    shmem.init(hosts=hosts)
    how, peer = repair if fixed else None, 1 - shmem.my_pe()
    word = (host.aclshmem_calloc(1, 4) if how == "calloc" else host.aclshmem_malloc(4)).view(np.int32)
    if how == "own store":
        word.numpy()[0] = -1
    elif how in ("a peer's put", "a peer's -1"):
        host.aclshmem_int32_put(word, shmem.full(1, -1 if "-1" in how else 0, np.int32), 1, peer)
    elif how == "a kernel's SET":
        run(lambda word: device.aclshmemx_signal_op(word, -1, device.ACLSHMEM_SIGNAL_SET, 1 - peer), word)
    shmem.barrier_all()
    host.aclshmemx_signal_op_on_stream(word, 1, host.ACLSHMEM_SIGNAL_SET, peer)
    host.aclshmem_signal_wait_until(word, host.ACLSHMEM_CMP_EQ, 1)


@twins("fresh-memory")
def test_a_signal_that_has_come_early_counts_only_after_a_barrier(fixed):
    """`sent` only makes the write come first. The rule does not follow such flags, as the manual says."""
    word, sent, peer = shmem.empty(1, np.int32), shmem.zeros(1, np.int32), 1 - shmem.my_pe()
    shmem.barrier_all()
    shmem.put(word, np.ones(1, np.int32), peer)
    shmem.quiet()
    shmem.atomic_add(sent, 1, peer)
    shmem.barrier_all() if fixed else shmem.wait_until(sent, shmem.CMP_EQ, 1)
    shmem.wait_until(word, shmem.CMP_EQ, 1)


@pytest.mark.parametrize("waiter", [0, 1])
@twins("fresh-memory")
def test_a_flag_that_one_core_sets_for_another(waiter, fixed):
    def body(word, value):
        if asc.get_block_idx() != waiter:
            device.aclshmemx_signal_op(word, value, device.ACLSHMEM_SIGNAL_SET, int(device.aclshmem_my_pe()))
        elif value > 0:
            device.aclshmem_signal_wait_until(word, device.ACLSHMEM_CMP_EQ, value)

    word = shmem.empty(1, np.int32)
    for value in (-1, 1) if fixed else (1,):
        run(body, word, value, blocks=2)


@pytest.mark.parametrize("barrier", [asc.sync_all, device.aclshmemx_barrier_all_vec], ids=["cores", "PEs"])
@twins("fresh-memory")
def test_a_cores_value_counts_after_a_barrier(barrier, fixed):
    def body(word):
        if asc.get_block_idx() == 0:
            device.aclshmemx_signal_op(word, 2, device.ACLSHMEM_SIGNAL_SET, int(device.aclshmem_my_pe()))
        if fixed:
            barrier()
        if asc.get_block_idx() == 1:
            device.aclshmem_signal_wait_until(word, device.ACLSHMEM_CMP_GE, 1)
        barrier()

    run(body, shmem.empty(1, np.int32), blocks=2, kernel_type=asc.KernelType.MIX_AIV_1_0)


@pytest.mark.parametrize("use", ["add", "wait", "load"])
@twins("fresh-memory")
def test_a_pointer_from_the_heaps_base(use, fixed):
    def body(word):
        if use == "add":
            device.aclshmemx_signal_op(word, 1, device.ACLSHMEM_SIGNAL_ADD, int(device.aclshmem_my_pe()))
        elif use == "wait":
            device.aclshmem_signal_wait_until(word, device.ACLSHMEM_CMP_EQ, 0)
        else:
            asc.data_copy(ub(asc.int32, 8), gm(word), 8)

    fresh, cleared, base = host.aclshmem_malloc(32), host.aclshmem_calloc(8, 4), host.aclshmemx_get_heap_base()
    run(body, (base + (int(cleared if fixed else fresh) - int(base))).view(np.int32))


@twins("fresh-memory")
def test_a_block_that_takes_the_place_of_two_freed_ones(fixed):
    def body(word):
        device.aclshmemx_signal_op(word, 1, device.ACLSHMEM_SIGNAL_ADD, int(device.aclshmem_my_pe()))

    first, second, base = host.aclshmem_malloc(512), host.aclshmem_malloc(512), host.aclshmemx_get_heap_base()
    start, offset = int(first), int(second) - int(base)
    host.aclshmem_free(first)
    host.aclshmem_free(second)
    assert int(host.aclshmem_calloc(1, 1024) if fixed else host.aclshmem_malloc(1024)) == start
    run(body, (base + offset).view(np.int32))


@pytest.mark.parametrize("in_place", [False, True])
@twins("fresh-memory")
def test_the_source_of_a_reduction(in_place, fixed):
    source, target = shmem.empty(8, np.float32), shmem.empty(8, np.float32)
    if fixed:
        source[:] = 0
    shmem.reduce(source if in_place else target, source)


@twins("fresh-memory")
def test_a_sum_that_the_fixpipe_stores(fixed):
    def body(total):
        sums = asc.LocalTensor(asc.float32, asc.TPosition.CO1, 0, 256)
        asc.set_atomic_add(asc.float32)
        asc.fixpipe(gm(total), sums, asc.FixpipeParamsV220(n_size=16, m_size=16, src_stride=16, dst_stride=16))
        asc.set_atomic_none()

    run(body, (shmem.zeros if fixed else shmem.empty)(256, np.float32), kernel_type=asc.KernelType.AIC_ONLY)


@pytest.mark.parametrize("fault", ["a row is left out", "a gap is added to"])
@twins("fresh-memory")
def test_rows_with_gaps_between_them(fault, fixed):
    def body(total):
        asc.duplicate(tile := ub(asc.float32, 32), 0.0, 32)
        flag(asc.HardEvent.V_MTE3)
        asc.data_copy(gm(total), tile, asc.DataCopyParams(3 if how == "a row is left out" else 4, 1, 0, 1))
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.set_atomic_add(asc.float32)
        asc.data_copy(gm(total), tile, asc.DataCopyParams(4, 1, 0, 0 if how == "a gap is added to" else 1))
        asc.set_atomic_none()

    how = None if fixed else fault
    run(body, shmem.empty(64, np.float32))


@twins("fresh-memory")
def test_both_halves_of_a_wide_flag(fixed):
    word = host.aclshmem_malloc(8)
    host.aclrtMemset(word, 8, 0, 8 if fixed else 4)
    host.aclshmem_int64_wait_until(word.view(np.int64), host.ACLSHMEM_CMP_EQ, 0)


@twins("fresh-memory")
def test_a_peers_counter(fixed):
    counter = (shmem.zeros if fixed else shmem.empty)(1, np.int32)
    shmem.atomic_add(counter, 1, 1 - shmem.my_pe())


@pytest.mark.parametrize("writer", [0, 1])
@twins("fresh-memory")
def test_a_flag_that_a_core_polls_whoever_comes_first(writer, fixed):
    def body(status):
        block = ub(asc.int32, 8)
        if asc.get_block_idx() == writer:
            asc.duplicate(block, 1, 8)
            flag(asc.HardEvent.V_MTE3)
            asc.data_copy(gm(status), block, 8)
            return
        while True:
            asc.data_copy(block, gm(status), 8)
            flag(asc.HardEvent.MTE2_S)
            if block.get_value(0) == 1:
                break

    status = host.aclrtMalloc(32)
    if fixed:
        host.aclrtMemset(status, 32, 0, 32)
    run(body, status.view(np.int32), blocks=2)


@pytest.mark.parametrize("use", ["+=", "sum", "load"])
@twins("fresh-memory")
def test_a_read_of_nothing_but_fresh_memory(use, fixed):
    values = shmem.empty(8, np.float32)
    if fixed:
        values[:] = 0
    if use == "+=":
        values += 1
    elif use == "sum":
        assert values.sum() == 0
    else:
        run(lambda x: asc.data_copy(ub(asc.float32, 8), gm(x), 8), values)


def test_memory_that_is_written_in_any_way_is_not_fresh():
    me, peer = shmem.my_pe(), 1 - shmem.my_pe()
    inbox, gathered, unseen, padded, spare = (shmem.empty(8, np.int32) for _ in range(5))
    lopsided = shmem.empty(8, np.int32) if me else shmem.full(8, 0, np.int32)
    with breaks():
        shmem.put(inbox, np.zeros(8, np.int32), peer)
        shmem.allgather(gathered, np.zeros(4, np.int32))
        memoryview(unseen)[3] = 1
        padded[:2] = 0
        run(
            lambda spare, padded: device.aclshmem_int32_put(padded + 4, spare, 4, int(device.aclshmem_my_pe())),
            spare,
            padded,
        )
        shmem.broadcast(lopsided, lopsided, 0)
        shmem.barrier_all()
        assert inbox.sum() + gathered.sum() + unseen.sum() + padded.sum() + lopsided.sum() == 1
        for_torch = find_symmetric(package.aclshmem_malloc(4))
        host.aclshmem_signal_wait_until(for_torch, host.ACLSHMEM_CMP_EQ, 0)


def test_a_block_is_fresh_again_when_its_memory_is_reused():
    first = shmem.empty(1, np.int32)
    first[0] = 0
    shmem.free(first)
    second = shmem.empty(1, np.int32)
    with breaks("fresh-memory"):
        shmem.wait_until(second, shmem.CMP_EQ, 0)
    shmem.free(second)
    with breaks():
        shmem.wait_until(shmem.zeros(1, np.int32), shmem.CMP_EQ, 0)


@pytest.mark.parametrize(("seed", "strict"), [(1, True), (1, False), (None, True)])
def test_it_holds_poison_under_a_seed_with_strict(seed, strict):
    shmem.init(check=False, seed=seed, strict=strict)
    fresh = [shmem.empty(4, np.uint8), host.aclshmem_malloc(4).numpy(), host.aclrtMalloc(4).numpy()]
    assert [block.tolist() for block in fresh] == [[255 if seed and strict else 0] * 4] * 3
    assert not shmem.zeros(4).any() and not host.aclshmem_calloc(1, 4).numpy().any()


@pytest.mark.pes(1, seed=1, strict=True)
def test_the_checker_knows_poison_for_fresh():
    with pytest.raises(HardwareError, match="fresh-memory"):
        shmem.empty(4, np.float32).sum()
