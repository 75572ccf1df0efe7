"""Calls that C++ has and pyasc lacks."""

from functools import partial

import numpy as np
import pytest
from support.checking import checker  # noqa: F401
from support.cube import AT, contents, numbers, on_core, tensor
from support.small_kernels import gm, run, ub

from pyshmem.device import asc
from pyshmem.errors import DataRace, InvalidArgument, KernelError

on_950 = partial(on_core, chip="950", kernel_type=asc.KernelType.AIV_ONLY)


def test_indices_are_counted_woven_and_parted():
    def body():
        left, right, first, second = (ub(asc.int32, 64, 256 * at) for at in range(4))
        asc.create_vec_index(left, 0, 64)
        asc.create_vec_index(right, 100, 64)
        asc.interleave(first, second, left, right, 64)
        asc.de_interleave(right, left, first, second, 64)
        return [contents(one).tolist() for one in (first, second, right, left)]

    woven = [one for at in range(64) for one in (at, 100 + at)]
    assert on_950(body) == [woven[:64], woven[64:], [*range(64)], [*range(100, 164)]]


@pytest.mark.parametrize("call", [asc.interleave, asc.de_interleave])
@pytest.mark.parametrize("blocks", [(0, 0, 2, 3), (2, 1, 2, 3), (0, 3, 2, 3)])
def test_weaving_cannot_work_in_place(call, blocks):
    with pytest.raises(InvalidArgument, match="in place"):
        on_950(lambda: call(*[ub(asc.int32, 8, 32 * block) for block in blocks], 8))


@pytest.mark.parametrize("is_nearest", [False, True])
def test_a_copy_of_several_dimensions_transposes_and_pads(is_nearest):
    source = numbers((4, 6), np.float32)

    def body():
        target = ub(asc.float32, 56)
        asc.data_copy(target, gm(source), asc.NdDmaParams([6, 1], [1, 8], [4, 6], [1, 0], [3, 1], 9, is_nearest))
        return contents(target).reshape(7, 8)

    how = {"mode": "edge"} if is_nearest else {"constant_values": 9}
    np.testing.assert_array_equal(on_950(body), np.pad(source.T, [(0, 1), (1, 3)], **how))


def test_scalar_atomics_return_what_the_word_held():
    word = np.array([5], np.uint32)

    def body():
        address = tensor(AT.GM, word).pointer
        calls = [asc.atomic_add, asc.atomic_max, asc.atomic_min, asc.atomic_exch]
        seen = [call(address, value) for call, value in zip(calls, [2, 9, 3, 4], strict=True)]
        seen += [asc.atomic_cas(address, 0, 1), asc.atomic_cas(address, 4, 6), asc.read_gm_by_pass_dcache(address)]
        asc.write_gm_by_pass_dcache(address, 8)
        return seen

    assert (on_950(body), word[0]) == ([5, 7, 9, 3, 4, 4, 6], 8)


def test_a_mutex_orders_two_pipes(checker):  # noqa: F811
    words = np.ones(8, np.int32)

    def body(is_shared):
        tile, mutex = ub(asc.int32, 8), asc.alloc_mutex_id()
        asc.mutex_lock(asc.PipeID.PIPE_MTE2, mutex)
        asc.data_copy(tile, gm(words), 8)
        asc.mutex_unlock(asc.PipeID.PIPE_MTE2, mutex)
        mutex = mutex if is_shared else asc.alloc_mutex_id()
        asc.mutex_lock(asc.PipeID.PIPE_V, mutex)
        asc.adds(tile, tile, 1, 8)
        asc.mutex_unlock(asc.PipeID.PIPE_V, mutex)

    on_950(partial(body, True))
    checker.check()
    with pytest.raises(DataRace):
        on_950(partial(body, False))
        checker.check()
    with pytest.raises(KernelError, match="still locked"):
        on_950(lambda: asc.mutex_lock(asc.PipeID.PIPE_V, 0))


def test_a_group_barrier_orders_the_waiters_after_all_that_arrive(checker):  # noqa: F811
    def kernel(words, workspace, waits):
        barrier, core = asc.GroupBarrier(workspace, 2, 1), asc.get_block_idx()
        if core:
            asc.init_output(gm(words + 8 * (core - 1)), 8, core)
            barrier.arrive(core - 1)
        else:
            if waits:
                barrier.wait(0)
            gm(words).set_value(16, gm(words).get_value(0) + gm(words).get_value(8))

    words, workspace = np.zeros((2, 32), np.int32)
    run(kernel, words, workspace, True, blocks=3)
    checker.check()
    assert words[16] == 3
    with pytest.raises(DataRace):
        run(kernel, words, workspace, False, blocks=3)
        checker.check()


def test_the_first_cores_turn_waits_for_its_pipes_too():
    def kernel(words, workspace):
        tile, own = ub(asc.int32, 8), ub(asc.int32, 64, 32)
        asc.init_determine_compute_workspace(gm(workspace), own)
        asc.data_copy(tile, gm(words), 8)
        asc.wait_pre_block(gm(workspace), own)
        asc.data_copy(gm(words + 8), tile, 8)
        asc.notify_next_block(gm(workspace), own)

    words = np.arange(16, dtype=np.int32)
    run(kernel, words, np.zeros(64, np.int32), blocks=2)
    assert words.tolist() == [*range(8)] * 2
