"""Kernels of every type that take and give 16 x 16 float16 tiles, so that any one can follow any other."""

import numpy as np

from pyshmem.base.pipes import KernelType
from pyshmem.device import asc
from support.small_kernels import gm, ub

TILES, TILE = 6, 256
Event = asc.HardEvent


def order(event):
    asc.set_flag(event)
    asc.wait_flag(event)


def tiles(seed=None):
    if seed is None:
        return np.zeros((TILES, 16, 16), np.float16)
    return np.random.default_rng(seed).integers(-9, 9, (TILES, 16, 16)).astype(np.float16)


SHIFT = np.roll(np.eye(16, dtype=np.float16), 1, axis=1)


def add_one(target, source, start=0, count=TILE):
    local = ub(asc.float16, TILE)
    asc.data_copy(local, gm(source + start), count)
    order(Event.MTE2_V)
    asc.adds(local, local, 1, count)
    order(Event.V_MTE3)
    asc.data_copy(gm(target + start), local, count)
    order(Event.MTE3_MTE2)


def multiply(target, source, weights):
    l1 = asc.LocalTensor(asc.float16, asc.TPosition.A1, 0, 2 * TILE)
    left = asc.LocalTensor(asc.float16, asc.TPosition.A2, 0, TILE)
    right = asc.LocalTensor(asc.float16, asc.TPosition.B2, 0, TILE)
    sums = asc.LocalTensor(asc.float32, asc.TPosition.CO1, 0, TILE)
    to_nz = asc.Nd2NzParams(1, 16, 16, 0, 16, 16, 1, 0)
    asc.data_copy(l1, gm(source), to_nz)
    asc.data_copy(l1[TILE:], gm(weights), to_nz)
    order(Event.MTE2_MTE1)
    asc.load_data(left, l1, asc.LoadData2DParams())
    asc.load_data(right, l1, asc.LoadData2DParams(start_index=1, if_transpose=True))
    order(Event.MTE1_M)
    asc.mmad(sums, left, right, asc.MmadParams(16, 16, 16))
    order(Event.M_FIX)
    params = asc.FixpipeParamsV220(n_size=16, m_size=16, src_stride=16, dst_stride=16, quant_pre=asc.QuantModes.F322F16)
    asc.fixpipe(gm(target), sums, params)
    order(Event.FIX_MTE2)


def next_tile(tile):
    """Each tile comes from its neighbour, which another core wrote."""
    return (tile + 1) % TILES * TILE


def vector_step(target, source, weights):
    for tile in range(asc.get_block_idx(), TILES, asc.get_block_num()):
        add_one(target + tile * TILE, source + next_tile(tile))


def cube_step(target, source, weights):
    for tile in range(asc.get_block_idx(), TILES, asc.get_block_num()):
        multiply(target + tile * TILE, source + next_tile(tile), weights)


def mix_step(target, source, weights):
    """It tolerates either ratio: the vector cores of a block share each tile."""
    ratio = asc.get_task_ratio()
    for tile in range(asc.get_block_idx() // ratio, TILES, asc.get_block_num()):
        mine = target + tile * TILE
        if asc.ascend_is_aic():
            multiply(mine, source + next_tile(tile), weights)
            asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_FIX)
        else:
            asc.cross_core_wait_flag(0)
            add_one(mine, mine, asc.get_sub_block_idx() * (TILE // ratio), TILE // ratio)


STEPS = {
    "vector": (vector_step, KernelType.AIV_ONLY),
    "cube": (cube_step, KernelType.AIC_ONLY),
    "mix11": (mix_step, KernelType.MIX_AIC_1_1),
    "mix12": (mix_step, KernelType.MIX_AIC_1_2),
}


def step(kind):
    """A new kernel, not yet bound."""
    function, kernel_type = STEPS[kind]
    return asc.jit(function, kernel_type=kernel_type)


def modelled(kind, values):
    values = np.roll(values, -1, axis=0)
    return (values if kind == "vector" else np.roll(values, 1, axis=2)) + np.float16(kind != "cube")
