"""A matrix product on the cube cores, twice: from the instructions, and with the high-level Matmul.

    python -m pyshmem.examples.matmul

The cube multiplies fractals: pieces of 16 x 16 float16 elements that lie together in memory. So most of a kernel is
about getting row-major matrices into that form, and the result out of it:

    global memory  --data_copy-->  L1  --load_data-->  L0A, L0B  --mmad-->  L0C  --fixpipe-->  global memory
    row-major        (MTE2)        NZ     (MTE1)       ZZ,  ZN     (M)      NZ     (FIX)       row-major

Each arrow is a pipe of its own. A queue between two pipes makes the second wait for the first.
"""

import argparse
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.device import asc
from pyshmem.device.asc.lib import host
from pyshmem.device.asc.runtime import config

SIDE = 16  # of a fractal
FRACTAL = SIDE * SIDE
TILE_M, TILE_N, TILE_K = 128, 256, 64  # a float32 tile of C fills L0C, and two tiles of B fill L0B
HALF, FLOAT = 2, 4  # bytes
CORES = 4


def global_tensor(address: asc.GlobalAddress) -> asc.GlobalTensor:
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


def fractals(length: int) -> int:
    return (length + SIDE - 1) // SIDE


def copy_in(queue: asc.TQue, source: asc.GlobalTensor, rows: int, columns: int, pitch: int) -> None:
    """Row-major to NZ: the tile is cut into strips of 16 columns, and each strip is stored whole."""
    tile = queue.alloc_tensor(asc.float16)
    params = asc.Nd2NzParams(
        nd_num=1,
        n_value=rows,
        d_value=columns,
        src_nd_matrix_stride=0,
        src_d_value=pitch,
        dst_nz_c0_stride=fractals(rows) * SIDE,
        dst_nz_n_stride=1,
        dst_nz_matrix_stride=0,
    )
    asc.data_copy(tile, source, params)
    queue.enque(tile)


def load(queue: asc.TQue, from_l1: asc.TQue, rows: int, columns: int, transpose: bool) -> None:
    """L1 holds fractals column by column, and L0 wants them row by row. For L0B, each is transposed as well."""
    source, target = from_l1.deque(asc.float16), queue.alloc_tensor(asc.float16)
    high, wide = fractals(rows), fractals(columns)
    for row in range(high):
        params = asc.LoadData2DParams(start_index=row, repeat_times=wide, src_stride=high, if_transpose=transpose)
        asc.load_data(target[row * wide * FRACTAL :], source, params)
    queue.enque(target)
    from_l1.free_tensor(source)


