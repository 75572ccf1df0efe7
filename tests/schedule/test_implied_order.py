"""Order that a program gets without a quiet or a flag of its own. The checker accepts it, so a seed must keep it."""

import numpy as np
import pytest
from support.races.pairs import N, drain, filled, flag, launch, tiles
from support.small_kernels import gm

import pyshmem as shmem
from pyshmem import device
from pyshmem.device import asc, sk
from pyshmem.device import pypto as pl
from pyshmem.session import renew_pe


@pytest.fixture(autouse=True, params=[1, 2, 3])
def checked_and_seeded(request):
    renew_pe()
    shmem.init(seed=request.param, check=True, chip="950")
    yield
    shmem.check()
    renew_pe()


def slots(*values):
    return [shmem.full(N, value, np.int32) for value in values]


def test_a_mutex_completes_a_get_before_the_store_that_it_guards():
    @pl.jit
    def kernel(source: pl.Tensor[[1, 64], pl.DT_FP32], result: pl.Tensor[[1, 64], pl.DT_FP32]):
        tile = pl.make_tile(pl.TileType([1, 64], pl.DT_FP32), addr=0)
        with pl.section_vector():
            pl.system.mutex_lock(pipe=pl.PipeType.MTE2, mutex_id=0)
            device.aclshmem_float_get_nbi(tile, source, 64, 0)
            pl.system.mutex_unlock(pipe=pl.PipeType.MTE2, mutex_id=0)
            pl.system.mutex_lock(pipe=pl.PipeType.MTE3, mutex_id=0)
            pl.store(result, tile, [0, 0])
            pl.system.mutex_unlock(pipe=pl.PipeType.MTE3, mutex_id=0)

    kernel(shmem.full((1, 64), 7, np.float32), result := np.zeros((1, 64), np.float32))
    assert (result == 7).all()


def test_a_staged_transfer_puts_an_earlier_get_before_a_later_store():
    arrays = slots(7, 0, 0, 0)

    @launch(*arrays)
    def _(source, result, one, other):
        (tile,) = tiles(1)
        device.aclshmem_int32_get_nbi(tile, source, N, 0)
        device.aclshmem_int32_put_nbi(one, other, N, 0)
        asc.data_copy(result, tile, N)

    assert (arrays[1] == 7).all()


@pytest.mark.parametrize("count", [N, device.non_contiguous_copy_param(2, N // 2, N // 2, N // 2)], ids=["1-D", "2-D"])
def test_a_staged_transfer_reads_its_source_before_a_later_store_and_still_lands_late(count):
    arrays, seen = slots(7, 0), []

    @launch(*arrays)
    def _(source, target):
        ones = filled()
        device.aclshmem_int32_put_nbi(target, source, count, 0)
        asc.data_copy(source, ones, N)
        seen.append(np.asarray(arrays[1])[0])

    assert (seen, set(arrays[0]), set(arrays[1])) == ([0], {1}, {7})


LOADS = {
    "get_value": lambda tensor: tensor.get_value(0),
    "g": lambda tensor: device.aclshmem_int32_g(tensor, 0),
    "atomic_fetch": lambda tensor: device.aclshmem_int32_atomic_fetch(tensor, 0),
}


@pytest.mark.parametrize("load", LOADS)
def test_the_flag_that_auto_sync_adds_for_a_store_completes_a_put_too(load):
    arrays = slots(0, 0, 0)

    @launch(*arrays)
    def _(put, stored, result):
        sevens, (tile,) = filled(7), tiles(1)
        device.aclshmem_int32_put_nbi(put, sevens, N, 0)
        asc.data_copy(stored, sevens, N)
        LOADS[load](stored)
        asc.data_copy(tile, put, N)
        flag("MTE2_MTE3")
        asc.data_copy(result, tile, N)

    assert (arrays[2] == 7).all()


def fused(*kernels):
    with sk.scope("fused"):
        for kernel, mask in kernels:
            sk.bind(kernel, mask=mask)
            kernel[1]()


def test_a_put_that_outlives_its_sub_kernel_sends_what_its_ub_held():
    (target,) = slots(0)

    def first():
        asc.set_next_task_start()
        device.aclshmem_int32_put_nbi(target, filled(7), N, 0)

    def second():
        asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 128 << 10, N)
        drain()

    fused((asc.jit(first), sk.Mask.EARLY_START_SET), (asc.jit(second), 0))
    assert (target == 7).all()


def test_insert_sync_follows_a_put_of_the_sub_kernel_before():
    source, target, result = slots(7, 0, 0)

    def first():
        asc.set_next_task_start()
        device.aclshmem_int32_put_nbi(target, source, N, 0)

    def second():
        (tile,) = tiles(1)
        asc.data_copy(tile, gm(target), N)
        asc.data_copy(gm(result), tile, N)

    fused((asc.jit(first), sk.Mask.EARLY_START_SET), (asc.jit(second, insert_sync=True), 0))
    assert (result == 7).all()
