"""An int8 allgather-matmul, and its two halves alone. Run on eight PEs, it prints their modelled times.

The PEs push 384 rows at a time into one of two stages, between barriers. The cube cores multiply their own rows first.
All PEs have the same work, so only PE 0 multiplies, and the others wait for it at the barriers.
"""

import json
import sys
from functools import partial
from typing import Any

import numpy as np
from dry_run import microseconds
from pipelines import Blocks, CubePipeline, Rows, ceil_div, in_gm
from published import ALLGATHER, KINDS, MATMUL

import pyshmem as shmem
from pyshmem import device
from pyshmem.device import asc
from pyshmem.device.asc import PipeID
from pyshmem.session import this_npu

PES, ROUND, STAGES, PIECE, SENDERS = 8, 384, 2, 64, 16
MOST_ROUNDS, MOST_TERMS = 4, 512  # of the scaled kernel
FILLED, EMPTIED = 0, 2  # the first ids of the stages' flags


def modelled(kind: str, m: int, k: int, n: int, is_b_transposed: bool, stages: Any) -> float:
    """A long M loses whole rounds, and K shrinks to one load."""
    blocks, cores = Blocks(128, 256, 128, 4, 4, is_b_transposed=is_b_transposed), this_npu().chip().cube_cores
    rows, terms = m - max(ceil_div(m, ROUND) - MOST_ROUNDS, 0) * ROUND, min(k, MOST_TERMS)
    rounds = [(top, min(ROUND, rows - top)) for top in range(0, rows, ROUND)]
    pitch = ceil_div(k, 512) * 512  # of a stage's rows

    def multiply(pipeline: CubePipeline, starts: list[tuple[Any, int, int]], b: Any, c: Any) -> None:
        """`starts` has each band of A, with its height and its first row in C. Seven columns of tiles go together."""
        groups = [range(left, min(left + 7 * 256, n), 256) for left in range(0, n, 7 * 256)]
        tiles = [(*band, left) for group in groups for band in starts for left in group]
        for a, height, row, left in tiles[int(asc.get_block_idx()) :: cores]:
            width = min(256, n - left)
            pipeline.multiply(a, b, left, height, width)
            pipeline.store(Rows(c[row * n + left :], height, width, n))

    def bands(a: Any, height: int, row: int) -> list[tuple[Any, int, int]]:
        return [(a[top * k :], min(128, height - top), row + top) for top in range(0, height, 128)]

    def on_cube(a: Any, b: Any, c: Any, staged: Any) -> None:
        pipeline, multiplies = CubePipeline(blocks, asc.int8, terms, k, n), kind != ALLGATHER and not shmem.my_pe()
        multiply(pipeline, bands(a, rows * multiplies, 0), b, c)
        for turn, (top, height) in enumerate(rounds):
            if kind != MATMUL:
                asc.cross_core_wait_flag(FILLED + turn % STAGES, 2, PipeID.PIPE_S)
            for_each = [(staged[slot(turn, pe) :], height, pe * rows + top) for pe in range(1, PES) if multiplies]
            multiply(pipeline, [band for part in for_each for band in bands(*part)], b, c)
            if kind != MATMUL and turn + STAGES < len(rounds):
                asc.cross_core_set_flag(EMPTIED + turn % STAGES, 2, PipeID.PIPE_FIX)
        pipeline.close()

    def on_vector(a: Any, staged: Any) -> None:
        me, (block, half) = int(device.aclshmem_my_pe()), divmod(int(asc.get_block_idx()), 2)
        for turn, (top, height) in enumerate(rounds):
            if turn >= STAGES:
                asc.cross_core_wait_flag(EMPTIED + turn % STAGES, 2, PipeID.PIPE_S)
            device.aclshmemx_barrier_all_vec()
            pieces = [(first, (me + step) % PES) for first in range(0, height, PIECE) for step in range(1, PES)]
            for first, pe in pieces[block::SENDERS] if block < SENDERS and not half else ():
                shape = device.non_contiguous_copy_param(min(PIECE, height - first), terms, k, k)
                device.aclshmem_int8_put_nbi(staged + slot(turn, me) + first * k, a + (top + first) * k, shape, pe)
            device.aclshmemx_barrier_all_vec()
            asc.cross_core_set_flag(FILLED + turn % STAGES, 2, PipeID.PIPE_MTE3)

    def slot(turn: int, pe: int) -> int:
        return (turn % STAGES * PES + pe) * ROUND * pitch

    @asc.jit(kernel_type=asc.KernelType.MIX_AIC_1_2)
    def kernel(a, b, c, staged):
        if asc.ascend_is_aic():
            on_cube(*map(in_gm, (a, b, c, staged)))
        elif kind != MATMUL:
            on_vector(a, staged)

    arrays = np.empty(rows * k, np.int8), np.empty(k * n, np.int8), np.empty(PES * rows * n, np.float16), stages
    is_idle = kind == MATMUL and shmem.my_pe()
    return microseconds(bool if is_idle else partial(kernel[cores], *arrays), k / terms) * m / rows


if __name__ == "__main__":
    shapes = json.loads(sys.argv[1])
    stages = shmem.empty(STAGES * PES * ROUND * (max(k for _, k, _, _ in shapes) + 512), np.int8)
    times = [{kind: modelled(kind, *shape, stages) for kind in KINDS} for shape in shapes]
    if shmem.my_pe() == 0:
        print(json.dumps(times))
