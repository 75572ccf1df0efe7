"""Five extensions of Blaze, each written with the public API and checked against NumPy.

    python -m pyshmem.examples.blaze_extension --m 200 --n 136 --k 416

1. A policy, with its own schedule tag and GemmUniversal.
2. A data path for weights that are packed INT4, which a vector core unpacks straight into L1.
3. A scheduler that cuts M, N and K, and balances the pieces over the cores.
4. A custom kernel, which adds those pieces up with atomics.
5. A fused epilogue.
"""

import argparse
import heapq
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyshmem.device import asc, blaze
from pyshmem.examples.vector_add import positive

ND, GM, UB = blaze.NDExtLayoutPtn, blaze.Location.GM, blaze.Location.UB
BASE = blaze.BlockShape(64, 64, 64)
Scheduler = blaze.BlockSchedulerMatmulBasic
TILES = Scheduler.Params(base_m=BASE.m, base_n=BASE.n, base_k=BASE.k, k_l1=2 * BASE.k)
Array = NDArray[Any]


def matrix(address: Any, rows: int, columns: int) -> blaze.Tensor:
    return blaze.make_tensor(blaze.make_mem_ptr(GM, address), blaze.make_frame_layout(ND, rows, columns))


def order(event: asc.HardEvent) -> None:
    """Make the event's second pipe wait for its first."""
    asc.set_flag(event)
    asc.wait_flag(event)


# 1. A policy. The stock BlockMmad serves it, because of its base class; its tag chooses the kernel below.


class KernelMmadRowByRow:
    """A schedule tag is an empty class."""


class RowByRowPolicy(blaze.MatmulMultiBlockPolicy):
    ScheduleType = KernelMmadRowByRow
    full_load_mode = blaze.A_FULL_LOAD_MODE


class RowByRowGemm(blaze.GemmUniversal, schedule=KernelMmadRowByRow):
    """A core takes whole rows of tiles, so it loads each part of A once."""

    def __call__(self, params: Any) -> None:
        if asc.ascend_is_aiv():
            return
        (m, n, k, _), operands, block_mmad = params.problem_shape, params.mmad_params, self.make_block_mmad(params)
        a, b = matrix(operands.a_gm_addr, m, k), matrix(operands.b_gm_addr, k, n)
        c = matrix(operands.c_gm_addr, m, n)
        for (top, left, _, _), shape in self.BlockScheduler(params.problem_shape, params.sch_params):
            slices = a.slice((top, 0), (shape.m, k)), b.slice((0, left), (k, shape.n)), c.slice((top, left), shape[:2])
            block_mmad(*slices, shape)