@asc.jit(kernel_type=config.KernelType.AIC_ONLY)
def instruction_kernel(
    a: asc.GlobalAddress, b: asc.GlobalAddress, c: asc.GlobalAddress, m: int, n: int, k: int
) -> None:
    a_gm, b_gm, c_gm = global_tensor(a), global_tensor(b), global_tensor(c)
    pipe = asc.TPipe()
    a1, a2 = asc.TQue(asc.TPosition.A1), asc.TQue(asc.TPosition.A2)
    b1, b2 = asc.TQue(asc.TPosition.B1), asc.TQue(asc.TPosition.B2)
    co1 = asc.TQue(asc.TPosition.CO1)
    # With two buffers in a queue, one pipe fills the next tile while the other still reads this one.
    for queue, elements in ((a1, TILE_M * TILE_K), (a2, TILE_M * TILE_K), (b1, TILE_K * TILE_N), (b2, TILE_K * TILE_N)):
        pipe.init_buffer(queue, 2, elements * HALF)
    pipe.init_buffer(co1, 1, TILE_M * TILE_N * FLOAT)

    # The cores take the tiles of C in turn. Those at the edges are smaller.
    across = (n + TILE_N - 1) // TILE_N
    for tile in range(asc.get_block_idx(), (m + TILE_M - 1) // TILE_M * across, asc.get_block_num()):
        top, left = tile // across * TILE_M, tile % across * TILE_N
        rows, columns = min(TILE_M, m - top), min(TILE_N, n - left)
        sums = co1.alloc_tensor(asc.float32)
        for first in range(0, k, TILE_K):
            depth = min(TILE_K, k - first)
            copy_in(a1, a_gm[top * k + first :], rows, depth, k)
            copy_in(b1, b_gm[first * n + left :], depth, columns, n)
            load(a2, a1, rows, depth, transpose=False)
            load(b2, b1, depth, columns, transpose=True)

            # The first product starts the sums, and the others add to them. With m = 1 the cube would expect A as a
            # plain vector, so a lone row is multiplied together with a row of its fractal's padding.
            a_tile, b_tile = a2.deque(asc.float16), b2.deque(asc.float16)
            asc.mmad(sums, a_tile, b_tile, asc.MmadParams(max(rows, 2), columns, depth, cmatrix_init_val=first == 0))
            asc.pipe_barrier(asc.PipeID.PIPE_M)
            a2.free_tensor(a_tile)
            b2.free_tensor(b_tile)
        co1.enque(sums)

        # The fixpipe turns NZ back into rows, and leaves the padding behind.
        sums = co1.deque(asc.float32)
        params = asc.FixpipeParamsV220(n_size=columns, m_size=rows, src_stride=fractals(rows) * SIDE, dst_stride=n)
        asc.fixpipe(c_gm[top * n + left :], sums, params)
        co1.free_tensor(sums)


@asc.jit(matmul_cube_only=True)
def library_kernel(
    a: asc.GlobalAddress,
    b: asc.GlobalAddress,
    c: asc.GlobalAddress,
    workspace: asc.GlobalAddress,
    tiling: asc.adv.TCubeTiling,
) -> None:
    # Matmul does all of the above. The kernel only finds its own part of C, which the host's tiling has sized.
    halves = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.float16)
    floats = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.float32)
    pipe, matmul = asc.TPipe(), asc.adv.Matmul(halves, halves, floats)
    asc.adv.register_matmul(pipe, workspace, matmul, tiling)

    down = tiling.m.ceildiv(tiling.single_core_m)
    top = asc.get_block_idx() % down * tiling.single_core_m
    left = asc.get_block_idx() // down * tiling.single_core_n
    matmul.set_tensor_a(global_tensor(a + top * tiling.k_a))
    matmul.set_tensor_b(global_tensor(b + left))
    matmul.set_tail(min(tiling.single_core_m, tiling.m - top), min(tiling.single_core_n, tiling.n - left))
    matmul.iterate_all(global_tensor(c + top * tiling.n + left))
    matmul.end()


def with_instructions(a: NDArray[np.float16], b: NDArray[np.float16]) -> NDArray[np.float32]:
    (m, k), n = a.shape, b.shape[1]
    c = np.zeros((m, n), np.float32)
    instruction_kernel[CORES](a, b, c, m, n, k)
    return c


def with_library(a: NDArray[np.float16], b: NDArray[np.float16]) -> NDArray[np.float32]:
    (m, k), n = a.shape, b.shape[1]
    planner = host.MultiCoreMatmulTiling(host.get_ascendc_platform())
    planner.set_a_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16, False)
    planner.set_b_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16, False)
    planner.set_c_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT)
    planner.set_dim(CORES)
    planner.set_shape(m, n, k)
    tiling = asc.adv.TCubeTiling()
    planner.get_tiling(tiling)

    c, workspace = np.zeros((m, n), np.float32), np.zeros(16 << 20, np.uint8)
    library_kernel[tiling.used_core_num](a, b, c, workspace, tiling)
    return c


def positive(text: str) -> int:
    if not 0 < int(text) < 2**16:  # a copy's pitch has 16 bits
        raise argparse.ArgumentTypeError("it must be from 1 to 65535")
    return int(text)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="Multiply an M x K by a K x N float16 matrix on the cube cores.")
    for name, default in (("m", 300), ("n", 520), ("k", 200)):
        parser.add_argument(f"-{name}", type=positive, default=default, help="default: %(default)s")
    sizes: Any = parser.parse_args(arguments)

    random = np.random.default_rng(0)
    a = random.uniform(-1, 1, (sizes.m, sizes.k)).astype(np.float16)
    b = random.uniform(-1, 1, (sizes.k, sizes.n)).astype(np.float16)
    expected = a.astype(np.float32) @ b.astype(np.float32)
    failures = 0
    for name, multiply in (("instructions", with_instructions), ("adv.Matmul", with_library)):
        agrees = np.allclose(multiply(a, b), expected, rtol=1e-3, atol=1e-3)
        print(
            f"{sizes.m} x {sizes.k} by {sizes.k} x {sizes.n}, {name}: {'matches' if agrees else 'DIFFERS FROM'} NumPy"
        )
        failures += not agrees
    return failures


if __name__ == "__main__":
    sys.exit(main())
