"""A kernel for each case of the vendor's single-chip samples. Run as a script, it prints their modelled times."""

import json
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
from dry_run import microseconds
from pipelines import Blocks, CubePipeline, Rows, VectorPipeline, ceil_div, in_gm, passes

from pyshmem.device import asc
from pyshmem.device.asc import KernelType, PipeID, TPosition
from pyshmem.session import this_npu

SIDE = 8192
IS_950 = this_npu().chip().generation == "A5"
CUBES = this_npu().chip().cube_cores
VECTORS = 2 * CUBES
BEST = Blocks(256, 256, 64, 4, 4) if IS_950 else Blocks(128, 256, 64, 8, 4)
SHARE = 1024 if IS_950 else 1536  # columns of a product for each core


def timed(kernel: Callable[..., None], kind: KernelType, blocks: int, scale: float, *dtypes: Any) -> float:
    """The kernel gets an array of each type. Their pages are never touched."""
    arrays = [np.empty(12288 * 12288, dtype) for dtype in dtypes]
    return microseconds(partial(asc.jit(kernel_type=kind)(kernel)[blocks], *arrays), scale)


def scalar_add(z: Any, x: Any, y: Any, length: int) -> None:
    """On hardware the scalar pipe waits for the loads, and the store waits for it."""
    asc.pipe_barrier(PipeID.PIPE_ALL)
    for at in range(length):
        x.get_value(at), y.get_value(at), z.set_value(at, 0)


@cache
def add(cores: int, tile: int, buffers: int, scale: int, compute: Callable[..., object] = asc.add) -> float:
    def kernel(x, y, z):
        arrays, pipeline = list(map(in_gm, (x, y, z))), VectorPipeline((asc.float16,) * 2, tile, buffers, 2)
        share = ceil_div(SIDE, cores) * SIDE // scale
        first = int(asc.get_block_idx()) * share
        for start in range(first, first + share, tile):
            length = min(tile, first + share - start)
            *sources, target = (Rows(array[start:], 1, length, length) for array in arrays)
            pipeline.step(sources, compute, target)
        pipeline.close()

    return timed(kernel, KernelType.AIV_ONLY, cores, scale, *[np.float16] * 3)


