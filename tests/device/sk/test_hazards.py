"""The races that only fusion brings, each beside its repaired twin."""

import numpy as np
import pytest
from support.fusible_kernels import SHIFT, TILE, Event, add_one, multiply, order, tiles
from support.small_kernels import gm, ub

import pyshmem as shmem
from pyshmem import errors
from pyshmem.base.pipes import KernelType
from pyshmem.device import asc, sk


@pytest.fixture(autouse=True)
def checked_a3(settings):
    settings(check=1, chip="910_93")


def fuse(*launches, **options):
    with sk.scope("test", **options):
        for launch in launches:
            launch()
    shmem.check()


def mine():
    return asc.get_block_idx() * TILE


def neighbours():
    return (1 - asc.get_block_idx()) * TILE


@pytest.mark.parametrize("kernel_type", [KernelType.AIV_ONLY, KernelType.AIC_ONLY])
@pytest.mark.parametrize("mistake", ["sets before its copy", "waits after its copy"])
def test_an_early_start_that_overtakes_the_data_is_a_race(kernel_type, mistake):
    @sk.bind(mask=2)
    @asc.jit(kernel_type=kernel_type)
    def producer(target, source, weights, is_hasty):
        if is_hasty:
            asc.set_next_task_start()
        if asc.ascend_is_aic():
            multiply(target + mine(), source, weights)
        else:
            add_one(target + mine(), source)
        if not is_hasty:
            asc.set_next_task_start()

    @sk.bind(mask=1)
    @asc.jit
    def consumer(target, source, is_hasty):
        if not is_hasty:
            asc.wait_pre_task_end()
        add_one(target + mine(), source + neighbours())
        if is_hasty:
            asc.wait_pre_task_end()

    def run(mistake, **options):
        middle = tiles()
        fuse(
            lambda: producer[2](middle, tiles(0), SHIFT, mistake == "sets before its copy"),
            lambda: consumer[2](tiles(), middle, mistake == "waits after its copy"),
            **options,
        )

    run(None)
    run(mistake, early_start=False)
    with pytest.raises(
        errors.DataRace, match=r"early start.*producer.*set_next_task_start.*consumer.*wait_pre_task_end"
    ):
        run(mistake)


def test_a_scalar_store_with_bit_4_needs_its_own_dcci():
    @asc.jit
    def store(words, flushes):
        gm(words).set_value(0, 7)
        if flushes:
            asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, gm(words))

    @sk.bind
    @asc.jit
    def load(words):
        if asc.get_block_idx() == 1:
            assert gm(words).get_value(0) == 7

    def run(mask, flushes):
        words = np.zeros(16, np.int32)
        fuse(lambda: sk.bind(store, mask)[1](words, flushes), lambda: load[2](words))

    run(0, False)
    run(4, True)
    with pytest.raises(errors.DataRace, match=r"(?s)set_value.*get_value.*dcci.*bit 4.*store"):
        run(4, False)


def test_a_line_cached_under_bit_4_is_stale_in_a_later_kernel():
    @asc.jit
    def peek(values):
        gm(values).get_value(0)

    @sk.bind(mask=4)
    @asc.jit
    def overwrite(values, source):
        if asc.get_block_idx() == 1:
            add_one(values, source)

    def run(mask):
        values, look = tiles(), sk.bind(peek, mask)[1]
        fuse(lambda: look(values), lambda: overwrite[2](values, tiles()), lambda: look(values))

    run(0)
    with pytest.raises(errors.DataRace, match=r"(?s)dcci.*bit 4"):
        run(4)


@pytest.mark.parametrize("place", ["global memory", "UB"])
def test_a_hazard_left_only_on_another_pipe_warns(place):
    @sk.bind
    @asc.jit
    def prefetch(source, drains):
        asc.data_copy(ub(asc.float16, TILE, 0 if place == "UB" else 4096), gm(source + neighbours()), TILE)
        if drains:
            order(Event.MTE2_MTE3)

    @sk.bind
    @asc.jit
    def overwrite(target, source):
        add_one(target + mine(), source)

    def run(drains, **options):
        values = tiles(0)
        target = tiles() if place == "UB" else values
        fuse(lambda: prefetch[2](values, drains), lambda: overwrite[2](target, tiles()), **options)

    run(True)
    run(False, debug_sync_all=True)
    with pytest.warns(errors.KernelWarning, match=r"(?s)pipe MTE2.*prefetch") as caught:
        run(False)
    assert not any("race" in str(warning.message) for warning in caught)


def test_a_race_within_one_sub_kernel_is_still_an_error():
    @sk.bind
    @asc.jit
    def careless(target, source):
        local = ub(asc.float16, TILE)
        asc.data_copy(local, gm(source), TILE)
        asc.data_copy(gm(target), local, TILE)

    with pytest.raises(errors.DataRace, match="MTE2_MTE3"):
        fuse(lambda: careless[1](tiles(), tiles()))


def test_each_sub_kernel_keeps_its_own_compiler_options():
    def copy_through(target, source):
        local = ub(asc.float16, TILE)
        asc.data_copy(local, gm(source), TILE)
        asc.data_copy(gm(target), local, TILE)

    synchronised = sk.bind(asc.jit(copy_through, insert_sync=True))
    plain, source = sk.bind(asc.jit(add_one)), tiles()
    fuse(lambda: synchronised[1](tiles(), source), lambda: plain[1](source, tiles()))
    with pytest.raises(errors.DataRace, match="MTE2_MTE3"):
        fuse(lambda: synchronised[1](tiles(), tiles()), lambda: sk.bind(asc.jit(copy_through))[1](tiles(), tiles()))