class RowScheduler(Scheduler):
    def deal(self) -> Iterable[int]:
        rows = {index: self.get_block_coord(index).m // self.params.base_m for index in range(self.get_tile_num())}
        return [index for index in sorted(rows, key=rows.__getitem__) if rows[index] % self.block_num == self.block_idx]


def with_new_policy(a: Array, b: Array, cores: int) -> Array:
    c = np.empty((len(a), b.shape[1]), np.float32)
    mmad = blaze.BlockMmad.of(RowByRowPolicy, a.dtype, ND, b.dtype, ND, c.dtype, ND)
    kernel = blaze.GemmUniversal.of(blaze.ProblemShape, mmad, blaze.BlockEpilogueEmpty, RowScheduler)()
    kernel[cores](kernel.Params(blaze.ProblemShape(*c.shape, len(b)), mmad.Params(a, b, c), sch_params=TILES))
    return c


# 2. Packed INT4 weights. The cube has no INT4, so the first vector core widens them to int8 on their way to L1.


class KernelMixWithInt4Weights:
    pass


class Int4Policy(blaze.DispatchPolicy):
    ScheduleType = KernelMixWithInt4Weights


class Int4Mmad(blaze.BlockMmad, policy=Int4Policy):
    """Both cores run the stock loop. As in any mix kernel, each leaves out the other's instructions."""

    FREE, FULL, MODE = 0, 1, 4  # cross-core flags

    def load_b(self, b_l1: blaze.Tensor, b: blaze.Tensor, k_first: int) -> None:
        if asc.ascend_is_aic():
            asc.cross_core_set_flag(self.FREE, self.MODE, asc.PipeID.PIPE_MTE2)  # MTE2 has waited for the stage
            asc.cross_core_wait_flag(self.FULL, self.MODE, asc.PipeID.PIPE_MTE1)
            return
        (k, n), count = b_l1.shape, b_l1.shape[0] * BASE.n
        room = TILES.k_l1 * BASE.n
        packed = self.in_ub(0, np.uint8, k, BASE.n // 2)
        halves, weights = self.in_ub(room, np.float16, k, BASE.n), self.in_ub(3 * room, np.int8, k, BASE.n)
        blaze.copy(blaze.CopyGM2UB, packed.slice((0, 0), (k, b.shape[1])), b.slice((k_first, 0), (k, b.shape[1])))
        order(asc.HardEvent.MTE2_V)
        asc.cast(halves.data(), packed.data().reinterpret_cast(asc.int4), asc.RoundMode.CAST_NONE, count)
        asc.cast(weights.data(), halves.data(), asc.RoundMode.CAST_NONE, count)
        order(asc.HardEvent.V_MTE2)
        order(asc.HardEvent.V_MTE3)
        asc.cross_core_wait_flag(self.FREE, self.MODE, asc.PipeID.PIPE_MTE3)
        blaze.copy(blaze.CopyUB2L1, b_l1, weights.slice((0, 0), (k, n)))
        asc.cross_core_set_flag(self.FULL, self.MODE, asc.PipeID.PIPE_MTE3)
        order(asc.HardEvent.MTE3_V)

    @staticmethod
    def in_ub(offset: int, dtype: Any, rows: int, columns: int) -> blaze.Tensor:
        return blaze.make_tensor(blaze.make_mem_ptr(UB, offset, dtype), blaze.make_frame_layout(ND, rows, columns))


class Int4Gemm(blaze.GemmUniversal, schedule=KernelMixWithInt4Weights):
    def __call__(self, params: Any) -> None:
        if asc.get_sub_block_idx():
            return
        (m, n, k, _), operands, block_mmad = params.problem_shape, params.mmad_params, self.make_block_mmad(params)
        a, c = matrix(operands.a_gm_addr, m, k), matrix(operands.c_gm_addr, m, n)
        packed = matrix(operands.b_gm_addr, k, (n + 1) // 2)
        for (top, left, _, _), shape in self.BlockScheduler(params.problem_shape, params.sch_params):
            weights = packed.slice((0, left // 2), (k, (shape.n + 1) // 2))
            block_mmad(a.slice((top, 0), (shape.m, k)), weights, c.slice((top, left), shape[:2]), shape)


def with_int4_weights(a: Array, b: Array, cores: int) -> Array:
    nibbles = np.pad(b, [(0, 0), (0, b.shape[1] % 2)]).view(np.uint8) & 0xF
    packed, c = nibbles[:, 0::2] | nibbles[:, 1::2] << 4, np.empty((len(a), b.shape[1]), np.int32)
    mmad = blaze.BlockMmad.of(Int4Policy, np.int8, ND, np.int8, ND, np.int32, ND)
    kernel = blaze.GemmUniversal.of(blaze.ProblemShape, mmad, blaze.BlockEpilogueEmpty, Scheduler)()
    kernel[cores](kernel.Params(blaze.ProblemShape(*c.shape, len(b)), mmad.Params(a, packed, c), sch_params=TILES))
    return c


# 3. A scheduler that cuts all three dimensions. Each piece, largest first, goes to the block with the least work.


class BalancedScheduler(blaze.BlockScheduler):
    @dataclass
    class Params:
        piece: blaze.BlockShape

    def __init__(self, *args: Any, **keywords: Any) -> None:
        super().__init__(*args, **keywords)
        spans = [
            [(first, min(step, length - first)) for first in range(0, length, step)]
            for length, step in zip(self.problem_shape[:3], self.params.piece[:3], strict=True)
        ]
        self.pieces = [tuple(zip(*piece, strict=True)) for piece in product(*spans)]  # each a coordinate and a shape
        self.pieces.sort(key=lambda piece: -np.prod(piece[1]))

    def get_tile_num(self) -> int:
        return len(self.pieces)

    def get_tile(self, index: int) -> Any:
        return self.pieces[index]

    def deal(self) -> Iterable[int]:
        loads = [(0, block) for block in range(self.block_num)]
        for index, (_, (m, n, k)) in enumerate(self.pieces):
            load, block = loads[0]
            heapq.heapreplace(loads, (load + m * n * k, block))
            if block == self.block_idx:
                yield index


PIECES = BalancedScheduler.Params(BASE._replace(k=2 * BASE.k))


def plan_of(problem: blaze.ProblemShape, cores: int) -> list[list[Any]]:
    """A scheduler runs on the host too."""
    return [list(BalancedScheduler(problem, PIECES, block, cores)) for block in range(cores)]


def by_the_plan(a: Array, b: Array, cores: int) -> Array:
    """NumPy follows the scheduler's plan, which is right only if the pieces cover every product once."""
    c = np.zeros((len(a), b.shape[1]), np.float32)
    for pieces in plan_of(blaze.ProblemShape(len(a), b.shape[1], len(b)), cores):
        for coord, shape in pieces:
            rows, columns, terms = (slice(coord[axis], coord[axis] + shape[axis]) for axis in range(3))
            c[rows, columns] += a[rows, terms].astype(np.float32) @ b[terms, columns].astype(np.float32)
    return c


# 4. A custom kernel. Several cores hold pieces of one tile, so each adds its own to a C that starts at zero.


class AtomicKernel(blaze.Kernel):
    def __call__(self, params: Any) -> None:
        if asc.ascend_is_aiv():
            return
        (m, n, k, _), operands = params.problem_shape, params.mmad_params
        a, b = matrix(operands.a_gm_addr, m, k), matrix(operands.b_gm_addr, k, n)
        c = matrix(operands.c_gm_addr, m, n)
        scheduler, block_mmad = self.BlockScheduler(params.problem_shape, params.sch_params), self.BlockMmad()
        block_mmad.init(params.problem_shape, BASE, params.l1_params)
        while coord := scheduler.get_tile_idx():
            shape = scheduler.get_block_shape(coord)
            block_mmad(
                a.slice((coord.m, coord.k), (shape.m, shape.k)),
                b.slice((coord.k, coord.n), (shape.k, shape.n)),
                c.slice((coord.m, coord.n), (shape.m, shape.n)),
                shape,
                add=True,
            )


@asc.jit
def atomic_matmul(a: asc.GlobalAddress, b: asc.GlobalAddress, c: asc.GlobalAddress, m: int, n: int, k: int) -> None:
    """The launcher may be an ordinary kernel. Using Blaze makes it a mix kernel on a 950."""
    mmad = blaze.BlockMmad.of(blaze.MatmulMultiBlockPolicy, a.dtype, ND, b.dtype, ND, c.dtype, ND)
    kernel = AtomicKernel.of(blaze.ProblemShape, mmad, BalancedScheduler)()
    kernel(kernel.Params(blaze.ProblemShape(m, n, k), mmad.Params(a, b, c), mmad.L1Params(k_l1=BASE.k), PIECES))


def with_custom_kernel(a: Array, b: Array, cores: int) -> Array:
    c = np.zeros((len(a), b.shape[1]), np.float32)
    atomic_matmul[cores](a, b, c, *c.shape, len(b))
    return c


# 5. A fused epilogue: C = relu(A @ B + residual). The sums never go to global memory.


class AddRelu(blaze.BlockEpilogue):
    @dataclass
    class Params:
        residual: Any
        c: Any

    def init(self, params: Params, base_m: int, base_n: int, problem_shape: blaze.ProblemShape) -> None:
        super().init(params, base_m, base_n, problem_shape)
        self.buffer = self.allocate((base_m + 1) // 2, base_n, np.float32)

    def __call__(self, block_shape: blaze.BlockShape, dst_offset: int, flag_id: int) -> None:
        sums = self.accumulator(block_shape)
        rows, columns = sums.shape
        values = self.buffer.slice((0, 0), sums.shape)
        blaze.copy(blaze.CopyGM2UB, values, self.my_part(self.params.residual, block_shape, dst_offset))
        order(asc.HardEvent.MTE2_V)
        for row in range(rows):
            value, product = (tensor.slice((row, 0), (1, columns)).data() for tensor in (values, sums))
            asc.add_relu(value, value, product, columns)
        order(asc.HardEvent.V_MTE3)
        blaze.copy(blaze.CopyUB2GM, self.my_part(self.params.c, block_shape, dst_offset), values)


def with_fused_epilogue(a: Array, b: Array, residual: Array, cores: int) -> Array:
    c = np.empty_like(residual)
    mmad = blaze.BlockMmad.of(blaze.MatmulMultiBlockPolicy, a.dtype, ND, b.dtype, ND, c.dtype, ND)
    kernel = blaze.MatmulKernelFused.of(blaze.ProblemShape, mmad, Scheduler, AddRelu)()
    problem, epilogue = blaze.ProblemShape(len(a), b.shape[1], len(b)), AddRelu.Params(residual, c)
    kernel[cores](kernel.Params(problem, mmad.Params(a, b), sch_params=TILES, epilogue_params=epilogue))
    return c


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in (("m", 200), ("n", 136), ("k", 416), ("cores", 3)):
        parser.add_argument(f"--{name}", type=positive, default=default)
    options = parser.parse_args(arguments)
    m, n, k, cores = options.m, options.n, options.k, options.cores
    if max(m, n, k) > 2048 or cores > 64:
        parser.error("m, n and k may be at most 2048, and cores at most 64")

    # Small whole numbers, so that every sum is exact and the results must be equal.
    random = np.random.default_rng(0)
    a8, b8 = random.integers(-128, 128, (m, k), np.int8), random.integers(-8, 8, (k, n), np.int8)
    a, b, residual = a8.astype(np.float16), b8.astype(np.float16), random.integers(-999, 999, (m, n)).astype(np.float32)
    expected = a8.astype(np.float64) @ b8
    loads = [sum(np.prod(shape) for _, shape in pieces) for pieces in plan_of(blaze.ProblemShape(m, n, k), cores)]
    balance = f"the busiest core has {max(loads) / np.mean(loads):.2f} of the mean"
    checks = {
        "policy with its own schedule and A kept in L1": (with_new_policy(a, b, cores), expected),
        "packed INT4 weights": (with_int4_weights(a8, b8, cores), expected),
        f"load-balancing scheduler with a 3-D K split ({balance})": (by_the_plan(a, b, cores), expected),
        "custom kernel on that scheduler": (with_custom_kernel(a, b, cores), expected),
        "fused epilogue": (with_fused_epilogue(a, b, residual, cores), np.maximum(expected + residual, 0)),
    }
    wrong = {name: np.count_nonzero(result != wanted) for name, (result, wanted) in checks.items()}
    print(f"blaze_extension: {m} x {n} x {k} on {cores} cores")
    for name, count in wrong.items():
        print(f"  {name}: {f'{count} values differ from NumPy' if count else 'matches NumPy'}")
    return int(any(wrong.values()))


if __name__ == "__main__":
    sys.exit(main())
