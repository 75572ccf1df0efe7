"""Library calls that poll, copy or fill on the kernel's behalf."""

import numpy as np
import pytest
from support.hardware import breaks, twins
from support.small_kernels import gm, run, ub
from support.tiles import tile

import pyshmem as shmem
from pyshmem.device import asc
from pyshmem.device import pypto as pl


def meet_in_groups(workspace):
    barrier = asc.GroupBarrier(workspace, 1, 1)
    barrier.wait(0) if asc.get_block_idx() else barrier.arrive(0)


def take_turns(workspace, prepares=False):
    if prepares:
        asc.init_determine_compute_workspace(gm(workspace), ub(asc.int32, 64))
    asc.wait_pre_block(gm(workspace), ub(asc.int32, 64))
    asc.notify_next_block(gm(workspace), ub(asc.int32, 64))


@pl.jit
def soft_sync_all(workspace):
    spaces = [workspace, tile((1, 8), pl.DT_INT32, 1)]
    pl.system.sync_all(spaces, core_type=pl.SyncCoreType.AIV_ONLY, mode=pl.SyncAllMode.SOFT)


@pytest.mark.pes(1)
@pytest.mark.parametrize("barrier", ["groups", "turns", "pypto"])
@twins("fresh-memory")
def test_a_software_barrier_needs_a_cleared_workspace(barrier, fixed):
    shmem.init(check=True)
    workspace = (shmem.zeros if fixed and barrier != "turns" else shmem.empty)((16, 8), np.int32)
    if barrier == "groups":
        run(meet_in_groups, workspace, blocks=2)
    elif barrier == "turns":
        run(take_turns, workspace, fixed, blocks=2)
    else:
        soft_sync_all[2](workspace)


@pytest.mark.parametrize("call", ["arrive", "wait"])
@twins("atomic-switched-off")
def test_a_group_barrier_switches_the_atomic_mode_off(nothing_is_queued, call, fixed):
    def body(workspace, total):
        barrier = asc.GroupBarrier(workspace, 1, 1)
        asc.duplicate(ones := ub(asc.float32, 8), 1.0, 8)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        if call == "wait":
            barrier.arrive(0)
        asc.set_atomic_add(asc.float32)
        getattr(barrier, call)(0)
        if fixed:
            asc.set_atomic_add(asc.float32)
        asc.data_copy(gm(total), ones, 8)
        if fixed:
            asc.set_atomic_none()

    run(body, np.zeros(128, np.int32), total := np.full(8, 100, np.float32))
    assert total.tolist() == [101 if fixed else 1] * 8


@pytest.mark.parametrize("dtype", [asc.float32, asc.bfloat16, asc.int8])
def test_init_output_obeys_the_atomic_mode(dtype):
    def body(out):
        asc.set_atomic_add(dtype)
        asc.init_output(gm(out), 5, 2)
        asc.set_atomic_none()
        asc.init_output(gm(out), 2, 7)

    run(body, out := np.full(6, 100, dtype.dtype))
    assert out.tolist() == [7, 7, 102, 102, 102, 100]


FILLS = {
    "init_output": lambda words: asc.init_output(gm(words), 0),
    "notify": lambda words: asc.notify_next_block(gm(words), ub(asc.int32, 64)),
    "prepare": lambda words: asc.init_determine_compute_workspace(gm(words), ub(asc.int32, 64)),
}


@pytest.mark.parametrize(
    ("chip", "call", "blocks", "is_reset"),
    [*[("A3", call, 1, True) for call in FILLS], ("A3", "prepare", 2, False), ("950", "init_output", 1, False)],
)
def test_a_call_that_fills_ub_resets_the_mask(nothing_is_queued, settings, chip, call, blocks, is_reset):
    def body(words):
        asc.set_vector_mask(8, dtype=asc.float32)
        FILLS[call](words)

    settings(chip=chip)
    with breaks(*[] if is_reset else ["mask-left-on"]):
        run(body, np.zeros(64, np.int32), blocks=blocks)
