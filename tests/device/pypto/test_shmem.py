"""ACLSHMEM from PyPTO kernels and from SIMT threads."""

import numpy as np
import pytest

import pyshmem as shmem
from pyshmem import device
from pyshmem.device import pypto as pl
from pyshmem.device import simt
from pyshmem.errors import InvalidArgument, KernelError, KernelWarning, NotSymmetric, OutOfBounds


def values_of(pe, count=200):
    return np.arange(count, dtype=np.int32) + 1000 * pe


@pl.jit(mode="simt")
def transfer(form, inbox, mine):
    t, right = pl.simt.thread_idx().x, (simt.aclshmem_my_pe() + 1) % simt.aclshmem_n_pes()
    if form == "thread" and t < 50:
        simt.aclshmem_int32_put(inbox[4 * t], mine + 4 * t, 4, right)
    elif form == "warp":
        simt.aclshmemx_putmem_nbi_warp(pl.addptr(inbox, t // 32 * 100), mine[t // 32 * 100], 400, right)
    elif form == "block":
        simt.aclshmemx_put128_block(inbox, mine, 50, right)
    elif form == "element":
        for i in pl.range(t, 200, 64):
            simt.aclshmem_int32_p(inbox[i], mine[i], right)
    elif form == "pointer":
        for i in pl.range(t, 200, 64):
            simt.aclshmem_ptr(inbox, right)[i] = mine[i]


@pytest.mark.pes(2)
@pytest.mark.parametrize("form", ["thread", "warp", "block", "element", "pointer"])
def test_threads_put_to_the_next_pe(form):
    inbox = shmem.zeros(200, np.int32)
    transfer[1, 64](form, inbox, values_of(shmem.my_pe()))
    shmem.barrier_all()
    assert (inbox == values_of(1 - shmem.my_pe())).all()


@pytest.mark.pes(3)
def test_each_thread_can_name_its_own_pe():
    @pl.jit(mode="simt")
    def kernel(source, total, rows, firsts):
        pe = pl.simt.thread_idx().x
        simt.aclshmemx_mte_get_nbi(rows[pe, 0], source, pe + 1, pe)
        firsts[pe] = simt.aclshmem_int32_g(source + 5, pe)
        pl.simt.atomic_add(simt.aclshmem_ptr(total, pe)[0], 2)
        pl.simt.atomic_inc(simt.aclshmem_ptr(total, pe)[1], 9)

    source, total = shmem.array(values_of(shmem.my_pe())), shmem.zeros(2, np.uint32)
    rows, firsts = np.zeros((3, 3), np.int32), np.zeros(3, np.int32)
    kernel[1, 3](source, total, rows, firsts)
    shmem.barrier_all()
    assert rows.tolist() == [[0, 0, 0], [1000, 1001, 0], [2000, 2001, 2002]]
    assert (firsts.tolist(), total.tolist()) == ([5, 1005, 2005], [6, 3])


@pytest.mark.pes(2)
def test_a_kernel_makes_the_ordinary_device_calls():
    @pl.jit
    def ring(inbox: pl.Tensor[[1, 200], pl.DT_INT32], mine, flag: pl.Ptr[pl.DT_INT32], out):
        tile = pl.make_tile_group(type=pl.TileType([1, 200], pl.DT_INT32), addrs=0x8000, mutex_ids=[0]).next()
        with pl.section_vector():
            right = (device.aclshmem_my_pe() + 1) % device.aclshmem_n_pes()
            device.aclshmem_int32_put_signal(inbox, mine, 200, flag, 1, device.ACLSHMEM_SIGNAL_SET, right)
            device.aclshmem_signal_wait_until(flag, device.ACLSHMEM_CMP_EQ, 1)
            pl.load(tile, inbox, [0, 0])
            pl.store(out, tile, [0])

    out = np.zeros(200, np.int32)
    ring(shmem.zeros((1, 200), np.int32), values_of(shmem.my_pe()), shmem.zeros(1, np.int32), out)
    assert (out == values_of(1 - shmem.my_pe())).all()


def too_long(shared, own, t):
    simt.aclshmem_int32_get(own + t, shared, 2, 0)


def no_such_pe(shared, own, t):
    simt.aclshmem_int32_p(shared + t, 1, t)


def not_symmetric(shared, own, t):
    simt.aclshmem_int32_g(own, 0)


def half_a_warp(shared, own, t):
    if t < 2:
        simt.aclshmemx_int32_get_warp(own, shared, 4, 0)


def disagreeing(shared, own, t):
    simt.aclshmemx_int32_get_block(own, shared, t, 0)


@pytest.mark.pes(1)
def test_a_wrong_transfer_names_its_thread():
    shared, own = shmem.zeros(4, np.int32), np.zeros(4, np.int32)
    for mistake, error, words in [
        (too_long, OutOfBounds, "by thread 3 writes"),
        (no_such_pe, InvalidArgument, "thread 1 gives aclshmem_int32_p PE 1"),
        (not_symmetric, NotSymmetric, "must be symmetric"),
        (half_a_warp, KernelError, "thread 2 does not reach"),
        (disagreeing, InvalidArgument, "thread 1 gives .* other arguments"),
    ]:

        @pl.jit(mode="simt")
        def kernel(function, shared, own):
            function(shared, own, pl.simt.thread_idx().x)

        with pytest.raises(error, match=words):
            kernel[1, 4](mistake, shared, own)


@pytest.mark.pes(1, overrun="warn")
def test_the_overrun_setting_holds_for_the_source_of_a_threads_put():
    inbox = shmem.zeros(200, np.int32)
    with pytest.warns(KernelWarning, match="reads as poison"):
        transfer[1, 64]("thread", inbox, values_of(0, 198))
    assert inbox.tolist() == [*range(198), -1, -1]