@cache
def copy(to: str, rows: int, columns: int, width: int = 12288, turns: int = 1, parts: int = 1) -> float:
    """Each core reads its rows of a matrix, in `parts` along the width, each for some turns."""
    cores, scale = VECTORS if to == "UB" else CUBES, 64 if rows == 1 else 1

    def kernel(x):
        share = 12288 // cores // scale
        tops = range(int(asc.get_block_idx()) * share, (int(asc.get_block_idx()) + 1) * share, rows)
        for part in range(parts):
            lefts = range(part * width // parts, (part + 1) * width // parts, columns)
            read_tiles(in_gm(x), to, [(top, left) for top in tops for left in lefts] * turns, rows, columns, width)

    return timed(kernel, KernelType.AIV_ONLY if to == "UB" else KernelType.AIC_ONLY, cores, scale, np.float16)


@cache
def copy_by_all(to: str, is_staggered: bool) -> float:
    """Every core reads the same narrow matrix."""
    cores, rows = (VECTORS, 128) if to == "UB" else (CUBES, 256)

    def kernel(x):
        shift = int(asc.get_block_idx()) * is_staggered
        tiles = [((at + shift) % cores * rows, left) for at in range(cores) for left in range(0, 512, 64)]
        read_tiles(in_gm(x), to, tiles, rows, 64, 512)

    return timed(kernel, KernelType.AIV_ONLY if to == "UB" else KernelType.AIC_ONLY, cores, 1, np.float16)


def read_tiles(x: Any, to: str, corners: list[tuple[int, int]], rows: int, columns: int, width: int) -> None:
    tile = asc.LocalTensor(asc.float16, TPosition.VECIN if to == "UB" else TPosition.A1, 0, rows * columns)
    for top, left in corners:
        source = Rows(x[top * width + left :], rows, min(columns, width - left), width)
        source.load(tile) if to == "UB" else source.load_l1(tile)


@cache
def elementwise(instructions: int, scale: int = 4) -> float:
    def kernel(x, y):
        pipeline, share = VectorPipeline((asc.float32,) * 2, SIDE, 2), ceil_div(SIDE // scale, VECTORS)
        for row in range(int(asc.get_block_idx()) * share, (int(asc.get_block_idx()) + 1) * share):
            source, target = (Rows(in_gm(array)[row * SIDE :], 1, SIDE, SIDE) for array in (x, y))
            pipeline.step([source], passes(instructions), target)
        pipeline.close()

    return timed(kernel, KernelType.AIV_ONLY, VECTORS, scale, np.float32, np.float32)


@cache
def to_fractals() -> float:
    def kernel(x, y):
        pipeline, (band, strip) = VectorPipeline((asc.float16,) * 2, 144 * 128, 2), divmod(int(asc.get_block_idx()), 8)
        for top in np.array_split(range(0, SIDE, 144), VECTORS // 8)[band].tolist():
            rows = min(144, SIDE - top)
            for left in range(strip * 1024, (strip + 1) * 1024, 128):
                target = Rows(in_gm(y)[left * SIDE + top * 16 :], 8, rows * 16, SIDE * 16)
                pipeline.step([Rows(in_gm(x)[top * SIDE + left :], rows, 128, SIDE)], passes(1), target)
        pipeline.close()

    return timed(kernel, KernelType.AIV_ONLY, VECTORS, 1, np.float16, np.float16)


def tiles_of_core(core: int, blocks: Blocks, rows: int, columns: int, rounds: int) -> Iterator[tuple[int, ...]]:
    """The top, left and width of each. In each round a core has one rectangle, which it walks column by column."""
    bands = SIDE // rows // rounds
    for turn in range(rounds):
        top, left = (turn * bands + core % bands) * rows, core // bands * columns
        right = min(left + columns, SIDE)
        for column in range(left, right, blocks.n):
            yield from ((row, column, min(blocks.n, right - column)) for row in range(top, top + rows, blocks.m))


@cache
def matmul(blocks: Blocks, rows: int, columns: int, rounds: int = 1, scale: int = 8, out: Any = np.float16) -> float:
    is_mx = bool(blocks.scale_steps)
    pitch, cores = SIDE // blocks.packed, SIDE // rows // rounds * ceil_div(SIDE, columns)

    def kernel(a, b, c):
        pipeline = CubePipeline(blocks, a.dtype, pitch // scale, pitch, SIDE)
        a, b, c = map(in_gm, (a, b, c))
        for top, left, n in tiles_of_core(int(asc.get_block_idx()), blocks, rows, columns, rounds):
            pipeline.multiply(a[top * pitch :], b, left, blocks.m, n)
            pipeline.store(Rows(c[top * SIDE + left :], blocks.m, n, SIDE))
        pipeline.close()

    return timed(kernel, KernelType.AIC_ONLY, cores, scale, *[np.int8 if is_mx else np.float16] * 2, out)


@cache
def matmul_gelu(scale: int = 8) -> float:
    """A block's vector cores each take half of every tile that its cube core has stored."""

    def kernel(a, b, c):
        a, b, c = map(in_gm, (a, b, c))
        if asc.ascend_is_aic():
            cube = CubePipeline(BEST, asc.float16, SIDE // scale, SIDE, SIDE)
            for top, left, n in tiles_of_core(int(asc.get_block_idx()), BEST, 2048, SHARE, 1):
                cube.multiply(a[top * SIDE :], b, left, BEST.m, n)
                if cube.store(Rows(c[top * SIDE + left :], BEST.m, n, SIDE)):
                    asc.cross_core_set_flag(8, 2, PipeID.PIPE_FIX)
            cube.close()
            return
        vector, (block, half) = VectorPipeline((asc.float32,) * 2, 32 * 256, 2), divmod(int(asc.get_block_idx()), 2)
        for top, left, n in list(tiles_of_core(block, BEST, 2048, SHARE, 1))[scale - 1 :: scale]:
            asc.cross_core_wait_flag(8, 2, PipeID.PIPE_S)
            for row in range(top + 32 * half, top + BEST.m, 64):
                part = Rows(c[row * SIDE + left :], 32, n, SIDE)
                vector.step([part], passes(8), part)
        vector.close()

    return timed(kernel, KernelType.MIX_AIC_1_2, CUBES, scale, np.float16, np.float16, np.float32)


@cache
def grouped_matmul(vectors: int, depth: int) -> float:
    """Eight groups of int8 products. The sums pass through `depth` slots to be scaled, activated and narrowed."""
    blocks, k = BEST._replace(k=128), 1024
    tasks = [(top, left) for top in range(0, SIDE, blocks.m) for left in range(0, SIDE, 1024)]

    def kernel(x, weights, sums, y):
        x, weights, sums, y = map(in_gm, (x, weights, sums, y))
        is_cube = asc.ascend_is_aic()
        block, half = divmod(int(asc.get_block_idx()), 1 if is_cube else vectors)
        tiles = [(top, left + at) for top, left in tasks[block::CUBES] for at in range(0, 1024, 256)]
        cube = CubePipeline(blocks, asc.int8, k, k, SIDE) if is_cube else None
        pipeline = cube or VectorPipeline((asc.int32, asc.float16), 24 * 256, 2)
        for turn, (top, left) in enumerate(tiles):
            slot = sums[(turn % depth * CUBES + block) * blocks.m * 256 :]
            if cube:
                cube.multiply(x[top * k :], weights, top // 1024 * SIDE + left, blocks.m, 256)
                if turn >= depth:
                    asc.cross_core_wait_flag(3, 2, PipeID.PIPE_S)
                cube.store(Rows(slot, blocks.m, 256, 256))
                asc.cross_core_set_flag(5, 2, PipeID.PIPE_FIX)
                continue
            asc.cross_core_wait_flag(5, 2, PipeID.PIPE_S)
            for row in range(24 * half, blocks.m, 24 * vectors):
                rows = min(24, blocks.m - row)
                target = Rows(y[(top + row) * SIDE + left :], rows, 256, SIDE)
                pipeline.step([Rows(slot[row * 256 :], rows, 256, 256)], passes(9), target)
            asc.cross_core_set_flag(3, 2, PipeID.PIPE_MTE2)
        for _ in range(depth * is_cube):
            asc.cross_core_wait_flag(3, 2, PipeID.PIPE_S)
        pipeline.close()

    kind = KernelType.MIX_AIC_1_2 if vectors == 2 else KernelType.MIX_AIC_1_1
    return timed(kernel, kind, CUBES, 1, np.int8, np.int8, np.int32, np.float16)


def pto_matmul(blocks: Blocks, dtype: Any, out: Any, shape: str) -> float:
    """Four bands of cores share the rows. Each core walks its rectangle row by row. Nothing is scaled down."""
    m, k, n = map(int, shape.split("x"))
    pitch = k // blocks.packed
    rows, columns = ceil_div(m, 4 * blocks.m) * blocks.m, ceil_div(n, CUBES // 4 * blocks.n) * blocks.n

    def kernel(a, b, c):
        pipeline, (strip, band) = CubePipeline(blocks, a.dtype, pitch, pitch, n), divmod(int(asc.get_block_idx()), 4)
        a, b, c = map(in_gm, (a, b, c))
        for top in range(band * rows, min((band + 1) * rows, m), blocks.m):
            for left in range(strip * columns, min((strip + 1) * columns, n), blocks.n):
                height, width = min(blocks.m, m - top), min(blocks.n, n - left)
                pipeline.multiply(a[top * pitch :], b, left, height, width)
                pipeline.store(Rows(c[top * n + left :], height, width, n))
        pipeline.close()

    return timed(kernel, KernelType.AIC_ONLY, CUBES, 1, dtype, dtype, out)


LARGE_TILE = 21760 if IS_950 else 16384
UNBUFFERED = BEST._replace(a_steps=1, b_steps=1, buffers=1)
MX = Blocks(256, 256, 128, 2, 2, scale_steps=8, packed=2)
KERNELS: dict[str, dict[str, Callable[[], float]]] = {
    "add_high_performance": {
        "0": partial(add, 1, 4096, 1, 8192, scalar_add),
        "1": partial(add, 1, 4096, 1, 16),
        "2": partial(add, VECTORS, 4096, 1, 4),
        "3": partial(add, VECTORS, LARGE_TILE, 1, 1),
        **dict.fromkeys("456", partial(add, VECTORS, min(LARGE_TILE, 21152), 2, 1)),  # what our 248 KiB of UB hold
    },
    "data_copy": {
        "UB1": partial(copy, "UB", 1, 64),
        "UB2": partial(copy, "UB", 64, 64),
        "UB3": partial(copy, "UB", 64, 1024),
        "UB4": partial(copy, "UB", 64, 1024, 12287),
        "UB5": partial(copy, "UB", 64, 1024, turns=4),
        "UB6": partial(copy, "UB", 64, 1024, turns=4, parts=4),
        "UB7": partial(copy_by_all, "UB", False),
        "UB8": partial(copy_by_all, "UB", True),
        "L1-1": partial(copy, "L1", 64, 64),
        "L1-2": partial(copy, "L1", 64, 256),
        "L1-3": partial(copy, "L1", 64, 256, 12287),
        "L1-4": partial(copy, "L1", 64, 1024, turns=4),
        "L1-5": partial(copy, "L1", 64, 1024, turns=4, parts=4),
        "L1-6": partial(copy_by_all, "L1", False),
        "L1-7": partial(copy_by_all, "L1", True),
    },
    "matmul_basic_api_high_performance": {
        "1": partial(matmul, BEST, 2048, SHARE),
        "2": partial(matmul, BEST, 1024, SHARE, 2),
    },
    "matmul_high_performance": {
        "0": partial(matmul, UNBUFFERED._replace(m=64, n=64), SIDE, SIDE, scale=32),
        "1": partial(matmul, UNBUFFERED, SIDE, SIDE, scale=32),
        "2": partial(matmul, UNBUFFERED, 4096, 512 if IS_950 else 683, scale=16),
        "3": partial(matmul, UNBUFFERED, 2048, SHARE, scale=16),
        "4": partial(matmul, BEST._replace(a_steps=2), 2048, SHARE),
        "5": partial(matmul, BEST, 2048, SHARE),
        **dict.fromkeys("678", partial(matmul, BEST, 1024, SHARE, 2)),
    },
    "matmul_mxfp4_basic_api_high_performance": {"1": partial(matmul, MX, 2048, 1024, scale=4)},
    "matmul_mxfp4_tensor_api_high_performance": {"1": partial(matmul, MX, 2048, 1024, scale=4)},
    "matmul_mxfp4_high_performance": {
        "1": partial(matmul, MX._replace(is_b_transposed=False, scale_steps=2), 2048, 1024, scale=4),
        "2": partial(matmul, MX._replace(is_b_transposed=False), 2048, 1024, scale=4),
    },
    "gelu_eltwise_high_performance": dict.fromkeys("0123", partial(elementwise, 13)),
    "gelu_high_performance": dict.fromkeys("012", partial(elementwise, 8)),
    "matmul_gelu_high_performance": {
        "gelu": partial(elementwise, 8),
        "matmul": partial(matmul, BEST, 2048, SHARE, out=np.float32),
        **dict.fromkeys("12", matmul_gelu),
    },
    "quant_group_matmul_high_performance": {
        "0": partial(grouped_matmul, 1, 1),
        "1": partial(grouped_matmul, 2, 1),
        "2": partial(grouped_matmul, 2, 4),
    },
    "bank_conflict_nd2nz": dict.fromkeys("12", to_fractals),
}
# Their cases are shapes, written as MxKxN.
PTO_KERNELS = {
    "gemm_performance": partial(pto_matmul, Blocks(128, 256, 64, 4, 4), np.float16, np.float32),
    "matmul_mxfp8_performance": partial(pto_matmul, Blocks(128, 256, 128, 4, 4, scale_steps=32), np.int8, np.float16),
    "matmul_mxfp4_performance": partial(pto_matmul, MX, np.int8, np.float16),
}


def modelled(sample: str, case: str) -> float:
    return PTO_KERNELS[sample](case) if sample in PTO_KERNELS else KERNELS[sample][case]()


if __name__ == "__main__":
    print(json.dumps([modelled(*point) for point in json.loads(sys.argv[1])]))
